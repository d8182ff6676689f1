algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: grants, set: {agents.a/1.key_id: key of stranger}}
    - {do: grants, set: {agents.a/0.public_key: key of stranger}}
    - {do: request, role: a, fault: forged}
