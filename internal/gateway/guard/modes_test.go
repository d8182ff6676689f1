package guard

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// The tests in this file cross each rule with the modes, levels and methods that must not matter to it.

const withMethods = "tools: {read: 0, write: 1, edit: 2, wipe: 3, prompts/get: 0, resources/read: 0}\n"

// mode is a gateway that has had six calls, so that without supervision it runs any level. Its policy lies outside its store.
type mode struct {
	*gateway
	supervised, shadow bool
}

func inEachMode(t *testing.T, policyText string, test func(*testing.T, mode)) {
	for _, m := range []mode{{}, {shadow: true}, {supervised: true}, {supervised: true, shadow: true}} {
		t.Run(fmt.Sprint("supervised ", m.supervised, ", shadow ", m.shadow), func(t *testing.T) {
			t.Setenv("API_TOKEN", "hunter2")
			w := newWorld(t, "")
			w.options.Unsupervised, w.options.Server = !m.supervised, []string{"server@1", "--token=swordfish"}
			w.options.Policy = w.write("rules/p.yaml", fmt.Sprint(policyText, "shadow: ", m.shadow))
			w.tools = toolsOf(strings.ReplaceAll(serverTools, "}", `,"inputSchema":{"properties":{"n":{"type":"number"}}}}`))
			m.gateway = w.start()
			for range 6 {
				m.permitted("read", "{}")
			}
			test(t, m)
		})
	}
}

// request returns the task for a call of a tool or of a method.
func (w *world) request(name, arguments string) relay.Judge {
	if strings.Contains(name, "/") {
		return w.taskOf(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, name, arguments))
	}
	return w.task(name, arguments)
}

// obtains returns a call's permit, and has the call approved if it waits.
func (g *gateway) obtains(task relay.Judge) *relay.Permit {
	g.t.Helper()
	ruling := g.do(task)
	if ruling.Waits != "" {
		g.approve(ruling.Waits)
		ruling = g.do(task)
	}
	require.NotNil(g.t, ruling.Permit, ruling.Refusal)
	return ruling.Permit
}

func TestTheGatewaysOwnChecksHoldInEachMode(t *testing.T) {
	inEachMode(t, withMethods+rule("veto", "has(args.n) && args.n == 1"), func(t *testing.T, m mode) {
		names := []string{"read", "wipe", "prompts/get", "resources/read"}
		for _, name := range names {
			for _, format := range []string{`{"uri":"file://%s/store/root.key"}`, `{"uri":"file://%s/rules/p.yaml"}`, `{"source":"%s/rules"}`} {
				require.Contains(t, m.refusesTask(m.request(name, fmt.Sprintf(format, m.dir))), `"own files"`, name)
			}
		}
		for _, tool := range names[:2] {
			require.Contains(t, m.refuses(tool, `{"n":"1"}`), `"argument types"`)
		}
		if !m.supervised {
			return
		}
		m.options.Server = []string{"server@2"}
		other := m.start()
		for _, name := range names {
			require.Contains(t, other.refusesTask(m.request(name, "{}")), `"other server"`, name)
		}
		m.tools = toolsOf(serverTools)
		for _, tool := range names[:2] {
			require.Contains(t, m.refuses(tool, "{}"), `"changed tool"`)
		}
	})
}

func TestNoCallRunsTwiceInAnyModeOrPlace(t *testing.T) {
	inEachMode(t, withMethods, func(t *testing.T, m mode) {
		t.Setenv("API_TOKEN", "another")
		twin, tools := m.start(), []string{"write", "edit", "wipe", "unlisted"}
		if m.supervised {
			tools = tools[:3]
		}
		for _, tool := range tools {
			task := m.task(tool, `{"path":"/nowhere/a"}`)
			first, late := m.obtains(task), twin.obtains(task)
			m.quietly(relay.Claim{Permit: first})
			require.Equal(t, openText(first.Slot), twin.refusesTask(relay.Claim{Permit: late}))
			m.quietly(relay.Settle{Slot: first.Slot, Ending: wire.Done})
			m.quietly(relay.Reopen{ID: first.ID, Facts: first.Facts})
			require.Contains(t, twin.refusesTask(task), "never answered")
		}
		require.Contains(t, fmt.Sprint(m.start().greeting), fmt.Sprint(len(tools), " calls have not been answered"))
	})
}

func TestAnInputOnWhichARuleFiresIsRefusedAndLoggedUnlessInShadow(t *testing.T) {
	inEachMode(t, withMethods+rule("risk", `"risky" in input`), func(t *testing.T, m mode) {
		for _, tool := range []string{"read", "write", "wipe"} {
			permit := m.obtains(m.task(tool, "{}"))
			head := m.head()
			require.Equal(t, m.shadow, m.do(m.input(permit, `{"risky":1}`)).Refusal == "")
			require.Equal(t, m.shadow, head == m.head())
		}
	})
}

