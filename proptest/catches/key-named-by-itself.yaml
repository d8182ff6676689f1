# A key id that is a public key's own text must not keep that key alive once the id names another.
algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: grants, set: &named {agents.a/0.key_id: key of a/0, observers.observer/0.key_id: key of observer/0}}
    - do: grants
      set: {<<: *named, agents.a/0.public_key: key of stranger, observers.observer/0.public_key: key of another stranger}
    - {do: request, role: a, set: {key_id: key of a/0}}
    - {do: receipt, role: a, set: {key_id: key of observer/0}}
    - {do: grants, set: *named}
    - {do: request, role: a, set: {key_id: key of a/0}}
    - {do: receipt, role: a, set: {key_id: key of observer/0}}
