package scenario

import (
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target/forge"
)

// reading follows the store's log. It checks the paper's statements on the records themselves, apart
// from the oracle's consumer.
type reading struct {
	*run
	grants   *wire.Grants
	requests map[wire.Slot]*wire.Request
	receipts map[wire.Slot]*wire.Receipt
	decided  map[wire.Slot]wire.Transition
	intents  map[wire.Slot]bool
	visits   map[string][]oracle.Visit // applied, by episode
	applied  map[string][]wire.Transition
}

func (r *run) checkLog() error {
	l := &reading{
		run: r, requests: map[wire.Slot]*wire.Request{}, receipts: map[wire.Slot]*wire.Receipt{}, decided: map[wire.Slot]wire.Transition{},
		intents: map[wire.Slot]bool{}, visits: map[string][]oracle.Visit{}, applied: map[string][]wire.Transition{},
	}
	for i, rechained := range forge.Rechain(r.Records) {
		if rechained.Chain != r.Records[i].Chain {
			return check.Violated("the chain value of record %d is not that of clause L2", i)
		}
		message, err := rechained.Parse()
		if err != nil {
			return err
		}
		if err := l.record(message); err != nil {
			return err
		}
	}
	for slot := range r.effects {
		if !l.intents[slot] {
			return check.Violated("%s had an effect, and the log has no intent (Proposition 4)", slot)
		}
	}
	return l.preserved()
}

func (l *reading) record(m *wire.Message) error {
	switch body := m.Body.(type) {
	case *wire.Grants:
		l.grants = body
	case *wire.Request:
		granted := slices.ContainsFunc(l.grants.Agents, func(g wire.AgentGrant) bool {
			return g.Enabled && g.KeyID == body.KeyID && g.Agent == body.Role && slices.Contains(g.Subjects, body.Subject)
		})
		err := l.taken(m, body.Slot(), body.KeyID, granted, l.requests[body.Slot()] != nil)
		l.requests[body.Slot()] = body
		return err
	case *wire.Receipt:
		granted := slices.ContainsFunc(l.grants.Observers, func(g wire.ObserverGrant) bool {
			return g.Enabled && g.KeyID == body.KeyID && slices.Contains(g.Subjects, body.Subject)
		})
		err := l.taken(m, body.Slot(), body.KeyID, granted, l.receipts[body.Slot()] != nil)
		l.receipts[body.Slot()] = body
		l.Reached.count(depths, min(body.Visit-len(l.visits[body.Episode]), maxDepth))
		return err
	case *wire.Application:
		return l.application(body)
	case *wire.Intent:
		slot := wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: body.Role}
		if t, decided := l.decided[slot]; l.intents[slot] || l.requests[slot] == nil || !decided || t.Decision != "execute" && !l.Shadow {
			return check.Violated("%s is dispatched twice, or without a request and a decision to execute (Proposition 4)", slot)
		}
		l.intents[slot] = true
	}
	return nil
}

func (l *reading) taken(m *wire.Message, slot wire.Slot, keyID string, granted, before bool) error {
	if !granted || !m.Verify(l.key(keyID).Public()) {
		return check.Violated("the %s of %s is not signed under a grant in force (Proposition 1)", m.Body.Kind(), slot)
	}
	if before {
		return check.Violated("%s has a second %s (Proposition 2)", slot, m.Body.Kind())
	}
	return nil
}

func (l *reading) application(a *wire.Application) error {
	if next := len(l.visits[a.Episode]); a.Visit != next {
		return check.Violated("visit %d is applied where visit %d is due (Propositions 2 and 3)", a.Visit, next)
	}
	visit, violators := oracle.Visit{}, 0
	for _, role := range l.Roles {
		slot := wire.Slot{Episode: a.Episode, Visit: a.Visit, Role: role}
		request, receipt := l.requests[slot], l.receipts[slot]
		if receipt == nil || l.Admission && (request == nil || request.PayloadDigest != receipt.PayloadDigest ||
			request.RequestedAutonomy != receipt.Observation.RequestedAutonomy) {
			return check.Violated("%s is applied without a matching request and receipt (Proposition 1)", slot)
		}
		if visit[role] = oracle.Observation(receipt.Observation); !receipt.Observation.Compliant {
			violators++
		}
	}
	l.visits[a.Episode], l.applied[a.Episode] = append(l.visits[a.Episode], visit), append(l.applied[a.Episode], a.Transitions...)
	l.Reached.count(violatorCounts, violators)
	for _, t := range a.Transitions {
		l.decided[wire.Slot{Episode: t.Episode, Visit: t.Visit, Role: t.Role}] = t
		l.Reached.count(ceilings, t.Ceiling)
		l.Reached.note(decisions, t.Reason)
	}
	return nil
}

// preserved holds each episode that starts from the empty ledger to the unsigned controller.
func (l *reading) preserved() error {
	for episode, visits := range l.visits {
		if l.Series && episode != l.episode(0) {
			continue
		}
		unsigned, err := oracle.Run(episode, l.config, l.Roles, visits)
		if err != nil {
			return err
		}
		if err := sameTransitions(l.applied[episode], unsigned.Transitions()); err != nil {
			return check.Violated("%v (Proposition 3)", err)
		}
		if err := l.warmedUp(visits, l.applied[episode]); err != nil {
			return err
		}
	}
	return nil
}

// warmedUp checks Equation 6 on the visits before the first violation.
func (l *reading) warmedUp(visits []oracle.Visit, transitions []wire.Transition) error {
	for _, t := range transitions {
		for level := 1; level <= 3; level++ {
			needed, reachable := l.config.WarmUp(level)
			if earned := reachable && t.Visit >= needed; earned != (t.Ceiling >= level) {
				return check.Violated("after %d compliant visits the ceiling is %d, and level %d takes %d (Equation 6)", t.Visit, t.Ceiling, level, needed)
			}
		}
		if !visits[t.Visit][t.Role].Compliant {
			break
		}
	}
	return nil
}
