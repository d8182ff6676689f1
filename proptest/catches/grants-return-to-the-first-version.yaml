algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac}
admission: false
memory: true
steps:
    - {do: grants, fault: first-version, change: restore}
