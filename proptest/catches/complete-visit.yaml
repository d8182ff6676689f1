algorithm: Ed25519
roles: [a, b]
autonomy: [0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: a}
