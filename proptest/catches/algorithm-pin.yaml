algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a, set: {algorithm: ML-DSA-65}}
