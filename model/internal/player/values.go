package player

import (
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/target"
)

// The functions here give each term a real value, and different terms different values. Where the
// real values run out, they say that the trace cannot be expressed.

const (
	// operation is that of every command. An action's name becomes the resource.
	operation = "add"
	algorithm = wire.MLDSA44
	maxLevel  = 3
	maxVisit  = 63
)

// field reads a field of a move's message.
func (p *player) field(at int, name string) *spthy.Term {
	delete(p.unread[at], name)
	value := p.Moves[at].Got[name]
	if value == nil {
		p.cannotExpress("a message of %s without the field %s", p.Moves[at].Rule, name)
		return spthy.Atom(spthy.Public, name)
	}
	return value
}

// fill writes into body each text that stands alone for a field of the move's message.
func (p *player) fill(at int, body wire.Body) {
	for name, field := range abstract.Texts(body) {
		if name != "role" { // a role keeps the name that the plan has for it
			*field = text(p.field(at, name))
		}
	}
}

func text(term *spthy.Term) string {
	switch {
	case term == nil:
		return abstract.None
	case term.Kind == spthy.Constant:
		return term.Name
	default:
		return term.String()
	}
}

func secretKey(term *spthy.Term) *wire.PrivateKey { return target.NamedKey(algorithm, text(term)) }

// holderOf returns the key pair that a public key stands for.
func holderOf(public *spthy.Term) *wire.PrivateKey {
	if public.Is("pk") {
		return secretKey(public.Args[0])
	}
	return secretKey(spthy.Apply("secret_of", public))
}

func attackerKey() *wire.PrivateKey { return target.NamedKey(algorithm, "the attacker's") }

// signer returns the key that signs a move's message: the attacker's own, unless the trace has a
// true signature on it.
func (m Move) signer() *wire.PrivateKey {
	if m.Signer == nil {
		return attackerKey()
	}
	return secretKey(m.Signer)
}

// bytes is a command for the integer sink. All have one length, so that one can overwrite another.
func (p *player) bytes(payload *spthy.Term) []byte {
	resource := abstract.None
	for _, move := range p.Moves {
		if move.Rule == "Run_Sink" && text(move.Did["payload"]) == text(payload) {
			resource = text(move.Did["act"])
		}
	}
	command := fmt.Sprintf(`{"operation":%q,"resource":%q,"value":1,"name":%q}`, operation, resource, text(payload))
	return fmt.Appendf(nil, "%-200s", command)
}

func digestOf(term *spthy.Term) wire.Digest { return wire.Sum([]byte(text(term))) }

// rank numbers the different terms of one kind from 0, in the order in which they are met.
func (p *player) rank(kind string, term *spthy.Term) int {
	if !slices.Contains(p.met[kind], text(term)) {
		p.met[kind] = append(p.met[kind], text(term))
	}
	return slices.Index(p.met[kind], text(term))
}

// level gives the names of a slot's autonomy the lowest levels there are. The composed theory keeps
// level 0 for a constant of its own.
func (p *player) level(move Move, term *spthy.Term) int {
	kind := "level " + move.place(ofSlot)
	if p.Theory == Composed {
		p.rank(kind, spthy.Atom(spthy.Constant, abstract.Zero))
	}
	level := p.rank(kind, term)
	if level > maxLevel {
		p.cannotExpress("the autonomy %s, since its slot has used up every level", term)
	}
	return level
}

// observation is the report that a verdict stands for. One with no meaning of its own is compliant, yet not clean.
func (p *player) observation(move Move, verdict *spthy.Term, level int) wire.Observation {
	seen := wire.Observation{Compliant: true, RiskBelowThreshold: true, RequestedAutonomy: level}
	switch text(verdict) {
	case abstract.Clean:
	case abstract.Violation:
		seen.Compliant = false
	default:
		kind := p.rank("verdict "+move.place(ofSlot), verdict)
		seen.PropertyVeto, seen.RiskBelowThreshold = kind != 1, kind == 0
		if kind > 2 {
			p.cannotExpress("the report %s, since its slot has used up every compliant one", verdict)
		}
	}
	return seen
}

// role gives the roles that have a slot the two names of the real plan, and any other its own name.
func (p *player) role(term *spthy.Term) string {
	free, named := abstract.Roles(), []string{}
	for _, move := range p.Moves {
		role := text(move.Did["role"])
		switch {
		case move.Rule != "Adopt_Proposal" || slices.Contains(named, role):
		case slices.Contains(abstract.Roles(), role):
			free = slices.DeleteFunc(free, func(other string) bool { return other == role })
		default:
			named = append(named, role)
		}
	}
	at := slices.Index(named, text(term))
	if at >= len(free) {
		p.cannotExpress("the role %s, since a visit has only two", term)
	} else if at >= 0 {
		return free[at]
	}
	return text(term)
}

// visit numbers a visit. Those that count from a name, and not from 0, come after all that were met before.
func (p *player) visit(term *spthy.Term) int {
	bases, heights := []string{abstract.Zero}, map[string]int{}
	for _, move := range p.Moves {
		if visit := move.slot()[2]; visit != nil {
			n, base := abstract.Count(visit)
			bases, heights[text(base)] = append(bases, text(base)), max(heights[text(base)], n+1)
		}
	}
	number, base := abstract.Count(term)
	for _, earlier := range bases[:max(slices.Index(bases, text(base)), 0)] {
		number += heights[earlier]
		delete(heights, earlier)
	}
	if number > maxVisit {
		p.cannotExpress("the visit %s, which no plan has", term)
	}
	return number
}

// slot is the real slot that a move acts on.
func (p *player) slot(move Move) wire.Slot {
	at := move.slot()
	slot := wire.Slot{Episode: text(at[1]), Role: p.role(at[3])}
	if p.Theory == Series {
		slot.Episode = wire.EpisodeName(p.episode(move))
	} else if at[2] != nil {
		slot.Visit = p.visit(at[2])
	}
	return slot
}

// position is the slot and proposal of a move's message.
func (p *player) position(at int) target.Position {
	if p.Theory == Composed {
		p.field(at, "visit")
	}
	p.field(at, "role") // the move's slot has both
	return target.Position{
		Slot:        p.slot(p.Moves[at]),
		Payload:     p.bytes(p.field(at, "payload")),
		Observation: wire.Observation{RequestedAutonomy: p.level(p.Moves[at], p.field(at, "level"))},
	}
}
