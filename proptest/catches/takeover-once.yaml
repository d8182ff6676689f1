algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: bind, episode: 2, role: a}
