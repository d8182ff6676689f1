memory: false
schedule:
  - {do: backup, actor: 2, number: 768120}
  - {do: dispatch, actor: 2, number: 840868}
  - {do: restore, actor: 2, number: 434163}
  - {do: revoke, actor: 0, number: 954690}
  - {do: restore, actor: 2, number: 1001739}
