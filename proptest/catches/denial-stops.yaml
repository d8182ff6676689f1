algorithm: Ed25519
roles: [a]
autonomy: [2]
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
    - {do: request, episode: 1, role: a}
    - {do: receipt, episode: 1, role: a}
    - {do: approval, episode: 1, role: a, deny: true}
    - {do: dispatch, episode: 1, role: a}
