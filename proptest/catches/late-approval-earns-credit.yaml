algorithm: Ed25519
roles: [b]
autonomy: [3]
controller: {rule: tac, prior_weight: "2", beta: ["0", 1/4, 1/3, 3/4], nu: ["1", 2/3, 2/3, 1/3], earn: approved}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: request, role: b}
    - {do: receipt, role: b}
    - {do: bind, episode: 1, role: b}
    - {do: approval, role: b}
