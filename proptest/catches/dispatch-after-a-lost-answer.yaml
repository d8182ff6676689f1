algorithm: Ed25519
roles: [a]
autonomy: [0, 0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: dispatch, role: a, fault: lost-answer}
    - {do: request, visit: 1, role: a}
    - {do: receipt, visit: 1, role: a}
    - {do: dispatch, visit: 1, role: a}
