algorithm: Ed25519
roles: [a]
autonomy: [2]
controller: {rule: tac, earn: approved}
admission: true
approvers: true
memory: true
steps:
    - {do: plan, episode: 1, set: {episode: "#1"}}
    - {do: request, role: a}
    - {do: receipt, role: a}
    - {do: approval, role: a}
