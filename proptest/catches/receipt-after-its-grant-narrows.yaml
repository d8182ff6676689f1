algorithm: Ed25519
roles: [a]
autonomy: [1]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a}
    - {do: grants, role: a, key: 1, change: narrow}
    - {do: receipt, role: a}
