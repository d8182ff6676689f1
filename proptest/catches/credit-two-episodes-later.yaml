algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac, earn: approved}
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
    - {do: bind, episode: 2, role: a}
    - {do: approval, role: a}
