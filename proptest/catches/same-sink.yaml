algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: dispatch, role: a, fault: lost-command, transactional: true}
    - {do: dispatch, role: a, fault: lost-answer, sink: 1, transactional: true}
