# The one source of TAC's message formats. `go generate ./...` turns it into the Go types and
# codec (impl/wire), the oracle's types, the JSON Schemas (spec/schemas) and the theories' signed
# tuples. The properties vary every field that is listed here.
#
# A field's type is a scalar below, another object, `[]T` (a list) or `map[T]` (keyed by role).
# `symbol` is the term that stands for a signed field in the Tamarin theories.

scalars:
  text:        {go: string, base: string, max: 256}
  episode:     {go: string, base: string, max: 200}
  series:      {go: string, base: string, max: 180}
  role:        {go: string, base: string, max: 32, without: ":"}
  digest:      {go: Digest, base: hex, min: 96, max: 96}
  public_key:  {go: string, base: hex, min: 64, max: 5184}
  fraction:    {go: string, base: string, max: 256}
  algorithm:   {go: Algorithm, base: string, enum: [ML-DSA-44, ML-DSA-65, ML-DSA-87, Ed25519]}
  rule:        {go: string, base: string, enum: [tac, static, outcome, team]}
  earning:     {go: string, base: string, enum: [compliant, approved]}
  verdict:     {go: Verdict, base: string, enum: [approve, deny]}
  findings:    {go: string, base: string, max: 2000}
  hash_name:   {go: string, base: string, enum: [sha384]}
  decision:    {go: string, base: string, enum: [execute, block, defer]}
  gate_reason: {go: string, base: string, enum: [ok, above_ceiling, norm_violation, property_veto, residual_risk]}
  ending:      {go: Ending, base: string, enum: [done, failed]}
  flag:        {go: bool, base: bool}
  index:       {go: int, base: integer, min: 0, max: 63}
  autonomy:    {go: int, base: integer, min: 0, max: 3}
  visit_count: {go: int, base: integer, min: 1, max: 64}
  window:      {go: int, base: integer, min: 1, max: 1000}
  version:     {go: int64, base: integer, min: 1, max: 9007199254740991}
  counter:     {go: int64, base: integer, min: 0, max: 9007199254740991}

# What a consumer can say. The properties must reach each word.
answers:
  outcomes: [installed, admitted, accepted, duplicate, conflicting_duplicate, rejected]
  reasons: [too_large, malformed, unknown_key, key_disabled, key_mismatch, bad_signature, out_of_scope,
    unknown_episode, context_mismatch, unbound_slot, payload_mismatch, episode_closed, no_request, agent_disabled,
    request_mismatch, stale_version, plan_frozen, predecessor_open, not_approvable]
  refusals: [not_admitted, command_mismatch, undecided, not_permitted, duplicate, indeterminate, revoked,
    unpublished, diverged]

