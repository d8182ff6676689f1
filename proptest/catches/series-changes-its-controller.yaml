algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: series, set: {controller.prior_weight: "1"}}
