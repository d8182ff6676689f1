algorithm: Ed25519
roles: [a]
autonomy: [3]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: dispatch, role: a, fault: lost-answer}
