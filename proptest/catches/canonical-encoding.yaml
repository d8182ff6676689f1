algorithm: Ed25519
roles: [d]
autonomy: [0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: d, fault: white-space}
