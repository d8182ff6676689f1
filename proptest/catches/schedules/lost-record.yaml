memory: false
schedule:
  - {do: deliver, actor: 2, number: 1026322}
  - {do: dispatch, actor: 1, number: 963364}
  - {do: revoke, actor: 0, number: 183584}
  - {do: lose-row, actor: 1, number: 712909}
  - {do: revoke, actor: 0, number: 359815}
  - {do: seal, actor: 0, number: 316117}
  - {do: transact, actor: 0, number: 839517}
