<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
 <testsuite name="table" tests="1" failures="0" skipped="0" time="0">
  <testcase classname="table" name="the stage"></testcase>
 </testsuite>
 <testsuite name="proofs" tests="226" failures="0" skipped="0" time="2.6">
  <testcase classname="proofs" name="the stage"></testcase>
  <testcase classname="proofs" name="approval: approval_is_authentic"></testcase>
  <testcase classname="proofs" name="approval: approver_is_granted"></testcase>
  <testcase classname="proofs" name="approval: approval_names_its_command"></testcase>
  <testcase classname="proofs" name="approval: denial_is_final"></testcase>
  <testcase classname="proofs" name="approval: approval_overrides_no_violation"></testcase>
  <testcase classname="proofs" name="approval: effect_is_executed_or_approved"></testcase>
  <testcase classname="proofs" name="approval: effect_needs_current_approver"></testcase>
  <testcase classname="proofs" name="approval: approved_effect_at_most_once"></testcase>
  <testcase classname="proofs" name="approval: nobody_gets_there_without_an_approver"></testcase>
  <testcase classname="proofs" name="approval: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval: approvals_can_earn"></testcase>
  <testcase classname="proofs" name="approval without approvable-only: approval_overrides_no_violation"></testcase>
  <testcase classname="proofs" name="approval without approvable-only: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without approval-digest: approval_names_its_command"></testcase>
  <testcase classname="proofs" name="approval without approval-digest: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without approval-signature: approval_is_authentic"></testcase>
  <testcase classname="proofs" name="approval without approval-signature: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without approver-enabled: approver_is_granted"></testcase>
  <testcase classname="proofs" name="approval without approver-enabled: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without current-approver: effect_needs_current_approver"></testcase>
  <testcase classname="proofs" name="approval without current-approver: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without denial-earns-nothing: nobody_gets_there_without_an_approver"></testcase>
  <testcase classname="proofs" name="approval without denial-earns-nothing: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without denial-stops: effect_is_executed_or_approved"></testcase>
  <testcase classname="proofs" name="approval without denial-stops: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without earned-by-approval: nobody_gets_there_without_an_approver"></testcase>
  <testcase classname="proofs" name="approval without earned-by-approval: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without external-once: approved_effect_at_most_once"></testcase>
  <testcase classname="proofs" name="approval without external-once: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="approval without final-verdict: denial_is_final"></testcase>
  <testcase classname="proofs" name="approval without final-verdict: approved_command_can_run"></testcase>
  <testcase classname="proofs" name="composed: provisioning_is_root_signed"></testcase>
  <testcase classname="proofs" name="composed: provisioning_is_for_this_store"></testcase>
  <testcase classname="proofs" name="composed: snapshot_never_rolls_back"></testcase>
  <testcase classname="proofs" name="composed: episode_has_one_plan"></testcase>
  <testcase classname="proofs" name="composed: request_is_authentic"></testcase>
  <testcase classname="proofs" name="composed: request_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed: request_matches_plan"></testcase>
  <testcase classname="proofs" name="composed: request_has_plan_context"></testcase>
  <testcase classname="proofs" name="composed: request_binds_payload"></testcase>
  <testcase classname="proofs" name="composed: receipt_is_authentic"></testcase>
  <testcase classname="proofs" name="composed: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed: receipt_matches_plan"></testcase>
  <testcase classname="proofs" name="composed: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="composed: receipt_follows_request"></testcase>
  <testcase classname="proofs" name="composed: receipt_keeps_autonomy"></testcase>
  <testcase classname="proofs" name="composed: receipt_needs_enabled_agent"></testcase>
  <testcase classname="proofs" name="composed: no_key_assesses_itself"></testcase>
  <testcase classname="proofs" name="composed: decision_has_matching_pair"></testcase>
  <testcase classname="proofs" name="composed: execute_needs_clean_report"></testcase>
  <testcase classname="proofs" name="composed: request_admitted_once"></testcase>
  <testcase classname="proofs" name="composed: receipt_accepted_once"></testcase>
  <testcase classname="proofs" name="composed: visit_is_complete"></testcase>
  <testcase classname="proofs" name="composed: visits_ascend"></testcase>
  <testcase classname="proofs" name="composed: closure_stops_messages"></testcase>
  <testcase classname="proofs" name="composed: closure_stops_visits"></testcase>
  <testcase classname="proofs" name="composed: visit_applied_once"></testcase>
  <testcase classname="proofs" name="composed: effect_is_admitted_command"></testcase>
  <testcase classname="proofs" name="composed: effect_uses_checked_bytes"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_clean_decision"></testcase>
  <testcase classname="proofs" name="composed: intent_needs_execute"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_current_agent_key"></testcase>
  <testcase classname="proofs" name="composed: effect_needs_current_observer_key"></testcase>
  <testcase classname="proofs" name="composed: effect_at_most_once"></testcase>
  <testcase classname="proofs" name="composed: authority_is_earned"></testcase>
  <testcase classname="proofs" name="composed: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed: authority_can_be_earned"></testcase>
  <testcase classname="proofs" name="composed: two_visits_apply_out_of_order"></testcase>
  <testcase classname="proofs" name="composed: rotation_does_not_stall"></testcase>
  <testcase classname="proofs" name="composed: false_report_takes_effect"></testcase>
  <testcase classname="proofs" name="composed: consumers_diverge"></testcase>
  <testcase classname="proofs" name="composed: evidence_outlives_revocation"></testcase>
  <testcase classname="proofs" name="composed: helper_dispatched_is_clean"></testcase>
  <testcase classname="proofs" name="composed: helper_request_has_origin"></testcase>
  <testcase classname="proofs" name="composed: helper_receipt_has_origin"></testcase>
  <testcase classname="proofs" name="composed: end_to_end"></testcase>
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
  <testcase classname="proofs" name="composed without ceiling: authority_is_earned"></testcase>
  <testcase classname="proofs" name="composed without ceiling: effect_can_happen"></testcase>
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
  <testcase classname="proofs" name="composed without complete-visit: execute_needs_clean_report"></testcase>
  <testcase classname="proofs" name="composed without complete-visit: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_needs_current_agent_key"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_needs_current_observer_key"></testcase>
  <testcase classname="proofs" name="composed without current-grant: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without expected-agent: request_matches_plan"></testcase>
  <testcase classname="proofs" name="composed without expected-agent: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without external-once: effect_at_most_once"></testcase>
  <testcase classname="proofs" name="composed without external-once: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without frozen-plan: episode_has_one_plan"></testcase>
  <testcase classname="proofs" name="composed without frozen-plan: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without immutable-use: effect_uses_checked_bytes"></testcase>
  <testcase classname="proofs" name="composed without immutable-use: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: request_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed without key-enabled: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without key-separation: no_key_assesses_itself"></testcase>
  <testcase classname="proofs" name="composed without key-separation: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without norm-check: effect_needs_clean_decision"></testcase>
  <testcase classname="proofs" name="composed without norm-check: effect_can_happen"></testcase>
  <testcase classname="proofs" name="composed without observer-scope: receipt_is_in_scope"></testcase>
  <testcase classname="proofs" name="composed without observer-scope: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: receipt_binds_payload"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: request_binds_payload"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: decision_has_matching_pair"></testcase>
  <testcase classname="proofs" name="composed without payload-binding: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without plan-context: receipt_matches_plan"></testcase>
  <testcase classname="proofs" name="composed without plan-context: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without receipt-signature: receipt_is_authentic"></testcase>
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
  <testcase classname="proofs" name="composed without snapshot-version: snapshot_never_rolls_back"></testcase>
  <testcase classname="proofs" name="composed without snapshot-version: pair_can_pass"></testcase>
  <testcase classname="proofs" name="composed without veto: effect_needs_clean_decision"></testcase>
  <testcase classname="proofs" name="composed without veto: effect_can_happen"></testcase>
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
  <testcase classname="proofs" name="series: series_is_root_signed"></testcase>
  <testcase classname="proofs" name="series: series_never_rolls_back"></testcase>
  <testcase classname="proofs" name="series: binding_is_authentic"></testcase>
  <testcase classname="proofs" name="series: binding_key_is_latest"></testcase>
  <testcase classname="proofs" name="series: request_follows_binding"></testcase>
  <testcase classname="proofs" name="series: receipt_follows_binding"></testcase>
  <testcase classname="proofs" name="series: binding_never_changes"></testcase>
  <testcase classname="proofs" name="series: visit_counts_once"></testcase>
  <testcase classname="proofs" name="series: decision_follows_receipt"></testcase>
  <testcase classname="proofs" name="series: closure_stops_episode"></testcase>
  <testcase classname="proofs" name="series: predecessor_is_finished"></testcase>
  <testcase classname="proofs" name="series: takeover_misses_no_receipt"></testcase>
  <testcase classname="proofs" name="series: ledger_taken_over_once"></testcase>
  <testcase classname="proofs" name="series: ledger_is_taken_over"></testcase>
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
  <testcase classname="proofs" name="series without closure: closure_stops_episode"></testcase>
  <testcase classname="proofs" name="series without closure: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without complete-visit: decision_follows_receipt"></testcase>
  <testcase classname="proofs" name="series without complete-visit: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without ingress-signature: binding_is_authentic"></testcase>
  <testcase classname="proofs" name="series without ingress-signature: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without latest-ingress: binding_key_is_latest"></testcase>
  <testcase classname="proofs" name="series without latest-ingress: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without ledger-takeover: ledger_is_taken_over"></testcase>
  <testcase classname="proofs" name="series without ledger-takeover: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: predecessor_is_finished"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: takeover_misses_no_receipt"></testcase>
  <testcase classname="proofs" name="series without predecessor-finished: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without replay-slot: visit_counts_once"></testcase>
  <testcase classname="proofs" name="series without replay-slot: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without root-signature: series_is_root_signed"></testcase>
  <testcase classname="proofs" name="series without root-signature: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without shadow-plan: only_signed_shadow_overrides"></testcase>
  <testcase classname="proofs" name="series without shadow-plan: shadow_dispatches_blocked"></testcase>
  <testcase classname="proofs" name="series without snapshot-version: series_never_rolls_back"></testcase>
  <testcase classname="proofs" name="series without snapshot-version: bound_slot_can_fill"></testcase>
  <testcase classname="proofs" name="series without takeover-once: ledger_taken_over_once"></testcase>
  <testcase classname="proofs" name="series without takeover-once: second_episode_takes_over"></testcase>
  <testcase classname="proofs" name="series without window: window_forgets_old_visits"></testcase>
  <testcase classname="proofs" name="series without window: second_episode_takes_over"></testcase>
 </testsuite>
 <testsuite name="theories" tests="376" failures="0" skipped="11" time="17.8">
  <testcase classname="theories" name="the stage"></testcase>
  <testcase classname="theories" name="approval: Disable_Approver: key in !MayApprove =&gt; any">
   <skipped message="excused (harmless: The attacker may then disable a key that has no grant, which only takes runs away from that key.)">excused (harmless: The attacker may then disable a key that has no grant, which only takes runs away from that key.)</skipped>
  </testcase>
  <testcase classname="theories" name="approval: Disable_Approver: !MayApprove =&gt; dropped">
   <skipped message="excused (harmless: The attacker may then disable a key that has no grant, which only takes runs away from that key.)">excused (harmless: The attacker may then disable a key that has no grant, which only takes runs away from that key.)</skipped>
  </testcase>
  <testcase classname="theories" name="approval: Withhold: Insert(&lt;&#39;decision&#39;, $slot&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Execute: !Evidence =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Execute: Insert(&lt;&#39;decision&#39;, $slot&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: key in !MayApprove =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: !MayApprove =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: $slot in !Withheld =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: $payload in !Withheld =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: $report in !Withheld =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: !Withheld =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: $slot in Unanswered =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: Unanswered =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: Enabled(key) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: Eq(verify(sig, approval, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Accept_Approval: Eq($report, &#39;clean&#39;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Credit: $slot in !Verdict =&gt; any">
   <skipped message="excused (harmless: The slot only labels the step, and an accepted approval is still needed.)">excused (harmless: The slot only labels the step, and an accepted approval is still needed.)</skipped>
  </testcase>
  <testcase classname="theories" name="approval: Credit: !Verdict =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: $slot in !Verdict =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: digest in !Verdict =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: key in !Verdict =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: !Verdict =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: Enabled(key) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Run_Approved: Insert(&lt;&#39;intent&#39;, $slot&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Run_Earned: $slot in !Permitted =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Run_Earned: digest in !Permitted =&gt; any"></testcase>
  <testcase classname="theories" name="approval: Run_Earned: !Permitted =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: Run_Earned: Insert(&lt;&#39;intent&#39;, $slot&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: fact Unanswered =&gt; persistent"></testcase>
  <testcase classname="theories" name="approval: restriction equality =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: restriction unique_row =&gt; dropped"></testcase>
  <testcase classname="theories" name="approval: restriction enabled =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Create_Store: Insert(&lt;&#39;store&#39;, $aud&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: $store in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: root in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: !Consumer =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: Eq(verify(sig, grants, root), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: Eq($aud, $store) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: Insert(&lt;&#39;grant&#39;, $store, $grant&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Agent_Grant: Kind($store, key, &#39;agent&#39;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: $store in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: root in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: !Consumer =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: Eq(verify(sig, grants, root), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: Eq($aud, $store) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: Insert(&lt;&#39;grant&#39;, $store, $grant&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Install_Observer_Grant: Kind($store, key, &#39;observer&#39;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Disable_Grant: $aud in !Grant =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Disable_Grant: $grant in !Grant =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: $store in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: root in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: !Consumer =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: Eq(verify(sig, plan, root), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: Eq($aud, $store) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Plan: Insert(&lt;&#39;plan&#39;, $store, $ep&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $aud in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: root in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: !Consumer =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $aud in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $ep in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $subject in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $policy in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $profile in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: $prior in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: !Plan =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: Eq(verify(sig, plan, root), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Adopt_Proposal: Insert(&lt;&#39;slot&#39;, slot&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $aud in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: key in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $agent in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $subject in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $role in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $act in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $aud in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $ep in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $subject in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $policy in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: !Plan =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $aud in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $ep in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: visit in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $role in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $agent in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $act in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $payload in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $level in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: !Proposal =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $aud in RequestSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $ep in RequestSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: visit in RequestSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: $role in RequestSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: RequestSlot =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: Enabled(~row) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: Eq(verify(sig, request, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: Eq(digest, h($sent)) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Admit_Request: Open($aud, $ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: key in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $issuer in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $subject in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $role in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $ep in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $subject in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $policy in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $profile in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: !Plan =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $ep in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: visit in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $role in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $payload in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: !Proposal =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $ep in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: visit in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $role in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: ReceiptSlot =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $ep in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: visit in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $role in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $agent in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $agentSubject in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $act in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $level in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: !Request =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $aud in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: $role in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: Enabled(~row) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: Eq(verify(sig, receipt, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: Eq(digest, h($sent)) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: Open($aud, $ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Accept_Receipt: Enabled(~agentRow) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $aud in Frontier =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $ep in Frontier =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: visit in Frontier =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Frontier =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $aud in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $ep in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: visit in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $level1 in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $verdict1 in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: !Receipt#1 =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $aud in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $ep in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: visit in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $level2 in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $verdict2 in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: !Receipt#2 =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $aud in !Ledger#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $ep in !Ledger#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $entry1 in !Ledger#1 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: !Ledger#1 =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $aud in !Ledger#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $ep in !Ledger#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: $entry2 in !Ledger#2 =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: !Ledger#2 =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Open($aud, $ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Ceiling($level1, $entry1, $decision1) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Ceiling($level2, $entry2, $decision2) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Gate($verdict1, $decision1) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Apply_Visit: Gate($verdict2, $decision2) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Close_Episode: $aud in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Close_Episode: $ep in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Close_Episode: !Plan =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $aud in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $ep in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: visit in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $role in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: agentKey in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $agent in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $agentSubject in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $act in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $payload in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: !Request =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $aud in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $ep in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: visit in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $role in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: key in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $issuer in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $subject in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: !Receipt =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $aud in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $ep in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: visit in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $role in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: !Decision =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $aud in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $role in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $act in !MayRequest =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $aud in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: $role in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Dispatch: Enabled(~agentRow) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Dispatch: Enabled(~row) =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: Run_Sink: slot in Job =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Run_Sink: $act in Job =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Run_Sink: $payload in Job =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Run_Sink: $sink in Job =&gt; any"></testcase>
  <testcase classname="theories" name="composed: Run_Sink: Job =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: fact RequestSlot =&gt; persistent"></testcase>
  <testcase classname="theories" name="composed: fact ReceiptSlot =&gt; persistent"></testcase>
  <testcase classname="theories" name="composed: fact Frontier =&gt; persistent"></testcase>
  <testcase classname="theories" name="composed: fact Job =&gt; persistent"></testcase>
  <testcase classname="theories" name="composed: restriction equality =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction unique_row =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction one_kind =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction enabled =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction open =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction gate =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction ceiling =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction retry =&gt; dropped"></testcase>
  <testcase classname="theories" name="composed: restriction sink_identity =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $aud in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: key in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $issuer in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $subject in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $role in !MayAssess =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: !MayAssess =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $aud in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $ep in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $subject in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $policy in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $profile in !Plan =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: !Plan =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $aud in !Digest =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $ep in !Digest =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $role in !Digest =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $payload in !Digest =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: !Digest =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $aud in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $ep in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: $role in ReceiptSlot =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: ReceiptSlot =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: Eq(verify(sig, receipt, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Accept_Receipt: Eq(digest, h($sent)) =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $aud in Frontier =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $ep in Frontier =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: Frontier =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $aud in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $ep in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: !Receipt#1 =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $aud in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $ep in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: !Receipt#2 =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $aud in !Receipt#3 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $ep in !Receipt#3 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: !Receipt#3 =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $aud in !Receipt#4 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: $ep in !Receipt#4 =&gt; any"></testcase>
  <testcase classname="theories" name="receipt: Apply_Visit: !Receipt#4 =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: fact ReceiptSlot =&gt; persistent"></testcase>
  <testcase classname="theories" name="receipt: fact Frontier =&gt; persistent"></testcase>
  <testcase classname="theories" name="receipt: restriction equality =&gt; dropped"></testcase>
  <testcase classname="theories" name="receipt: restriction unique_row =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Create_Store: Insert(&lt;&#39;store&#39;, $aud&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Install_Series: $aud in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="series: Install_Series: root in !Consumer =&gt; any"></testcase>
  <testcase classname="theories" name="series: Install_Series: !Consumer =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Install_Series: Eq(verify(sig, plan, root), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Install_Series: Insert(&lt;&#39;version&#39;, id, $version&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: $aud in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_First: $series in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_First: $version in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_First: key in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_First: $mode in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_First: !Standing =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: Latest(id, $version) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: Eq(verify(sig, binding, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: Insert(&lt;&#39;episode&#39;, ep&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: HasRole($role) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_First: Insert(&lt;&#39;binding&#39;, ep, $role&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: $aud in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: $series in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: $version in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: key in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: $mode in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: !Standing =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: $aud in !Bequest =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: $series in !Bequest =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: previous in !Bequest =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: ledger in !Bequest =&gt; any"></testcase>
  <testcase classname="theories" name="series: Open_Next: !Bequest =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: Latest(id, $version) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: Eq(verify(sig, binding, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: Insert(&lt;&#39;episode&#39;, ep&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: Eq(number, succ(previous)) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: HasRole($role) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Open_Next: Insert(&lt;&#39;binding&#39;, ep, $role&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: $aud in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: $series in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: $version in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: key in !Standing =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: !Standing =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: $aud in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: $series in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: number in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Take_Binding: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: Latest(id, $version) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: Eq(verify(sig, binding, key), true) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: HasRole($role) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: Insert(&lt;&#39;binding&#39;, ep, $role&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Take_Binding: Open(ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Admit_Request: id in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: number in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: $role in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: $agent in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: $act in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: $payload in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: $level in !Proposal =&gt; any"></testcase>
  <testcase classname="theories" name="series: Admit_Request: !Proposal =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: id in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: number in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: $role in !Request =&gt; any"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: !Request =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: Insert(&lt;&#39;receipt&#39;, ep, $role&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Accept_Receipt: Open(ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: id in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: number in !Episode =&gt; any">
   <skipped message="undecided (undecided: The searches for ledger_is_taken_over and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)">undecided (undecided: The searches for ledger_is_taken_over and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Apply_Visit: newer in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: id in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: number in !Receipt#1 =&gt; any">
   <skipped message="undecided (undecided: The searches for decision_follows_receipt and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)">undecided (undecided: The searches for decision_follows_receipt and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Apply_Visit: $verdict1 in !Receipt#1 =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: !Receipt#1 =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: id in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: number in !Receipt#2 =&gt; any">
   <skipped message="undecided (undecided: The searches for decision_follows_receipt and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)">undecided (undecided: The searches for decision_follows_receipt and takeover_misses_no_receipt find neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Apply_Visit: $verdict2 in !Receipt#2 =&gt; any"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: !Receipt#2 =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: Insert(&lt;&#39;application&#39;, ep&gt;) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: Open(ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: Gate($verdict1, $decision1) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Apply_Visit: Gate($verdict2, $decision2) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Close_Episode: id in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Close_Episode: number in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Close_Episode: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: id in !Episode =&gt; any">
   <skipped message="undecided (undecided: The search for ledger_is_taken_over finds neither a proof nor an attack in 25 s.)">undecided (undecided: The search for ledger_is_taken_over finds neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Abandon_Visit: number in !Episode =&gt; any">
   <skipped message="undecided (undecided: The search for ledger_is_taken_over finds neither a proof nor an attack in 25 s.)">undecided (undecided: The search for ledger_is_taken_over finds neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Abandon_Visit: newer in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: older in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: id in !Sealed =&gt; any"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: number in !Sealed =&gt; any">
   <skipped message="undecided (undecided: The searches for predecessor_is_finished and two more lemmas find neither a proof nor an attack in 25 s.)">undecided (undecided: The searches for predecessor_is_finished and two more lemmas find neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Abandon_Visit: !Sealed =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Abandon_Visit: Unapplied(ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: id in !Episode =&gt; any">
   <skipped message="undecided (undecided: The searches for ledger_is_taken_over and window_forgets_old_visits find neither a proof nor an attack in 25 s.)">undecided (undecided: The searches for ledger_is_taken_over and window_forgets_old_visits find neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Carry_Violations: number in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: newer in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: id in !Sealed =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: number in !Sealed =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: !Sealed =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: id in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: number in !Receipt =&gt; any"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: !Receipt =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Carry_Violations: Unapplied(ep) =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Dispatch: id in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: number in !Episode =&gt; any">
   <skipped message="undecided (undecided: The search for only_signed_shadow_overrides finds neither a proof nor an attack in 25 s.)">undecided (undecided: The search for only_signed_shadow_overrides finds neither a proof nor an attack in 25 s.)</skipped>
  </testcase>
  <testcase classname="theories" name="series: Dispatch: $mode in !Episode =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: !Episode =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: Dispatch: id in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: number in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: $role in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: $decision in !Decision =&gt; any"></testcase>
  <testcase classname="theories" name="series: Dispatch: !Decision =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction equality =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction unique_row =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction latest =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction has_role =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction open =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction unapplied =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction no_violation =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction gate =&gt; dropped"></testcase>
  <testcase classname="theories" name="series: restriction permit =&gt; dropped"></testcase>
 </testsuite>
 <testsuite name="properties" tests="39" failures="0" skipped="0" time="72.5">
  <testcase classname="properties" name="the stage"></testcase>
  <testcase classname="properties" name="catching-cases"></testcase>
  <testcase classname="properties" name="fields"></testcase>
  <testcase classname="properties" name="composition"></testcase>
  <testcase classname="properties" name="consumption"></testcase>
  <testcase classname="properties" name="frontier"></testcase>
  <testcase classname="properties" name="preservation"></testcase>
  <testcase classname="properties" name="warm-up"></testcase>
  <testcase classname="properties" name="effects"></testcase>
  <testcase classname="properties" name="provisioning"></testcase>
  <testcase classname="properties" name="series"></testcase>
  <testcase classname="properties" name="approvals"></testcase>
  <testcase classname="properties" name="shared-store"></testcase>
  <testcase classname="properties" name="evidence"></testcase>
  <testcase classname="properties" name="delivery-orders"></testcase>
  <testcase classname="properties" name="linearizability"></testcase>
  <testcase classname="properties" name="explanations"></testcase>
  <testcase classname="properties" name="cache"></testcase>
  <testcase classname="properties" name="read-back"></testcase>
  <testcase classname="properties" name="codec"></testcase>
  <testcase classname="properties" name="envelopes"></testcase>
  <testcase classname="properties" name="keys"></testcase>
  <testcase classname="properties" name="gate"></testcase>
  <testcase classname="properties" name="log"></testcase>
  <testcase classname="properties" name="folder"></testcase>
  <testcase classname="properties" name="calls"></testcase>
  <testcase classname="properties" name="publishing"></testcase>
  <testcase classname="properties" name="dispatching"></testcase>
  <testcase classname="properties" name="integers"></testcase>
  <testcase classname="properties" name="audit"></testcase>
  <testcase classname="properties" name="sealing"></testcase>
  <testcase classname="properties" name="pruning"></testcase>
  <testcase classname="properties" name="checking"></testcase>
  <testcase classname="properties" name="restoring"></testcase>
  <testcase classname="properties" name="repairing"></testcase>
  <testcase classname="properties" name="postgres"></testcase>
  <testcase classname="properties" name="recovery"></testcase>
  <testcase classname="properties" name="crash-points"></testcase>
  <testcase classname="properties" name="sync-before-answer"></testcase>
 </testsuite>
 <testsuite name="mutants" tests="104" failures="0" skipped="0" time="85.8">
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
  <testcase classname="mutants" name="known-key"></testcase>
  <testcase classname="mutants" name="known-episode"></testcase>
  <testcase classname="mutants" name="derived-fields"></testcase>
  <testcase classname="mutants" name="key-length"></testcase>
  <testcase classname="mutants" name="request-signature"></testcase>
  <testcase classname="mutants" name="agent-scope"></testcase>
  <testcase classname="mutants" name="expected-agent"></testcase>
  <testcase classname="mutants" name="request-context"></testcase>
  <testcase classname="mutants" name="request-slot"></testcase>
  <testcase classname="mutants" name="request-before-receipt"></testcase>
  <testcase classname="mutants" name="autonomy-match"></testcase>
  <testcase classname="mutants" name="agent-recheck"></testcase>
  <testcase classname="mutants" name="key-separation"></testcase>
  <testcase classname="mutants" name="key-listed-once"></testcase>
  <testcase classname="mutants" name="domain-separation"></testcase>
  <testcase classname="mutants" name="complete-visit"></testcase>
  <testcase classname="mutants" name="ascending-order"></testcase>
  <testcase classname="mutants" name="visit-once"></testcase>
  <testcase classname="mutants" name="closure"></testcase>
  <testcase classname="mutants" name="atomic-commit"></testcase>
  <testcase classname="mutants" name="failed-read"></testcase>
  <testcase classname="mutants" name="durable-before-answer"></testcase>
  <testcase classname="mutants" name="pre-visit-ledger"></testcase>
  <testcase classname="mutants" name="single-reinforcement"></testcase>
  <testcase classname="mutants" name="stale-grant"></testcase>
  <testcase classname="mutants" name="stale-frontier"></testcase>
  <testcase classname="mutants" name="ceiling"></testcase>
  <testcase classname="mutants" name="uncertainty-bound"></testcase>
  <testcase classname="mutants" name="exact-threshold"></testcase>
  <testcase classname="mutants" name="norm-check"></testcase>
  <testcase classname="mutants" name="veto"></testcase>
  <testcase classname="mutants" name="risk-deferral"></testcase>
  <testcase classname="mutants" name="attribution"></testcase>
  <testcase classname="mutants" name="thresholds"></testcase>
  <testcase classname="mutants" name="command-binding"></testcase>
  <testcase classname="mutants" name="immutable-use"></testcase>
  <testcase classname="mutants" name="committed-decision"></testcase>
  <testcase classname="mutants" name="current-grant"></testcase>
  <testcase classname="mutants" name="sink-deduplication"></testcase>
  <testcase classname="mutants" name="external-once"></testcase>
  <testcase classname="mutants" name="same-sink"></testcase>
  <testcase classname="mutants" name="final-result"></testcase>
  <testcase classname="mutants" name="binding-and-use"></testcase>
  <testcase classname="mutants" name="archive-before-effect"></testcase>
  <testcase classname="mutants" name="archive-synced"></testcase>
  <testcase classname="mutants" name="prefix-reconstruction"></testcase>
  <testcase classname="mutants" name="root-signature"></testcase>
  <testcase classname="mutants" name="audience"></testcase>
  <testcase classname="mutants" name="frozen-plan"></testcase>
  <testcase classname="mutants" name="snapshot-version"></testcase>
  <testcase classname="mutants" name="log-chain"></testcase>
  <testcase classname="mutants" name="kept-payload"></testcase>
  <testcase classname="mutants" name="checkpoint"></testcase>
  <testcase classname="mutants" name="unique-slot"></testcase>
  <testcase classname="mutants" name="unique-episode"></testcase>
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
  <testcase classname="mutants" name="approval-signature"></testcase>
  <testcase classname="mutants" name="approver-enabled"></testcase>
  <testcase classname="mutants" name="approver-scope"></testcase>
  <testcase classname="mutants" name="approval-digest"></testcase>
  <testcase classname="mutants" name="final-verdict"></testcase>
  <testcase classname="mutants" name="approvable-only"></testcase>
  <testcase classname="mutants" name="denial-stops"></testcase>
  <testcase classname="mutants" name="current-approver"></testcase>
  <testcase classname="mutants" name="earned-by-approval"></testcase>
  <testcase classname="mutants" name="denial-earns-nothing"></testcase>
  <testcase classname="mutants" name="lost-record"></testcase>
  <testcase classname="mutants" name="whole-lines"></testcase>
  <testcase classname="mutants" name="sealed-times"></testcase>
  <testcase classname="mutants" name="seal-signature"></testcase>
  <testcase classname="mutants" name="sealed-fingerprint"></testcase>
  <testcase classname="mutants" name="restore-keeps-link"></testcase>
  <testcase classname="mutants" name="own-record"></testcase>
  <testcase classname="mutants" name="whole-last-record"></testcase>
  <testcase classname="mutants" name="last-record-stays"></testcase>
  <testcase classname="mutants" name="repair-publishes-first"></testcase>
  <testcase classname="mutants" name="effect-without-intent"></testcase>
  <testcase classname="mutants" name="repair-one-store"></testcase>
  <testcase classname="mutants" name="checked-backup"></testcase>
  <testcase classname="mutants" name="checked-prune"></testcase>
  <testcase classname="mutants" name="safe-settings"></testcase>
  <testcase classname="mutants" name="found-out-commit"></testcase>
  <testcase classname="mutants" name="shared-prefix"></testcase>
  <testcase classname="mutants" name="control"></testcase>
 </testsuite>
 <testsuite name="generated" tests="88" failures="0" skipped="0" time="335.1">
  <testcase classname="generated" name="the stage"></testcase>
  <testcase classname="generated" name="impl/archive/archive.go"></testcase>
  <testcase classname="generated" name="impl/archive/audit.go"></testcase>
  <testcase classname="generated" name="impl/archive/auditor.go"></testcase>
  <testcase classname="generated" name="impl/archive/backup.go"></testcase>
  <testcase classname="generated" name="impl/archive/check.go"></testcase>
  <testcase classname="generated" name="impl/archive/index.go"></testcase>
  <testcase classname="generated" name="impl/archive/legible.go"></testcase>
  <testcase classname="generated" name="impl/archive/node.go"></testcase>
  <testcase classname="generated" name="impl/archive/prune.go"></testcase>
  <testcase classname="generated" name="impl/archive/repair.go"></testcase>
  <testcase classname="generated" name="impl/archive/restore.go"></testcase>
  <testcase classname="generated" name="impl/archive/salvage.go"></testcase>
  <testcase classname="generated" name="impl/archive/transcribe.go"></testcase>
  <testcase classname="generated" name="impl/consumer/consumer.go"></testcase>
  <testcase classname="generated" name="impl/consumer/intent.go"></testcase>
  <testcase classname="generated" name="impl/consumer/open.go"></testcase>
  <testcase classname="generated" name="impl/consumer/status.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/dispatch.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/errors.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/integers.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/intend.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/maintain.go"></testcase>
  <testcase classname="generated" name="impl/dispatch/sink.go"></testcase>
  <testcase classname="generated" name="impl/gate/config.go"></testcase>
  <testcase classname="generated" name="impl/gate/gate.go"></testcase>
  <testcase classname="generated" name="impl/gate/ledger.go"></testcase>
  <testcase classname="generated" name="impl/internal/archivefile/line.go"></testcase>
  <testcase classname="generated" name="impl/internal/archivefile/publisher.go"></testcase>
  <testcase classname="generated" name="impl/internal/archivefile/segment.go"></testcase>
  <testcase classname="generated" name="impl/internal/archivefile/tail.go"></testcase>
  <testcase classname="generated" name="impl/internal/archivefile/walk.go"></testcase>
  <testcase classname="generated" name="impl/internal/durable/durable.go"></testcase>
  <testcase classname="generated" name="impl/internal/folder/folder.go"></testcase>
  <testcase classname="generated" name="impl/internal/folder/remote.go"></testcase>
  <testcase classname="generated" name="impl/internal/follow/follow.go"></testcase>
  <testcase classname="generated" name="impl/internal/follow/seal.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/approval.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/cache.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/change.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/consume.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/effect.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/episode.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/frontier.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/grants.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/input.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/machine.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/provision.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/series.go"></testcase>
  <testcase classname="generated" name="impl/internal/machine/view.go"></testcase>
  <testcase classname="generated" name="impl/internal/packed/packed.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/mend.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/read.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/rebuild.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/seal.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/spill.go"></testcase>
  <testcase classname="generated" name="impl/internal/rebuild/state.go"></testcase>
  <testcase classname="generated" name="impl/internal/store/checkpoint.go"></testcase>
  <testcase classname="generated" name="impl/internal/store/queue.go"></testcase>
  <testcase classname="generated" name="impl/internal/store/sink.go"></testcase>
  <testcase classname="generated" name="impl/internal/store/store.go"></testcase>
  <testcase classname="generated" name="impl/storage/archivefile.go"></testcase>
  <testcase classname="generated" name="impl/storage/entry.go"></testcase>
  <testcase classname="generated" name="impl/storage/memoryarchive.go"></testcase>
  <testcase classname="generated" name="impl/storage/memorylog.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/batch.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/pglog.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/reader.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/schema.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/snapshot.go"></testcase>
  <testcase classname="generated" name="impl/storage/pglog/transaction.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/checkpoint.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/reader.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/schema.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/sqlitelog.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/statements.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/transaction.go"></testcase>
  <testcase classname="generated" name="impl/storage/sqlitelog/upkeep.go"></testcase>
  <testcase classname="generated" name="impl/wire/answer.go"></testcase>
  <testcase classname="generated" name="impl/wire/check.go"></testcase>
  <testcase classname="generated" name="impl/wire/decode.go"></testcase>
  <testcase classname="generated" name="impl/wire/encode.go"></testcase>
  <testcase classname="generated" name="impl/wire/envelope.go"></testcase>
  <testcase classname="generated" name="impl/wire/keys.go"></testcase>
  <testcase classname="generated" name="impl/wire/pem.go"></testcase>
  <testcase classname="generated" name="impl/wire/record.go"></testcase>
  <testcase classname="generated" name="impl/wire/wire.go"></testcase>
  <testcase classname="generated" name="internal/sqlitedb/sqlitedb.go"></testcase>
 </testsuite>
 <testsuite name="bridge" tests="53" failures="0" skipped="0" time="56.7">
  <testcase classname="bridge" name="the stage"></testcase>
  <testcase classname="bridge" name="agent-recheck"></testcase>
  <testcase classname="bridge" name="agent-scope"></testcase>
  <testcase classname="bridge" name="ascending-order"></testcase>
  <testcase classname="bridge" name="audience"></testcase>
  <testcase classname="bridge" name="autonomy-match"></testcase>
  <testcase classname="bridge" name="ceiling"></testcase>
  <testcase classname="bridge" name="closure"></testcase>
  <testcase classname="bridge" name="command-binding"></testcase>
  <testcase classname="bridge" name="committed-decision"></testcase>
  <testcase classname="bridge" name="complete-visit"></testcase>
  <testcase classname="bridge" name="current-grant"></testcase>
  <testcase classname="bridge" name="expected-agent"></testcase>
  <testcase classname="bridge" name="external-once"></testcase>
  <testcase classname="bridge" name="frozen-plan"></testcase>
  <testcase classname="bridge" name="immutable-use"></testcase>
  <testcase classname="bridge" name="key-enabled"></testcase>
  <testcase classname="bridge" name="key-separation"></testcase>
  <testcase classname="bridge" name="norm-check"></testcase>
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
  <testcase classname="bridge" name="snapshot-version"></testcase>
  <testcase classname="bridge" name="veto"></testcase>
  <testcase classname="bridge" name="visit-once"></testcase>
  <testcase classname="bridge" name="bind-first"></testcase>
  <testcase classname="bridge" name="bind-once"></testcase>
  <testcase classname="bridge" name="carried-violations"></testcase>
  <testcase classname="bridge" name="ingress-signature"></testcase>
  <testcase classname="bridge" name="latest-ingress"></testcase>
  <testcase classname="bridge" name="ledger-takeover"></testcase>
  <testcase classname="bridge" name="predecessor-finished"></testcase>
  <testcase classname="bridge" name="shadow-plan"></testcase>
  <testcase classname="bridge" name="takeover-once"></testcase>
  <testcase classname="bridge" name="window"></testcase>
  <testcase classname="bridge" name="approvable-only"></testcase>
  <testcase classname="bridge" name="approval-digest"></testcase>
  <testcase classname="bridge" name="approval-signature"></testcase>
  <testcase classname="bridge" name="approver-enabled"></testcase>
  <testcase classname="bridge" name="current-approver"></testcase>
  <testcase classname="bridge" name="denial-earns-nothing"></testcase>
  <testcase classname="bridge" name="denial-stops"></testcase>
  <testcase classname="bridge" name="earned-by-approval"></testcase>
  <testcase classname="bridge" name="final-verdict"></testcase>
 </testsuite>
 <testsuite name="conform" tests="76" failures="0" skipped="16" time="8">
  <testcase classname="conform" name="the stage"></testcase>
  <testcase classname="conform" name="W1"></testcase>
  <testcase classname="conform" name="W2"></testcase>
  <testcase classname="conform" name="W3"></testcase>
  <testcase classname="conform" name="W4"></testcase>
  <testcase classname="conform" name="W5"></testcase>
  <testcase classname="conform" name="P1"></testcase>
  <testcase classname="conform" name="P2"></testcase>
  <testcase classname="conform" name="P3"></testcase>
  <testcase classname="conform" name="P4"></testcase>
  <testcase classname="conform" name="P5"></testcase>
  <testcase classname="conform" name="M1"></testcase>
  <testcase classname="conform" name="M2"></testcase>
  <testcase classname="conform" name="M3"></testcase>
  <testcase classname="conform" name="M4"></testcase>
  <testcase classname="conform" name="M5"></testcase>
  <testcase classname="conform" name="M6"></testcase>
  <testcase classname="conform" name="M7"></testcase>
  <testcase classname="conform" name="M8"></testcase>
  <testcase classname="conform" name="M9"></testcase>
  <testcase classname="conform" name="M10"></testcase>
  <testcase classname="conform" name="M11"></testcase>
  <testcase classname="conform" name="M12"></testcase>
  <testcase classname="conform" name="M13"></testcase>
  <testcase classname="conform" name="F1"></testcase>
  <testcase classname="conform" name="F2"></testcase>
  <testcase classname="conform" name="F3"></testcase>
  <testcase classname="conform" name="F4"></testcase>
  <testcase classname="conform" name="F5"></testcase>
  <testcase classname="conform" name="F5, the rest">
   <skipped message="no commit or disk is made to fail, and syncs are seen only by strace">no commit or disk is made to fail, and syncs are seen only by strace</skipped>
  </testcase>
  <testcase classname="conform" name="F6"></testcase>
  <testcase classname="conform" name="G1"></testcase>
  <testcase classname="conform" name="G2"></testcase>
  <testcase classname="conform" name="G3"></testcase>
  <testcase classname="conform" name="G4"></testcase>
  <testcase classname="conform" name="G5">
   <skipped message="no case that ran reached it">no case that ran reached it</skipped>
  </testcase>
  <testcase classname="conform" name="G6"></testcase>
  <testcase classname="conform" name="S1"></testcase>
  <testcase classname="conform" name="S2"></testcase>
  <testcase classname="conform" name="S3"></testcase>
  <testcase classname="conform" name="S4"></testcase>
  <testcase classname="conform" name="S5"></testcase>
  <testcase classname="conform" name="S6"></testcase>
  <testcase classname="conform" name="A1"></testcase>
  <testcase classname="conform" name="A2">
   <skipped message="no case that ran reached it">no case that ran reached it</skipped>
  </testcase>
  <testcase classname="conform" name="A3"></testcase>
  <testcase classname="conform" name="A4"></testcase>
  <testcase classname="conform" name="A5"></testcase>
  <testcase classname="conform" name="A6"></testcase>
  <testcase classname="conform" name="A7"></testcase>
  <testcase classname="conform" name="A8"></testcase>
  <testcase classname="conform" name="D1">
   <skipped message="over HTTP the executor holds the bytes">over HTTP the executor holds the bytes</skipped>
  </testcase>
  <testcase classname="conform" name="D2"></testcase>
  <testcase classname="conform" name="D3"></testcase>
  <testcase classname="conform" name="D4"></testcase>
  <testcase classname="conform" name="D4, the rest">
   <skipped message="an executor is no transactional sink">an executor is no transactional sink</skipped>
  </testcase>
  <testcase classname="conform" name="D5"></testcase>
  <testcase classname="conform" name="D6"></testcase>
  <testcase classname="conform" name="D6, the rest">
   <skipped message="no write to the archive is made to fail, and its syncs are seen only by strace">no write to the archive is made to fail, and its syncs are seen only by strace</skipped>
  </testcase>
  <testcase classname="conform" name="D7"></testcase>
  <testcase classname="conform" name="D7, the rest">
   <skipped message="the archive is altered in one way, and the store&#39;s own state in none">the archive is altered in one way, and the store&#39;s own state in none</skipped>
  </testcase>
  <testcase classname="conform" name="D8"></testcase>
  <testcase classname="conform" name="D9"></testcase>
  <testcase classname="conform" name="L1"></testcase>
  <testcase classname="conform" name="L1, the rest">
   <skipped message="the log is compared only through a checkpoint&#39;s head, which covers no stored payload">the log is compared only through a checkpoint&#39;s head, which covers no stored payload</skipped>
  </testcase>
  <testcase classname="conform" name="L2"></testcase>
  <testcase classname="conform" name="L3"></testcase>
  <testcase classname="conform" name="L3, the rest">
   <skipped message="a checkpoint&#39;s signature cannot be checked without the consumer&#39;s key">a checkpoint&#39;s signature cannot be checked without the consumer&#39;s key</skipped>
  </testcase>
  <testcase classname="conform" name="R1">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R2">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R3">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R4">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R5">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R6">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="R7">
   <skipped message="it is about the store&#39;s files">it is about the store&#39;s files</skipped>
  </testcase>
  <testcase classname="conform" name="HTTP"></testcase>
 </testsuite>
 <testsuite name="replay" tests="1" failures="0" skipped="0" time="7.9">
  <testcase classname="replay" name="the stage"></testcase>
 </testsuite>
 <testsuite name="E1" tests="6" failures="0" skipped="0" time="8.9">
  <testcase classname="E1" name="the stage"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, unsigned (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, Ed25519 (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="positions equal to the oracle, ML-DSA-44 (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="paths with a field that differs (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1" name="different transition digests among the paths (tau-bench.jsonl.gz)"></testcase>
 </testsuite>
 <testsuite name="E1b" tests="3" failures="0" skipped="0" time="0">
  <testcase classname="E1b" name="the stage"></testcase>
  <testcase classname="E1b" name="links verified (tau-bench.jsonl.gz)"></testcase>
  <testcase classname="E1b" name="links that fail (tau-bench.jsonl.gz)"></testcase>
 </testsuite>
 <testsuite name="E2" tests="9" failures="0" skipped="0" time="2.3">
  <testcase classname="E2" name="the stage"></testcase>
  <testcase classname="E2" name="cases as expected"></testcase>
  <testcase classname="E2" name="cases not as expected"></testcase>
  <testcase classname="E2" name="24 concurrent submissions"></testcase>
  <testcase classname="E2" name="after a hard exit before commit, and two more tries"></testcase>
  <testcase classname="E2" name="a false but authorized report"></testcase>
  <testcase classname="E2" name="the RFC 8032 vector"></testcase>
  <testcase classname="E2" name="signatures that a second implementation and TAC accept from each other"></testcase>
  <testcase classname="E2" name="signatures that OpenSSL and TAC accept from each other"></testcase>
 </testsuite>
 <testsuite name="E3" tests="15" failures="0" skipped="0" time="3.2">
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
 <testsuite name="E4" tests="16" failures="0" skipped="0" time="0.9">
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
 <testsuite name="E5" tests="9" failures="0" skipped="0" time="2.9">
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
 <testsuite name="E6" tests="34" failures="0" skipped="0" time="2.8">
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
 <testsuite name="E7" tests="46" failures="0" skipped="0" time="6.4">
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
