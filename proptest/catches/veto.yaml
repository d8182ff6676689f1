algorithm: Ed25519
roles: [a]
autonomy: [3, 2]
controller: {rule: tac, prior_weight: 3/2, beta: ["0", 1/3, 1/3, 3/4], nu: ["1", "1", 2/3, 1/3]}
admission: false
memory: true
steps:
    - {do: receipt, role: a}
    - {do: receipt, visit: 1, role: a, veto: true}
