package machine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// standingPlan is the latest version of a standing plan, with its ingress key.
type standingPlan struct {
	body     *wire.Series
	identity identity
	key
}

func newStandingPlan(body *wire.Series) standingPlan {
	return standingPlan{body, identify(body), newKey(body.IngressAlgorithm, body.IngressKey)}
}

// frozen encodes the part of a standing plan that gives its ledger a meaning.
func frozen(s *wire.Series) []byte {
	return wire.Encode(&wire.Series{Roles: s.Roles, Controller: s.Controller})
}

func (m *Machine) installSeries(in *Input, body *wire.Series) wire.Answer {
	if _, err := gate.New(body.Controller, body.Roles); err != nil {
		return reject(wire.Malformed, "series."+err.Error())
	}
	if answer := m.checkRoot(in, body.Audience); answered(answer) {
		return answer
	}
	if current, exists := m.provisioned.Load().series[body.Series]; exists {
		if answer := checkVersion(body.Version, current.body.Version, in.identity == current.identity); answered(answer) {
			return answer
		}
		if !bytes.Equal(frozen(body), frozen(current.body)) {
			return reject(wire.PlanFrozen, fmt.Sprintf("the roles and controller of the series %q cannot change", body.Series))
		}
	}
	m.recordProvisioning(in, nil)
	return outcome(wire.Installed)
}

func seriesEpisode(s *wire.Series, name string, ledger gate.Ledger) (*episode, error) {
	e, err := newEpisode(name, terms{
		subject: s.Subject, domain: s.Domain, audience: s.Audience, policy: s.PolicyDigest,
		decisionClass: s.DecisionClass, evidenceType: s.EvidenceType, verifierVersion: s.VerifierVersion,
		admission: true, shadow: s.Shadow != nil && *s.Shadow,
	}, s.Controller, s.Roles, s.EpisodeVisits)
	if err != nil {
		return nil, err
	}
	e.series, e.ledger = s.Series, ledger
	return e, nil
}

func (m *Machine) bind(in *Input, b *wire.Binding) (wire.Answer, error) {
	plan, exists := m.provisioned.Load().series[b.Series]
	if !exists {
		return reject(wire.UnknownKey, fmt.Sprintf("no standing plan names an ingress for the series %q", b.Series)), nil
	}
	if !in.signedBy(plan.unpacked()) {
		return reject(wire.BadSignature, "the signature is not the ingress key's"), nil
	}
	if answer := m.checkAudience(b.Audience); answered(answer) {
		return answer, nil
	}
	at := b.Slot()
	e, err := m.episodes.get(at.Episode)
	if err != nil {
		return wire.Answer{}, err
	}
	opening := e == nil
	if opening {
		var answer wire.Answer
		if e, answer, err = m.successor(plan.body, b.Number); e == nil {
			return answer, err
		}
	}
	if e.series != b.Series {
		return reject(wire.PlanFrozen, fmt.Sprintf("the episode %q has a plan of its own", e.name)), nil
	}
	s, index := e.find(at.Visit, at.Role)
	if s == nil {
		return noSuchSlot(at), nil
	}
	if s.proposal != nil {
		return answerSecond(*s.proposal == *bound(b)), nil
	}
	if e.closed {
		return episodeClosed(e), nil
	}
	if !opening {
		m.recordMessage(e, index, in, nil)
		return outcome(wire.Installed), nil
	}
	note, err := openingNote(plan.body, e.ledger)
	if err != nil {
		return wire.Answer{}, err
	}
	m.episodes.add(e)
	m.recordMessage(e, index, in, note)
	takeover := &wire.Takeover{Episode: e.name, Version: plan.body.Version, Ledger: map[string]wire.Evidence{}}
	for i, role := range e.roles {
		takeover.Ledger[role], _ = e.gate.Standing(e.ledger, i)
	}
	m.recordEvent(e, 0, takeover)
	return outcome(wire.Installed), nil
}

// successor builds a series' next episode without adding it, or says why it cannot open.
func (m *Machine) successor(plan *wire.Series, number int64) (*episode, wire.Answer, error) {
	var ledger gate.Ledger
	if number > 0 {
		name := wire.EpisodeName(plan.Series, number-1)
		previous, err := m.episodes.get(name)
		if previous == nil || previous.series != plan.Series {
			return nil, unknownEpisode(name), err
		}
		if !previous.closed && previous.frontier < previous.visits() {
			return nil, reject(wire.PredecessorOpen, fmt.Sprintf("the episode %q is neither closed nor complete", name)), nil
		}
		ledger = previous.bequest()
	}
	e, err := seriesEpisode(plan, wire.EpisodeName(plan.Series, number), ledger)
	return e, wire.Answer{}, err
}

// bequest is the ledger with the violations that were accepted but never applied.
func (e *episode) bequest() gate.Ledger {
	ledger := e.ledger
	for visit := e.frontier; visit < e.visits(); visit++ {
		var violators []int
		for i, s := range e.visit(visit) {
			if s.receipt != nil && !s.receipt.observation.Compliant {
				violators = append(violators, i)
			}
		}
		ledger = e.gate.Carry(ledger, violators)
	}
	return ledger
}

// openingNote is the standing plan, a line feed and the ledger, so that an episode loads without
// its predecessors.
func openingNote(plan *wire.Series, ledger gate.Ledger) ([]byte, error) {
	encoded, err := ledger.MarshalBinary()
	return slices.Concat(wire.Encode(plan), []byte("\n"), encoded), err
}

func openedEpisode(name string, note []byte) (*episode, error) {
	text, encoded, _ := bytes.Cut(note, []byte("\n"))
	plan, err := wire.Decode(wire.KindSeries, text)
	if err != nil {
		return nil, err
	}
	var ledger gate.Ledger
	if err := ledger.UnmarshalBinary(encoded); err != nil {
		return nil, err
	}
	return seriesEpisode(plan.(*wire.Series), name, ledger)
}

// Series returns the canonical body of a series' latest standing plan, or nil if there is none.
func (m *Machine) Series(name string) []byte {
	if plan, exists := m.provisioned.Load().series[name]; exists {
		return wire.Encode(plan.body)
	}
	return nil
}
