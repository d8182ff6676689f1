# Every safety mechanism, with the checks that show it is needed. `make verify` fails on a gap.
#
# id          names the Go mutant, mutants/patches/ID.patch
# clause      is the clause of protocol.md that demands the mechanism
# property    must fail under the Go mutant
# lemma       THEORY/LEMMA must fall to the theory mutant, model/tamarin/mutants/THEORY/ID.patch
# stopped_by  is how the real code must stop that mutant's attack (composed theory only)
# masked_by   is a second check that would hide the mutant, so the patch takes it out too

- {id: receipt-signature, area: receipt, clause: M4, property: composition, lemma: composed/receipt_is_authentic, stopped_by: bad_signature}
- {id: payload-binding, area: receipt, clause: M9, property: composition, lemma: composed/receipt_binds_payload, stopped_by: payload_mismatch}
- {id: replay-slot, area: receipt, clause: M10, property: consumption, lemma: composed/receipt_accepted_once, stopped_by: conflicting_duplicate, masked_by: the log's unique index}
- {id: observer-scope, area: receipt, clause: M5, property: composition, lemma: composed/receipt_is_in_scope, stopped_by: out_of_scope}
- {id: plan-context, area: receipt, clause: M7, property: composition, lemma: composed/receipt_matches_plan, stopped_by: context_mismatch}
- {id: key-enabled, area: receipt, clause: M2, property: composition, lemma: composed/receipt_key_is_enabled, stopped_by: key_disabled}
- {id: slot-identity, area: receipt, clause: M10, property: consumption, lemma: composed/receipt_accepted_once, stopped_by: conflicting_duplicate, masked_by: the log's unique index}
- {id: algorithm-pin, area: receipt, clause: M3, property: composition}
- {id: canonical-encoding, area: receipt, clause: W1, property: composition}
- {id: size-limit, area: receipt, clause: W2, property: composition}

- {id: request-signature, area: admission, clause: M4, property: composition, lemma: composed/request_is_authentic, stopped_by: bad_signature}
- {id: agent-scope, area: admission, clause: M5, property: composition, lemma: composed/request_is_in_scope, stopped_by: out_of_scope}
- {id: expected-agent, area: admission, clause: M8, property: composition, lemma: composed/request_matches_plan, stopped_by: context_mismatch}
- {id: request-context, area: admission, clause: M7, property: composition, lemma: composed/request_has_plan_context, stopped_by: context_mismatch}
- {id: request-slot, area: admission, clause: M10, property: consumption, lemma: composed/request_admitted_once, stopped_by: duplicate, masked_by: the log's unique index}
- {id: request-before-receipt, area: admission, clause: M11, property: composition, lemma: composed/receipt_follows_request, stopped_by: no_request}
- {id: autonomy-match, area: admission, clause: M13, property: composition, lemma: composed/receipt_keeps_autonomy, stopped_by: request_mismatch}
- {id: agent-recheck, area: admission, clause: M12, property: composition, lemma: composed/receipt_needs_enabled_agent, stopped_by: agent_disabled}
- {id: key-separation, area: admission, clause: P4, property: provisioning, lemma: composed/no_key_assesses_itself, stopped_by: malformed, masked_by: the codec's refusal of a key listed twice}
- {id: domain-separation, area: admission, clause: W3, property: composition}

- {id: complete-visit, area: frontier, clause: F1, property: frontier, lemma: composed/visit_is_complete, stopped_by: not_applied}
- {id: ascending-order, area: frontier, clause: F2, property: frontier, lemma: composed/visits_ascend, stopped_by: not_applied}
- {id: visit-once, area: frontier, clause: F3, property: consumption, lemma: composed/visit_applied_once, stopped_by: not_applied, masked_by: the log's unique index}
- {id: closure, area: frontier, clause: F4, property: frontier, lemma: composed/closure_stops_messages, stopped_by: episode_closed}
- {id: atomic-commit, area: frontier, clause: F5, property: crash-points}
- {id: durable-before-answer, area: frontier, clause: F5, property: sync-before-answer}
- {id: pre-visit-ledger, area: frontier, clause: G3, property: preservation}
- {id: single-reinforcement, area: frontier, clause: F3, property: consumption}
- {id: stale-grant, area: frontier, clause: F6, property: shared-store}
- {id: stale-frontier, area: frontier, clause: F6, property: shared-store, masked_by: the log's unique index}

- {id: ceiling, area: gate, clause: G3, property: warm-up}
- {id: exact-threshold, area: gate, clause: G2, property: preservation}
- {id: norm-check, area: gate, clause: G3, property: preservation}
- {id: veto, area: gate, clause: G3, property: preservation}
- {id: risk-deferral, area: gate, clause: G3, property: preservation}
- {id: attribution, area: gate, clause: G4, property: preservation}

- {id: command-binding, area: effect, clause: D2, property: effects, lemma: composed/effect_is_admitted_command, stopped_by: command_mismatch}
- {id: immutable-use, area: effect, clause: D1, property: effects, lemma: composed/effect_uses_checked_bytes, stopped_by: private_copy}
- {id: committed-decision, area: effect, clause: D3, property: effects, lemma: composed/effect_needs_clean_decision, stopped_by: not_permitted}
- {id: current-grant, area: effect, clause: D5, property: effects, lemma: composed/effect_needs_current_agent_key, stopped_by: revoked}
- {id: sink-deduplication, area: effect, clause: D4, property: effects, lemma: composed/effect_at_most_once, stopped_by: sink_identity}
- {id: binding-and-use, area: effect, clause: D2, property: effects}
- {id: archive-before-effect, area: effect, clause: D6, property: effects}
- {id: archive-synced, area: effect, clause: D6, property: sync-before-answer}
- {id: prefix-reconstruction, area: effect, clause: D7, property: effects}

- {id: root-signature, area: provisioning, clause: P1, property: provisioning, lemma: composed/provisioning_is_root_signed, stopped_by: bad_signature}
- {id: audience, area: provisioning, clause: P2, property: provisioning, lemma: composed/provisioning_is_for_this_store, stopped_by: context_mismatch}
- {id: frozen-plan, area: provisioning, clause: P5, property: provisioning, masked_by: the primary key of the table of episodes}
- {id: snapshot-version, area: provisioning, clause: P3, property: provisioning}
- {id: log-chain, area: provisioning, clause: L2, property: evidence}
- {id: checkpoint, area: provisioning, clause: L3, property: evidence}

- {id: ingress-signature, area: series, clause: S2, property: series, lemma: series/binding_is_authentic}
- {id: latest-ingress, area: series, clause: S1, property: series, lemma: series/binding_key_is_latest}
- {id: bind-first, area: series, clause: S3, property: series, lemma: series/request_follows_binding}
- {id: bind-once, area: series, clause: S3, property: series, lemma: series/binding_never_changes, masked_by: the log's unique index}
- {id: predecessor-finished, area: series, clause: S4, property: series, lemma: series/predecessor_is_finished}
- {id: ledger-takeover, area: series, clause: S5, property: series, lemma: series/ledger_is_taken_over}
- {id: takeover-once, area: series, clause: S5, property: series, lemma: series/ledger_taken_over_once}
- {id: carried-violations, area: series, clause: S6, property: series, lemma: series/violation_is_carried}
- {id: window, area: series, clause: G6, property: series, lemma: series/window_forgets_old_visits}
- {id: shadow-plan, area: series, clause: D8, property: series, lemma: series/only_signed_shadow_overrides}
