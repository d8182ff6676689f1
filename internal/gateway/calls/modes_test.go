package calls

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// forEachKind runs a test on each kind of call that a log may hold. The test calls switchMode where shadow may begin.
func forEachKind(t *testing.T, test func(l *testLog, f Facts, switchMode func())) {
	withheld, doubt, nameless := writeA, writeA, writeA
	withheld.Withheld, doubt.Doubts, nameless.Tool = true, "0-4be1a0", ""
	for kind, f := range map[string]Facts{"plain": writeA, "format 2": writeA.in(""), "withheld": withheld, "doubt": doubt, "nameless": nameless} {
		for _, shadow := range []bool{false, true} {
			t.Run(fmt.Sprint(kind, ", shadow ", shadow), func(t *testing.T) {
				l := logOf(t, supervised)
				test(l, f, func() {
					l.setsShadow(shadow)
					l.write(takeover("mcp#0"))
				})
			})
		}
	}
}

func TestAnyOpenOrDeniedCallStopsItsLikeInAnyPlaceAndMode(t *testing.T) {
	for state, earlier := range map[State]func(*testLog, Facts) wire.Slot{Open: (*testLog).opens, Denied: (*testLog).denies} {
		forEachKind(t, func(l *testLog, f Facts, switchMode func()) {
			slot := earlier(l, f)
			switchMode()
			for level := 1; level <= 3; level++ {
				decidedBy(l.t, l.ask(f, level), state, slot)
				decidedBy(l.t, l.ask(f.respelt().in("elsewhere"), level), state, slot)
			}
		})
	}
}

func TestAnyApprovalYieldsToARuleADayAndARevocationAtAnyLevel(t *testing.T) {
	forEachKind(t, func(l *testLog, f Facts, switchMode func()) {
		slot, given := l.approves(f), l.now
		switchMode()
		for level := range 4 {
			decidedBy(l.t, l.ask(f, level, policy.Risk), Approved, slot)
			isNewVisit(l.t, l.ask(f, level, policy.Norm))
			isNewVisit(l.t, l.ask(f, level, policy.Veto))
			l.now = given.Add(Lapse)
			isNewVisit(l.t, l.ask(f, level, policy.Risk))
			l.now = given
		}
		l.grants(func(g *wire.Grants) { g.Approvers[0].Enabled = false })
		require.Equal(l.t, Replaced, l.stateOf(slot))
	})
}

func TestTrustIsEarnedAndTakenBackWhateverTheCallAndTheMode(t *testing.T) {
	for name, event := range map[string]func(*testLog, *Call){
		"denial":     func(l *testLog, c *Call) { l.says("ann", wire.Deny, c.Slot) },
		"withdrawal": func(l *testLog, c *Call) { l.claims(l.says("ann", wire.Approve, c.Slot), Withdrawal+"ann") },
		"violation":  func(l *testLog, c *Call) { l.visits(c.Facts, violation, gate.Block) },
		"reset":      func(l *testLog, c *Call) { l.write(binding(Series, l.next, ResetOperation, []byte(c.Tool))) },
		"agent":      func(l *testLog, _ *Call) { l.grants(func(g *wire.Grants) { g.Agents[0].Enabled = false }) },
		"approver":   func(l *testLog, _ *Call) { l.grants(func(g *wire.Grants) { g.Approvers[0].Enabled = false }) },
	} {
		forEachKind(t, func(l *testLog, f Facts, switchMode func()) {
			replaced, waiting, last := l.defers(f.respelt().in("there")), l.defers(f.respelt().in("there")), l.defers(f)
			switchMode()
			l.says("ann", wire.Approve, replaced)
			l.says("ann", wire.Approve, waiting)
			require.Equal(l.t, []string{f.Tool + " in there: 2"}, l.trust())
			event(l, l.Calls[last])
			require.Empty(l.t, l.trust(), name)
		})
	}
}
