package oracle

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"
)

// bench drives a model whose tool "read" has level 0, and whose tools "write" and "move" have level 1.
type bench struct {
	*Gateways
	t   *testing.T
	now time.Time
}

func benchPolicy() GatewayPolicy {
	levels := map[string]int{"read": 0, "write": 1, "move": 1}
	return GatewayPolicy{Levels: levels, Norm: "/norm", Veto: "/veto", Risk: "/risk"}
}

func newBench(t *testing.T, supervised bool, window int) *bench {
	return &bench{NewGateways(supervised, window, benchPolicy()), t, time.Unix(1e9, 0)}
}

// callIn makes a call in a folder, which is also its place.
func callIn(folder, tool, file string) GatewayCall {
	names := []string{path.Clean(file)}
	if !path.IsAbs(file) {
		names = append(names, path.Join(folder, file))
	}
	slices.Sort(names)
	return GatewayCall{Tool: tool, Place: folder, Folder: folder, Path: file, Number: "100", Names: names}
}

func readCall(file string) GatewayCall  { return callIn("/p", "read", file) }
func writeCall(file string) GatewayCall { return callIn("/p", "write", file) }

func (b *bench) judgeAt(gateway int, c GatewayCall, want GatewayOutcome) int {
	b.t.Helper()
	outcome, visit := b.Judge(gateway, c, b.now)
	equal(b.t, fmt.Sprint("the outcome of ", c), outcome, want)
	return visit
}

func (b *bench) judge(c GatewayCall, want GatewayOutcome) int {
	b.t.Helper()
	return b.judgeAt(0, c, want)
}

func (b *bench) is(got, want bool) { b.t.Helper(); equal(b.t, "the answer", got, want) }
func (b *bench) open(want ...int)  { b.t.Helper(); equal(b.t, "open", b.Open(), want) }
func (b *bench) wait(want ...int)  { b.t.Helper(); equal(b.t, "waiting", b.Waiting(), want) }

// approved adds a call that waits, and has ann approve it.
func (b *bench) approved(c GatewayCall) int {
	b.t.Helper()
	visit := b.judge(c, CallWaits)
	b.is(b.Approve(visit, "ann", b.now), true)
	return visit
}

// start sends a call from gateway 0, with an approval if it needs one.
func (b *bench) start(c GatewayCall) int {
	b.t.Helper()
	if outcome, visit := b.Judge(0, c, b.now); outcome == CallWaits {
		b.is(b.Approve(visit, "ann", b.now), true)
		b.judge(c, CallClaimable)
	}
	visit := b.Visits() - 1
	b.is(b.Claim(0, visit), true)
	return visit
}

