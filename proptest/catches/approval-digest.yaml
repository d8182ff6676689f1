algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: approval, role: a, fault: other-proposal}
