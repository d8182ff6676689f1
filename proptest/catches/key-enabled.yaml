algorithm: Ed25519
roles: [d]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: grants, role: d, change: disable}
    - {do: request, role: d}
