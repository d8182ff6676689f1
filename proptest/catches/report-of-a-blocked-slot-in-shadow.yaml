algorithm: Ed25519
roles: [c]
autonomy: [1]
controller: {rule: tac}
admission: true
shadow: true
approvers: true
memory: true
steps:
    - {do: request, role: c}
    - {do: receipt, role: c}
    - {do: dispatch, role: c}
    - {do: report, role: c}
