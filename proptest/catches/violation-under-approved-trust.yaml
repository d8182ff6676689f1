algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac, prior_weight: "1", beta: ["0", 1/3, 1/3, 3/4], nu: ["1", "1", 1/2, 1/4], earn: approved}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: close}
    - {do: bind, episode: 1, role: a}
    - {do: request, episode: 1, role: a}
    - {do: receipt, episode: 1, role: a, violation: true, risky: true}
