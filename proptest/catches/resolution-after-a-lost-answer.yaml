algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: dispatch, role: a, fault: lost-answer}
    - {do: resolve, role: a}
