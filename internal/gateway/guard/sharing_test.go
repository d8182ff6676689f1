package guard

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/relay"
)

// tracked is what a test knows of one call of a tool that always asks. It has no ID while the call is new or finished.
type tracked struct {
	tool, arguments, id string
	state               calls.State
}

// step sends the call, requires the answer that section C gives, and may then take the call to its next state.
func (c *tracked) step(g *gateway, random *rand.Rand) {
	head := g.head()
	switch {
	case c.id == "":
		c.id, c.state = g.waits(c.tool, c.arguments), calls.Waiting
		require.Greater(g.t, g.head(), head)
	case c.state == calls.Waiting:
		require.Equal(g.t, c.id, g.waits(c.tool, c.arguments))
		require.Equal(g.t, head, g.head())
		verdict := wire.Approve
		if c.state = calls.Approved; random.IntN(6) == 0 {
			verdict, c.state = wire.Deny, calls.Denied
		}
		g.quietly(relay.Verdict{ID: c.id, Verdict: verdict})
	case c.state == calls.Approved:
		require.Equal(g.t, c.id, g.begins(c.tool, c.arguments).ID)
		c.state = calls.Open
	case c.state == calls.Denied:
		require.Equal(g.t, deniedText(c.id), g.refuses(c.tool, c.arguments))
		require.Equal(g.t, head, g.head())
	default:
		if c.tool != "read" {
			require.Equal(g.t, openText(calls.SlotOf(c.id)), g.refuses(c.tool, c.arguments))
		}
		g.quietly(relay.Settle{Slot: calls.SlotOf(c.id), Ending: []wire.Ending{wire.Done, wire.Failed}[random.IntN(2)]})
		c.id = ""
	}
}

func TestGatewaysAgreeThroughRestartsNewPoliciesAndLostCaches(t *testing.T) {
	const asks = levels + "ask: [read, write, edit, wipe]\n"
	w, random := newWorld(t, asks), rand.New(rand.NewPCG(1, 2))
	gateways := []*gateway{w.start(), w.start()}
	var all []*tracked
	for _, tool := range []string{"read", "write", "edit", "wipe"} {
		for _, arguments := range []string{"{}", `{"path":"a"}`, `{"path":"a.b"}`} {
			all = append(all, &tracked{tool: tool, arguments: arguments})
		}
	}
	for n := range 100 {
		at := random.IntN(len(gateways))
		switch n % 25 {
		case 10:
			w.apply(fmt.Sprintf("%s# %d", asks, n/25%2))
		case 15:
			gateways[at] = gateways[at].restart()
		case 20:
			w.remove("store/calls.cache")
			gateways[at] = w.start()
		}
		all[random.IntN(len(all))].step(gateways[at], random)
	}
}

func TestADenialHoldsAtEachLevelEvenInShadow(t *testing.T) {
	const asks = "tools: {read: 0, write: 1, edit: 2, wipe: 3, prompts/get: 0}\nask: [read, prompts/get]\n"
	g := supervised(t, asks)
	var tasks []relay.Judge
	for _, spelling := range []string{"1", "1.0"} {
		for _, tool := range []string{"read", "write", "edit", "wipe"} {
			tasks = append(tasks, g.task(tool, `{"n":`+spelling+`}`))
		}
		tasks = append(tasks, g.taskOf(`{"id":1,"method":"prompts/get","params":{"n":`+spelling+`}}`))
	}
	var waiting []string
	for _, task := range tasks[:5] {
		waiting = append(waiting, g.do(task).Waits)
	}
	g.apply(asks + "shadow: true")
	for i, task := range tasks[5:] {
		permit := g.do(task).Permit
		g.deny(waiting[i])
		require.Equal(t, deniedText(waiting[i]), g.refusesTask(relay.Claim{Permit: permit}))
		require.Equal(t, deniedText(waiting[i]), g.refusesTask(task))
	}
}

func TestAnOpenCallOutlastsItsGatewayEvenInShadow(t *testing.T) {
	g := unsupervised(t, levels+"shadow: true")
	for _, tool := range []string{"write", "edit", "wipe", "unlisted"} {
		late, open := g.permitted(tool, "{}"), g.begins(tool, "{}")
		require.Equal(t, openText(open.Slot), g.refusesTask(relay.Claim{Permit: late}))
		g = g.restart()
		require.Equal(t, openText(open.Slot), g.refuses(tool, "{}"))
	}
}

func TestACallThatLosesItsSlotIsDecidedAnew(t *testing.T) {
	g := supervised(t, levels)
	twin := g.start()
	var id string
	g.meanwhile(func() { id = twin.waits("write", "{}") })
	waits := g.waits("write", "{}")
	require.Equal(t, id, waits)
	g.approve(id)
	g.meanwhile(func() { g.deny(twin.waits("edit", "{}")) })
	require.Contains(t, g.refuses("edit", "{}"), "a person has denied it")
	g.meanwhile(func() { twin.begins("write", `{"n":1}`) })
	require.Equal(t, openText(slot(2)), g.refuses("write", `{"n":1}`))
}

func TestEachPolicyTakesTheLastOnesPlaceAndKeepsTheLedger(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	for n := 1; n <= 6; n++ {
		shadow := n%2 == 1
		g.write("store/policy.yaml", fmt.Sprintf("%sshadow: %t", levels, shadow))
		g.start().stop()
		require.EqualValues(t, n+1, g.plan().Version)
		ruling := g.send("wipe", "{}")
		require.Equal(t, shadow, ruling.Policy.Shadow)
		require.Equal(t, shadow || n == 6, ruling.Permit != nil, n)
		last := g.logged()[n]
		require.Equal(t, []string{fmt.Sprint("mcp#", n), string(g.plan().PolicyDigest)}, []string{last.Episode, string(last.Policy)})
	}
}

func TestAStartWithoutACacheFindsTheDenialsInEverySegment(t *testing.T) {
	g := supervised(t, levels)
	var denied []string
	for n := range 6 {
		denied = append(denied, g.waits("write", fmt.Sprintf(`{"n":%d}`, n)))
		g.deny(denied[n])
		g.closeEpisode(fmt.Sprint("mcp#", n))
		g.prune("cold")
	}
	g.stop()
	g.remove("store/calls.cache")
	g = g.start()
	for n, id := range denied {
		require.Equal(t, deniedText(id), g.refuses("write", fmt.Sprintf(`{"n":%d}`, n)))
	}
}

func TestTheLastLookReadsTheLogAsFarAsItsOwnIntent(t *testing.T) {
	g := supervised(t, levels)
	permit := g.permitted("read", "{}")
	var last int64
	g.guard.book.store = g.faulty(func(record wire.Record, each func(wire.Record) error) error {
		last = record.Sequence
		return each(record)
	})
	g.quietly(relay.Claim{Permit: permit})
	require.Equal(t, g.head(), last)
	g.stop()
}
