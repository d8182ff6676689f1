algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: bind, episode: 1, role: a}
