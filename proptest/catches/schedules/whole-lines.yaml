memory: false
schedule:
  - {do: deliver, actor: 1, number: 1013594}
  - {do: transact, actor: 0, number: 574241}
  - {do: publish, actor: 1, number: 774652, calls: 3, fault: "fail"}
