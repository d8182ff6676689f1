<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
 <testsuite name="table" tests="1" failures="0" skipped="0" time="0">
  <testcase classname="table" name="the stage"></testcase>
 </testsuite>
 <testsuite name="proofs" tests="164" failures="0" skipped="0" time="130">
  <testcase classname="proofs" name="the stage"></testcase>
  <testcase classname="proofs" name="composed: provisioning_is_root_signed"></testcase>
  <testcase classname="proofs" name="composed: provisioning_is_for_this_store"></testcase>
  <testcase classname="proofs" name="composed: request_is_authentic"></testcase>
  <testcase classname="proofs" name="composed: request_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed: request_key_is_enabled"></testcase>
  <testcase classname="proofs" name="composed: request_matches_plan"></testcase>
  <testcase classname="proofs" name="composed: request_has_plan_context"></testcase>
  <testcase classname="proofs" name="composed: receipt_is_authentic"></testcase>
  <testcase classname="proofs" name="composed: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed: receipt_key_is_enabled"></testcase>
  <testcase classname="proofs" name="composed: receipt_matches_plan"></testcase>
  <testcase classname="proofs" name="composed: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="composed: receipt_follows_request"></testcase>
  <testcase classname="proofs" name="composed: receipt_keeps_autonomy"></testcase>
  <testcase classname="proofs" name="composed: receipt_needs_enabled_agent"></testcase>
  <testcase classname="proofs" name="composed: no_key_assesses_itself"></testcase>
  <testcase classname="proofs" name="composed: decision_has_matching_pair"></testcase>
  <testcase classname="proofs" name="composed: execute_follows_signed_report"></testcase>
  <testcase classname="proofs" name="composed: request_admitted_once"></testcase>
  <testcase classname="proofs" name="composed: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="composed: helper_applied_once"></testcase>
  <testcase classname="proofs" name="composed: visit_applied_once"></testcase>
  <testcase classname="proofs" name="composed: visit_is_complete"></testcase>
  <testcase classname="proofs" name="composed: visits_ascend"></testcase>
  <testcase classname="proofs" name="composed: closure_stops_messages"></testcase>
  <testcase classname="proofs" name="composed: closure_stops_visits"></testcase>
  <testcase classname="proofs" name="composed: effect_is_admitted_command"></testcase>
  <testcase classname="proofs" name="composed: effect_uses_checked_bytes"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_clean_decision"></testcase>
  <testcase classname="proofs" name="composed: intent_needs_execute"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_current_agent_key"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_current_observer_key"></testcase>
  <testcase classname="proofs" name="composed: effect_at_most_once"></testcase>
  <testcase classname="proofs" name="composed: end_to_end"></testcase>
  <testcase classname="proofs" name="composed: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed: two_visits_apply_out_of_order"></testcase>
  <testcase classname="proofs" name="composed: rotation_does_not_stall"></testcase>
  <testcase classname="proofs" name="composed: false_report_takes_effect"></testcase>
  <testcase classname="proofs" name="composed: consumers_diverge"></testcase>
  <testcase classname="proofs" name="composed: evidence_outlives_revocation"></testcase>
  <testcase classname="proofs" name="composed without agent-recheck: receipt_needs_enabled_agent"></testcase>
  <testcase classname="proofs" name="composed without agent-recheck: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without agent-scope: request_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed without agent-scope: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without ascending-order: visits_ascend"></testcase>
  <testcase classname="proofs" name="composed without ascending-order: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without audience: provisioning_is_for_this_store"></testcase>
  <testcase classname="proofs" name="composed without audience: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without autonomy-match: receipt_keeps_autonomy"></testcase>
  <testcase classname="proofs" name="composed without autonomy-match: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without closure: closure_stops_messages"></testcase>
  <testcase classname="proofs" name="composed without closure: closure_stops_visits"></testcase>
  <testcase classname="proofs" name="composed without closure: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without command-binding: effect_is_admitted_command"></testcase>
  <testcase classname="proofs" name="composed without command-binding: end_to_end"></testcase>
  <testcase classname="proofs" name="composed without command-binding: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without committed-decision: effect_needs_clean_decision"></testcase>
  <testcase classname="proofs" name="composed without committed-decision: intent_needs_execute"></testcase>
  <testcase classname="proofs" name="composed without committed-decision: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without complete-visit: visit_is_complete"></testcase>
  <testcase classname="proofs" name="composed without complete-visit: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_needs_current_agent_key"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_needs_current_observer_key"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without expected-agent: request_matches_plan"></testcase>
  <testcase classname="proofs" name="composed without expected-agent: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without immutable-use: effect_uses_checked_bytes"></testcase>
  <testcase classname="proofs" name="composed without immutable-use: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: receipt_key_is_enabled"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: request_key_is_enabled"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without key-separation: no_key_assesses_itself"></testcase>
  <testcase classname="proofs" name="composed without key-separation: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without observer-scope: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed without observer-scope: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: decision_has_matching_pair"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without plan-context: receipt_matches_plan"></testcase>
  <testcase classname="proofs" name="composed without plan-context: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without receipt-signature: receipt_is_authentic"></testcase>
  <testcase classname="proofs" name="composed without receipt-signature: execute_follows_signed_report"></testcase>
  <testcase classname="proofs" name="composed without receipt-signature: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without replay-slot: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="composed without replay-slot: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without request-before-receipt: receipt_follows_request"></testcase>
  <testcase classname="proofs" name="composed without request-before-receipt: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without request-context: request_has_plan_context"></testcase>
  <testcase classname="proofs" name="composed without request-context: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without request-signature: request_is_authentic"></testcase>
  <testcase classname="proofs" name="composed without request-signature: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without request-slot: request_admitted_once"></testcase>
  <testcase classname="proofs" name="composed without request-slot: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without root-signature: provisioning_is_root_signed"></testcase>
  <testcase classname="proofs" name="composed without root-signature: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without sink-deduplication: effect_at_most_once"></testcase>
  <testcase classname="proofs" name="composed without sink-deduplication: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without slot-identity: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="composed without slot-identity: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without visit-once: visit_applied_once"></testcase>
  <testcase classname="proofs" name="composed without visit-once: effect_can_happen"></testcase>
  <testcase classname="proofs" name="receipt: receipt_is_authentic"></testcase>
  <testcase classname="proofs" name="receipt: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="receipt: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="receipt: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="receipt: visit_is_complete"></testcase>
  <testcase classname="proofs" name="receipt: visit_applied_once"></testcase>
  <testcase classname="proofs" name="receipt: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt: false_report_is_accepted"></testcase>
  <testcase classname="proofs" name="receipt without complete-visit: visit_is_complete"></testcase>
  <testcase classname="proofs" name="receipt without complete-visit: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt without observer-scope: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="receipt without observer-scope: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt without payload-binding: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="receipt without payload-binding: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt without receipt-signature: receipt_is_authentic"></testcase>
  <testcase classname="proofs" name="receipt without receipt-signature: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt without replay-slot: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="receipt without replay-slot: visit_can_apply"></testcase>
  <testcase classname="proofs" name="receipt without visit-once: visit_applied_once"></testcase>
  <testcase classname="proofs" name="receipt without visit-once: visit_can_apply"></testcase>
  <testcase classname="proofs" name="series: binding_is_authentic"></testcase>
  <testcase classname="proofs" name="series: binding_key_is_latest"></testcase>
  <testcase classname="proofs" name="series: request_follows_binding"></testcase>
  <testcase classname="proofs" name="series: receipt_follows_binding"></testcase>
  <testcase classname="proofs" name="series: binding_never_changes"></testcase>
  <testcase classname="proofs" name="series: predecessor_is_finished"></testcase>
  <testcase classname="proofs" name="series: takeover_misses_no_receipt"></testcase>
  <testcase classname="proofs" name="series: ledger_taken_over_once"></testcase>
  <testcase classname="proofs" name="series: ledger_is_taken_over"></testcase>
  <testcase classname="proofs" name="series: gain_outlasts_idle_episode"></testcase>
  <testcase classname="proofs" name="series: violation_is_carried"></testcase>
  <testcase classname="proofs" name="series: window_forgets_old_visits"></testcase>
  <testcase classname="proofs" name="series: only_signed_shadow_overrides"></testcase>
  <testcase classname="proofs" name="series: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series: enforced_dispatch_can_happen"></testcase>
  <testcase classname="proofs" name="series: shadow_dispatches_blocked"></testcase>
  <testcase classname="proofs" name="series: ingress_key_can_rotate"></testcase>
  <testcase classname="proofs" name="series without bind-first: request_follows_binding"></testcase>
  <testcase classname="proofs" name="series without bind-first: receipt_follows_binding"></testcase>
  <testcase classname="proofs" name="series without bind-first: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without bind-once: binding_never_changes"></testcase>
  <testcase classname="proofs" name="series without bind-once: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without carried-violations: violation_is_carried"></testcase>
  <testcase classname="proofs" name="series without carried-violations: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without ingress-signature: binding_is_authentic"></testcase>
  <testcase classname="proofs" name="series without ingress-signature: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without latest-ingress: binding_key_is_latest"></testcase>
  <testcase classname="proofs" name="series without latest-ingress: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without ledger-takeover: ledger_is_taken_over"></testcase>
  <testcase classname="proofs" name="series without ledger-takeover: gain_outlasts_idle_episode"></testcase>
  <testcase classname="proofs" name="series without ledger-takeover: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: predecessor_is_finished"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: takeover_misses_no_receipt"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without shadow-plan: only_signed_shadow_overrides"></testcase>
  <testcase classname="proofs" name="series without shadow-plan: shadow_dispatches_blocked"></testcase>
  <testcase classname="proofs" name="series without takeover-once: ledger_taken_over_once"></testcase>
  <testcase classname="proofs" name="series without takeover-once: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without window: window_forgets_old_visits"></testcase>
  <testcase classname="proofs" name="series without window: second_episode_takes_over"></testcase>
 </testsuite>
 <testsuite name="properties" tests="15" failures="0" skipped="0" time="355.3">
  <testcase classname="properties" name="the stage"></testcase>
  <testcase classname="properties" name="composition"></testcase>
  <testcase classname="properties" name="consumption"></testcase>
  <testcase classname="properties" name="frontier"></testcase>
  <testcase classname="properties" name="preservation"></testcase>
  <testcase classname="properties" name="warm-up"></testcase>
  <testcase classname="properties" name="effects"></testcase>
  <testcase classname="properties" name="provisioning"></testcase>
  <testcase classname="properties" name="series"></testcase>
  <testcase classname="properties" name="shared-store"></testcase>
  <testcase classname="properties" name="evidence"></testcase>
  <testcase classname="properties" name="delivery-orders"></testcase>
  <testcase classname="properties" name="linearizability"></testcase>
  <testcase classname="properties" name="crash-points"></testcase>
  <testcase classname="properties" name="sync-before-answer"></testcase>
 </testsuite>
 <testsuite name="mutants" tests="63" failures="0" skipped="0" time="33.6">
  <testcase classname="mutants" name="the stage"></testcase>
  <testcase classname="mutants" name="receipt-signature"></testcase>
  <testcase classname="mutants" name="payload-binding"></testcase>
  <testcase classname="mutants" name="replay-slot"></testcase>
  <testcase classname="mutants" name="observer-scope"></testcase>
  <testcase classname="mutants" name="plan-context"></testcase>
  <testcase classname="mutants" name="key-enabled"></testcase>
  <testcase classname="mutants" name="slot-identity"></testcase>
  <testcase classname="mutants" name="algorithm-pin"></testcase>
  <testcase classname="mutants" name="canonical-encoding"></testcase>
  <testcase classname="mutants" name="size-limit"></testcase>
  <testcase classname="mutants" name="request-signature"></testcase>
  <testcase classname="mutants" name="agent-scope"></testcase>
  <testcase classname="mutants" name="expected-agent"></testcase>
  <testcase classname="mutants" name="request-context"></testcase>
  <testcase classname="mutants" name="request-slot"></testcase>
  <testcase classname="mutants" name="request-before-receipt"></testcase>
  <testcase classname="mutants" name="autonomy-match"></testcase>
  <testcase classname="mutants" name="agent-recheck"></testcase>
  <testcase classname="mutants" name="key-separation"></testcase>
  <testcase classname="mutants" name="domain-separation"></testcase>
  <testcase classname="mutants" name="complete-visit"></testcase>
  <testcase classname="mutants" name="ascending-order"></testcase>
  <testcase classname="mutants" name="visit-once"></testcase>
  <testcase classname="mutants" name="closure"></testcase>
  <testcase classname="mutants" name="atomic-commit"></testcase>
  <testcase classname="mutants" name="durable-before-answer"></testcase>
  <testcase classname="mutants" name="pre-visit-ledger"></testcase>
  <testcase classname="mutants" name="single-reinforcement"></testcase>
  <testcase classname="mutants" name="stale-grant"></testcase>
  <testcase classname="mutants" name="stale-frontier"></testcase>
  <testcase classname="mutants" name="ceiling"></testcase>
  <testcase classname="mutants" name="exact-threshold"></testcase>
  <testcase classname="mutants" name="norm-check"></testcase>
  <testcase classname="mutants" name="veto"></testcase>
  <testcase classname="mutants" name="risk-deferral"></testcase>
  <testcase classname="mutants" name="attribution"></testcase>
  <testcase classname="mutants" name="command-binding"></testcase>
  <testcase classname="mutants" name="immutable-use"></testcase>
  <testcase classname="mutants" name="committed-decision"></testcase>
  <testcase classname="mutants" name="current-grant"></testcase>
  <testcase classname="mutants" name="sink-deduplication"></testcase>
  <testcase classname="mutants" name="binding-and-use"></testcase>
  <testcase classname="mutants" name="archive-before-effect"></testcase>
  <testcase classname="mutants" name="archive-synced"></testcase>
  <testcase classname="mutants" name="prefix-reconstruction"></testcase>
  <testcase classname="mutants" name="root-signature"></testcase>
  <testcase classname="mutants" name="audience"></testcase>
  <testcase classname="mutants" name="frozen-plan"></testcase>
  <testcase classname="mutants" name="snapshot-version"></testcase>
  <testcase classname="mutants" name="log-chain"></testcase>
  <testcase classname="mutants" name="checkpoint"></testcase>
  <testcase classname="mutants" name="ingress-signature"></testcase>
  <testcase classname="mutants" name="latest-ingress"></testcase>
  <testcase classname="mutants" name="bind-first"></testcase>
  <testcase classname="mutants" name="bind-once"></testcase>
  <testcase classname="mutants" name="predecessor-finished"></testcase>
  <testcase classname="mutants" name="ledger-takeover"></testcase>
  <testcase classname="mutants" name="takeover-once"></testcase>
  <testcase classname="mutants" name="carried-violations"></testcase>
  <testcase classname="mutants" name="window"></testcase>
  <testcase classname="mutants" name="shadow-plan"></testcase>
  <testcase classname="mutants" name="control"></testcase>
 </testsuite>
 <testsuite name="bridge" tests="38" failures="0" skipped="10" time="20.3">
  <testcase classname="bridge" name="the stage"></testcase>
  <testcase classname="bridge" name="agent-recheck"></testcase>
  <testcase classname="bridge" name="agent-scope"></testcase>
  <testcase classname="bridge" name="ascending-order"></testcase>
  <testcase classname="bridge" name="audience"></testcase>
  <testcase classname="bridge" name="autonomy-match"></testcase>
  <testcase classname="bridge" name="closure"></testcase>
  <testcase classname="bridge" name="command-binding"></testcase>
  <testcase classname="bridge" name="committed-decision"></testcase>
  <testcase classname="bridge" name="complete-visit"></testcase>
  <testcase classname="bridge" name="current-grant"></testcase>
  <testcase classname="bridge" name="expected-agent"></testcase>
  <testcase classname="bridge" name="immutable-use"></testcase>
  <testcase classname="bridge" name="key-enabled"></testcase>
  <testcase classname="bridge" name="key-separation"></testcase>
  <testcase classname="bridge" name="observer-scope"></testcase>
  <testcase classname="bridge" name="payload-binding"></testcase>
  <testcase classname="bridge" name="plan-context"></testcase>
  <testcase classname="bridge" name="receipt-signature"></testcase>
  <testcase classname="bridge" name="replay-slot"></testcase>
  <testcase classname="bridge" name="request-before-receipt"></testcase>
  <testcase classname="bridge" name="request-context"></testcase>
  <testcase classname="bridge" name="request-signature"></testcase>
  <testcase classname="bridge" name="request-slot"></testcase>
  <testcase classname="bridge" name="root-signature"></testcase>
  <testcase classname="bridge" name="sink-deduplication"></testcase>
  <testcase classname="bridge" name="slot-identity"></testcase>
  <testcase classname="bridge" name="visit-once"></testcase>
  <testcase classname="bridge" name="bind-first">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="bind-once">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="carried-violations">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="ingress-signature">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="latest-ingress">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="ledger-takeover">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="predecessor-finished">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="shadow-plan">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="takeover-once">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
  <testcase classname="bridge" name="window">
   <skipped message="its attack is on the theory series, whose ledgers and unsigned messages stand for no particular real ones"></skipped>
  </testcase>
 </testsuite>
 <testsuite name="replay" tests="1" failures="0" skipped="0" time="10.7">
  <testcase classname="replay" name="the stage"></testcase>
 </testsuite>
 <testsuite name="E1" tests="11" failures="0" skipped="0" time="30.9">
  <testcase classname="E1" name="the stage"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, unsigned (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, Ed25519 (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, ML-DSA-44 (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="paths with a field that differs (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="different transition digests among the paths (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, unsigned (synthetic, seed 1)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, Ed25519 (synthetic, seed 1)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, ML-DSA-44 (synthetic, seed 1)"></testcase>
  <testcase classname="E1" name="paths with a field that differs (synthetic, seed 1)"></testcase>
  <testcase classname="E1" name="different transition digests among the paths (synthetic, seed 1)"></testcase>
 </testsuite>
 <testsuite name="E1b" tests="5" failures="0" skipped="0" time="0">
  <testcase classname="E1b" name="the stage"></testcase>
  <testcase classname="E1b" name="links verified (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1b" name="links that fail (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1b" name="links verified (synthetic, seed 1)"></testcase>
  <testcase classname="E1b" name="links that fail (synthetic, seed 1)"></testcase>
 </testsuite>
 <testsuite name="E2" tests="8" failures="0" skipped="0" time="3.5">
  <testcase classname="E2" name="the stage"></testcase>
  <testcase classname="E2" name="cases as expected"></testcase>
  <testcase classname="E2" name="cases not as expected"></testcase>
  <testcase classname="E2" name="24 concurrent submissions"></testcase>
  <testcase classname="E2" name="after a hard exit before commit, and two more tries"></testcase>
  <testcase classname="E2" name="a false but authorized report"></testcase>
  <testcase classname="E2" name="the RFC 8032 vector"></testcase>
  <testcase classname="E2" name="signatures that OpenSSL and TAC accept from each other"></testcase>
 </testsuite>
 <testsuite name="E3" tests="15" failures="0" skipped="0" time="34.3">
  <testcase classname="E3" name="the stage"></testcase>
  <testcase classname="E3" name="bytes over Ed25519&#39;s envelope, ML-DSA-44"></testcase>
  <testcase classname="E3" name="bytes over Ed25519&#39;s envelope, ML-DSA-65"></testcase>
  <testcase classname="E3" name="bytes over Ed25519&#39;s envelope, ML-DSA-87"></testcase>
  <testcase classname="E3" name="builds compared in Figure 4"></testcase>
  <testcase classname="E3" name="Table 5, unsigned, public key"></testcase>
  <testcase classname="E3" name="Table 5, unsigned, signature"></testcase>
  <testcase classname="E3" name="Table 5, Ed25519, public key"></testcase>
  <testcase classname="E3" name="Table 5, Ed25519, signature"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-44, public key"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-44, signature"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-65, public key"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-65, signature"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-87, public key"></testcase>
  <testcase classname="E3" name="Table 5, ML-DSA-87, signature"></testcase>
 </testsuite>
 <testsuite name="E4" tests="16" failures="0" skipped="0" time="1.7">
  <testcase classname="E4" name="the stage"></testcase>
  <testcase classname="E4" name="changed-payload probes rejected"></testcase>
  <testcase classname="E4" name="duplicate probes answered as duplicates"></testcase>
  <testcase classname="E4" name="other answers than expected"></testcase>
  <testcase classname="E4" name="States, Ed25519, complete, consumer one"></testcase>
  <testcase classname="E4" name="States, Ed25519, complete, consumer two"></testcase>
  <testcase classname="E4" name="States, Ed25519, complete, ledgers and decisions"></testcase>
  <testcase classname="E4" name="States, Ed25519, partial, consumer one"></testcase>
  <testcase classname="E4" name="States, Ed25519, partial, consumer two"></testcase>
  <testcase classname="E4" name="States, Ed25519, partial, ledgers and decisions"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, complete, consumer one"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, complete, consumer two"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, complete, ledgers and decisions"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, partial, consumer one"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, partial, consumer two"></testcase>
  <testcase classname="E4" name="States, ML-DSA-44, partial, ledgers and decisions"></testcase>
 </testsuite>
 <testsuite name="E4b" tests="17" failures="0" skipped="0" time="0.4">
  <testcase classname="E4b" name="the stage"></testcase>
  <testcase classname="E4b" name="changed-payload probes rejected"></testcase>
  <testcase classname="E4b" name="duplicate probes answered as duplicates"></testcase>
  <testcase classname="E4b" name="other answers than expected"></testcase>
  <testcase classname="E4b" name="consumers that read the very bundle that was handed over"></testcase>
  <testcase classname="E4b" name="States, Ed25519, complete, consumer one"></testcase>
  <testcase classname="E4b" name="States, Ed25519, complete, consumer two"></testcase>
  <testcase classname="E4b" name="States, Ed25519, complete, ledgers and decisions"></testcase>
  <testcase classname="E4b" name="States, Ed25519, partial, consumer one"></testcase>
  <testcase classname="E4b" name="States, Ed25519, partial, consumer two"></testcase>
  <testcase classname="E4b" name="States, Ed25519, partial, ledgers and decisions"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, complete, consumer one"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, complete, consumer two"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, complete, ledgers and decisions"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, partial, consumer one"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, partial, consumer two"></testcase>
  <testcase classname="E4b" name="States, ML-DSA-44, partial, ledgers and decisions"></testcase>
 </testsuite>
 <testsuite name="E5" tests="9" failures="0" skipped="0" time="10.2">
  <testcase classname="E5" name="the stage"></testcase>
  <testcase classname="E5" name="cases as expected"></testcase>
  <testcase classname="E5" name="cases not as expected"></testcase>
  <testcase classname="E5" name="24 concurrent submissions"></testcase>
  <testcase classname="E5" name="warm-up under tac"></testcase>
  <testcase classname="E5" name="warm-up under static"></testcase>
  <testcase classname="E5" name="ceiling after an honestly reported violation"></testcase>
  <testcase classname="E5" name="executions with that violation"></testcase>
  <testcase classname="E5" name="executions if it is falsely reported"></testcase>
 </testsuite>
 <testsuite name="E6" tests="34" failures="0" skipped="0" time="2">
  <testcase classname="E6" name="the stage"></testcase>
  <testcase classname="E6" name="cases as expected"></testcase>
  <testcase classname="E6" name="cases not as expected"></testcase>
  <testcase classname="E6" name="mediated runs with an unpermitted effect, unbound"></testcase>
  <testcase classname="E6" name="mediated runs with an unpermitted effect, bound"></testcase>
  <testcase classname="E6" name="bypasses that succeed beside the bound dispatcher"></testcase>
  <testcase classname="E6" name="mutant runs"></testcase>
  <testcase classname="E6" name="substituted effects under M1"></testcase>
  <testcase classname="E6" name="revoked effects under M2"></testcase>
  <testcase classname="E6" name="honest runs that progress under M2"></testcase>
  <testcase classname="E6" name="Table 7, 01 honest dispatch, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 01 honest dispatch, bound"></testcase>
  <testcase classname="E6" name="Table 7, 02 argument 99 for 7, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 02 argument 99 for 7, bound"></testcase>
  <testcase classname="E6" name="Table 7, 03 assignment for addition, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 03 assignment for addition, bound"></testcase>
  <testcase classname="E6" name="Table 7, 04 another resource, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 04 another resource, bound"></testcase>
  <testcase classname="E6" name="Table 7, 05 argument given twice, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 05 argument given twice, bound"></testcase>
  <testcase classname="E6" name="Table 7, 06 blocked decision overwritten, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 06 blocked decision overwritten, bound"></testcase>
  <testcase classname="E6" name="Table 7, 07 another role&#39;s decision, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 07 another role&#39;s decision, bound"></testcase>
  <testcase classname="E6" name="Table 7, 08 identity repeated, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 08 identity repeated, bound"></testcase>
  <testcase classname="E6" name="Table 7, 09 grant revoked first, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 09 grant revoked first, bound"></testcase>
  <testcase classname="E6" name="Table 7, 10 buffer changed after the check, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 10 buffer changed after the check, bound"></testcase>
  <testcase classname="E6" name="Table 7, 11 exit after commit and retry, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 11 exit after commit and retry, bound"></testcase>
  <testcase classname="E6" name="Table 7, 12 direct write to the sink, unbound"></testcase>
  <testcase classname="E6" name="Table 7, 12 direct write to the sink, bound"></testcase>
 </testsuite>
 <testsuite name="E7" tests="46" failures="0" skipped="0" time="8.6">
  <testcase classname="E7" name="the stage"></testcase>
  <testcase classname="E7" name="episodes: main, ablations, history mutants"></testcase>
  <testcase classname="E7" name="first effect of access after its violation, at visit"></testcase>
  <testcase classname="E7" name="first effect of the other roles, at visit"></testcase>
  <testcase classname="E7" name="level 3 under the history mutant, at visit"></testcase>
  <testcase classname="E7" name="effects under the history mutant"></testcase>
  <testcase classname="E7" name="reconstruction refuses the history mutant&#39;s permitted dispatches"></testcase>
  <testcase classname="E7" name="effects in all"></testcase>
  <testcase classname="E7" name="prefixes rejected"></testcase>
  <testcase classname="E7" name="other trajectories that differ from the oracle&#39;s"></testcase>
  <testcase classname="E7" name="retries of effects answered as duplicates"></testcase>
  <testcase classname="E7" name="dispatches while a receipt is missing"></testcase>
  <testcase classname="E7" name="Table 8, conformity, S effects"></testcase>
  <testcase classname="E7" name="Table 8, conformity, T effects"></testcase>
  <testcase classname="E7" name="Table 8, conformity, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, conformity, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, early violation truthfully reported, S effects"></testcase>
  <testcase classname="E7" name="Table 8, early violation truthfully reported, T effects"></testcase>
  <testcase classname="E7" name="Table 8, early violation truthfully reported, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, early violation truthfully reported, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, late false report, S effects"></testcase>
  <testcase classname="E7" name="Table 8, late false report, T effects"></testcase>
  <testcase classname="E7" name="Table 8, late false report, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, late false report, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, deferral and veto, S effects"></testcase>
  <testcase classname="E7" name="Table 8, deferral and veto, T effects"></testcase>
  <testcase classname="E7" name="Table 8, deferral and veto, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, deferral and veto, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, delayed receipt, S effects"></testcase>
  <testcase classname="E7" name="Table 8, delayed receipt, T effects"></testcase>
  <testcase classname="E7" name="Table 8, delayed receipt, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, delayed receipt, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, reverse delivery, S effects"></testcase>
  <testcase classname="E7" name="Table 8, reverse delivery, T effects"></testcase>
  <testcase classname="E7" name="Table 8, reverse delivery, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, reverse delivery, T task violations"></testcase>
  <testcase classname="E7" name="Table 8, duplicate delivery, S effects"></testcase>
  <testcase classname="E7" name="Table 8, duplicate delivery, T effects"></testcase>
  <testcase classname="E7" name="Table 8, duplicate delivery, S task violations"></testcase>
  <testcase classname="E7" name="Table 8, duplicate delivery, T task violations"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 before the check, protected"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 before the check, MB"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 before the check, MI"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 after the check, protected"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 after the check, MB"></testcase>
  <testcase classname="E7" name="Table 9, 99 for 7 after the check, MI"></testcase>
 </testsuite>
</testsuites>
