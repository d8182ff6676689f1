algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: series, set: {roles: [other, a, b, c, d, e]}}
