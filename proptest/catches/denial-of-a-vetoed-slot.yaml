algorithm: Ed25519
roles: [b]
autonomy: [1]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: request, role: b}
    - {do: receipt, role: b, veto: true}
    - {do: approval, role: b, deny: true}
