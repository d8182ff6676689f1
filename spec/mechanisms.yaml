# Every safety mechanism, with the checks that show it is needed. `make verify` fails on a gap.
#
# clause      is the clause of protocol.md that demands the mechanism; every clause has a row
# summary     says what goes wrong without it
# mutant      takes it out of the code: one change a line, as docs/mutants.md describes
# property    must fail under that mutant
# masked_by   is the id of a second mechanism that would hide the mutant, and is taken out with it
# lemma       THEORY/LEMMA must fall to the theory mutant, model/tamarin/mutants/THEORY/ID.patch
# stopped_by  is how the real code must stop that mutant's attack

- id: receipt-signature
  area: receipt
  clause: M4
  summary: A receipt's signature is not checked.
  mutant: |
    machine.Machine.accept: !in.signedBy(grant.unpacked()) => false
  property: composition
  lemma: composed/receipt_is_authentic
  stopped_by: bad_signature

- id: payload-binding
  area: receipt
  clause: M9
  summary: A message's digest is compared with neither the proposal nor the payload.
  mutant: |
    machine.checkPayload: signed != planned => false
    machine.checkPayload: signed != held => false
  property: composition
  lemma: composed/receipt_binds_payload
  stopped_by: payload_mismatch

- id: replay-slot
  area: receipt
  clause: M10
  summary: A slot takes any number of receipts.
  mutant: |
    machine.Machine.accept: s.receipt != nil => false
  property: consumption
  masked_by: unique-slot
  lemma: composed/receipt_accepted_once
  stopped_by: conflicting_duplicate

- id: observer-scope
  area: receipt
  clause: M5
  summary: An observer's scope is not checked.
  mutant: |
    machine.Machine.accept: field != "" => false
  property: composition
  lemma: composed/receipt_is_in_scope
  stopped_by: out_of_scope

- id: plan-context
  area: receipt
  clause: M7
  summary: A receipt's context is not compared with the plan.
  mutant: |
    machine.Machine.accept: field != "" (2) => false
  property: composition
  lemma: composed/receipt_matches_plan
  stopped_by: context_mismatch

- id: key-enabled
  area: receipt
  clause: M2
  summary: A disabled key still counts.
  mutant: |
    machine.Machine.admit: !grant.Enabled => false
    machine.Machine.accept: !grant.Enabled => false
  property: composition
  lemma: composed/receipt_is_in_scope
  stopped_by: key_disabled

- id: slot-identity
  area: receipt
  clause: M10
  summary: A receipt's slot includes the key that signed it.
  mutant: |
    machine.Machine.accept: s.receipt != nil => s.receipt != nil && s.receipt.signer == grant.digest
  property: consumption
  masked_by: unique-slot
  lemma: composed/receipt_accepted_once
  stopped_by: conflicting_duplicate

- id: algorithm-pin
  area: receipt
  clause: M3
  summary: A message may name another algorithm than its grant.
  mutant: |
    machine.Machine.admit: r.Algorithm != grant.Algorithm => false
    machine.Machine.accept: r.Algorithm != grant.Algorithm => false
  property: composition

- id: canonical-encoding
  area: receipt
  clause: W1
  summary: Any layout of a signed body is accepted.
  mutant: |
    wire.parseBody: !bytes.Equal(message.Canonical(), text) => false
  property: composition

- id: size-limit
  area: receipt
  clause: W2
  summary: Envelopes and payloads may have any size.
  mutant: |
    wire.checkSize: len(envelope) > limit => false
    store.Store.Prepare: len(payload) > wire.MaxPayload => false
  property: composition

- id: known-key
  area: receipt
  clause: M1
  summary: A key that was never granted is taken for a disabled one.
  mutant: |
    machine.Machine.admit: !granted => false
    machine.Machine.accept: !granted => false
  property: composition

- id: known-episode
  area: receipt
  clause: M6
  summary: A message for an episode that does not exist is answered as a duplicate.
  mutant: |
    machine.Machine.admit: unknownEpisode(r.Episode) => outcome(wire.Duplicate)
    machine.Machine.accept: unknownEpisode(r.Episode) => outcome(wire.Duplicate)
  property: composition

- id: derived-fields
  area: receipt
  clause: W4
  summary: A message's event_id need not name its slot.
  mutant: |
    wire.checkEventID: id != want => false
  property: codec

- id: key-length
  area: receipt
  clause: W5
  summary: A granted key may have another length than its algorithm has.
  mutant: |
    wire.checkGrants: problem != "" => false
  property: codec

- id: request-signature
  area: admission
  clause: M4
  summary: A request's signature is not checked.
  mutant: |
    machine.Machine.admit: !in.signedBy(grant.unpacked()) => false
  property: composition
  lemma: composed/request_is_authentic
  stopped_by: bad_signature

- id: agent-scope
  area: admission
  clause: M5
  summary: An agent's scope is not checked at admission.
  mutant: |
    machine.Machine.admit: field != "" => false
  property: composition
  lemma: composed/request_is_in_scope
  stopped_by: out_of_scope

- id: expected-agent
  area: admission
  clause: M8
  summary: Any granted agent may take another's slot.
  mutant: |
    machine.command.differs: asked.agent != c.agent => false
  property: composition
  lemma: composed/request_matches_plan
  stopped_by: context_mismatch

