algorithm: Ed25519
roles: [b]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: b}
    - {do: receipt, role: b}
    - {do: dispatch, role: b, fault: lost-answer}
    - {do: dispatch, role: b, fault: lost-answer}
