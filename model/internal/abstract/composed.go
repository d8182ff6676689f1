package abstract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// Composed rewrites logs as steps of the composed theory. It takes the episodes that have
// admission, no shadow and exactly these roles, and leaves out the records of all others.
func Composed(theory *spthy.Theory, roles []string, logs ...Log) (Run, error) {
	b := newBuilder(theory)
	for _, log := range logs {
		entries, err := log.Parse()
		if err != nil {
			return Run{}, err
		}
		s := &store{
			builder: b, Log: log, roles: roles, leftOut: map[string]bool{}, credit: map[wire.Slot]*spthy.Term{},
			kept: map[wire.Slot]wire.Digest{}, admitted: map[wire.Slot]Command{},
			verdicts: map[wire.Slot]*spthy.Term{}, sinks: map[wire.Slot]string{},
		}
		for _, entry := range entries {
			s.record(entry)
			s.handoffs(entry.Sequence)
		}
	}
	return b.Run, b.err
}

// store translates one log.
type store struct {
	*builder
	Log
	roles    []string
	audience *spthy.Term
	leftOut  map[string]bool

	grants *wire.Grants
	live   map[point]*row // each point in force
	points []point        // the same points, in order

	kept     map[wire.Slot]wire.Digest // of the payload in the log
	admitted map[wire.Slot]Command
	verdicts map[wire.Slot]*spthy.Term
	sinks    map[wire.Slot]string
	// credit holds, under the slot of visit 0, the entry of each role's ledger that gives the most trust.
	credit map[wire.Slot]*spthy.Term
}

func (s *store) record(entry Entry) {
	if s.leftOut[EpisodeOf(entry.Body)] {
		return
	}
	switch body := entry.Body.(type) {
	case *wire.Genesis:
		s.genesis(body)
	case *wire.Grants:
		s.snapshot(entry, body)
	case *wire.Plan:
		s.plan(entry, body)
	case *wire.Takeover:
		s.leftOut[body.Episode] = true
	case *wire.Request:
		s.request(entry, body)
	case *wire.Receipt:
		s.receipt(entry, body)
	case *wire.Application:
		s.application(body)
	case *wire.Closure:
		s.step("Close_Episode", spthy.Binding{"aud": s.audience, "ep": name(body.Episode)})
	case *wire.Intent:
		s.intent(body)
	case *wire.Result:
		s.result(body)
	}
}

// EpisodeOf names the episode that a record is about, once that episode exists.
func EpisodeOf(body wire.Body) string {
	switch body := body.(type) {
	case *wire.Request:
		return body.Episode
	case *wire.Receipt:
		return body.Episode
	case *wire.Application:
		return body.Episode
	case *wire.Closure:
		return body.Episode
	case *wire.Intent:
		return body.Episode
	case *wire.Result:
		return body.Episode
	}
	return ""
}

func (s *store) genesis(body *wire.Genesis) {
	s.audience = s.start(s.Root, body)
	if s.Seen != nil {
		for _, digest := range s.Seen.Violations {
			s.step("Violate_Norms", spthy.Binding{"payload": payload(digest)})
		}
	}
}

// install adds the steps that sign and take one tuple of a message from the root.
func (s *store) install(valid bool, sign, take, tuple string, fields spthy.Binding) {
	sig := s.signature(valid, s.Root, sign, tuple, merge(fields, spthy.Binding{"root": s.Root.secret()}))
	s.step(take, fields, sig, spthy.Binding{"store": s.audience, "root": s.Root.public()})
}

func (s *store) plan(entry Entry, plan *wire.Plan) {
	if !fits(plan) || !slices.Equal(plan.Roles, s.roles) {
		s.leftOut[plan.Episode] = true
		return
	}
	valid := s.Root.signed(entry)
	terms := merge(texts(plan), spthy.Binding{
		"prior":   prior(plan.Controller),
		"policy":  policy(plan.Domain, plan.PolicyDigest),
		"profile": name(plan.DecisionClass, plan.EvidenceType, plan.VerifierVersion),
	})
	s.install(valid, "Sign_Plan", "Adopt_Plan", "plan", terms)
	for _, role := range s.roles {
		s.credit[wire.Slot{Episode: plan.Episode, Role: role}] = terms["prior"]
		for visit, proposals := range plan.Visits {
			proposal := proposals[role]
			s.install(valid, "Sign_Proposal", "Adopt_Proposal", "plan", merge(terms, spthy.Binding{
				"visit": numeral(visit), "role": s.role(role),
				"agent": name(proposal.Agent), "act": name(proposal.Operation, proposal.Resource),
				"payload": payload(proposal.PayloadDigest), "level": level(*proposal.RequestedAutonomy),
			}))
		}
	}
}

// prior is [None] for a controller whose level 1 needs some belief, as the paper's does.
func prior(controller wire.Controller) *spthy.Term {
	if controller.Rule == "static" || len(controller.Beta) > 1 && strings.HasPrefix(controller.Beta[1], "0") {
		return name("trusted")
	}
	return constant(None)
}

func policy(domain string, digest wire.Digest) *spthy.Term { return name(domain, short(digest)) }

func (s *store) role(role string) *spthy.Term {
	if at := slices.Index(s.roles, role); at >= 0 {
		return constant(Roles()[at])
	}
	return name(role)
}

