algorithm: Ed25519
roles: [b]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: b, fault: forged}
