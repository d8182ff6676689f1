algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: plan, episode: 2}
    - {do: bind, episode: 2, role: a}
