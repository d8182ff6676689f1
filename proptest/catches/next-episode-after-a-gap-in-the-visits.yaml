algorithm: Ed25519
roles: [a]
autonomy: [0, 3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, visit: 1, role: a}
    - {do: request, visit: 1, role: a}
    - {do: receipt, visit: 1, role: a}
    - {do: close}
    - {do: bind, episode: 1, role: a}
