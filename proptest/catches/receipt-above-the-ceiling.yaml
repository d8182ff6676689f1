algorithm: Ed25519
roles: [b]
autonomy: [2]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: b}
