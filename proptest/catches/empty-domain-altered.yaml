algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
admission: true
steps:
  - {do: request, role: a, fault: altered, set: {domain: ""}}
  - {do: request, role: a, fault: altered}
