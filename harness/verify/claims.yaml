# What the project claims, and what each claim rests on. A claim is shown as proved only if the prover
# verified all of its lemmas on the machine of the run, and as tested only if all of its checks passed.
# One with neither lemmas nor checks is assumed.
- claim: A decision rests on a scoped, authentic request and its matching receipt (Proposition 1).
  lemmas: [composed/decision_has_matching_pair, composed/request_is_authentic, composed/request_is_in_scope, composed/receipt_is_authentic, composed/receipt_is_in_scope]
  checks: [composition, E2, E5]
- claim: A message and a visit count at most once (Proposition 2).
  lemmas: [composed/request_admitted_once, composed/receipt_accepted_once, composed/visit_applied_once]
  checks: [consumption, linearizability, shared-store]
- claim: Only complete visits are applied, in ascending order (the ordering half of Proposition 3).
  lemmas: [composed/visit_is_complete, composed/visits_ascend, composed/closure_stops_visits]
  checks: [frontier, delivery-orders, E4]
- claim: Signed delivery gives the unsigned controller's exact transitions (Proposition 3, Equation 6).
  checks: [preservation, warm-up, replay, E1]
- claim: An effect is the admitted command, decided and still granted, and happens at most once (Proposition 4).
  lemmas: [composed/end_to_end, composed/effect_is_admitted_command, composed/effect_needs_current_agent_key, composed/effect_at_most_once]
  checks: [effects, E6, E7]
- claim: Only a store's own root provisions it.
  lemmas: [composed/provisioning_is_root_signed, composed/provisioning_is_for_this_store]
  checks: [provisioning]
- claim: A standing plan binds each slot once, and hands each ledger on exactly once.
  lemmas: [series/binding_is_authentic, series/binding_never_changes, series/ledger_is_taken_over, series/ledger_taken_over_once]
  checks: [series]
- claim: While the database or the archive is whole, no effect repeats and no revoked command runs.
  checks: [recovery, repairing, restoring]
- claim: Nodes on PostgreSQL share one log, and find out a commit whose answer was lost.
  checks: [postgres]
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
- claim: Signatures cannot be forged, and SHA-384 has no findable collision.
- claim: The root, the ingress, the store's host and its disk are honest, and a sync really reaches the disk.
- claim: Observers report truthfully. A false report under a granted key is accepted, and can lead to an effect.
- claim: Every effect goes through the dispatcher. Whoever reaches a resource directly is not bound.
