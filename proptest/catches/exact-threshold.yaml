algorithm: Ed25519
roles: [a]
autonomy: [0, 0, 0]
controller: {rule: tac, prior_weight: "2", beta: ["0", 1/4, 3/5, 3/5], nu: ["1", "1", 2/3, 1/3]}
admission: false
memory: true
steps:
    - {do: receipt, role: a}
    - {do: receipt, visit: 1, role: a}
    - {do: receipt, visit: 2, role: a}
