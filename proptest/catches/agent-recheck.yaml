algorithm: Ed25519
roles: [b]
autonomy: [0]
controller: {rule: tac}
admission: true
memory: true
steps:
    - {do: request, role: b}
    - {do: grants, role: b, change: disable-both}
    - {do: receipt, role: b}
