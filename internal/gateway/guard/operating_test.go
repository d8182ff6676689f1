package guard

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// The tests in this file send long lists, similar names and calls with a history through the operator's commands.

// confusable holds names that become one another if they are cut, trimmed, folded or read as a pattern.
var confusable = []string{"a", "A", "ab", "a b", "a.b", "a,b", "a#b", "a-b", "a:b", "a/b", "a*", "a%s", `a"`, strings.Repeat("a", 100)}

func TestEveryListingHasEachOfManyCalls(t *testing.T) {
	g := supervised(t, levels)
	var all []string
	for n := range 110 {
		all = append(all, g.waits("wipe", fmt.Sprintf(`{"n":%d}`, n)))
	}
	require.Equal(t, all, ids(g.pending()))
	require.Equal(t, all, ids(g.logged()))
	require.Len(t, g.tryPast(g.draft(levels)), len(all))
	for _, n := range []int{0, 10, 63, 64, 109} {
		g.approve(all[n])
		require.Equal(t, all[n], g.permitted("wipe", fmt.Sprintf(`{"n":%d}`, n)).ID)
	}
}

func TestEachOfManyApproversKeepsTheirNameAndLosesOnlyTheirOwnApprovals(t *testing.T) {
	g := supervised(t, levels+"ask: [wipe]")
	decides := func(name, id string, verdict wire.Verdict) {
		require.NoError(t, Decide(g.ctx, g.store, g.key(name), g.find(id), verdict))
		call := g.find(id)
		require.Equal(t, name+" "+string(verdict), call.Approver+" "+string(call.Verdict))
	}
	for n, name := range confusable {
		require.NoError(t, g.addApprover(name, name))
		decides(name, g.waits("wipe", fmt.Sprintf(`{"n":%d}`, n)), wire.Approve)
		withdrawn := g.waits("edit", fmt.Sprintf(`{"n":%d}`, n))
		g.approve(withdrawn)
		decides(name, withdrawn, wire.Deny)
	}
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "operator"), "the last of the others can still be revoked")
	for n, name := range confusable {
		require.Equal(t, len(confusable)-n, g.trust()[0].Approvals, name)
		require.NoError(t, RevokeApprover(g.ctx, g.store, nil, name))
	}
	require.Empty(t, g.trust())
	require.ErrorContains(t, g.addApprover("a", "a"), "not granted again", "not even under its own name")
}

func TestApproversMayHaveKeysOfAnotherAlgorithmThanTheRoot(t *testing.T) {
	g := supervised(t, levels)
	key, err := wire.NewPrivateKey(wire.MLDSA44, make([]byte, 32))
	require.NoError(t, err)
	require.NoError(t, AddApprover(g.ctx, g.store, nil, "night", key.Public()))
	require.NoError(t, Decide(g.ctx, g.store, key, g.find(g.waits("write", "{}")), wire.Approve))
}

func TestAResetTakesBackOnlyTheToolOfThatVeryName(t *testing.T) {
	names, listed := append([]string{" a", "a ", "é"}, confusable...), map[string]int{}
	var tools []string
	for _, name := range names {
		listed[name], tools = 3, append(tools, fmt.Sprintf(`{"name":%q}`, name))
	}
	w := newWorld(t, "tools: "+string(rpc.Encode(listed)))
	w.tools = toolsOf("[" + strings.Join(tools, ",") + "]")
	g := w.start()
	for _, name := range names {
		g.earns(name, 1)
	}
	for n, name := range names {
		require.NoError(t, ResetTrust(g.ctx, g.store, name))
		var left []string
		for _, standing := range g.trust() {
			left = append(left, standing.Tool)
		}
		require.ElementsMatch(t, names[n+1:], left)
	}
}

func TestTrustSaysOfEachLevelWhatTheNextCallWillMeet(t *testing.T) {
	g := supervised(t, levels+"ask: [wipe]")
	g.earns("wipe", 7)
	for level, needs := range []int{0, 1, 2, 6} {
		g.apply(fmt.Sprintf("tools: {wipe: %d}", level))
		standing := g.trust()[0]
		require.Equal(t, Standing{Tool: "wipe", Place: standing.Place, Folders: standing.Folders, Approvals: 7, Needs: needs, Unasked: true}, standing)
		g.runs("wipe", "{}")
	}
}

func TestTrustListsEachPlaceWithItsOwnApprovalsAndFolders(t *testing.T) {
	g := supervised(t, levels)
	want := map[string]int{}
	for n, approvals := range []int{2, 1, 2, 1} {
		g.quietly(relay.NoteRoots{URIs: []string{fmt.Sprint("file:///nowhere/", n)}})
		g.earns("edit", approvals)
		want[quoted(g.permitted("read", "{}").Facts.Place.Folders)] = approvals
	}
	require.Len(t, g.trust(), len(want))
	for _, standing := range g.trust() {
		approvals := want[quoted(standing.Folders)]
		require.Equal(t, approvals, standing.Approvals)
		require.Equal(t, approvals == 2, standing.Unasked)
	}
}

