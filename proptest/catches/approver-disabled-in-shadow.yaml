algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: true
shadow: true
approvers: true
memory: true
steps:
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: approval, role: a}
    - {do: grants, change: disable-both, approver: true}
    - {do: dispatch, role: a}
