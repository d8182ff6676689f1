algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: receipt, role: a, fault: other-payload}
