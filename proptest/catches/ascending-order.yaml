algorithm: Ed25519
roles: [a]
autonomy: [0, 0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, visit: 1, role: a}
