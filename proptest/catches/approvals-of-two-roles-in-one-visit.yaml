algorithm: Ed25519
roles: [a, b]
autonomy: [2]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: request, role: b}
    - {do: receipt, role: b}
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: approval, role: a}
    - {do: approval, role: b}
