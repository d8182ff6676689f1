algorithm: Ed25519
roles: [b]
autonomy: [2]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: grants, role: b, set: {observers.observer/1.public_key: key of deputy/0}}
