algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: true
approvers: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: approval, role: a}
    - {do: grants, set: {approvers.approver/0.approver: other}}
    - {do: dispatch, role: a}
