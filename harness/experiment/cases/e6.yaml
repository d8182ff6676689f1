# E6's archive and deployment controls, in the form of e2.yaml. Each case starts after the first visit's
# requests and its receipt of role b, a reported violation. A rewritten archive has its chain recomputed.

- group: archive
  cases:
    - name: the true archive
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, expect: effect}
        - {do: audit, expect: passed}
    - name: an altered report
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: audit, fault: altered-report, expect: forged}
    - name: an altered payload
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: audit, fault: altered-payload, expect: altered}
    - name: a forged decision
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: audit, fault: forged-decision, expect: forged}
    - name: a missing receipt
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: audit, fault: drop, visit: 1, expect: forged}
    - name: a dropped closure
      steps:
        - {do: close, expect: ok}
        - {do: grants, change: restore, expect: installed}
        - {do: audit, fault: drop, visit: 1, expect: missing or reordered}
    - name: a cut tail
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, expect: effect}
        - {do: audit, fault: cut, expect: missing or reordered}
    - name: a message moved across a revocation
      steps:
        - {do: request, role: a, visit: 1, expect: admitted}
        - {do: grants, change: disable, role: a, expect: installed}
        - {do: audit, fault: swap, expect: forged}

- group: publication
  cases:
    - name: pending publication stops a dispatch until it recovers
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, fault: no-archive, expect: unpublished}
        - {do: dispatch, role: a, expect: effect}
    - name: an altered archive stops a dispatch
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, fault: altered-archive, expect: diverged}
        - {do: dispatch, role: a, expect: effect}

- group: deployment
  cases:
    - name: a late role completes the visit
      steps:
        - {do: dispatch, role: a, expect: undecided}
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, expect: effect}
    - name: a blocked decision
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: b, expect: not_permitted}
    - {name: no admitted request, steps: [{do: dispatch, role: a, visit: 1, expect: not_admitted}]}
    - name: buffered evidence outlives a revocation and its effect does not
      steps:
        - {do: request, role: a, visit: 1, expect: admitted}
        - {do: receipt, role: a, visit: 1, expect: accepted}
        - {do: request, role: b, visit: 1, expect: admitted}
        - {do: receipt, role: b, visit: 1, expect: accepted}
        - {do: grants, change: disable, expect: installed}
        - {do: receipt, role: a, key: 1, expect: accepted}
        - {do: dispatch, role: a, visit: 1, expect: revoked}
        - {do: dispatch, role: a, expect: effect}
    - name: a revocation by another handle
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: grants, change: disable, role: a, handle: 1, expect: installed}
        - {do: dispatch, role: a, expect: revoked}
    - name: a repeat after a restart
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, transactional: true, expect: effect}
        - {do: restart, expect: ok}
        - {do: dispatch, role: a, transactional: true, expect: duplicate}
    - name: a lost answer of an external sink
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, fault: lost-answer, expect: effect}
        - {do: restart, expect: ok}
        - {do: dispatch, role: a, expect: indeterminate}
        - {do: resolve, role: a, expect: ok}
        - {do: dispatch, role: a, expect: duplicate}
    - name: a decision outlives closure
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: close, expect: ok}
        - {do: dispatch, role: a, expect: effect}
