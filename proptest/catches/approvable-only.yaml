algorithm: Ed25519
roles: [a]
autonomy: [1]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a, violation: true}
    - {do: approval, role: a}
