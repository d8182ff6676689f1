algorithm: Ed25519
roles: [b]
autonomy: [2]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: grants, role: b, set: {agents.b/0.key_id: observer/1}}
