algorithm: Ed25519
roles: [a]
autonomy: [3, 2]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: a}
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: bind, visit: 1, role: a}
    - {do: request, visit: 1, role: a}
    - {do: receipt, visit: 1, role: a}
    - {do: approval, visit: 1, role: a}
    - {do: dispatch, visit: 1, role: a}
