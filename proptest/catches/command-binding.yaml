algorithm: Ed25519
roles: [b]
autonomy: [3]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: b}
    - {do: dispatch, role: b, fault: other-resource}