func (s *store) slot(audience *spthy.Term, slot wire.Slot) spthy.Binding {
	return spthy.Binding{"aud": audience, "ep": name(slot.Episode), "visit": numeral(slot.Visit), "role": s.role(slot.Role)}
}

func (s *store) request(entry Entry, r *wire.Request) {
	s.kept[r.Slot()] = wire.Sum(entry.Payload)
	s.admitted[r.Slot()] = Command{r.Operation, r.Resource, r.PayloadDigest}
	fields := merge(texts(r), s.slot(name(r.Audience), r.Slot()), spthy.Binding{
		"policy": policy(r.Domain, r.PolicyDigest),
		"act":    name(r.Operation, r.Resource), "level": level(r.RequestedAutonomy),
	})
	s.message(entry, "Sign_Request", "Admit_Request", fields, s.key(r.KeyID), r.Slot(), r.PayloadDigest)
}

func (s *store) receipt(entry Entry, r *wire.Receipt) {
	if _, ok := s.kept[r.Slot()]; !ok {
		s.kept[r.Slot()] = wire.Sum(entry.Payload)
	}
	s.verdicts[r.Slot()] = verdict(r.Observation)
	fields := merge(texts(r), s.slot(name(r.Audience), r.Slot()), spthy.Binding{
		"policy":  policy(r.Domain, r.PolicyDigest),
		"profile": name(r.DecisionClass, r.EvidenceType, r.VerifierVersion),
		"verdict": verdict(r.Observation), "level": level(r.Observation.RequestedAutonomy),
	})
	s.message(entry, "Sign_Receipt", "Accept_Receipt", fields, s.key(r.KeyID), r.Slot(), r.PayloadDigest)
}

// message adds the steps that sign and take a request or receipt.
func (s *store) message(entry Entry, sign, take string, fields spthy.Binding, key Key, slot wire.Slot, digest wire.Digest) {
	s.makeKey("Make_Key", "sk", key)
	sent := s.kept[slot]
	if s.Seen != nil {
		sent = s.Seen.Payloads[wire.Sum(entry.Data)]
	}
	fields = merge(fields, spthy.Binding{"payload": payload(digest)})
	sig := s.signature(key.signed(entry), key, sign, string(entry.Body.Kind()), merge(fields, spthy.Binding{"sk": key.secret()}))
	s.step(take, fields, sig, spthy.Binding{"key": key.public(), "sent": payload(sent)})
}

func (s *store) application(body *wire.Application) {
	values := spthy.Binding{"aud": s.audience, "ep": name(body.Episode), "visit": numeral(body.Visit)}
	for i, role := range s.roles {
		ledger := wire.Slot{Episode: body.Episode, Role: role}
		values[fmt.Sprint("entry", i+1)] = s.credit[ledger]
		reported := s.verdicts[wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: role}]
		if reported != nil && !reported.Equal(constant(Violation)) {
			s.credit[ledger] = reported
		}
	}
	s.step("Apply_Visit", values, decisions(body, s.roles))
}

// decisions binds the decision of each role.
func decisions(body *wire.Application, roles []string) spthy.Binding {
	values := spthy.Binding{}
	for i, role := range roles {
		decision := None
		for _, transition := range body.Transitions {
			if transition.Role == role {
				decision = transition.Decision
			}
		}
		values[fmt.Sprint("decision", i+1)] = constant(decision)
	}
	return values
}

func (s *store) intent(body *wire.Intent) {
	slot := wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: body.Role}
	s.sinks[slot] = body.Sink
	if s.Seen == nil {
		s.dispatch(slot, s.admitted[slot], body.Sink)
	}
}

func (s *store) result(body *wire.Result) {
	slot := wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: body.Role}
	if s.Seen == nil && body.Ending == wire.Done {
		s.effect(slot, s.admitted[slot], s.sinks[slot])
	}
}

func (s *store) handoffs(after int64) {
	if s.Seen == nil {
		return
	}
	for _, handoff := range s.Seen.Handoffs {
		if handoff.After != after {
			continue
		}
		s.dispatch(handoff.Slot, handoff.Asked, handoff.Sink)
		if handoff.Effect != nil {
			s.effect(handoff.Slot, *handoff.Effect, handoff.Sink)
		}
	}
}

func (s *store) dispatch(slot wire.Slot, c Command, sink string) {
	s.step("Dispatch", s.slot(s.audience, slot), s.command(c, sink))
}

func (s *store) effect(slot wire.Slot, c Command, sink string) {
	at := s.slot(s.audience, slot)
	s.step("Run_Sink", at, spthy.Binding{"slot": spthy.Tuple(at["aud"], at["ep"], at["visit"], at["role"])}, s.command(c, sink))
}

// command binds a command and its sink. A bare log cannot show that a transactional sink was asked
// again, so there every sink counts as one that may be asked only once.
func (s *store) command(c Command, sink string) spthy.Binding {
	values := spthy.Binding{"act": name(c.Operation, c.Resource), "payload": payload(c.Payload), "sink": name(sink)}
	if s.Seen != nil && sink == Transactional {
		values["sink"] = constant(Transactional)
	}
	return values
}
