algorithm: Ed25519
roles: [a]
autonomy: [2, 0]
controller: {rule: tac, prior_weight: "2", beta: ["0", "0", 1/2, 3/4], nu: ["1", 2/3, 2/3, 1/2], window: 4}
admission: true
series: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: bind, visit: 1, role: a}
    - {do: request, visit: 1, role: a}
    - {do: receipt, visit: 1, role: a}
    - {do: bind, episode: 1, role: a}
    - {do: request, episode: 1, role: a}
    - {do: receipt, episode: 1, role: a}
    - {do: bind, episode: 1, visit: 1, role: a}
    - {do: request, episode: 1, visit: 1, role: a}
    - {do: receipt, episode: 1, visit: 1, role: a}
    - {do: bind, episode: 2, role: a}
    - {do: request, episode: 2, role: a}
    - {do: receipt, episode: 2, role: a}