func TestACallThatHasNotRunCanBeDeniedWhateverHasHappenedSince(t *testing.T) {
	for name, since := range map[string]func(*gateway){
		"two days":    func(*gateway) { time.Sleep(48 * time.Hour) },
		"a reset":     func(g *gateway) { require.NoError(g.t, ResetTrust(g.ctx, g.store, "")) },
		"new policy":  func(g *gateway) { g.apply(levels + "ask: [wipe]") },
		"a veto":      func(g *gateway) { g.apply(levels + rule("veto", "true")) },
		"pruning":     func(g *gateway) { g.prune("cold") },
		"a new agent": func(g *gateway) { g.putKey("agent", "new"); g.start() },
		"revocation":  func(g *gateway) { require.NoError(g.t, RevokeApprover(g.ctx, g.store, nil, "operator")) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := supervised(t, levels)
				require.NoError(t, g.addApprover("night", "night"))
				calls := []string{g.waits("wipe", `{"n":0}`), g.waits("wipe", `{"n":1}`)}
				g.approve(calls[1])
				since(g)
				if name == "a new agent" {
					g = g.restart()
				}
				for n, id := range calls {
					require.NoError(t, Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Deny), n)
					require.Equal(t, deniedText(id), g.refuses("wipe", fmt.Sprintf(`{"n":%d}`, n)))
				}
			})
		})
	}
}

func TestAnApprovalIsCheckedAgainstAllThatTheRulesInForceSee(t *testing.T) {
	g := supervised(t, levels+"ask: [read]")
	id := g.waits("read", `{"path":"a","n":7}`)
	g.link("work/a", "elsewhere")
	for _, when := range []string{`args.n == 7`, `args.absent`, `tool == "read" && level == 0`, `length == 18`, inWork} {
		g.apply(levels + "ask: [read]\n" + rule("veto", when))
		head := g.head()
		require.ErrorContains(t, g.decide(id, wire.Approve), "the policy now forbids it", when)
		require.Equal(t, head, g.head())
	}
	g.apply(levels + rule("risk", "true"))
	g.approve(id)
}

func TestACallOfAMethodIsShownAndApprovedAsOneOfATool(t *testing.T) {
	g := supervised(t, "tools: {prompts/get: 1}")
	task := g.taskOf(`{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"p"}}`)
	id := g.do(task).Waits
	require.Equal(t, `prompts/get {"name":"p"}`, g.find(id).Exact())
	g.approve(id)
	require.Equal(t, id, g.do(task).Permit.ID)
	require.NoError(t, ResetTrust(g.ctx, g.store, "prompts/get"))
	require.Empty(t, g.trust())
}

func TestTheLogQuotesEachOfManyRulesWithSimilarNames(t *testing.T) {
	var want []Rule
	for n, name := range confusable {
		want = append(want, Rule{Kind: "risk", Name: name, When: "true", Message: fmt.Sprint(" ", n, " ")})
	}
	g := supervised(t, levels+"rules: "+string(rpc.Encode(want)))
	id := g.waits("read", "{}")
	require.Equal(t, want, g.logged()[0].Rules)
	require.Equal(t, want, g.pending()[0].Rules)
	for _, name := range confusable {
		require.Contains(t, g.find(id).Exact(), fmt.Sprintf("the risk rule %q fired", name))
		require.Contains(t, g.find(id).String(), fmt.Sprintf("risk %q", name))
	}
}

func TestRepeatedCallsAreEachListedAndTriedHoweverTheyEnded(t *testing.T) {
	const hidden = "{\"a\":\"\u3164\"}"
	g := supervised(t, levels+rule("norm", "has(args.bad)"))
	g.runs("read", hidden)
	g.quietly(relay.Settle{Slot: g.begins("read", hidden).Slot, Ending: wire.Failed})
	g.refuses("read", `{"bad":1}`)
	g.deny(g.waits("write", "{}"))
	g.begins("read", "{}")
	g.apply("tools: {read: 3, write: 3}")
	logged := g.logged()
	require.Equal(t, []string{"execute, done", "execute, failed"}, outcomes(logged[:2]))
	require.Equal(t, []Trial{
		{Call: logged[0].ID + ` "read" {"a":"\u3164"}`, Before: "level 0", After: "level 1"},
		{Call: logged[1].ID + ` "read" {"a":"\u3164"}`, Before: "level 0", After: "level 1"},
		{Call: logged[2].ID + ` "read" {"bad":1}`, Before: `violation (norm "my-norm")`, After: "level 1"},
		{Call: logged[3].ID + ` "write" {}`, Before: "level 1", After: "level 2"},
		{Call: logged[4].ID + ` "read" {}`, Before: "level 0", After: "level 1"},
	}, g.tryPast(g.draft("tools: {read: 1, write: 2}")))
}

