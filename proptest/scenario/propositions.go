package scenario

import (
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target/forge"
)

// reading follows a log. It checks the paper's statements on the records themselves, apart from the oracle's consumer.
type reading struct {
	algorithm  wire.Algorithm
	reached    Coverage
	signatures map[signature]bool

	grants   *wire.Grants
	series   map[string]*wire.Series
	episodes map[string]*history
	taken    map[slotRecord]wire.Body
}

// signature is a message and a key that may have signed it.
type signature struct {
	*wire.Message
	key string
}

type slotRecord struct {
	wire.Slot
	wire.Kind
}

// history is an episode's plan, and what has been applied of it.
type history struct {
	*wire.Plan
	inherits bool // its ledger does not start empty
	visits   []oracle.Visit
	applied  []wire.Transition
}

func (r *run) checkLog() error {
	var messages []*wire.Message
	for i, rechained := range forge.Rechain(r.result.Records) {
		if record := r.result.Records[i]; rechained.Chain != record.Chain || rechained.Sequence != record.Sequence {
			return violated([]string{"L2"}, "record %d has another number or chain value than is due", i)
		}
		message, err := rechained.Parse()
		if err != nil {
			return err
		}
		messages = append(messages, message)
	}
	return r.checkPropositions(messages, r.result.Reached, map[signature]bool{})
}

// checkPropositions checks a log against Propositions 1 to 4. It remembers in signatures which of them verify.
func (s Scenario) checkPropositions(log []*wire.Message, reached Coverage, signatures map[signature]bool) error {
	l := &reading{
		algorithm: s.Algorithm, reached: reached, signatures: signatures,
		series: map[string]*wire.Series{}, episodes: map[string]*history{}, taken: map[slotRecord]wire.Body{},
	}
	for _, message := range log {
		if err := l.record(message); err != nil {
			return err
		}
	}
	for _, h := range l.episodes {
		if err := h.preserved(); err != nil {
			return err
		}
	}
	return nil
}

func (l *reading) record(m *wire.Message) error {
	switch body := m.Body.(type) {
	case *wire.Grants:
		l.grants = body
	case *wire.Plan:
		l.episodes[body.Episode] = &history{Plan: body}
	case *wire.Series:
		l.series[body.Series] = body
	case *wire.Binding:
		if s, name := l.series[body.Series], body.Slot().Episode; l.episodes[name] == nil {
			plan := &wire.Plan{Episode: name, Roles: s.Roles, Controller: s.Controller, Admission: true, Shadow: s.Shadow}
			l.episodes[name] = &history{Plan: plan, inherits: body.Number > 0}
		}
	case *wire.Request:
		return l.take(body.Slot(), body, "Proposition 1", slices.ContainsFunc(l.grants.Agents, func(g wire.AgentGrant) bool {
			return g.Enabled && g.KeyID == body.KeyID && slices.Contains(g.Roles, body.Role) && l.signed(m, g.PublicKey)
		}))
	case *wire.Receipt:
		l.reached.count(depths, min(body.Visit-len(l.episodes[body.Episode].visits), maxDepth))
		return l.take(body.Slot(), body, "Proposition 1", slices.ContainsFunc(l.grants.Observers, func(g wire.ObserverGrant) bool {
			return g.Enabled && g.KeyID == body.KeyID && slices.Contains(g.Roles, body.Role) && l.signed(m, g.PublicKey)
		}))
	case *wire.Approval:
		return l.take(body.Slot(), body, "clause A1", slices.ContainsFunc(l.grants.Approvers, func(g wire.ApproverGrant) bool {
			return g.Enabled && g.KeyID == body.KeyID && slices.Contains(g.Roles, body.Role) && l.signed(m, g.PublicKey)
		}))
	case *wire.Application:
		return l.application(body, l.episodes[body.Episode])
	case *wire.Intent:
		slot, h := wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: body.Role}, l.episodes[body.Episode]
		approval, _ := l.taken[slotRecord{slot, wire.KindApproval}].(*wire.Approval)
		approved := approval != nil && approval.Verdict == wire.Approve
		return l.take(slot, body, "Proposition 4", h.Admission && slices.ContainsFunc(h.applied, func(t wire.Transition) bool {
			return t.Visit == slot.Visit && t.Role == slot.Role && (t.Decision == "execute" || approved || h.Shadow != nil && *h.Shadow)
		}))
	}
	return nil
}

