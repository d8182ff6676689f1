package calls

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// ToolPlace is what trust is earned for: one tool, in the place with that digest.
type ToolPlace struct{ Tool, Place string }

// Standing is what one tool has earned in one place.
type Standing struct {
	Tool  string
	Place Place
	// By counts the approvals that each approver's key has given.
	By map[wire.Digest]int
}

// Approvals counts the approvals that have not been cancelled. A nil standing has none.
func (s *Standing) Approvals() (n int) {
	if s != nil {
		for _, given := range s.By {
			n += given
		}
	}
	return n
}

// Needs returns how many approvals a level takes (C8).
func Needs(level int) int { return [...]int{0, 1, 2, 6}[level] }

// Ceiling is the highest level that the series' own ledger allows under supervision.
func (x *Index) Ceiling() int {
	_, ceiling := x.gate.Standing(x.Ledger, 0)
	return ceiling
}

func (x *Index) earned(f Facts, level int) bool {
	return x.Trust[ToolPlace{f.Tool, f.Place.Digest}].Approvals() >= Needs(level)
}

// Standings lists what each tool has earned, by tool and place.
func (x *Index) Standings() []*Standing {
	return slices.SortedFunc(maps.Values(x.Trust), func(a, b *Standing) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Place.Digest, b.Place.Digest))
	})
}

func (x *Index) earn(c *Call) {
	if c.placeless() {
		return
	}
	key := ToolPlace{c.Tool, c.Place.Digest}
	if x.Trust[key] == nil {
		x.Trust[key] = &Standing{c.Tool, c.Place, map[wire.Digest]int{}}
	}
	x.Trust[key].By[c.Approver]++
}

func (x *Index) forget(chosen func(tool string) bool) {
	maps.DeleteFunc(x.Trust, func(key ToolPlace, _ *Standing) bool { return chosen(key.Tool) })
}

// ResetOperation is the operation of a binding by which the operator takes trust back (C9). Its payload's digest is that
// of the tool's name, or of no bytes for all tools. No request follows it.
const ResetOperation = "reset-trust"
