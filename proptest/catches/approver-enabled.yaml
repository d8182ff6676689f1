algorithm: Ed25519
roles: [b]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: grants, change: disable, approver: true}
    - {do: approval, episode: 1, role: b, deny: true}