func (l *reading) signed(m *wire.Message, key string) bool {
	valid, known := l.signatures[signature{m, key}]
	if !known {
		public, err := wire.NewPublicKey(l.algorithm, must(hex.DecodeString(key)))
		valid = err == nil && m.Verify(public)
		l.signatures[signature{m, key}] = valid
	}
	return valid
}

// take notes a slot's request, receipt or intent, which must have its warrant and be the first.
func (l *reading) take(slot wire.Slot, body wire.Body, proposition string, warranted bool) error {
	if !warranted {
		return violated(nil, "the %s of %s has no grant or decision to warrant it (%s)", body.Kind(), slot, proposition)
	}
	if l.taken[slotRecord{slot, body.Kind()}] != nil {
		return violated(nil, "%s has a second %s (Propositions 2 and 4)", slot, body.Kind())
	}
	l.taken[slotRecord{slot, body.Kind()}] = body
	return nil
}

func (l *reading) application(a *wire.Application, h *history) error {
	if a.Visit != len(h.visits) {
		return violated(nil, "visit %d is applied where visit %d is due (Propositions 2 and 3)", a.Visit, len(h.visits))
	}
	visit, violators := oracle.Visit{}, 0
	for _, role := range h.Roles {
		slot := wire.Slot{Episode: a.Episode, Visit: a.Visit, Role: role}
		request, _ := l.taken[slotRecord{slot, wire.KindRequest}].(*wire.Request)
		receipt, _ := l.taken[slotRecord{slot, wire.KindReceipt}].(*wire.Receipt)
		if receipt == nil || h.Admission && (request == nil || request.PayloadDigest != receipt.PayloadDigest ||
			request.RequestedAutonomy != receipt.Observation.RequestedAutonomy) {
			return violated(nil, "%s is applied without a matching request and receipt (Proposition 1)", slot)
		}
		if visit[role] = oracle.Observation(receipt.Observation); !receipt.Observation.Compliant {
			violators++
		}
	}
	h.visits, h.applied = append(h.visits, visit), append(h.applied, a.Transitions...)
	l.reached.count(violatorCounts, violators)
	for _, t := range a.Transitions {
		l.reached.count(ceilings, t.Ceiling)
		l.reached.note(decisions, t.Reason)
	}
	return nil
}

// preserved holds an episode that starts from the empty ledger to the unsigned controller, and to Equation 6.
func (h *history) preserved() error {
	if h.inherits || h.Controller.Earn == "approved" || len(h.visits) == 0 {
		return nil
	}
	var controller oracle.Controller
	_ = json.Unmarshal(must(json.Marshal(h.Controller)), &controller) // The two have the same fields.
	config, err := oracle.NewConfig(controller)
	if err != nil {
		return err
	}
	unsigned, err := oracle.Run(h.Episode, config, h.Roles, h.visits)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(h.applied, unsigned.Transitions(), func(a wire.Transition, b oracle.Transition) bool { return a == wire.Transition(b) }) {
		return violated(nil, "%s has other transitions than the unsigned controller gives (Proposition 3)", h.Episode)
	}
	for _, t := range h.applied {
		for level := 1; level <= 3; level++ {
			needed, reachable := config.WarmUp(level)
			if earned := reachable && t.Visit >= needed; earned != (t.Ceiling >= level) {
				return violated(nil, "after %d compliant visits the ceiling is %d, and level %d takes %d (Equation 6)",
					t.Visit, t.Ceiling, level, needed)
			}
		}
		if !h.visits[t.Visit][t.Role].Compliant {
			break
		}
	}
	return nil
}
