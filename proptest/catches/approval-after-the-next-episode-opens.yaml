algorithm: Ed25519
roles: [b]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: request, role: b}
    - {do: receipt, role: b}
    - {do: bind, episode: 1, role: b}
    - {do: approval, role: b}
