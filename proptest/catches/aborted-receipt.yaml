algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: a, abort: true}
