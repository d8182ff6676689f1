package scenario

import (
	"fmt"

	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
)

// grounds is what a permission rests on by clause D7, as the oracle and the log give it.
type grounds struct {
	slot             wire.Slot
	transition       wire.Transition
	shadow           bool
	request, receipt string // their bodies, which name their keys
	approval         string
	changes          int // how many visits and credits the ledger has counted
	ledger           string
}

// agrees says whether a store's permission on these grounds may stand, given that of a reconstruction. That may have
// read further, and so may have seen an approval, a visit or a credit more.
func (g grounds) agrees(rebuilt grounds) bool {
	if g.approval == "" {
		rebuilt.approval = ""
	}
	if g.changes < rebuilt.changes {
		rebuilt.changes, rebuilt.ledger = g.changes, g.ledger
	}
	return g == rebuilt
}

func groundsOf(s *state, slot wire.Slot) grounds {
	status, _ := s.model.Status(slot.Episode)
	g := grounds{
		slot: slot, transition: *transitionOf(s.model, slot), shadow: s.model.Outline(slot.Episode).Shadow,
		changes: status.Frontier, ledger: fmt.Sprint(status.Ledger),
	}
	for _, m := range s.messages {
		switch body := m.Body.(type) {
		case *wire.Request:
			if body.Slot() == slot {
				g.request = string(m.Canonical())
			}
		case *wire.Receipt:
			if body.Slot() == slot {
				g.receipt = string(m.Canonical())
			}
		case *wire.Approval:
			if body.Slot() == slot {
				g.approval = string(m.Canonical())
			}
		case *wire.Credit:
			if body.Episode == slot.Episode {
				g.changes++
			}
		}
	}
	return g
}

// permissions holds one permission for each of the grounds that an exploration has met.
type permissions map[grounds]machinetest.Basis

// add compares a permission with every other one for its slot, in both directions.
func (all permissions) add(g grounds, basis machinetest.Basis) error {
	if _, known := all[g]; known {
		return nil
	}
	all[g] = basis
	for h, other := range all {
		if h.slot == g.slot && (basis.Agrees(other) != g.agrees(h) || other.Agrees(basis) != h.agrees(g)) {
			return check.Violated("the machine misjudges whether this permission agrees with that of another path (D7):\n%+v\n%+v", g, h)
		}
	}
	return nil
}
