algorithm: Ed25519
roles: [a]
autonomy: [1]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: close}
    - {do: bind, episode: 1, role: a}
    - {do: request, episode: 1, role: a, abort: true}