func TestGatewayClauses(t *testing.T) {
	a := writeCall("/a")
	cases := []struct {
		name string
		run  func(b *bench)
	}{
		{"C1 the state is shared and outlives a gateway", func(b *bench) {
			b.judge(a, CallWaits)
			b.Kill(0)
			equal(b.t, "visit", b.judgeAt(1, a, CallWaits), 0)
		}},
		{"C2 numbers count by value and relative names move", func(b *bench) {
			other := writeCall("/x/../a")
			other.Number = "1e2"
			b.is(other.alikeTo(a), true)
			b.is(other.identicalTo(a), false)
			other.Number = "100.00000000000000001"
			b.is(other.alikeTo(a), false)
			b.is(readCall("/a").alikeTo(a), false)
			relative, absolute := writeCall("a"), callIn("/q", "write", "/q/a")
			b.is(absolute.alikeTo(relative), true)
			b.is(relative.alikeTo(absolute), false)
		}},
		{"C3 a denial refuses alike calls and ends their wait", func(b *bench) {
			b.judge(a, CallWaits)
			b.judge(writeCall("/./a"), CallWaits)
			b.is(b.Deny(0, "ann"), true)
			b.is(b.Deny(0, "ann"), false)
			b.wait()
			b.is(b.Approve(1, "ann", b.now), false)
			b.judge(callIn("/q", "write", "/a"), CallDenied)
		}},
		{"C4 an open call refuses alike calls above level 0", func(b *bench) {
			b.start(a)
			b.judgeAt(1, a, CallOpen)
			b.start(readCall("/a"))
			b.start(readCall("/a"))
			b.open(0, 1, 2)
		}},
		{"C5 a norm or a veto cannot be approved", func(b *bench) {
			b.is(b.Approve(b.judge(writeCall("/norm"), CallRefused), "ann", b.now), false)
			b.is(b.Deny(b.judge(writeCall("/veto"), CallRefused), "ann"), false)
			visit := b.judge(a, CallWaits)
			b.SetPolicy(GatewayPolicy{Veto: "/a"})
			b.is(b.Approve(visit, "ann", b.now), false)
			b.SetPolicy(benchPolicy())
			b.is(b.Approve(visit, "ann", b.now), true)
		}},
		{"C6 an approval lasts less than a day", func(b *bench) {
			risky := writeCall("/risk")
			b.is(b.Approve(b.approved(risky), "bob", b.now), false)
			b.now = b.now.Add(24*time.Hour - 1)
			equal(b.t, "visit", b.judge(risky, CallClaimable), 0)
			b.now = b.now.Add(1)
			equal(b.t, "visit", b.judge(risky, CallWaits), 1)
			b.is(b.Claim(0, 0), true)
		}},
		{"C7 a call waits once and can be replaced", func(b *bench) {
			b.judge(a, CallWaits)
			equal(b.t, "visit", b.judge(a, CallWaits), 0)
			linked := a
			linked.Names = []string{"/a", "/b"}
			b.judge(linked, CallWaits)
			b.wait(1)
			b.is(b.Approve(0, "ann", b.now), false)
			b.approved(writeCall("/c"))
			equal(b.t, "visit", b.judge(linked, CallClaimable), 3)
			b.wait()
			b.is(b.Deny(0, "ann"), true)
		}},
		{"C8 each level takes its approvals", func(b *bench) {
			for level, needed := range []int{0, 1, 2, 6} {
				tool := fmt.Sprint("tool", level)
				b.SetPolicy(GatewayPolicy{Levels: map[string]int{tool: level}})
				for n := range needed {
					b.approved(callIn("/p", tool, fmt.Sprint("/", n)))
				}
				b.judge(callIn("/p", tool, "/next"), CallClaimable)
			}
			b.judge(callIn("/q", "tool3", "/next"), CallWaits)
		}},
		{"C9 trust is taken back", func(b *bench) {
			for _, c := range []struct {
				event func(b *bench)
				left  [2]int
			}{
				{func(b *bench) { b.Deny(b.judge(callIn("/q", "write", "/b"), CallWaits), "bob") }, [2]int{0, 1}},
				{func(b *bench) { b.judge(readCall("/norm"), CallRefused) }, [2]int{0, 0}},
				{func(b *bench) { b.judge(readCall("/veto"), CallRefused) }, [2]int{1, 1}},
				{func(b *bench) { b.Reset("move") }, [2]int{1, 0}},
				{func(b *bench) { b.Reset("") }, [2]int{0, 0}},
				{func(b *bench) { b.Revoke("ann"); b.judge(a, CallWaits) }, [2]int{0, 0}},
			} {
				b := newBench(b.t, true, 0)
				b.approved(a)
				b.approved(callIn("/p", "move", "/a"))
				c.event(b)
				equal(b.t, "approvals", [2]int{b.Approvals("write", "/p"), b.Approvals("move", "/p")}, c.left)
			}
		}},
		{"C10 a withdrawn approval never runs", func(b *bench) {
			b.approved(a)
			b.judge(a, CallClaimable)
			b.is(b.Deny(0, "bob"), true)
			b.is(b.Claim(0, 0), false)
			b.open()
			b.judge(a, CallDenied)
		}},
		{"C11 the last look stops the second of two calls", func(b *bench) {
			b.approved(writeCall("/b"))
			first, second := b.judge(a, CallClaimable), b.judgeAt(1, a, CallClaimable)
			b.is(b.Claim(0, first), true)
			b.is(b.Claim(0, first), false)
			b.is(b.Claim(1, second), false)
			b.open(first)
			b.Answer(first, true)
			b.is(b.Claim(1, second), false)
			b.open()
		}},
		{"C12 doubt keeps a call above level 0 open", func(b *bench) {
			for _, event := range []func(b *bench){
				func(b *bench) { b.Cancel(0); b.Cancel(1) },
				func(b *bench) { b.TimeOut(0) },
				func(b *bench) { b.judge(a, CallOpen) },
				func(b *bench) { b.Answer(0, false); b.Answer(1, false) },
				func(b *bench) { b.Answer(1, true); b.Kill(0) },
			} {
				b := newBench(b.t, true, 0)
				b.start(a)
				b.start(readCall("/a"))
				event(b)
				b.Answer(0, true)
				b.Answer(1, true)
				b.open(0)
			}
			b.start(a)
			b.judgeAt(1, a, CallOpen)
			b.TimeOut(1)
			b.Answer(0, true)
			b.open()
		}},
		{"C13 a late cancellation adds one open visit", func(b *bench) {
			for _, c := range []GatewayCall{readCall("/a"), a} {
				visit := b.start(c)
				b.Answer(visit, true)
				b.Cancel(visit)
				b.Cancel(visit)
			}
			b.open(2)
			b.judge(a, CallOpen)
		}},
		{"C14 a task ends by a notification or a fetch", func(b *bench) {
			for _, file := range []string{"/a", "/b", "/c"} {
				b.start(writeCall(file))
			}
			b.StartTask(0)
			b.StartTask(1)
			b.TimeOut(0)
			b.StartTask(2)
			b.Cancel(1)
			b.NotifyTask(0)
			b.NotifyTask(1)
			b.open(1, 2)
			b.FetchTask(1)
			b.FetchTask(2)
			b.Cancel(1)
			b.Cancel(0)
			b.open(2, 3)
		}},
		{"A6 a revoked approver's approval cannot be claimed", func(b *bench) {
			b.approved(a)
			b.judge(a, CallClaimable)
			b.Revoke("ann")
			b.is(b.Claim(0, 0), false)
			b.open()
			visit := b.judge(a, CallWaits)
			b.is(b.Approve(visit, "ann", b.now), false)
			b.is(b.Deny(visit, "ann"), false)
			b.is(b.Deny(0, "bob"), true)
			b.judge(a, CallDenied)
		}},
		{"A7 and A8 only approvals earn under supervision", func(b *bench) {
			b.start(readCall("/a"))
			equal(b.t, "ceiling", b.ceiling(), 0)
			b.approved(a)
			equal(b.t, "ceiling", b.ceiling(), 1)
		}},
		{"G4 and G6 visits earn without supervision", func(b *bench) {
			b = newBench(b.t, false, 1)
			b.is(b.Approve(b.judge(a, CallRefused), "ann", b.now), false)
			b.judge(a, CallClaimable)
			b.judge(readCall("/norm"), CallRefused)
			b.judge(a, CallRefused)
			b.wait()
		}},
		{"D9 the operator resolves an open call", func(b *bench) {
			b.is(b.Resolve(0), false)
			b.start(a)
			b.Answer(0, false)
			b.is(b.Resolve(0), true)
			b.is(b.Resolve(0), false)
			b.Cancel(0)
			b.open()
		}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(newBench(t, true, 0)) })
	}
}
