algorithm: Ed25519
roles: [b]
autonomy: [2]
controller: {rule: tac}
admission: true
series: true
approvers: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: close}
    - {do: bind, episode: 1, role: b}
    - {do: request, episode: 1, role: b}
    - {do: receipt, episode: 1, role: b}
    - {do: approval, episode: 1, role: b}
    - {do: grants, change: disable-both, approver: true}
    - {do: dispatch, episode: 1, role: b}