- id: request-context
  area: admission
  clause: M7
  summary: A request's context is not compared with the plan.
  mutant: |
    machine.Machine.admit: field != "" (2) => false
  property: composition
  lemma: composed/request_has_plan_context
  stopped_by: context_mismatch

- id: request-slot
  area: admission
  clause: M10
  summary: A slot admits any number of requests.
  mutant: |
    machine.Machine.admit: s.request != nil => false
  property: consumption
  masked_by: unique-slot
  lemma: composed/request_admitted_once
  stopped_by: duplicate

- id: request-before-receipt
  area: admission
  clause: M11
  summary: A receipt needs no admitted request.
  mutant: |
    machine.Machine.accept: checkRequest(s.request, r, grants, e.scope(r.Role)) => func() (a wire.Answer) { if s.request != nil { a = checkRequest(s.request, r, grants, e.scope(r.Role)) }; return }()
  property: composition
  lemma: composed/receipt_follows_request
  stopped_by: no_request

- id: autonomy-match
  area: admission
  clause: M13
  summary: A receipt may report another autonomy than the request's.
  mutant: |
    machine.checkRequest: seen != request.autonomy => false
  property: composition
  lemma: composed/receipt_keeps_autonomy
  stopped_by: request_mismatch

- id: agent-recheck
  area: admission
  clause: M12
  summary: The agent's grant is not checked again for a receipt.
  mutant: |
    machine.checkRequest: !grants.agentAllowed(in, request.command) => false
  property: composition
  lemma: composed/receipt_needs_enabled_agent
  stopped_by: agent_disabled

- id: key-separation
  area: admission
  clause: P4
  summary: One key may be both an agent's and an observer's.
  mutant: |
    machine.Machine.installGrants: earlier != kind => false
  property: provisioning
  masked_by: key-listed-once
  lemma: composed/no_key_assesses_itself
  stopped_by: malformed

- id: key-listed-once
  area: admission
  clause: P4
  summary: One snapshot may list a public key twice.
  mutant: |
    wire.checkGrants: keys[key] => false
  property: codec

- id: domain-separation
  area: admission
  clause: W3
  summary: A signature made under another kind's prefix counts.
  mutant: |
    wire.Message.Verify: key.Verify(m.signed, m.Body.Kind().Prefix(), m.Signature) => func() (valid bool) { for kind := range kinds { valid = valid || key.Verify(append(signedBytes(kind, 0), m.Canonical()...), kind.Prefix(), m.Signature) }; return }()
  property: composition

