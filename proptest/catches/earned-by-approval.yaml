algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac, prior_weight: 3/2, beta: ["0", 1/4, 1/2, 3/4], nu: ["1", 2/3, 2/3, 1/4], earn: approved}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a}
