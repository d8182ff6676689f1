algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
cache: 1
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: dispatch, role: a}
