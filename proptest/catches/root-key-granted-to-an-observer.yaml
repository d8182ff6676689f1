algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: grants, fault: root-as-observer, change: restore}
