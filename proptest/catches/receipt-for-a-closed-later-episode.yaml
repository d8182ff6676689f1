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
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: bind, episode: 1, role: a}
    - {do: close, episode: 1}
    - {do: receipt, episode: 1, role: a}
