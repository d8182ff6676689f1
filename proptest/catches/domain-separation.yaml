algorithm: Ed25519
roles: [c]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: c, fault: other-prefix}
