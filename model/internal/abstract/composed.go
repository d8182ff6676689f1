package abstract

import (
	"fmt"
	"slices"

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
		s := &store{builder: b, Log: log, roles: roles, leftOut: map[string]bool{}, kept: map[wire.Slot]wire.Digest{},
			admitted: map[wire.Slot]Command{}, sinks: map[wire.Slot]string{}, live: map[point]*spthy.Term{}}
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
	live   map[point]*spthy.Term // each point in force, with the name of its grant
	points []point               // the same points, in order

	kept     map[wire.Slot]wire.Digest // of the payload in the log
	admitted map[wire.Slot]Command
	sinks    map[wire.Slot]string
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
	s.audience = name(body.Audience)
	s.makeKey("Make_Root", "root", s.Root)
	s.step("Create_Store", spthy.Binding{"aud": s.audience, "root": s.Root.secret()})
	if s.Seen != nil {
		for _, digest := range s.Seen.Violations {
			s.step("Violate_Norms", spthy.Binding{"payload": payload(digest)})
		}
	}
}

// install adds the steps for one tuple of a message from the root.
func (s *store) install(valid bool, what, tuple string, fields spthy.Binding) {
	sig := s.signature(valid, s.Root, "Sign_"+what, tuple, merge(fields, spthy.Binding{"root": s.Root.secret()}))
	s.step("Install_"+what, fields, sig, spthy.Binding{"store": s.audience, "root": s.Root.public()})
}

func (s *store) plan(entry Entry, plan *wire.Plan) {
	if !fits(plan) || !slices.Equal(plan.Roles, s.roles) {
		s.leftOut[plan.Episode] = true
		return
	}
	s.install(s.Root.signed(entry), "Plan", "plan", spthy.Binding{
		"aud": name(plan.Audience), "ep": name(plan.Episode), "visit": number("visit", 0), "subject": name(plan.Subject),
		"policy":  policy(plan.Domain, plan.PolicyDigest),
		"profile": name(plan.DecisionClass, plan.EvidenceType, plan.VerifierVersion),
	})
	for visit, proposals := range plan.Visits {
		values := spthy.Binding{"aud": s.audience, "ep": name(plan.Episode), "visit": number("visit", visit), "next": number("visit", visit+1)}
		for i, role := range s.roles {
			proposal, n := proposals[role], fmt.Sprint(i+1)
			values["agent"+n], values["act"+n] = name(proposal.Agent), name(proposal.Operation, proposal.Resource)
			values["payload"+n], values["level"+n] = payload(proposal.PayloadDigest), name("no_level")
			if proposal.RequestedAutonomy != nil {
				values["level"+n] = number("level", *proposal.RequestedAutonomy)
			}
		}
		s.step("Plan_Visit", values)
	}
}

func policy(domain string, digest wire.Digest) *spthy.Term { return name(domain, short(digest)) }

func (s *store) role(role string) *spthy.Term {
	if at := slices.Index(s.roles, role); at >= 0 && at < len(Roles(s.theory)) {
		return Roles(s.theory)[at]
	}
	return name(role)
}

func (s *store) slot(audience *spthy.Term, slot wire.Slot) spthy.Binding {
	return spthy.Binding{"aud": audience, "ep": name(slot.Episode), "visit": number("visit", slot.Visit), "role": s.role(slot.Role)}
}

func (s *store) request(entry Entry, r *wire.Request) {
	s.kept[r.Slot()] = wire.Sum(entry.Payload)
	s.admitted[r.Slot()] = Command{r.Operation, r.Resource, r.PayloadDigest}
	fields := merge(s.slot(name(r.Audience), r.Slot()), spthy.Binding{
		"agent": name(r.Agent), "subject": name(r.Subject), "policy": policy(r.Domain, r.PolicyDigest),
		"act": name(r.Operation, r.Resource), "level": number("level", r.RequestedAutonomy),
	})
	s.message(entry, "Sign_Request", "Admit_Request", fields, s.key(r.KeyID), r.Slot(), r.PayloadDigest)
}

func (s *store) receipt(entry Entry, r *wire.Receipt) {
	if _, ok := s.kept[r.Slot()]; !ok {
		s.kept[r.Slot()] = wire.Sum(entry.Payload)
	}
	fields := merge(s.slot(name(r.Audience), r.Slot()), spthy.Binding{
		"issuer": name(r.Issuer), "subject": name(r.Subject), "policy": policy(r.Domain, r.PolicyDigest),
		"profile": name(r.DecisionClass, r.EvidenceType, r.VerifierVersion),
		"verdict": verdict(r.Observation), "level": number("level", r.Observation.RequestedAutonomy),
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
	sig := s.signature(key.signed(entry), key, sign, string(entry.Body.Kind()),
		merge(fields, spthy.Binding{"sk": key.secret(), "payload": payload(digest)}))
	s.step(take, fields, sig, spthy.Binding{"key": key.public(), "digest": hash(digest), "payload": payload(sent)})
}

func (s *store) application(body *wire.Application) {
	values := spthy.Binding{"aud": s.audience, "ep": name(body.Episode), "visit": number("visit", body.Visit)}
	for i, role := range s.roles {
		decision := "none"
		for _, transition := range body.Transitions {
			if transition.Role == role {
				decision = transition.Decision
			}
		}
		values[fmt.Sprint("decision", i+1)] = constant(decision)
	}
	s.step("Apply_Visit", values)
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
	s.step("Dispatch", s.slot(s.audience, slot), s.command("callerAct", c, sink))
}

func (s *store) effect(slot wire.Slot, c Command, sink string) {
	at := s.slot(s.audience, slot)
	s.step("Run_Sink", at, spthy.Binding{"slot": spthy.Tuple(at["aud"], at["ep"], at["visit"], at["role"])}, s.command("act", c, sink))
}

// command binds a command and its sink. A bare log cannot show that a transactional sink was asked
// again, so there every sink counts as one that may be asked only once.
func (s *store) command(act string, c Command, sink string) spthy.Binding {
	values := spthy.Binding{act: name(c.Operation, c.Resource), "payload": payload(c.Payload), "sink": name(sink)}
	if s.Seen != nil && sink == Transactional {
		values["sink"] = constant(Transactional)
	}
	return values
}
