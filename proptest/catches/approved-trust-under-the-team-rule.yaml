algorithm: Ed25519
roles: [a]
autonomy: [2, 0]
controller: {rule: team, prior_weight: 1/2, beta: ["0", 1/4, 3/5, 3/4], nu: ["1", 2/3, 2/3, 1/3], window: 1, earn: approved}
admission: true
approvers: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: approval, role: a}
    - {do: request, visit: 1, role: a}
    - {do: receipt, visit: 1, role: a}
