algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: plan, episode: 15, role: a, set: {controller.rule: outcome}}
    - {do: plan, episode: 15, role: a}
