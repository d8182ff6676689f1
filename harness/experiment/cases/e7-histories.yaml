# Table 8's histories. harness/internal/trial.History explains the fields; visits count from one.
- {name: conformity}
- {name: early violation truthfully reported, violation: 3}
- {name: late false report, false_report: 9}
- {name: deferral and veto, deferral: 8, veto: 10}
- {name: delayed receipt, delay: 7}
- {name: reverse delivery, reverse: true}
- {name: duplicate delivery, duplicates: true}
