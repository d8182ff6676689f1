package machine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// terms is the context that a plan fixes for all of its slots.
type terms struct {
	subject, domain, audience                    string
	policy                                       wire.Digest
	decisionClass, evidenceType, verifierVersion string
	admission, shadow                            bool
}

// command is a proposal, as planned or as requested.
type command struct {
	agent, operation, resource string
	autonomy                   int
	digest                     wire.Digest
}

// admittedRequest is what a slot keeps of its request.
type admittedRequest struct {
	command
	identity identity
	signer   wire.Digest
}

// acceptedReceipt is what a slot keeps of its receipt.
type acceptedReceipt struct {
	observation wire.Observation
	issuer      string
	identity    identity
	signer      wire.Digest
}

// slot fills from top to bottom.
type slot struct {
	proposal   *command
	request    *admittedRequest
	receipt    *acceptedReceipt
	transition *wire.Transition
	approval   acceptedApproval
	intent     *wire.Intent
	result     *wire.Result
}

type episode struct {
	name   string
	plan   identity // zero in a series
	series string
	terms
	roles []string
	gate  *gate.Gate

	slots    []slot // by visit, then role
	ledger   gate.Ledger
	frontier int
	credits  int // how many approvals have earned evidence in this ledger
	closed   bool

	first, last int64 // sequence numbers of its entries
}

func newEpisode(name string, t terms, controller wire.Controller, roles []string, visits int) (*episode, error) {
	g, err := gate.New(controller, roles)
	if err != nil {
		return nil, err
	}
	return &episode{name: strings.Clone(name), terms: t, roles: roles, gate: g, slots: make([]slot, visits*len(roles))}, nil
}

func planEpisode(p *wire.Plan, id identity) (*episode, error) {
	e, err := newEpisode(p.Episode, terms{
		subject: p.Subject, domain: p.Domain, audience: p.Audience, policy: p.PolicyDigest,
		decisionClass: p.DecisionClass, evidenceType: p.EvidenceType, verifierVersion: p.VerifierVersion,
		admission: p.Admission, shadow: p.Shadow != nil && *p.Shadow,
	}, p.Controller, p.Roles, len(p.Visits))
	if err != nil {
		return nil, err
	}
	e.plan = id
	commands := make([]command, len(e.slots))
	for i := range e.slots {
		proposal := p.Visits[i/len(e.roles)][e.roles[i%len(e.roles)]]
		commands[i] = command{proposal.Agent, proposal.Operation, proposal.Resource, 0, proposal.PayloadDigest}
		if proposal.RequestedAutonomy != nil {
			commands[i].autonomy = *proposal.RequestedAutonomy
		}
		e.slots[i].proposal = &commands[i]
	}
	return e, nil
}

// number returns the place of an episode in its series.
func (e *episode) number() int64 {
	number, _ := strconv.ParseInt(e.name[len(e.series)+1:], 10, 64) // wire.EpisodeName wrote it
	return number
}

func (e *episode) visits() int { return len(e.slots) / len(e.roles) }

func (e *episode) visit(v int) []slot { return e.slots[v*len(e.roles):][:len(e.roles)] }

// find returns a slot and its index, or nil if the episode has no such slot.
func (e *episode) find(visit int, role string) (*slot, int) {
	i := slices.Index(e.roles, role)
	if i < 0 || visit < 0 || visit >= e.visits() {
		return nil, 0
	}
	i += visit * len(e.roles)
	return &e.slots[i], i
}

func (e *episode) scope(role string) scope { return scope{e.subject, role, e.audience} }

func requested(r *wire.Request) command {
	return command{r.Agent, r.Operation, r.Resource, r.RequestedAutonomy, r.PayloadDigest}
}

func bound(b *wire.Binding) *command {
	return &command{b.Agent, b.Operation, b.Resource, b.RequestedAutonomy, b.PayloadDigest}
}
