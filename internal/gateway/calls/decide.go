package calls

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

const (
	// Lapse is how long an approval lasts.
	Lapse = 24 * time.Hour
	// skew is how far ahead of the gateway's clock an approval's time may be. The chain does not cover times, so one
	// that is further ahead may be damaged.
	skew = time.Hour
)

// Question is a call that has just come, with what the policy says of it.
type Question struct {
	Facts
	Level    int
	Findings []policy.Finding
	Now      time.Time
}

// Decision says what to do with a call. With no Earlier call, it is to become a new visit.
type Decision struct {
	// Earlier holds the calls that decide it, which all have one state: it is refused on account of those that are
	// [Denied] or [Open], it waits under the ID of one that is [Waiting], and it runs as one that is [Approved].
	Earlier []*Call
	// Unearned says of a new visit that its tool has not earned its level here, so that it must wait for a person.
	Unearned bool
}

// Continues reports whether a call that returns from the dialog of that ID may follow the decision. It may be refused, or
// run on its own approval, but never become a new visit (C15).
func (d Decision) Continues(id string) bool {
	return d.Earlier != nil && (d.Earlier[0].State != Approved || d.Earlier[0].ID() == id)
}

// Decide follows the table of section C, row by row.
func (x *Index) Decide(q Question) Decision {
	if obstacles := x.Obstacles(q.Facts, q.Level, wire.Slot{}); obstacles != nil {
		return Decision{Earlier: obstacles}
	}
	if policy.Forbids(q.Findings) {
		return Decision{}
	}
	unearned := x.Supervised() && !x.earned(q.Facts, q.Level)
	for _, c := range x.byTool[q.Tool] {
		switch {
		case !c.identical(q.Facts):
		case c.State == Approved && !c.Lapsed(q.Now):
			return Decision{Earlier: []*Call{c}}
		case c.State == Waiting && (unearned || len(q.Findings) > 0 || q.Level > x.Ceiling()) && !x.Shadow:
			return Decision{Earlier: []*Call{c}}
		}
	}
	return Decision{Unearned: unearned}
}

// Lapsed reports whether the call's approval is too old to count (C6).
func (c *Call) Lapsed(now time.Time) bool {
	age := now.Sub(c.ApprovedAt)
	return age >= Lapse || age < -skew
}

// Obstacles returns the denied calls that stop a call (C3), or else the open ones (C4), or nil. It passes over the call's
// own slot.
func (x *Index) Obstacles(f Facts, level int, own wire.Slot) []*Call {
	if denied := x.alike(f, Denied, own); denied != nil || level == 0 {
		return denied
	}
	return x.alike(f, Open, own)
}

func (x *Index) alike(f Facts, state State, except wire.Slot) (found []*Call) {
	for _, c := range x.byTool[f.Tool] {
		if c.State == state && c.Slot != except && c.alike(f) {
			found = append(found, c)
		}
	}
	return found
}

// Waits reports whether a person can still approve the call in a slot.
func (x *Index) Waits(slot wire.Slot) bool {
	c := x.Calls[slot]
	return c != nil && c.State == Waiting && x.alike(c.Facts, Denied, slot) == nil
}

// In lists the calls that have a state, oldest first.
func (x *Index) In(state State) []*Call {
	return slices.DeleteFunc(x.sorted(), func(c *Call) bool { return c.State != state })
}

func (x *Index) sorted() []*Call {
	return slices.SortedFunc(maps.Values(x.Calls), func(a, b *Call) int { return cmp.Compare(a.Sequence, b.Sequence) })
}
