algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: series, key: 1}
    - {do: bind, role: a}
