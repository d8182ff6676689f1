algorithm: Ed25519
roles: [b]
autonomy: [0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: b, fault: other-class}
