package calls

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// entry is a call in a naive reading of section C, which keeps a plain list of every call.
type entry struct {
	Facts
	slot       wire.Slot
	state      State
	approver   string
	approvedAt time.Time
	earns      bool
}

// story writes random events to a log, and keeps that list beside it.
type story struct {
	*testLog
	random  *rand.Rand
	entries []*entry
	granted *wire.Grants
}

func oneOf[T any](s *story, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// someCall returns a call whose first name says which calls are alike to it.
func (s *story) someCall() Facts {
	f := callOf(oneOf(s, "write", "write", "Write", "write.x"), fmt.Sprint(len(s.entries)/12)).in(oneOf(s, "here", "here", "here too"))
	return oneOf(s, f, f, f, f.respelt(), f.leadingTo(f.Names[0][0], f.Names[0][1], "/link"+f.Names[0][0]))
}

func (s *story) each(do func(*entry)) {
	for _, e := range s.entries {
		do(e)
	}
}

func (e *entry) replaceIf(holds bool) {
	if holds && (e.state == Waiting || e.state == Approved) {
		e.state = Replaced
	}
}

func (s *story) visit(seen wire.Observation, decision string, state State) {
	f := s.someCall()
	s.each(func(e *entry) {
		e.replaceIf(e.Exact == f.Exact && e.Place.Digest == f.Place.Digest)
		e.earns = e.earns && seen.Compliant
	})
	if s.EpisodeShadow {
		state = Claimable
	}
	s.entries = append(s.entries, &entry{Facts: f, slot: s.visits(f, seen, decision), state: state})
}

func (s *story) cancel(tool string) {
	s.each(func(e *entry) { e.earns = e.earns && tool != "" && e.Tool != tool })
}

// advance takes a call one step further.
func (s *story) advance(e *entry) {
	denies, approver := s.random.IntN(12) == 0, oneOf(s, s.granted.Approvers...).KeyID
	switch {
	case denies && e.state == Approved:
		s.ends(s.claims(e.slot, Withdrawal+approver), wire.Failed)
		e.state = Denied
		s.cancel(e.Tool)
	case denies && e.approver == "" && (e.state == Waiting || e.state == Replaced):
		s.says(approver, wire.Deny, e.slot)
		e.state = Denied
		s.cancel(e.Tool)
	case e.state == Waiting:
		s.says(approver, wire.Approve, e.slot)
		e.state, e.approver, e.approvedAt, e.earns = Approved, approver, s.now, true
	case e.state == Approved || e.state == Claimable:
		s.claims(e.slot, "mcp server")
		e.state = Open
	case e.state == Open:
		s.ends(e.slot, oneOf(s, wire.Done, wire.Failed))
		e.state = gone
	}
}

func (s *story) replaceKey() {
	key := keyOf(fmt.Sprint("key ", s.Head.Sequence)).Hex()
	switch n := s.random.IntN(len(s.granted.Approvers) + 2); n {
	case 0:
		s.granted.Agents[0].PublicKey = key
		s.cancel("")
		s.each(func(e *entry) { e.replaceIf(true) })
	case 1:
		s.granted.Observers[0].PublicKey = key
		s.each(func(e *entry) { e.replaceIf(true) })
	default:
		grant := &s.granted.Approvers[n-2]
		grant.PublicKey = key
		s.each(func(e *entry) {
			e.replaceIf(e.approver == grant.KeyID)
			e.earns = e.earns && e.approver != grant.KeyID
		})
	}
	s.write(s.granted)
}

func (s *story) step() {
	switch n := s.random.IntN(100); {
	case n < 25 || len(s.entries) == 0:
		s.visit(risky, gate.Defer, Waiting)
	case n < 28:
		s.visit(clean, gate.Execute, Claimable)
	case n < 30:
		s.visit(oneOf(s, vetoed, violation), gate.Block, gone)
	case n < 31:
		tool := oneOf(s, "", "write", "Write", "write.x")
		s.write(binding(Series, s.next, ResetOperation, []byte(tool)))
		s.cancel(tool)
	case n < 33:
		s.replaceKey()
	case n < 36:
		s.setsShadow(s.random.IntN(4) == 0)
		s.write(takeover(Slot(s.next).Episode))
	case n < 40:
		s.now = s.now.Add(oneOf(s, time.Minute, 13*time.Hour))
	case n < 42:
		s.Index = Decode(s.cache())
	default:
		s.advance(oneOf(s, s.entries[max(0, len(s.entries)-oneOf(s, 2, 6, 1000)):]...))
	}
}

// deciding returns the slots that the table of section C names for a call on which a risk rule fires.
func (s *story) deciding(f Facts, level int) []wire.Slot {
	found := map[State][]wire.Slot{}
	s.each(func(e *entry) {
		alike := e.Tool == f.Tool && e.Names[0][0] == f.Names[0][0]
		identical := e.Exact == f.Exact && e.Place.Digest == f.Place.Digest && slices.Equal(e.Names[0], f.Names[0])
		if map[State]bool{
			Denied: alike, Open: alike && level > 0, Approved: identical && s.now.Sub(e.approvedAt) < 24*time.Hour, Waiting: identical && !s.Shadow,
		}[e.state] {
			found[e.state] = append(found[e.state], e.slot)
		}
	})
	for _, state := range []State{Denied, Open, Approved} {
		if found[state] != nil {
			return found[state]
		}
	}
	return found[Waiting]
}

func TestTheIndexAgreesWithAPlainListOfAllCalls(t *testing.T) {
	for seed := range uint64(4) {
		s := &story{testLog: logOf(t, supervised), random: rand.New(rand.NewPCG(seed, 1)), granted: usualGrants()}
		for _, name := range []string{"Ann", "ann-2"} {
			grant := s.granted.Approvers[0]
			grant.KeyID, grant.PublicKey = name, keyOf(name).Hex()
			s.granted.Approvers = append(s.granted.Approvers, grant)
		}
		s.write(s.granted)
		for step := range 400 {
			s.step()
			want, got := map[ToolPlace]int{}, map[ToolPlace]int{}
			s.each(func(e *entry) {
				if state := s.stateOf(e.slot); state != e.state {
					t.Fatalf("seed %d, step %d: %s has state %d, and should have %d", seed, step, e.slot, state, e.state)
				}
				if e.earns {
					want[ToolPlace{e.Tool, e.Place.Digest}]++
				}
			})
			for _, standing := range s.Standings() {
				got[ToolPlace{standing.Tool, standing.Place.Digest}] = standing.Approvals()
			}
			require.True(t, maps.Equal(want, got), "seed %d, step %d: trust is %v, and should be %v", seed, step, got, want)
			for level, f := range []Facts{s.someCall(), s.someCall(), oneOf(s, s.entries...).Facts, s.someCall()} {
				require.Equal(t, s.deciding(f, level), slotsOf(s.ask(f, level, policy.Risk).Earlier), "seed %d, step %d", seed, step)
			}
		}
	}
}

func TestTheOldestOfManyCallsAndPlacesIsRemembered(t *testing.T) {
	l := logOf(t, supervised)
	edit := callOf("edit", "a")
	first := map[string]wire.Slot{"denied": l.denies(callOf("write", "denied")), "open": l.opens(callOf("write", "open")),
		"approved": l.approves(callOf("write", "approved")), "waiting": l.defers(callOf("write", "waiting"))}
	const many = 260
	for n := range many {
		l.denies(callOf("write", fmt.Sprint("denied", n)))
		l.opens(callOf("write", fmt.Sprint("open", n)))
		l.defers(callOf("write", fmt.Sprint("waiting", n)))
		l.approves(edit.in(fmt.Sprint("a place with a long name ", n)))
	}
	for range 2 {
		for file, slot := range first {
			require.Equal(t, []wire.Slot{slot}, slotsOf(l.ask(callOf("write", file), 3).Earlier), file)
		}
		decidedBy(t, l.ask(callOf("write", fmt.Sprint("denied", many-1)), 3), Denied, Slot(4*many))
		require.Len(t, l.In(Waiting), many+1)
		require.Len(t, l.trust(), many)
		require.True(t, slices.IsSortedFunc(l.Standings(), func(a, b *Standing) int { return strings.Compare(a.Place.Digest, b.Place.Digest) }))
		l.Index = Decode(l.cache())
	}
}

func TestAllFactsOfALargeCallComeThroughItsPayloadAndTheCache(t *testing.T) {
	f := Facts{Tool: " a\n\"é<", Exact: "e", Shape: "s", Withheld: true, Doubts: "0-4be1a0", Place: Place{Digest: "here"}}
	for n := range 120 {
		name := fmt.Sprintf("/Z\n%d %s", 120-n, strings.Repeat("x", 200))
		f.Names, f.Files, f.Place.Folders = append(f.Names, []string{name, name}), append(f.Files, name), append(f.Place.Folders, name)
	}
	f.InputPaths = f.Files
	made := FactsOf(policy.Call{}, f.Place, policy.Resolved{Names: f.Names, InputPaths: f.InputPaths, Files: f.Files})
	require.Equal(t, Facts{Exact: made.Exact, Shape: made.Shape, Place: f.Place, Names: f.Names, InputPaths: f.InputPaths, Files: f.Files}, made)
	l := logOf(t, supervised)
	slot := l.approves(f)
	for _, x := range []*Index{l.Index, Decode(l.cache())} {
		require.Equal(t, f, x.Calls[slot].Facts)
		require.Equal(t, f.Place, x.Standings()[0].Place)
	}
	for n := range f.Names {
		other := f
		other.Names = slices.Replace(slices.Clone(f.Names), n, n+1, []string{"/other"})
		require.False(t, f.alike(other) || f.identical(other) || f.SameFiles(other), n)
		one := Facts{Names: [][]string{{f.Files[n]}}}
		all := Facts{Names: [][]string{f.Files}}
		require.True(t, one.alike(all) && all.alike(one), n)
		require.True(t, Facts{Names: [][]string{{".a"}}}.alike(Facts{Names: [][]string{{f.Files[n] + "/.a"}}, Place: f.Place}), n)
	}
}
