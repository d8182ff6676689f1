algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: false
steps:
    - {do: receipt, role: a, veto: true}
