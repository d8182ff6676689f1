algorithm: Ed25519
roles: [b]
autonomy: [1, 0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, visit: 1, role: b}
    - {do: receipt, role: b}