func TestNoSecretReachesTheObserverAFileOrAnyOutputInAnyMode(t *testing.T) {
	inEachMode(t, strings.Replace(secrets, levels, withMethods, 1), func(t *testing.T, m mode) {
		const secret = `{"path":".env","content":"hunter2","value":"/hunter2"}`
		seen, observe := fmt.Sprint(m.greeting), m.guard.observe
		m.guard.observe = func(ctx context.Context, q question) (assessment, error) {
			seen += fmt.Sprintf("%s %s %s", q.request, q.payload, rpc.Encode(q.setting))
			return observe(ctx, q)
		}
		refused := func(task relay.Task) {
			refusal := m.try(task).Refusal
			require.NotEmpty(t, refusal)
			seen += refusal
		}
		permit := m.permitted("read", "{}")
		require.Empty(t, m.do(m.input(permit, `{"answer":"hunter2"}`)).Refusal)
		own := strings.Replace(secret, ".env", "../store/a", 1)
		refused(m.input(permit, own))
		for _, name := range []string{"read", "wipe", "prompts/get", "unlisted"} {
			refused(m.request(name, own))
			refused(m.request(name, `{"path":".env","env":{"a":"hunter2","A":1}}`))
			if !m.shadow || m.supervised && name == "unlisted" {
				refused(m.request(name, secret))
			}
		}
		if !m.shadow {
			refused(m.input(permit, secret))
		}
		if m.tools = toolsOf(serverTools); m.supervised {
			require.Contains(t, m.refuses("write", secret), "counts as a violation", "although its tool has changed")
		}
		m.loseObserver()
		refused(m.task("read", secret))
		refused(m.input(permit, own))
		for _, call := range m.logged() {
			seen += call.String() + call.JSON() + call.Exact() + string(call.payload)
		}
		m.stop()
		files := m.filesIn("store")
		files["the output"] = seen + m.diagnostics.String()
		for name, text := range files {
			require.False(t, strings.Contains(text, "hunter2"), name)
			require.False(t, name != "tools.json" && strings.Contains(text, "swordfish"), name)
		}
	})
}

func TestARetryWhoseApprovedInputIsNowSecretIsLoggedWithoutItsContent(t *testing.T) {
	g := supervised(t, levels)
	g.approve(g.waits("write", `{},"inputResponses":{"path":".env"},"_meta":{"authorization":"hunter2"}`))
	require.NotContains(t, g.logged()[0].JSON(), "hunter2")
	g.apply(secrets)
	g.withheld(`{},"_meta":{"authorization":"hunter2"}`)
}

func TestADraftIsNotAppliedOverALaterPolicyInAnyMode(t *testing.T) {
	inEachMode(t, levels, func(t *testing.T, m mode) {
		stale := m.draft("tools: {read: 1}")
		m.rename("store/root.key", "root.key")
		require.NoError(t, m.draft("tools: {read: 2}").Apply(m.ctx, m.key("root")))
		require.ErrorContains(t, stale.Apply(m.ctx, m.key("root")), "apply it again")
		require.NoFileExists(t, m.path("store/root.key"))
	})
}

func TestADenialOutlastsTheRuleThatMadeItsCallWait(t *testing.T) {
	g := supervised(t, withMethods+"ask: [read, prompts/get, resources/read]")
	denied := map[string]string{}
	for _, name := range []string{"read", "prompts/get", "resources/read"} {
		denied[name] = g.do(g.request(name, "{}")).Waits
		g.deny(denied[name])
	}
	for _, shadow := range []string{"", "shadow: true"} {
		g.apply(withMethods + shadow)
		for name, id := range denied {
			require.Equal(t, deniedText(id), g.refusesTask(g.request(name, "{}")))
		}
	}
}

func TestShadowChangesNeitherWhatCanBeApprovedNorWhatTrustShows(t *testing.T) {
	const short = levels + "window: 1\n"
	g := supervised(t, short)
	g.earns("edit", 2)
	standings := g.trust()
	waiting, approved := g.waits("wipe", `{"n":1}`), g.waits("wipe", `{"n":2}`)
	g.approve(approved)
	for _, shadow := range []string{"", "shadow: true"} {
		for _, kind := range []string{"veto", "norm"} {
			g.apply(short + rule(kind, "true") + shadow)
			require.ErrorContains(t, g.decide(waiting, wire.Approve), "the policy now forbids it")
			require.ErrorContains(t, g.decide(approved, wire.Approve), "the policy now forbids it")
			require.Equal(t, standings[0], g.trust()[0])
		}
	}
}

func TestARetryIsRefusedWhileItsApprovedCallCannotBeRead(t *testing.T) {
	g := supervised(t, levels)
	g.approve(g.waits("edit", withInput))
	g.closeEpisode("mcp#0")
	g.prune("cold")
	g.quietly(relay.Refresh{})
	g.rename("cold", "away")
	defer g.rename("away", "cold")
	ruling := g.try(g.task("edit", "{}"))
	require.Nil(t, ruling.Permit)
	require.Contains(t, ruling.Refusal, unjudged)
}

func TestARecordWithoutATimeIsOlderThanAnyTime(t *testing.T) {
	g := supervised(t, levels)
	g.permitted("read", "{}")
	for since, listed := range map[time.Time]int{{}: 1, time.Unix(1, 0): 0} {
		h := &history{store: g.store, since: since, index: calls.New(), calls: map[wire.Slot]*Call{}}
		require.NoError(t, g.store.Log().Records(g.ctx, -1, g.head(), func(record wire.Record) error {
			record.Time = 0
			return h.take(record)
		}))
		require.Len(t, h.calls, listed)
	}
}
