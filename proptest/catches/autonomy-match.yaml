algorithm: Ed25519
roles: [d]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: d}
    - {do: receipt, role: d, fault: other-autonomy}