func TestEachOfManyExamplesKeepsItsOwnExpectation(t *testing.T) {
	w := emptyWorld(t)
	expectations := slices.Repeat([]string{"level 0", "level 1", "level 2", "level 3", "violation", "veto", "ask", ""}, 15)
	var examples string
	for _, expected := range expectations {
		examples += fmt.Sprintf("- {tool: edit, arguments: {a: [{day: 2026-12-24, n: 1.5, s: '1', no: null}]}, expect: %q}\n", expected)
	}
	trials := w.tryExamples(w.draft(levels+"shadow: true"), examples)
	require.Len(t, trials, len(expectations))
	for n, expected := range expectations {
		require.Equal(t, Trial{Call: `"edit" {"a":[{"day":"2026-12-24","n":1.5,"no":null,"s":"1"}]}`, After: "level 2", Expected: expected}, trials[n])
	}
}

func TestAnExampleIsHeldToItsToolsSchemaAndTheAskList(t *testing.T) {
	w := newWorld(t, levels)
	w.tools = toolsOf(`[{"name":"write"},{"name":"read","inputSchema":{"properties":{"n":{"type":"integer"}}}}]`)
	w.start()
	trials := w.tryExamples(w.draft(levels+"ask: [write]\n"+rule("veto", "has(args.n) && args.n == 1")), "[{tool: read, arguments: {n: '1'}}, {tool: write}]")
	require.Equal(t, []string{`veto (veto "argument types")`, `ask (risk "ask")`}, []string{trials[0].After, trials[1].After})
}

func TestAPersonIsShownEveryParameterAndFileOfALargeCall(t *testing.T) {
	arguments := `{"a":"` + strings.Repeat("x", 70_000) + `  <&>","n":1.0}`
	c := Call{payload: []byte(message("write", arguments+`,"_x":1,"inputResponses":2,"requestState":3,"tasks":4`))}
	want := `tools/call {"_x":1,"arguments":` + arguments + `,"inputResponses":2,"name":"write","requestState":3,"tasks":4}`
	for n := range 120 {
		c.Files = append(c.Files, fmt.Sprint("/", strings.Repeat("d", 3*n), " "))
		want += "\nfile \"" + c.Files[n] + `"`
	}
	require.Equal(t, want, c.Exact())
}

func TestNoPartOfAListedCallCanSteerATerminal(t *testing.T) {
	const escape = "\x1b\u009b\u3164"
	for _, c := range []Call{{Client: escape}, {Approver: escape, Verdict: wire.Deny}, {Doubts: escape}, {Store: escape, Rules: []Rule{{Message: escape}}}} {
		require.False(t, strings.ContainsAny(c.String()+c.JSON(), escape), c)
	}
}

func TestBothEndsOfEveryRangeOfInvisibleCharactersAreEscaped(t *testing.T) {
	for _, table := range []*unicode.RangeTable{unicode.Cf, unicode.Co, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector} {
		for _, r := range table.R16 {
			require.Equal(t, fmt.Sprintf(`\u%04x\u%04x`, r.Lo, r.Hi), visible(string([]rune{rune(r.Lo), rune(r.Hi)})))
		}
		for _, r := range table.R32 {
			require.Regexp(t, `^(\\ud[0-9a-f]{3}){4}$`, visible(string([]rune{rune(r.Lo), rune(r.Hi)})))
		}
	}
}

func TestFollowingGivesEachOfManyCallsOfOneMomentAndOfLaterEpisodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		first := g.waits("wipe", "{}")
		news, stop := g.follow()
		news()
		for round, when := range []string{"true", "level == 0"} {
			g.apply(levels + rule("risk", when))
			var want []string
			for n := range 18 {
				want = append(want, g.waits("read", fmt.Sprintf(`{"n":[%d,%d]}`, round, n)))
			}
			got := news()
			require.Equal(t, want, ids(got))
			require.Equal(t, when, got[0].Rules[0].When)
		}
		g.deny(first)
		require.Equal(t, []string{first}, ids(news()))
		require.NoError(t, stop())
	})
}

func TestACallIsListedAndCanBeApprovedHoweverLongItHasWaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		id := g.waits("wipe", "{}")
		time.Sleep(1000 * 24 * time.Hour)
		require.Equal(t, []string{id}, ids(g.pending()))
		require.True(t, g.logged()[0].Pending)
		require.Len(t, g.tryPast(g.draft(levels)), 1)
		g.approve(id)
		require.Equal(t, id, g.permitted("wipe", "{}").ID)
	})
}

func TestListingsShowAndTryAllOfALargeCall(t *testing.T) {
	g := supervised(t, levels)
	arguments := `{"content":"` + strings.Repeat("x", 70_000) + `","n":7}`
	id := g.waits("wipe", arguments)
	for _, call := range []Call{g.find(id), g.pending()[0], g.logged()[0]} {
		require.True(t, strings.Contains(call.JSON(), arguments) && strings.Contains(call.Exact(), arguments))
	}
	d := g.draft(levels + rule("risk", "args.n == 7"))
	require.Equal(t, `ask (risk "my-risk")`, g.tryPast(d)[0].After)
}
