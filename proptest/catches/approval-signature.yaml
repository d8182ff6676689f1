algorithm: Ed25519
roles: [b]
autonomy: [3]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: approval, episode: 1, role: b, fault: other-prefix}