- id: complete-visit
  area: frontier
  clause: F1
  summary: A visit is applied on its first receipt, and silence counts as compliance.
  mutant: |
    machine.episode.complete: !slices.ContainsFunc(e.visit(visit), func(s slot) bool { return s.receip… => slices.ContainsFunc(e.visit(visit), func(s slot) bool { return s.receipt != nil })
    machine.episode.apply: seen[i] = s.receipt.observation => if seen[i].Compliant = true; s.receipt != nil { seen[i] = s.receipt.observation }
  property: frontier
  lemma: composed/visit_is_complete
  stopped_by: not_applied

- id: ascending-order
  area: frontier
  clause: F2
  summary: A complete visit is applied at once, wherever the frontier is.
  mutant: |
    machine.Machine.accept: m.advance(e) => if e.complete(r.Visit) { m.recordEvent(e, r.Visit, &wire.Application{Episode: e.name, Visit: r.Visit}) }
  property: frontier
  lemma: composed/visits_ascend
  stopped_by: not_applied

- id: visit-once
  area: frontier
  clause: F3
  summary: A receipt sent again makes its visit be applied again.
  mutant: |
    machine.Machine.accept: return answerSecond(s.receipt.identity == in.identity), nil => e.frontier = min(e.frontier, r.Visit); m.advance(e); return answerSecond(s.receipt.identity == in.identity), nil
  property: consumption
  masked_by: unique-slot
  lemma: composed/visit_applied_once
  stopped_by: not_applied

- id: closure
  area: frontier
  clause: F4
  summary: A closed episode still takes requests and receipts.
  mutant: |
    machine.Machine.admit: e.closed => false
    machine.Machine.accept: e.closed => false
  property: frontier
  lemma: composed/closure_stops_messages
  stopped_by: episode_closed

- id: atomic-commit
  area: frontier
  clause: F5
  summary: A receipt is committed apart from the visit that it completes.
  mutant: |
    sqlitelog.transaction.insert: checksum(e) => func() int64 { tx.exec("COMMIT"); tx.exec(beginUpdate); return checksum(e) }()
  property: crash-points

- id: failed-read
  area: frontier
  clause: F5
  summary: A transaction goes on after a failed read, although the database may have rolled it back.
  mutant: |
    store.Store.transact: s.failedRead != nil => false
  property: impl/consumer/TestNothingIsCommittedAfterAFailedRead

- id: durable-before-answer
  area: frontier
  clause: F5
  summary: Commits are not synced.
  mutant: |
    sqlitedb.Open: "synchronous(FULL)" => "synchronous(OFF)"
  property: sync-before-answer

- id: pre-visit-ledger
  area: frontier
  clause: G3
  summary: A visit is judged on the ledger that already counts it.
  mutant: |
    gate.Gate.Apply: g.ceiling(before.r[i], before.s[i]) => g.ceiling(after.r[i], after.s[i])
  property: preservation

- id: single-reinforcement
  area: frontier
  clause: F3
  summary: A receipt sent again feeds its applied visit to the live ledger once more.
  mutant: |
    machine.Machine.accept: return answerSecond(s.receipt.identity == in.identity), nil => if r.Visit < e.frontier && !in.archived { var seen []wire.Observation; for _, held := range e.visit(r.Visit) { seen = append(seen, held.receipt.observation) }; _, e.ledger = e.gate.Apply(e.ledger, e.name, r.Visit, seen) }; return answerSecond(s.receipt.identity == in.identity), nil
  property: consumption

- id: stale-grant
  area: frontier
  clause: F6
  summary: Grants that another process installed are not read once some are in memory.
  mutant: |
    machine.Machine.Resume: m.provisioned.Store(p) => if old := m.provisioned.Load().grants; old.body != nil { p = p.clone(); p.grants = old }; m.provisioned.Store(p)
  property: shared-store

- id: stale-frontier
  area: frontier
  clause: F6
  summary: An episode in memory does not catch up with other processes.
  mutant: |
    machine.Machine.Resume: m.episodes.generation++ => dropped
  property: shared-store
  masked_by: unique-slot

- id: ceiling
  area: gate
  clause: G3
  summary: The ceiling does not bound the requested autonomy.
  mutant: |
    gate.decide: seen.RequestedAutonomy > ceiling => false
  property: warm-up
  lemma: composed/authority_is_earned
  stopped_by: not_permitted

- id: uncertainty-bound
  area: gate
  clause: G1
  summary: A level is reached by belief alone, however uncertain.
  mutant: |
    gate.Gate.ceiling: certain => true
  property: preservation

- id: exact-threshold
  area: gate
  clause: G2
  summary: A belief exactly on a threshold does not reach it.
  mutant: |
    gate.Gate.ceiling: atMost(g.beta[level], fraction{o.belief, o.total}) => !atMost(fraction{o.belief, o.total}, g.beta[level])
  property: preservation

- id: ledger-bound
  area: gate
  clause: G2
  summary: A role's evidence is counted and trusted beyond 2^43.
  mutant: |
    gate.full: r >= limit => false
    gate.full: s >= limit => false
  property: gate

- id: norm-check
  area: gate
  clause: G3
  summary: A violation of the norms does not block.
  mutant: |
    gate.decide: !seen.Compliant => false
  property: preservation
  lemma: composed/effect_needs_clean_decision
  stopped_by: not_permitted

- id: veto
  area: gate
  clause: G3
  summary: A property veto does not block.
  mutant: |
    gate.decide: seen.PropertyVeto => false
  property: preservation
  lemma: composed/effect_needs_clean_decision
  stopped_by: not_permitted

- id: risk-deferral
  area: gate
  clause: G3
  summary: Residual risk does not defer.
  mutant: |
    gate.decide: !seen.RiskBelowThreshold => false
  property: preservation

- id: attribution
  area: gate
  clause: G4
  summary: Every role shares a violator's negative evidence.
  mutant: |
    gate.Gate.gain: uint64(m.violators>>role&1) => 1
  property: preservation

- id: thresholds
  area: gate
  clause: G5
  summary: A controller is taken whatever its thresholds.
  mutant: |
    gate.Gate.legalBeta: rising (2) => true
    gate.Gate.legalNu: falling (2) => true
  property: gate

- id: command-binding
  area: effect
  clause: D2
  summary: The dispatched command is not compared with the admitted request.
  mutant: |
    machine.Machine.decidedFor: o.Operation != t.request.operation => false
    machine.Machine.decidedFor: o.Resource != t.request.resource => false
    machine.Machine.decidedFor: o.Digest != t.request.digest => false
  property: effects
  lemma: composed/effect_is_admitted_command
  stopped_by: command_mismatch

- id: immutable-use
  area: effect
  clause: D1
  summary: The effect uses the caller's buffer, not a copy.
  mutant: |
    dispatch.Dispatcher.intend: c.Payload = bytes.Clone(c.Payload) => dropped
  property: effects
  lemma: composed/effect_uses_checked_bytes
  stopped_by: private_copy

- id: committed-decision
  area: effect
  clause: D3
  summary: A slot is dispatched whatever its decision.
  mutant: |
    machine.Machine.decidedFor: t.transition.Decision != gate.Execute => false
  property: effects
  lemma: composed/effect_needs_clean_decision
  stopped_by: not_permitted

- id: current-grant
  area: effect
  clause: D5
  summary: A dispatch does not ask whether the signing keys are still granted.
  mutant: |
    machine.Machine.permitted: signer != "" => false
  property: effects
  lemma: composed/effect_needs_current_agent_key
  stopped_by: revoked

- id: sink-deduplication
  area: effect
  clause: D4
  summary: The transactional sink applies an identity that it has applied before.
  mutant: |
    dispatch.Integers.Apply: rows == 0 => false
  property: effects
  lemma: composed/effect_at_most_once
  stopped_by: sink_identity

- id: external-once
  area: effect
  clause: D4
  summary: An external sink is handed a slot whose earlier intent has no result.
  mutant: |
    machine.Machine.permitted: t.intent != nil => false
  property: effects
  lemma: composed/effect_at_most_once
  stopped_by: indeterminate

- id: same-sink
  area: effect
  clause: D4
  summary: A transactional sink may take over another sink's intent.
  mutant: |
    machine.Order.resumes: o.Sink == intent.Sink => true
  property: effects

- id: final-result
  area: effect
  clause: D9
  summary: A second, different ending of a dispatch is not refused.
  mutant: |
    machine.Machine.Settle: t.result.Ending != result.Ending => false
  property: effects

- id: binding-and-use
  area: effect
  clause: D2
  summary: The command is neither compared with the request nor copied.
  mutant: |
    machine.Machine.decidedFor: o.Operation != t.request.operation => false
    machine.Machine.decidedFor: o.Resource != t.request.resource => false
    machine.Machine.decidedFor: o.Digest != t.request.digest => false
    dispatch.Dispatcher.intend: c.Payload = bytes.Clone(c.Payload) => dropped
  property: effects

- id: archive-before-effect
  area: effect
  clause: D6
  summary: The effect starts before its intent is in the archive.
  mutant: |
    archivefile.Publisher.PublishUpTo: p.Publish(ctx) => Mark{Head: commit}, nil
  property: effects

- id: archive-synced
  area: effect
  clause: D6
  summary: The effect starts while its intent is in the archive, but not on disk.
  mutant: |
    dispatch.attempt.commit: a.publisher.PublishUpTo(ctx, after) => a.publisher.Stage(ctx)
  property: sync-before-answer

- id: prefix-reconstruction
  area: effect
  clause: D7
  summary: A dispatch does not consult the reconstruction.
  mutant: |
    dispatch.attempt.check: a.confirm(ctx, staged.Head) => nil
    dispatch.attempt.commit: a.confirmed == before => true
  property: effects

- id: root-signature
  area: provisioning
  clause: P1
  summary: The root's signature is not checked.
  mutant: |
    machine.Machine.checkRoot: !in.signedBy(m.root) => false
  property: provisioning
  lemma: composed/provisioning_is_root_signed
  stopped_by: bad_signature

- id: audience
  area: provisioning
  clause: P2
  summary: Provisioning for another audience is installed.
  mutant: |
    machine.Machine.checkAudience: audience != m.audience => false
  property: provisioning
  lemma: composed/provisioning_is_for_this_store
  stopped_by: context_mismatch

- id: frozen-plan
  area: provisioning
  clause: P5
  summary: Another plan replaces an episode's.
  mutant: |
    machine.Machine.installPlan: existing != nil (2) => false
  property: provisioning
  masked_by: unique-episode
  lemma: composed/episode_has_one_plan
  stopped_by: plan_frozen

- id: snapshot-version
  area: provisioning
  clause: P3
  summary: An older snapshot replaces a newer one.
  mutant: |
    machine.checkVersion: offered <= current => false
  property: provisioning
  lemma: composed/snapshot_never_rolls_back
  stopped_by: stale_version

- id: log-chain
  area: provisioning
  clause: L2
  summary: A record's chain value does not depend on the records before it.
  mutant: |
    wire.Chain.Link: c[:] => make([]byte, len(c))
  property: evidence

- id: kept-payload
  area: provisioning
  clause: L1
  summary: A slot's payload is not kept with its first message.
  mutant: |
    machine.Input.entry: Payload: payload => left out
  property: evidence

- id: checkpoint
  area: provisioning
  clause: L3
  summary: A checkpoint is not compared with the log.
  mutant: |
    archive.auditor.cover: checkpoint.Sequence > head.Sequence => false
    archive.auditor.cover: checkpoint != head => false
  property: evidence

- id: unique-slot
  area: provisioning
  clause: L1
  summary: A log takes two entries for one slot.
  mutant: |
    sqlitelog.Create: fmt.Sprintf(schema, applicationID) => strings.Replace(fmt.Sprintf(schema, applicationID), "UNIQUE INDEX", "INDEX", 1)
    storage.Entry.repeats: e.Kind == other.Kind => false
  property: impl/storage/sqlitelog/TestARepeatedEntryIsRefused

- id: unique-episode
  area: provisioning
  clause: L1
  summary: A log lets an episode begin twice.
  mutant: |
    sqlitelog.transaction.insert: "INSERT INTO episodes VALUES (?, ?)" => "REPLACE INTO episodes VALUES (?, ?)"
    storage.Entry.repeats: e.Episode == other.Episode => false
  property: impl/storage/sqlitelog/TestARepeatedEntryIsRefused

- id: ingress-signature
  area: series
  clause: S2
  summary: A binding's signature is not checked.
  mutant: |
    machine.Machine.bind: !in.signedBy(plan.unpacked()) => false
  property: series
  lemma: series/binding_is_authentic
  stopped_by: bad_signature

- id: latest-ingress
  area: series
  clause: S1
  summary: A series keeps its first version's ingress key.
  mutant: |
    machine.provisioning.fold: p.series[body.Series] = newStandingPlan(body) => next := newStandingPlan(body); if first, ok := p.series[body.Series]; ok { next.key = first.key }; p.series[body.Series] = next
  property: series
  lemma: series/binding_key_is_latest
  stopped_by: bad_signature

- id: bind-first
  area: series
  clause: S3
  summary: A request for an unbound slot binds it.
  mutant: |
    machine.Machine.admit: e.boundSlot(r.Slot()) => func() (*slot, int, wire.Answer) { if s, _ := e.find(r.Visit, r.Role); s != nil && s.proposal == nil { s.proposal = new(requested(r)) }; return e.boundSlot(r.Slot()) }()
  property: series
  lemma: series/request_follows_binding
  stopped_by: unbound_slot

- id: bind-once
  area: series
  clause: S3
  summary: A second binding replaces a slot's proposal.
  mutant: |
    machine.Machine.bind: s.proposal != nil => false
  property: series
  masked_by: unique-slot
  lemma: series/binding_never_changes
  stopped_by: conflicting_duplicate

- id: predecessor-finished
  area: series
  clause: S4
  summary: An episode opens while its predecessor still takes receipts.
  mutant: |
    machine.Machine.successor: !previous.closed => false
  property: series
  lemma: series/predecessor_is_finished
  stopped_by: predecessor_open

- id: ledger-takeover
  area: series
  clause: S5
  summary: Each episode of a series starts from the empty ledger.
  mutant: |
    machine.Machine.successor: ledger = previous.bequest() => dropped
  property: series
  lemma: series/ledger_is_taken_over
  stopped_by: other_ledger

- id: takeover-once
  area: series
  clause: S5
  summary: An episode may skip numbers, so that two take over one ledger.
  mutant: |
    machine.Machine.successor: m.episodes.get(name) => func() (*episode, error) { if e, err := m.episodes.get(name); e != nil || number < 2 { return e, err }; return m.episodes.get(wire.EpisodeName(plan.Series, number-2)) }()
  property: series
  lemma: series/ledger_taken_over_once
  stopped_by: unknown_episode

- id: carried-violations
  area: series
  clause: S6
  summary: Violations that were accepted but never applied are dropped at takeover.
  mutant: |
    machine.Machine.successor: previous.bequest() => previous.ledger
  property: series
  lemma: series/violation_is_carried
  stopped_by: other_ledger

- id: window
  area: series
  clause: G6
  summary: A visit that leaves the window still counts.
  mutant: |
    gate.Gate.add: ledger.recent[0] => mark{}
  property: series
  lemma: series/window_forgets_old_visits
  stopped_by: other_ledger

- id: shadow-plan
  area: series
  clause: D8
  summary: Every series runs in shadow, whatever the root signed.
  mutant: |
    machine.seriesEpisode: s.Shadow != nil && *s.Shadow => true
  property: series
  lemma: series/only_signed_shadow_overrides
  stopped_by: not_permitted

- id: approval-signature
  area: approval
  clause: A1
  summary: An approval's signature is not checked.
  mutant: |
    machine.Machine.approve: !in.signedBy(grant.unpacked()) => false
  property: approvals
  lemma: approval/approval_is_authentic
  stopped_by: bad_signature

- id: approver-enabled
  area: approval
  clause: A1
  summary: An approval counts under a key that is disabled.
  mutant: |
    machine.Machine.approve: !grant.Enabled => false
  property: approvals
  lemma: approval/approver_is_granted
  stopped_by: key_disabled

- id: approver-scope
  area: approval
  clause: A2
  summary: An approver may approve outside the scope of its grant.
  mutant: |
    machine.Machine.approve: field != "" => false
  property: approvals

- id: approval-digest
  area: approval
  clause: A3
  summary: An approval may name other bytes than its slot's request.
  mutant: |
    machine.slot.checkApproval: a.PayloadDigest != s.request.digest => false
  property: approvals
  lemma: approval/approval_names_its_command
  stopped_by: payload_mismatch

- id: final-verdict
  area: approval
  clause: A4
  summary: A slot takes a second verdict.
  mutant: |
    machine.slot.checkApproval: s.approval.verdict != "" => false
  property: approvals
  masked_by: unique-slot
  lemma: approval/denial_is_final
  stopped_by: conflicting_duplicate

- id: approvable-only
  area: approval
  clause: A5
  summary: An approval overrides a violation or a veto.
  mutant: |
    machine.slot.checkApproval: !s.receipt.observation.Compliant => false
    machine.slot.checkApproval: s.receipt.observation.PropertyVeto => false
  property: approvals
  lemma: approval/approval_overrides_no_violation
  stopped_by: not_approvable

- id: denial-stops
  area: approval
  clause: A6
  summary: A denied command runs.
  mutant: |
    machine.Machine.decidedFor: t.approval.verdict != wire.Approve => t.approval.verdict == ""
  property: approvals
  lemma: approval/effect_is_executed_or_approved
  stopped_by: not_permitted

- id: current-approver
  area: approval
  clause: A6
  summary: A dispatch does not ask whether the approver's key is still granted.
  mutant: |
    machine.Machine.revokedSigner: !grants.stillApproved(t.approval, in) => false
  property: approvals
  lemma: approval/effect_needs_current_approver
  stopped_by: revoked

- id: earned-by-approval
  area: approval
  clause: A7
  summary: A compliant visit earns trust although nobody has approved it.
  mutant: |
    gate.Gate.count: !g.approved => true
  property: approvals
  lemma: approval/nobody_gets_there_without_an_approver
  stopped_by: not_earned

- id: denial-earns-nothing
  area: approval
  clause: A8
  summary: A denial earns trust.
  mutant: |
    machine.Machine.approve: a.Verdict == wire.Approve => true
  property: approvals
  lemma: approval/nobody_gets_there_without_an_approver
  stopped_by: not_earned

- id: lost-record
  area: recovery
  clause: D7
  summary: The reconstruction is asked only for the decision, and not whether the slot has run or its keys are revoked.
  mutant: |
    dispatch.attempt.confirm: m.Permit(a.order) => a.basis, nil
    dispatch.attempt.commit: a.confirmed == before => true
  property: impl/dispatch/TestAnIntentThatTheStoreHasLostIsNotRepeated

- id: whole-lines
  area: recovery
  clause: R1
  summary: A publisher that fails cuts the archive back to its own mark, past lines that another has synced.
  mutant: |
    archivefile.Publisher.extend: p.takeUp(ctx, file, size, base) => func(own Mark) error { err := cmp.Or(p.takeUp(ctx, file, size, base), ctx.Err()); if err != nil && own.Base == base && own.Size < size { p.end = own; _ = file.Truncate(own.Size) }; return err }(p.end)
  property: recovery

- id: sealed-times
  area: recovery
  clause: R2
  summary: A seal does not cover the times of its records.
  mutant: |
    rebuild.summary.add: s.times = sha256.Sum256(binary.BigEndian.AppendUint64(s.times[:], uint64… => dropped
  property: impl/dispatch/TestSegmentsAndSealsAreThoseOfTheSpecification

- id: seal-signature
  area: recovery
  clause: R3
  summary: A dispatcher goes on from a snapshot that its consumer has not signed.
  mutant: |
    rebuild.Rebuilder.takeSeal: !l.message.Verify(r.Consumer) => false
  property: impl/dispatch/TestEveryLineOfALargeSnapshotMustBeSigned

- id: sealed-fingerprint
  area: recovery
  clause: R3
  summary: The store's older records of an episode count without the snapshot's fingerprint.
  mutant: |
    rebuild.Rebuilder.sealedHistory: found != want => false
  property: impl/dispatch/TestAStoreThatDiffersFromTheSnapshotDispatchesNothing

- id: restore-keeps-link
  area: recovery
  clause: R4
  summary: A restored store does not go on publishing to the archive that is kept elsewhere.
  mutant: |
    archive.recoverer.installInFolder: r.Linked != "" => false
  property: recovery

- id: own-record
  area: recovery
  clause: R4
  summary: A recovery gives up an intent that may have run.
  mutant: |
    recovery.tree.missingIntent: l.Kind >= Intent => false
  property: internal/recovery/TestDecideGivesThesePlansAndRefusals

- id: whole-last-record
  area: recovery
  clause: R4
  summary: A restore leaves out an intent whose line feed is damaged.
  mutant: |
    archivefile.Finished: last.Decode(new(json.RawMessage)) == nil => false
  property: impl/archive/TestRestoreTakesAnArchiveThatWasCutOff

- id: last-record-stays
  area: recovery
  clause: R4
  summary: A publisher cuts off a last line that lacks only its line feed, and a crash then loses that intent.
  mutant: |
    archivefile.lastLine: Finished(file, size) => WholeLines(file, size)
  property: crash-points

- id: repair-publishes-first
  area: recovery
  clause: R4
  summary: A repair replaces the database before the archive has every record.
  mutant: |
    archive.recoverer.writeDatabase: r.writeArchive(log) => error(nil)
  property: impl/archive/TestRepairCompletesAShortArchiveWithoutItsLineFeed

- id: effect-without-intent
  area: recovery
  clause: R4
  summary: A repair drops an intent although the database shows that its effect has run.
  mutant: |
    recovery.tree.missingIntent: l.Kind == Effect => false
  property: internal/recovery/TestDecideGivesThesePlansAndRefusals

- id: repair-one-store
  area: recovery
  clause: R4
  summary: A repair replaces a store's log with another store's.
  mutant: |
    recovery.grow: t.at(p).ID != t.at(genesis[0]).ID => false
  property: internal/recovery/TestDecideGivesThesePlansAndRefusals

- id: checked-backup
  area: recovery
  clause: R4
  summary: A check, a backup or an export passes a database that lacks what its archive has.
  mutant: |
    archive.comparison.flush: len(want) > 0 => false
  property: impl/archive/TestCheckNoticesALogThatIsCutMeanwhile

- id: checked-prune
  area: recovery
  clause: R5
  summary: Records are pruned although no sound segment holds them.
  mutant: |
    archive.Prune: Check(ctx, s) => 0, nil
  property: impl/archive/TestPruneDropsNothingUnlessTheSegmentsAreSound

- id: safe-settings
  area: recovery
  clause: R6
  summary: A node works on a server that answers a commit before it has stored it.
  mutant: |
    pglog.standing.scan: unsafe != "" => false
  property: impl/storage/pglog/TestAServerThatCouldLoseACommitIsRefused

- id: found-out-commit
  area: recovery
  clause: R6
  summary: A commit whose answer was lost is taken to have happened.
  mutant: |
    pglog.handle.findOut: written => true
  property: impl/storage/pglog/TestALostCommitIsNotTakenForARivals

- id: shared-prefix
  area: recovery
  clause: R7
  summary: A database is rolled forward from an archive that is shorter than the node's own.
  mutant: |
    archive.recoverer.planOnServer: r.addStoreArchive => r.addBackup
  property: impl/archive/TestAnIntentLostInAFailoverIsRolledForward

- id: end-of-the-log
  area: recovery
  clause: R4
  summary: A backup or a stale archive is taken for the end of the log.
  mutant: |
    recovery.Decide: t.staleness(sources, floors) => nil
  property: recovery-plans

- id: loss-withholds
  area: recovery
  clause: R4
  summary: A recovery that has lost a violation gives out claims.
  mutant: |
    recovery.Decide: l.Kind >= Withdrawal => false
  property: recovery-plans

- id: foreclosed-slots
  area: recovery
  clause: R4
  summary: After a restore from a backup alone, a slot that may have run can be claimed.
  mutant: |
    archive.rehearsal.run: r.plan.Blind != "" => false
  property: impl/archive/TestNoSlotThatMayHaveRunIsClaimedAfterARestoreFromABackupAlone

- id: archive-begun-once
  area: recovery
  clause: R1
  summary: A missing archive is begun again.
  mutant: |
    folder.ownArchive.Lock: !Exists(a.Name()) => false
  property: impl/archive/TestAMissingArchiveIsNeverBegunAgain

- id: withdrawal-archived
  area: recovery
  clause: R8
  summary: A revocation is answered before it is in the archive.
  mutant: |
    consumer.Store.SubmitAll: s.publish(ctx, withdrawal) => nil
  property: impl/consumer/TestOnlyAWithdrawalIsArchivedBeforeItsAnswer

- id: failover-withholds
  area: recovery
  clause: R9
  summary: A node goes on after an asynchronous failover.
  mutant: |
    pglog.standing.doubt: !was.synchronous => false
  property: impl/storage/pglog/TestAFailoverWithholdsUnlessItWasSynchronous

- id: unwatched-crash
  area: recovery
  clause: R9
  summary: A node that was down goes on with a server that was started from a base backup.
  mutant: |
    pglog.standing.doubt: s.crashed => false
  property: impl/storage/pglog/TestACrashWithholdsUntilANodeThatWatchedItCommits

- id: loss-reported
  area: recovery
  clause: R9
  summary: A node finds that the database has lost records, and the other nodes go on giving out claims.
  mutant: |
    pglog.handle.ReportLoss: row.justPromoted() => true
  property: impl/archive/TestANodeThatFindsRecordsLostStopsTheClaimsOfTheOthers

- id: added-records-withhold
  area: recovery
  clause: R7
  summary: A database that is rolled forward from one node's archive gives out the claims that only another's has.
  mutant: |
    archive.recoverer.mendNode: r.end.Sequence > r.From => false
  property: impl/archive/TestARollForwardWithholdsAlthoughNoNodeHadNoticedTheLoss

- id: node-restore-withholds
  area: recovery
  clause: R7
  summary: A store that is restored from one node's backup gives out the claims that another node has given out.
  mutant: |
    archive.Backup: folder.IsNode(s.Dir()) => false
  property: impl/archive/TestAStoreThatIsRestoredFromOneNodeWithholds

- id: older-copy
  area: recovery
  clause: R4
  summary: A copy that is behind another archive is taken to show where the log ends.
  mutant: |
    recovery.tree.staleness: Sequence: t.published() => left out
  property: recovery-plans

- id: published-remembered
  area: recovery
  clause: R1
  summary: A store goes on although both of its copies have lost an intent.
  mutant: |
    archivefile.Publisher.takeUp: head.Sequence < w.Reached() => false
  property: impl/archive/TestAnIntentThatBothCopiesHaveLostIsRemembered

- id: overwritten-end
  area: recovery
  clause: R4
  summary: An archive whose last records were overwritten is taken for the end of the log.
  mutant: |
    archive.survey.tie: e.damaged <= neverARecord => true
  property: impl/archive/TestAnOverwrittenEndIsNotTakenForTheEndOfTheLog

- id: archive-taken-over
  area: recovery
  clause: R4
  summary: The old store and the restored one both give out a claim.
  mutant: |
    archive.recoverer.takeOver: folder.RealPath(file.path) != folder.RealPath(r.path(folder.Archive)) => false
  property: impl/archive/TestOnlyTheFirstRestoredStoreGivesOutClaims

- id: observers-replaced
  area: recovery
  clause: R4
  summary: After a loss, claims are released while lost receipts could be sent again.
  mutant: |
    consumer.Store.checkKeysReplaced: observer.Enabled => false
  property: impl/archive/TestNoSlotThatMayHaveRunIsClaimedAfterARestoreFromABackupAlone

- id: roll-forward-withholds
  area: recovery
  clause: R7
  summary: A lost database that is made again from one node's archive gives out claims.
  mutant: |
    archive.recoverer.mendNode: r.unopened != nil => false
  property: impl/archive/TestALostDatabaseIsMadeAgainAndWithholds

- id: checked-cache
  area: gateway
  clause: C1
  summary: A cache of the calls is taken although it has been changed.
  mutant: |
    calls.Decode: !bytes.Equal(sum, checksum(body)) => false
  property: gateway-rules

- id: spelt-paths
  area: gateway
  clause: C2
  summary: A path in another spelling makes another call.
  mutant: |
    calls.Facts.alike: slices.Contains(names, name) => slices.Equal(names, earlier)
    calls.Facts.alike: slices.ContainsFunc(later.Place.Folders, inFolder) => false
  property: gateway-rules

- id: spelt-numbers
  area: gateway
  clause: C2
  summary: A number in another spelling makes another call.
  mutant: |
    policy.byValue: strconv.FormatFloat(rounded+0, 'f', -1, 64) => string(n)
  property: gateway-rules

- id: final-denial
  area: gateway
  clause: C3
  summary: A denied call is judged as a new one.
  mutant: |
    calls.Index.Obstacles: x.alike(f, Denied, own) => []*Call(nil)
  property: gateway-rules

- id: declined-dialog
  area: gateway
  clause: C3
  summary: A declined dialog leaves its call waiting.
  mutant: |
    relay.Session.hear: wire.Deny => wire.Verdict("none")
  property: gateway-rules

- id: open-call
  area: gateway
  clause: C4
  summary: A call that may have run is sent again.
  mutant: |
    calls.Index.Obstacles: level == 0 => true
  property: gateway-rules

- id: rules-first
  area: gateway
  clause: C5
  summary: An approval beats a rule that has come since.
  mutant: |
    calls.Index.Decide: policy.Forbids(q.Findings) => false
  property: gateway-rules

- id: forbidden-approval
  area: gateway
  clause: C5
  summary: A call that the policy now forbids can be approved.
  mutant: |
    guard.book.checkApprovable: policy.Forbids(findings) => false
  property: gateway-rules

- id: deep-path
  area: gateway
  clause: C5
  summary: A link in a folder that is too deep to look into leads to a file that no check has seen.
  mutant: |
    policy.disk.follow: tooDeep = true => dropped
  property: internal/gateway/guard/TestACallIsVetoedIfItsPathLeadsThroughAFolderTooDeepToFollow

- id: approval-place
  area: gateway
  clause: C6
  summary: An approval runs in another place.
  mutant: |
    calls.Facts.repeatedBy: f.Place.Digest == later.Place.Digest => true
    calls.Facts.identical: f.SameFiles(later) => f.Place.Digest != later.Place.Digest || f.SameFiles(later)
  property: gateway-rules

- id: approval-files
  area: gateway
  clause: C6
  summary: An approval runs on another file than the person saw.
  mutant: |
    calls.Facts.identical: f.placeless() => true
  property: gateway-rules

- id: approval-lapses
  area: gateway
  clause: C6
  summary: An approval lasts for ever.
  mutant: |
    calls.Call.Lapsed: age >= Lapse => false
  property: gateway-rules

- id: waiting-id
  area: gateway
  clause: C7
  summary: Each retry of a call that waits is a new visit.
  mutant: |
    calls.Index.Decide: c.State == Waiting => false
  property: gateway-rules

- id: trust-by-tool
  area: gateway
  clause: C8
  summary: A tool runs unasked on what others have earned.
  mutant: |
    calls.Index.Decide: !x.earned(q.Facts, q.Level) => false
  property: gateway-rules

- id: denial-costs
  area: gateway
  clause: C9
  summary: A denial costs its tool nothing.
  mutant: |
    calls.Index.deny: tool == c.Tool => false
  property: gateway-rules

- id: violation-costs
  area: gateway
  clause: C9
  summary: Tools keep their approvals after a violation.
  mutant: |
    calls.Index.assess: clear(x.Trust) => dropped
  property: gateway-rules

- id: revoked-approver-trust
  area: gateway
  clause: C9
  summary: The approvals of a revoked approver still count.
  mutant: |
    calls.Index.grant: !kept => false
  property: gateway-rules

- id: withdrawal
  area: gateway
  clause: C10
  summary: A withdrawn approval leaves its call free to come again.
  mutant: |
    calls.Index.intend: strings.HasPrefix(sink, Withdrawal) => false
  property: gateway-rules

- id: last-look
  area: gateway
  clause: C11
  summary: Two gateways send the same call at once.
  mutant: |
    guard.Guard.claim: obstacles == nil (2) => true
  property: gateway-rules

- id: seen-answer
  area: gateway
  clause: C12
  summary: A call gets its result although the client may not have seen the answer.
  mutant: |
    relay.Session.conclude: !seen => false
  property: gateway-rules

- id: retry-doubts
  area: gateway
  clause: C12
  summary: A client that has sent a call again is taken to wait for the first answer.
  mutant: |
    relay.Session.refuseCall: slices.Contains(r.Open, w.Slot) => false
  property: gateway-rules

- id: late-cancellation
  area: gateway
  clause: C13
  summary: A cancellation that crosses the answer lets the call run again.
  mutant: |
    relay.Session.cancel: w.reopenable => false
  property: gateway-rules

- id: open-task
  area: gateway
  clause: C14
  summary: A call gets its result as soon as its task has started.
  mutant: |
    relay.Session.answerCall: task != "" => false
  property: gateway-rules

- id: held-call
  area: gateway
  clause: C15
  summary: A call runs when its dialog is dismissed, if its tool has earned its level meanwhile.
  mutant: |
    guard.Guard.judge: t.Waited != "" => false
  property: gateway-rules

- id: resent-held-call
  area: gateway
  clause: C15
  summary: An approval runs the call that was held, although the client has sent it again and will do so once more.
  mutant: |
    relay.Session.refuseCall: d.waits == r.Waits => false
  property: gateway-rules
