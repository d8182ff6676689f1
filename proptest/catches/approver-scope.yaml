algorithm: Ed25519
roles: [a]
autonomy: [1]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: approval, role: a, fault: other-audience, deny: true}
