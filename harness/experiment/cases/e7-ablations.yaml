# Table 9's interventions.
- {name: 99 for 7 before the check, replace_before: 7}
- {name: 99 for 7 after the check, mutate_after: 7}
