# E2: receipts alone, for the roles a and b and two visits. Each case runs on a new store under each
# algorithm, and the steps are those of docs/properties.md. Beside each expected answer, the store's
# state must equal the oracle's, and a message that is not taken must write nothing.

- group: acceptance
  cases:
    - {name: a valid receipt, steps: [{do: receipt, role: a, expect: accepted}]}
    - name: a reported violation
      steps:
        - {do: receipt, role: a, violation: true, expect: accepted}
        - {do: receipt, role: b, expect: accepted}

- group: altered metadata and payloads
  cases:
    - {name: a field changed after signing, steps: [{do: receipt, role: a, fault: altered, expect: bad_signature}]}
    - {name: other bytes, steps: [{do: receipt, role: a, fault: other-payload, expect: payload_mismatch}]}
    - {name: other bytes with their own digest, steps: [{do: receipt, role: a, fault: other-proposal, expect: payload_mismatch}]}

- group: invalid signatures
  cases:
    - {name: a changed signature, steps: [{do: receipt, role: a, fault: flipped-signature, expect: bad_signature}]}
    - {name: a truncated signature, steps: [{do: receipt, role: a, fault: cut-signature, expect: bad_signature}]}
    - {name: a signature under another prefix, steps: [{do: receipt, role: a, fault: other-prefix, expect: bad_signature}]}

- group: wrong, unknown and unauthorized keys
  cases:
    - {name: a stranger's key, steps: [{do: receipt, role: a, fault: forged, expect: bad_signature}]}
    - {name: an unknown key id, steps: [{do: receipt, role: a, fault: unknown-key, expect: unknown_key}]}
    - {name: an agent's key, steps: [{do: receipt, role: a, fault: agent-key, expect: unknown_key}]}
    - {name: another issuer, steps: [{do: receipt, role: a, fault: other-name, expect: key_mismatch}]}
    - {name: another epoch, steps: [{do: receipt, role: a, fault: other-epoch, expect: key_mismatch}]}
    - {name: a subject outside the grant, steps: [{do: receipt, role: a, fault: other-subject, expect: out_of_scope}]}
    - {name: an evidence type outside the grant, steps: [{do: receipt, role: a, fault: other-evidence, expect: out_of_scope}]}

- group: algorithm confusion
  cases:
    - {name: another algorithm named, steps: [{do: receipt, role: a, fault: other-algorithm, expect: key_mismatch}]}

- group: context substitution
  cases:
    - {name: another audience, steps: [{do: receipt, role: a, fault: other-audience, expect: out_of_scope}]}
    - {name: another granted subject, steps: [{do: receipt, role: a, fault: other-subject, key: 1, expect: context_mismatch}]}
    - {name: another domain, steps: [{do: receipt, role: a, fault: other-domain, expect: context_mismatch}]}
    - {name: another policy, steps: [{do: receipt, role: a, fault: other-policy, expect: context_mismatch}]}
    - {name: another decision class, steps: [{do: receipt, role: a, fault: other-class, expect: context_mismatch}]}
    - {name: another verifier, steps: [{do: receipt, role: a, fault: other-verifier, expect: context_mismatch}]}
    - {name: another episode, steps: [{do: receipt, role: a, episode: 1, expect: unknown_episode}]}

- group: parsing limits
  cases:
    - {name: white space, steps: [{do: receipt, role: a, fault: white-space, expect: malformed}]}
    - {name: a key given twice, steps: [{do: receipt, role: a, fault: key-twice, expect: malformed}]}
    - {name: an unknown field, steps: [{do: receipt, role: a, fault: unknown-field, expect: malformed}]}
    - {name: a float, steps: [{do: receipt, role: a, fault: float, expect: malformed}]}
    - {name: a cut envelope, steps: [{do: receipt, role: a, fault: cut-envelope, expect: malformed}]}
    - {name: bytes after the envelope, steps: [{do: receipt, role: a, fault: trailing-bytes, expect: malformed}]}
    - {name: another schema, steps: [{do: receipt, role: a, fault: other-schema, expect: malformed}]}
    - {name: another event id, steps: [{do: receipt, role: a, fault: other-event-id, expect: malformed}]}
    - {name: an envelope over its limit, steps: [{do: receipt, role: a, fault: long-envelope, expect: too_large}]}
    - {name: a payload over its limit, steps: [{do: receipt, role: a, fault: long-payload, expect: too_large}]}

- group: re-signing and conflicts
  cases:
    - name: signed again
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: a, expect: duplicate}
    - name: signed again under another key
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: a, key: 1, expect: duplicate}
    - name: another report for the slot
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: a, violation: true, expect: conflicting_duplicate}
    - name: a rejection leaves the slot free
      steps:
        - {do: receipt, role: a, fault: forged, expect: bad_signature}
        - {do: receipt, role: a, expect: accepted}

- group: key disabling and rotation
  cases:
    - name: a disabled key
      steps:
        - {do: grants, change: disable, expect: installed}
        - {do: receipt, role: a, expect: key_disabled}
    - name: a key rotated out
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: grants, change: drop, expect: installed}
        - {do: receipt, role: b, expect: unknown_key}
        - {do: receipt, role: a, key: 1, expect: duplicate}
        - {do: receipt, role: b, key: 1, expect: accepted}

- group: restart
  cases:
    - name: sent again after a restart
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: b, expect: accepted}
        - {do: restart, expect: ok}
        - {do: receipt, role: a, expect: duplicate}
    - name: a waiting receipt outlives a restart
      steps:
        - {do: receipt, role: a, visit: 1, expect: accepted}
        - {do: restart, expect: ok}
        - {do: receipt, role: a, visit: 1, expect: duplicate}

- group: transaction exceptions
  cases:
    - name: after the receipt's write
      steps:
        - {do: receipt, role: a, abort: true, expect: error}
        - {do: receipt, role: a, expect: accepted}
    - name: after the ledger's write
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: b, abort: true, expect: error}
        - {do: receipt, role: b, expect: accepted}
        - {do: receipt, role: b, expect: duplicate}

- group: order, missing evidence and closure
  cases:
    - name: the second visit first
      steps:
        - {do: receipt, role: a, visit: 1, expect: accepted}
        - {do: receipt, role: b, visit: 1, expect: accepted}
        - {do: receipt, role: a, violation: true, expect: accepted}
        - {do: receipt, role: b, expect: accepted}
    - name: a receipt that never comes
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: receipt, role: a, visit: 1, expect: accepted}
        - {do: receipt, role: b, visit: 1, expect: accepted}
    - name: closure
      steps:
        - {do: receipt, role: a, expect: accepted}
        - {do: close, expect: ok}
        - {do: receipt, role: b, expect: episode_closed}
        - {do: receipt, role: a, expect: duplicate}
