package player

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// The functions here give each term a real value, and different terms different values.

// operation is that of every command. An action's name becomes the resource.
const operation = "add"

func text(term *spthy.Term) string {
	switch {
	case term == nil:
		return "none"
	case term.Kind == spthy.Constant:
		return term.Name
	default:
		return term.String()
	}
}

func secretKey(term *spthy.Term) *wire.PrivateKey {
	seed := sha256.Sum256([]byte(text(term)))
	key, err := wire.NewPrivateKey(wire.MLDSA44, seed[:])
	if err != nil {
		panic(err) // the algorithm and the seed's length are fixed
	}
	return key
}

func publicKey(term *spthy.Term) *wire.PublicKey {
	if term.Is("pk") {
		return secretKey(term.Args[0]).Public()
	}
	return secretKey(spthy.Apply("secret_of", term)).Public()
}

// signer returns the key that signs a move's message: the attacker's own, unless the trace has a
// true signature on it.
func (m Move) signer() *wire.PrivateKey {
	if m.Signer == nil {
		return secretKey(spthy.Atom(spthy.Fresh, "the attacker's"))
	}
	return secretKey(m.Signer)
}

// bytes is a command for the integer sink. All have one length, so that one can overwrite another.
func (p *player) bytes(payload *spthy.Term) []byte {
	resource := "none"
	for _, move := range p.script {
		if move.Rule == "Run_Sink" && text(move.Did["payload"]) == text(payload) {
			resource = text(move.Did["act"])
		}
	}
	return fmt.Appendf(nil, "%-200s", fmt.Sprintf(`{"operation":%q,"resource":%q,"value":1,"name":%q}`, operation, resource, text(payload)))
}

func (p *player) digest(term *spthy.Term) wire.Digest {
	if term.Is("h") {
		return wire.Sum(p.bytes(term.Args[0]))
	}
	return digestOf(term)
}

func digestOf(term *spthy.Term) wire.Digest { return wire.Sum([]byte(text(term))) }

// rank numbers the different terms that a slot is given, in the order in which they are met.
func rank(lists map[string][]string, slot string, term *spthy.Term) int {
	if !slices.Contains(lists[slot], text(term)) {
		lists[slot] = append(lists[slot], text(term))
	}
	return slices.Index(lists[slot], text(term))
}

// level gives a slot's planned autonomy the level 0, which needs no trust, and others 1 to 3.
func (p *player) level(slot string, term *spthy.Term) int { return rank(p.levels, slot, term) }

// observation is a report that lets the gate execute for 'clean', and one that does not for any other verdict.
func (p *player) observation(slot string, verdict, level *spthy.Term) wire.Observation {
	faults := 0
	if text(verdict) != "clean" {
		faults = 1 + rank(p.verdicts, slot, verdict)%7
	}
	return wire.Observation{
		Compliant: faults&1 == 0, PropertyVeto: faults&2 != 0, RiskBelowThreshold: faults&4 == 0,
		RequestedAutonomy: p.level(slot, level),
	}
}

// visits lists the steps that plan the visits of a move's episode. Each needs the one before it, so
// the trace has them in order.
func (p *player) visits(move Move) []Move {
	var visits []Move
	for _, other := range p.script {
		if other.Rule == "Plan_Visit" && other.place(2) == move.place(2) {
			visits = append(visits, other)
		}
	}
	return visits
}

// slot is the real slot that a move acts on. A visit that the plan lacks is the one after its last.
func (p *player) slot(move Move) wire.Slot {
	at, visits := move.slot(), p.visits(move)
	visit := slices.IndexFunc(visits, func(planned Move) bool { return planned.place(3) == move.place(3) })
	if visit < 0 {
		visit = max(len(visits), 1)
	}
	return wire.Slot{Episode: text(at[1]), Visit: visit, Role: text(at[3])}
}
