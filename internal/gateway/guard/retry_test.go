package guard

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

const withInput = `{},"inputResponses":{"path":"link"}`

func TestALaterRuleOnAnApprovedInputStopsARetryThatLeavesTheInputOut(t *testing.T) {
	for _, kind := range []string{"norm", "veto"} {
		g := supervised(t, levels)
		id := g.waits("edit", withInput)
		g.approve(id)
		g.apply(levels + rule(kind, `"path" in input`))
		head := g.head()
		require.Contains(t, g.refusesTask(g.returns(id, "edit", "{}")), "my-"+kind)
		require.Equal(t, head, g.head())
		require.Contains(t, g.refuses("edit", "{}"), "my-"+kind)
		require.NotEqual(t, id, g.waits("edit", "{}"), "the approval is spent")
	}
}

func TestAnApprovedInputThatNowLeadsToTheStoreDoesNotRun(t *testing.T) {
	g := supervised(t, levels)
	g.approve(g.waits("edit", withInput))
	g.link("work/link", "store/root.key")
	require.Contains(t, g.refuses("edit", "{}"), `"own files"`)
}

func TestARetrysOwnInputIsNeitherSentNorCountedAsApproved(t *testing.T) {
	g := supervised(t, levels+rule("risk", `"risky" in input`))
	g.approve(g.waits("edit", withInput+`,"requestState":"first"`))
	permit := g.begins("edit", `{},"inputResponses":{"risky":1},"requestState":"second"`)
	require.JSONEq(t, message("edit", withInput+`,"requestState":"first"`), string(permit.Line))
	require.Contains(t, g.refusesTask(g.input(permit, `{"risky":1}`)), "my-risk")
}

func TestAnApprovedRequestOfAnyMethodRunsUnderAnyID(t *testing.T) {
	g := supervised(t, "{tools: {write: 0, resources/read: 0, prompts/get: 0}, ask: [write, resources/read, prompts/get]}")
	for _, request := range []string{
		`"tools/call","params":{"arguments":{"a":"<é> \u00e9\/ %s","n":1.50},"name":"write"}`,
		`"tools/call","params":{"name":"write"}`,
		`"resources/read","params":{"uri":"file:///a%20b#c"}`,
		`"completion/complete","params":{"argument":{"name":"a","value":"b"},"ref":{"name":"p","type":"ref/prompt"}}`,
	} {
		line := func(id string) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%s}`, id, request) }
		g.approve(g.do(g.taskOf(line("7"))).Waits)
		for _, id := range []string{"0", "-1", "9007199254740993", "1e2", `""`, `"7"`, `"<\u00e9\"%s"`} {
			require.Equal(t, line(id), string(g.do(g.taskOf(line(id))).Permit.Line))
		}
	}
}

func TestAnApprovedCallHasTheLevelOfThePolicyInForce(t *testing.T) {
	g := supervised(t, levels+"ask: [read]")
	g.approve(g.waits("read", "{}"))
	g.apply("tools: {read: 2}")
	require.Equal(t, 2, g.permitted("read", "{}").Level)
}
