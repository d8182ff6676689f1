algorithm: Ed25519
roles: [b]
autonomy: [1]
controller: {rule: tac}
admission: true
shadow: true
approvers: true
memory: true
steps:
    - {do: request, role: b}
    - {do: receipt, role: b}
    - {do: dispatch, role: b}
