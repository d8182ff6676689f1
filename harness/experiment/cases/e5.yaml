# E5: requests and receipts, in the form of e2.yaml. A case with `paper` is shown beside what the paper says of it.

- group: admission
  cases:
    - name: a valid request and its receipt
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: receipt, role: a, expect: accepted}
    - name: requests alone leave the ledger as it is
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: request, role: b, expect: admitted}
    - name: a receipt before its request
      steps:
        - {do: receipt, role: a, expect: no_request}
        - {do: request, role: a, expect: admitted}
        - {do: receipt, role: a, expect: accepted}
    - name: a receipt with lower autonomy
      steps:
        - {do: request, role: a, visit: 1, expect: admitted}
        - {do: receipt, role: a, visit: 1, fault: other-autonomy, expect: request_mismatch}
    - name: a receipt for other bytes
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: receipt, role: a, fault: other-proposal, expect: payload_mismatch}

- group: signatures
  cases:
    - {name: a changed signature, steps: [{do: request, role: a, fault: flipped-signature, expect: bad_signature}]}
    - {name: a truncated signature, steps: [{do: request, role: a, fault: cut-signature, expect: bad_signature}]}
    - {name: a signature under another prefix, steps: [{do: request, role: a, fault: other-prefix, expect: bad_signature}]}
    - {name: a field changed after signing, steps: [{do: request, role: a, fault: altered, expect: bad_signature}]}
    - {name: a stranger's key, steps: [{do: request, role: a, fault: forged, expect: bad_signature}]}
    - {name: another algorithm named, steps: [{do: request, role: a, fault: other-algorithm, expect: key_mismatch}]}
    - {name: another epoch, steps: [{do: request, role: a, fault: other-epoch, expect: key_mismatch}]}
    - {name: an unknown key id, steps: [{do: request, role: a, fault: unknown-key, expect: unknown_key}]}

- group: scope
  cases:
    - {name: a role outside the grant, steps: [{do: request, role: a, fault: other-role, expect: out_of_scope}]}
    - {name: an operation outside the grant, steps: [{do: request, role: a, fault: other-operation, expect: out_of_scope}]}
    - {name: a resource outside the grant, steps: [{do: request, role: a, fault: other-resource, expect: out_of_scope}]}
    - {name: a subject outside the grant, steps: [{do: request, role: a, fault: other-subject, expect: out_of_scope}]}
    - {name: another audience, steps: [{do: request, role: a, fault: other-audience, expect: out_of_scope}]}

- group: context substitution
  cases:
    - {name: another granted operation, steps: [{do: request, role: a, fault: other-operation, key: 1, expect: context_mismatch}]}
    - {name: another granted subject, steps: [{do: request, role: a, fault: other-subject, key: 1, expect: context_mismatch}]}
    - {name: another domain, steps: [{do: request, role: a, fault: other-domain, expect: context_mismatch}]}
    - {name: another policy, steps: [{do: request, role: a, fault: other-policy, expect: context_mismatch}]}
    - {name: another autonomy, steps: [{do: request, role: a, fault: other-autonomy, expect: context_mismatch}]}
    - {name: other bytes, steps: [{do: request, role: a, fault: other-payload, expect: payload_mismatch}]}
    - {name: other bytes with their own digest, steps: [{do: request, role: a, fault: other-proposal, expect: payload_mismatch}]}
    - {name: another episode, steps: [{do: request, role: a, episode: 1, expect: unknown_episode}]}

- group: role and key separation
  cases:
    - {name: another agent's name, steps: [{do: request, role: a, fault: other-name, expect: key_mismatch}]}
    - {name: another granted agent, steps: [{do: request, role: a, fault: other-agent, expect: context_mismatch}]}
    - {name: the observer signs as the agent, steps: [{do: request, role: a, fault: observer-key, expect: bad_signature}]}
    - name: an agent signs a receipt
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: receipt, role: a, fault: agent-key, expect: unknown_key}
    - {name: an agent's key is granted as an observer's, steps: [{do: grants, change: restore, fault: agent-turns-observer, expect: malformed}]}

- group: canonical parsing
  cases:
    - {name: white space, steps: [{do: request, role: a, fault: white-space, expect: malformed}]}
    - {name: a key given twice, steps: [{do: request, role: a, fault: key-twice, expect: malformed}]}
    - {name: an unknown field, steps: [{do: request, role: a, fault: unknown-field, expect: malformed}]}
    - {name: a float, steps: [{do: request, role: a, fault: float, expect: malformed}]}
    - {name: a cut envelope, steps: [{do: request, role: a, fault: cut-envelope, expect: malformed}]}
    - {name: bytes after the envelope, steps: [{do: request, role: a, fault: trailing-bytes, expect: malformed}]}
    - {name: another schema, steps: [{do: request, role: a, fault: other-schema, expect: malformed}]}
    - {name: another event id, steps: [{do: request, role: a, fault: other-event-id, expect: malformed}]}
    - {name: an envelope over its limit, steps: [{do: request, role: a, fault: long-envelope, expect: too_large}]}
    - {name: a payload over its limit, steps: [{do: request, role: a, fault: long-payload, expect: too_large}]}

- group: rollback, repeats and restart
  cases:
    - name: an interrupted admission
      steps:
        - {do: request, role: a, abort: true, expect: error}
        - {do: receipt, role: a, expect: no_request}
        - {do: request, role: a, expect: admitted}
    - name: signed again
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: request, role: a, expect: duplicate}
    - name: sent again after a restart
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: restart, expect: ok}
        - {do: request, role: a, expect: duplicate}
        - {do: receipt, role: a, expect: accepted}
    - name: sent again after rotation
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: grants, change: drop, role: a, expect: installed}
        - {do: request, role: a, key: 1, expect: duplicate}
        - {do: receipt, role: a, expect: accepted}
    - name: after closure
      steps:
        - {do: close, expect: ok}
        - {do: request, role: a, expect: episode_closed}

- group: local disabling
  cases:
    - name: a disabled key
      steps:
        - {do: grants, change: disable, role: a, expect: installed}
        - {do: request, role: a, expect: key_disabled}
    - name: every key of the agent is disabled after admission (M12)
      paper: the receipt is refused
      steps:
        - {do: request, role: a, expect: admitted}
        - {do: grants, change: disable-both, role: a, expect: installed}
        - {do: receipt, role: a, expect: agent_disabled}
    - name: only the request's key is disabled after admission (M12, a departure)
      paper: the receipt is refused
      steps:
        - {do: request, role: b, expect: admitted}
        - {do: receipt, role: b, expect: accepted}
        - {do: request, role: a, expect: admitted}
        - {do: grants, change: disable, role: a, expect: installed}
        - {do: receipt, role: a, expect: accepted}
        - {do: dispatch, role: a, expect: revoked}

- group: preservation
  cases:
    - name: reversed delivery
      steps:
        - {do: request, role: a, visit: 1, expect: admitted}
        - {do: receipt, role: a, visit: 1, expect: accepted}
        - {do: request, role: b, visit: 1, expect: admitted}
        - {do: receipt, role: b, visit: 1, expect: accepted}
        - {do: request, role: a, expect: admitted}
        - {do: receipt, role: a, violation: true, expect: accepted}
        - {do: request, role: b, expect: admitted}
        - {do: receipt, role: b, expect: accepted}