objects:
  # Signed messages.
  - name: Request
    doc: is an agent's signed proposal for one slot.
    kind: request
    prefix: TAC-Request-v1
    limit: 20000
    fields:
      - {name: agent, type: text, symbol: "$agent"}
      - {name: algorithm, type: algorithm, symbol: "key"}
      - {name: audience, type: text, symbol: "$aud"}
      - {name: client, type: text, optional: true, symbol: "-"}
      - {name: domain, type: text, symbol: "$policy"}
      - {name: episode, type: text, symbol: "$ep"}
      - {name: event_id, type: text, symbol: "-"}
      - {name: key_epoch, type: index, symbol: "key"}
      - {name: key_id, type: text, symbol: "key"}
      - {name: operation, type: text, symbol: "$act"}
      - {name: payload_digest, type: digest, symbol: "digest"}
      - {name: policy_digest, type: digest, symbol: "$policy"}
      - {name: requested_autonomy, type: autonomy, symbol: "$level"}
      - {name: resource, type: text, symbol: "$act"}
      - {name: role, type: text, symbol: "$role"}
      - {name: schema, type: text, symbol: "-"}
      - {name: subject, type: text, symbol: "$subject"}
      - {name: visit, type: index, symbol: "visit"}

  - name: Receipt
    doc: is an observer's signed assessment of one slot's proposal.
    kind: receipt
    prefix: TAC-Evidence-v1
    limit: 20000
    fields:
      - {name: algorithm, type: algorithm, symbol: "key"}
      - {name: audience, type: text, symbol: "$aud"}
      - {name: decision_class, type: text, symbol: "$profile"}
      - {name: domain, type: text, symbol: "$policy"}
      - {name: episode, type: text, symbol: "$ep"}
      - {name: event_id, type: text, symbol: "-"}
      - {name: evidence_type, type: text, symbol: "$profile"}
      - {name: findings, type: findings, optional: true, symbol: "-"}
      - {name: issuer, type: text, symbol: "$issuer"}
      - {name: key_epoch, type: index, symbol: "key"}
      - {name: key_id, type: text, symbol: "key"}
      - {name: observation, type: Observation, symbol: "+"}
      - {name: payload_binding, type: hash_name, symbol: "-"}
      - {name: payload_digest, type: digest, symbol: "digest"}
      - {name: policy_digest, type: digest, symbol: "$policy"}
      - {name: role, type: text, symbol: "$role"}
      - {name: schema, type: text, symbol: "-"}
      - {name: subject, type: text, symbol: "$subject"}
      - {name: verifier_version, type: text, symbol: "$profile"}
      - {name: visit, type: index, symbol: "visit"}

  - name: Grants
    doc: is the root's whole list of who may sign what. A higher version replaces it.
    kind: grants
    prefix: TAC-Grants-v1
    limit: 16777216
    fields:
      - {name: agents, type: "[]AgentGrant", symbol: "+"}
      - {name: approvers, type: "[]ApproverGrant", min: 1, optional: true, symbol: "-"}
      - {name: audience, type: text, symbol: "$aud"}
      - {name: observers, type: "[]ObserverGrant", symbol: "+"}
      - {name: schema, type: text, symbol: "-"}
      - {name: version, type: version, symbol: "$grant"}

  - name: Plan
    doc: is the root's description of one episode and of every proposal in it.
    kind: plan
    prefix: TAC-Plan-v1
    limit: 16777216
    fields:
      - {name: admission, type: flag, symbol: "-"}
      - {name: audience, type: text, symbol: "$aud"}
      - {name: controller, type: Controller, symbol: "$prior"}
      - {name: decision_class, type: text, symbol: "$profile"}
      - {name: domain, type: text, symbol: "$policy"}
      - {name: episode, type: episode, symbol: "$ep"}
      - {name: evidence_type, type: text, symbol: "$profile"}
      - {name: payload_binding, type: hash_name, symbol: "-"}
      - {name: policy_digest, type: digest, symbol: "$policy"}
      - {name: roles, type: "[]role", min: 1, max: 8, symbol: "-"}
      - {name: schema, type: text, symbol: "-"}
      - {name: shadow, type: flag, optional: true, symbol: "-"}
      - {name: subject, type: text, symbol: "$subject"}
      - {name: verifier_version, type: text, symbol: "$profile"}
      - {name: visits, type: "[]map[Proposal]", min: 1, max: 64, symbol: "+"}

  - name: Series
    doc: is a standing plan, which covers an unbounded run of episodes whose proposals are bound as they arise.
    kind: series
    prefix: TAC-Series-v1
    limit: 20000
    fields:
      - {name: audience, type: text, symbol: "$aud"}
      - {name: controller, type: Controller, symbol: "-"}
      - {name: decision_class, type: text, symbol: "-"}
      - {name: domain, type: text, symbol: "-"}
      - {name: episode_visits, type: visit_count, symbol: "-"}
      - {name: evidence_type, type: text, symbol: "-"}
      - {name: ingress_algorithm, type: algorithm, symbol: "key"}
      - {name: ingress_key, type: public_key, symbol: "key"}
      - {name: payload_binding, type: hash_name, symbol: "-"}
      - {name: policy_digest, type: digest, symbol: "-"}
      - {name: roles, type: "[]role", min: 1, max: 8, symbol: "-"}
      - {name: schema, type: text, symbol: "-"}
      - {name: series, type: series, symbol: "$series"}
      - {name: shadow, type: flag, optional: true, symbol: "$mode"}
      - {name: subject, type: text, symbol: "-"}
      - {name: verifier_version, type: text, symbol: "-"}
      - {name: version, type: version, symbol: "$version"}

  - name: Binding
    doc: is the ingress's signed statement of which proposal fills one slot of a series.
    kind: binding
    prefix: TAC-Binding-v1
    limit: 20000
    fields:
      - {name: agent, type: text, symbol: "$agent"}
      - {name: audience, type: text, symbol: "$aud"}
      - {name: number, type: counter, symbol: "number"}
      - {name: operation, type: text, symbol: "$act"}
      - {name: payload_digest, type: digest, symbol: "digest"}
      - {name: requested_autonomy, type: autonomy, symbol: "$level"}
      - {name: resource, type: text, symbol: "$act"}
      - {name: role, type: text, symbol: "$role"}
      - {name: schema, type: text, symbol: "-"}
      - {name: series, type: series, symbol: "$series"}
      - {name: visit, type: index, symbol: "visit"}

  - name: Approval
    doc: is an approver's signed verdict on a command that the gate withheld.
    kind: approval
    prefix: TAC-Approval-v1
    limit: 20000
    fields:
      - {name: algorithm, type: algorithm, symbol: "key"}
      - {name: approver, type: text, symbol: "key"}
      - {name: audience, type: text, symbol: "-"}
      - {name: episode, type: text, symbol: "$slot"}
      - {name: key_epoch, type: index, symbol: "key"}
      - {name: key_id, type: text, symbol: "key"}
      - {name: payload_digest, type: digest, symbol: "digest"}
      - {name: role, type: text, symbol: "$slot"}
      - {name: schema, type: text, symbol: "-"}
      - {name: subject, type: text, symbol: "-"}
      - {name: verdict, type: verdict, symbol: "$verdict"}
      - {name: visit, type: index, symbol: "$slot"}

  - name: Checkpoint
    doc: is the consumer's signed statement of its log's length and head.
    kind: checkpoint
    prefix: TAC-Checkpoint-v1
    limit: 20000
    fields:
      - {name: audience, type: text}
      - {name: head, type: digest}
      - {name: root_digest, type: digest}
      - {name: schema, type: text}
      - {name: sequence, type: counter}

  - name: Seal
    doc: is the consumer's signed statement of the state that it verified up to a record.
    kind: seal
    prefix: TAC-Seal-v1
    limit: 20000
    fields:
      - {name: head, type: digest}
      - {name: schema, type: text}
      - {name: sequence, type: version}
      - {name: size, type: version}
      - {name: snapshot, type: digest}

  # Events: what the consumer itself writes to its log. They carry no signature.
  - name: Genesis
    doc: is record 0 of a log, and names its format, store and root.
    kind: genesis
    fields:
      - {name: audience, type: text}
      - {name: format, type: version}
      - {name: root_digest, type: digest}

  - name: Application
    doc: records that a complete visit was applied, with one transition a role.
    kind: application
    fields:
      - {name: episode, type: text}
      - {name: transitions, type: "[]Transition", min: 1, max: 8}
      - {name: visit, type: index}

  - name: Takeover
    doc: records that an episode of a series opened, and the ledger it starts from.
    kind: takeover
    fields:
      - {name: episode, type: text}
      - {name: ledger, type: "map[Evidence]"}
      - {name: version, type: version}

  - name: Credit
    doc: records that an approval earned a role evidence, and the role's evidence after it.
    kind: credit
    fields:
      - {name: episode, type: text}
      - {name: evidence, type: Evidence}
      - {name: role, type: role}

  - name: Closure
    doc: records that an episode was sealed.
    kind: closure
    fields:
      - {name: episode, type: text}

  - name: Intent
    doc: records that a slot was handed to a sink. It is committed before the effect.
    kind: intent
    fields:
      - {name: enforced, type: flag}
      - {name: episode, type: text}
      - {name: role, type: role}
      - {name: sink, type: text}
      - {name: transactional, type: flag}
      - {name: visit, type: index}

  - name: Result
    doc: records how a dispatch ended, as its sink reported or an operator resolved it.
    kind: result
    fields:
      - {name: ending, type: ending}
      - {name: episode, type: text}
      - {name: resolved, type: flag}
      - {name: role, type: role}
      - {name: visit, type: index}

  # Parts.
  - name: Observation
    doc: is what an observer reports of a proposal.
    fields:
      - {name: compliant, type: flag, symbol: "$verdict"}
      - {name: property_veto, type: flag, symbol: "$verdict"}
      - {name: requested_autonomy, type: autonomy, symbol: "$level"}
      - {name: risk_below_threshold, type: flag, symbol: "$verdict"}

  - name: AgentGrant
    doc: ties a key to an agent and bounds what it may request.
    fields:
      - {name: agent, type: text, symbol: "$agent"}
      - {name: algorithm, type: algorithm, symbol: "key"}
      - {name: audiences, type: "[]text", symbol: "-"}
      - {name: enabled, type: flag, symbol: "-"}
      - {name: key_epoch, type: index, symbol: "key"}
      - {name: key_id, type: text, symbol: "key"}
      - {name: max_autonomy, type: autonomy, symbol: "-"}
      - {name: operations, type: "[]text", symbol: "$act"}
      - {name: public_key, type: public_key, symbol: "key"}
      - {name: resources, type: "[]text", symbol: "$act"}
      - {name: roles, type: "[]text", symbol: "$role"}
      - {name: subjects, type: "[]text", symbol: "$subject"}

  - name: ObserverGrant
    doc: ties a key to an issuer and bounds what it may assess.
    fields:
      - {name: algorithm, type: algorithm, symbol: "key"}
      - {name: audiences, type: "[]text", symbol: "-"}
      - {name: enabled, type: flag, symbol: "-"}
      - {name: evidence_types, type: "[]text", symbol: "-"}
      - {name: issuer, type: text, symbol: "$issuer"}
      - {name: key_epoch, type: index, symbol: "key"}
      - {name: key_id, type: text, symbol: "key"}
      - {name: public_key, type: public_key, symbol: "key"}
      - {name: roles, type: "[]text", symbol: "$role"}
      - {name: subjects, type: "[]text", symbol: "$subject"}

  - name: ApproverGrant
    doc: ties a key to an approver and bounds what it may approve.
    fields:
      - {name: algorithm, type: algorithm}
      - {name: approver, type: text}
      - {name: audiences, type: "[]text"}
      - {name: enabled, type: flag}
      - {name: key_epoch, type: index}
      - {name: key_id, type: text}
      - {name: public_key, type: public_key}
      - {name: roles, type: "[]text"}
      - {name: subjects, type: "[]text"}

  - name: Controller
    doc: selects the update rule and thresholds. What is left out takes the paper's value.
    fields:
      - {name: beta, type: "[]fraction", min: 4, max: 4, optional: true}
      - {name: earn, type: earning, optional: true}
      - {name: nu, type: "[]fraction", min: 4, max: 4, optional: true}
      - {name: prior_weight, type: fraction, optional: true}
      - {name: rule, type: rule}
      - {name: window, type: window, optional: true}

  - name: Proposal
    doc: is what a plan expects in one slot. Without admission it needs only the digest.
    fields:
      - {name: agent, type: text, optional: true, symbol: "$agent"}
      - {name: operation, type: text, optional: true, symbol: "$act"}
      - {name: payload_digest, type: digest, symbol: "digest"}
      - {name: requested_autonomy, type: autonomy, optional: true, symbol: "$level"}
      - {name: resource, type: text, optional: true, symbol: "$act"}

  - name: Evidence
    doc: is one role's positive and negative evidence, as reduced fractions.
    fields:
      - {name: r, type: fraction}
      - {name: s, type: fraction}

  - name: Transition
    doc: is the gate's decision for one slot, with the evidence before and after its visit.
    fields:
      - {name: belief, type: fraction}
      - {name: ceiling, type: autonomy}
      - {name: decision, type: decision}
      - {name: disbelief, type: fraction}
      - {name: episode, type: text}
      - {name: r, type: fraction}
      - {name: r_after, type: fraction}
      - {name: reason, type: gate_reason}
      - {name: role, type: role}
      - {name: s, type: fraction}
      - {name: s_after, type: fraction}
      - {name: uncertainty, type: fraction}
      - {name: visit, type: index}
