algorithm: Ed25519
roles: [a, b]
autonomy: [1]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: receipt, role: a, violation: true}
    - {do: receipt, role: b}
