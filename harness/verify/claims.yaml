# What the project claims, and what each claim rests on. Of the model, a claim is shown as proved only if Tamarin
# verified all of its lemmas on the machine of the run. Of the code, it is proved if it has theorems, exhaustive within
# bounds if it has worlds, and otherwise tested, and only if all of its theorems, worlds and checks hold. One with
# none of these is assumed.
- claim: The gate's opinion, ceiling, decision and update are those of Equations 3 to 5 and clause G3, and nothing in them overflows.
  theorems: [Thresholds, Ceiling, Standing, Decision, Gain, Update, Counting]
- claim: A window's sums are those of its last visits, and Equation 6 gives the exact warm-up.
  theorems: [Window, WarmUp]
- claim: Under tac and team, a visit's blame sums to F. Where compliant work earns, complying never gives a lower ceiling than violating.
  theorems: [Blame, Incentive]
- claim: The gate reads thresholds, prints fractions and stores ledgers exactly.
  checks: [gate]
- claim: A decision rests on a scoped, authentic request and its matching receipt (Proposition 1).
  lemmas: [composed/decision_has_matching_pair, composed/request_is_authentic, composed/request_is_in_scope, composed/receipt_is_authentic, composed/receipt_is_in_scope]
  worlds: [admission, rotation, grants, plans]
  checks: [composition, E2, E5]
- claim: A message and a visit count at most once (Proposition 2).
  lemmas: [composed/request_admitted_once, composed/receipt_accepted_once, composed/visit_applied_once]
  worlds: [frontier, receipts, admission, rotation]
  checks: [consumption]
- claim: Concurrent calls, from several handles too, answer as some sequence of them would.
  checks: [linearizability, shared-store]
- claim: Only complete visits are applied, in ascending order (the ordering half of Proposition 3).
  lemmas: [composed/visit_is_complete, composed/visits_ascend, composed/closure_stops_visits]
  worlds: [frontier, admission]
  checks: [frontier, delivery-orders, E4]
- claim: Signed delivery gives the unsigned controller's exact transitions (Proposition 3, Equation 6).
  worlds: [frontier, receipts]
  checks: [preservation, warm-up, replay, E1]
- claim: An effect is the admitted command, decided and still granted, and happens at most once (Proposition 4).
  lemmas: [composed/end_to_end, composed/effect_is_admitted_command, composed/effect_needs_current_agent_key, composed/effect_at_most_once]
  worlds: [dispatch, rotation, approval, shadow, grants]
  checks: [effects]
- claim: The dispatcher archives an intent before its effect, and hands the sink the very bytes that it checked.
  checks: [effects, E6, E7]
- claim: Only a store's own root provisions it.
  lemmas: [composed/provisioning_is_root_signed, composed/provisioning_is_for_this_store]
  worlds: [grants, plans, bindings]
  checks: [provisioning]
- claim: A standing plan binds each slot once, and hands each ledger on exactly once.
  lemmas: [series/binding_is_authentic, series/binding_never_changes, series/ledger_is_taken_over, series/ledger_taken_over_once]
  worlds: [series, takeover, ingress, bindings]
  checks: [series]
- claim: An approval lets one withheld command run, never a violation, and earns evidence once.
  worlds: [approval, rivals, earning, credits]
  checks: [approvals]
- claim: Under supervision, nothing runs unasked before approvals, a violation takes that back, and a withdrawn approval does not run.
  lemmas: [earning/nothing_unasked_before_approvals, earning/violation_takes_it_back, earning/withdrawn_approval_does_not_run]
  checks: [gateway-rules, gateways]
- claim: A gateway runs no call that was denied or is still open, and its trust counts for one tool in one place.
  checks: [gateway-rules, gateways]
- claim: While the database or the archive is whole, no effect repeats and no revoked command runs.
  checks: [recovery-plans, recovery]
- claim: Nodes on PostgreSQL share one log, and find out a commit whose answer was lost.
  checks: [impl/storage/pglog/TestALostCommitIsNotTakenForARivals, impl/archive/TestAnIntentLostInAFailoverIsRolledForward]
- claim: An answer is on disk before it is given, and a crash tears nothing.
  checks: [crash-points, sync-before-answer]
- claim: Given a checkpoint, the audit notices a rewritten archive.
  checks: [evidence, E6]
- claim: The code behaves as the composed theory does. This is no proof of refinement.
  checks: [bridge, mutants]
- claim: The HTTP service answers as the oracle does, from two processes on one store too.
  checks: [conform]
- claim: No small change to the code that decides or stores goes unnoticed, unless a stated reason excuses it.
  checks: [generated]
- claim: No small change to a theory goes unnoticed by its lemmas, unless a stated reason excuses it or says why it is undecided.
  checks: [theories]
- claim: The translator gives Go its meaning, z3 and Tamarin are sound, and the Go compiler is correct.
- claim: Signatures cannot be forged, and SHA-384 has no findable collision.
- claim: The root, the ingress, the store's host and its disk are honest, and a sync really reaches the disk.
- claim: Observers report truthfully. A false report under a granted key is accepted, and can lead to an effect.
- claim: Every effect goes through the dispatcher. Whoever reaches a resource directly is not bound.
