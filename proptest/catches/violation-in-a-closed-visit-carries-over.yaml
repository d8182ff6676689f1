algorithm: Ed25519
roles: [a, b]
autonomy: [0]
controller: {rule: tac}
admission: true
series: true
memory: true
steps:
    - {do: bind, role: b}
    - {do: request, role: b}
    - {do: receipt, role: b, violation: true, veto: true}
    - {do: close}
    - {do: bind, episode: 1, role: a}
