package guard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

func TestTheAdviceOnEarningFollowsTheWindow(t *testing.T) {
	const tooShort = "The policy's window is too short for that level, so only the operator can change this."
	const advice = "Compliant calls raise the ceiling: that level takes "
	blocked := wire.Transition{Decision: "block", Reason: "above_ceiling", Visit: 9, R: "1/2", S: "3"}
	for _, c := range []struct {
		level, window policy.Whole
		want          string
	}{
		{3, 0, advice + "6 of them when no violation counts."},
		{3, 6, advice + "6 of them when no violation counts, and only the last 6 calls count."},
		{3, 5, tooShort},
		{2, 1, tooShort},
		{2, 2, advice + "2 of them when no violation counts, and only the last 2 calls count."},
		{1, 1, advice + "1 of them when no violation counts, and only the last 1 calls count."},
	} {
		p := &policy.Policy{Window: &c.window, Tools: map[string]*policy.Whole{"write": &c.level}}
		text := explain(blocked, policy.Call{Method: "tools/call", Tool: "write"}, p, nil)
		_, got, _ := strings.Cut(text, "the ceiling is 0, with r = 1/2 compliant calls and s = 3 violations counted. ")
		require.Equal(t, c.want, got, text)
	}
}

func TestARulesMessageIsFittedIntoTheRefusal(t *testing.T) {
	require.Equal(t, ` It breaks the veto rule "a". It breaks the norm rule "b" (Stay out of ~), which counts as a violation.`+noRetry,
		explainRules([]policy.Finding{{Kind: "veto", Rule: "a"}, {Kind: "norm", Rule: "b", Detail: "Stay out of ~. \n"}}))
}

func TestADialogIsOnlyForACallOfAtMost4000Bytes(t *testing.T) {
	ofSize := func(size int) *relay.Permit {
		padding := strings.Repeat("x", size-len(`tools/call {"arguments":{"a":""},"name":"write"}`))
		return &relay.Permit{Call: policy.ParseCall([]byte(message("write", `{"a":"`+padding+`"}`)))}
	}
	_, shown, _ := strings.Cut(askAbout(ofSize(4000)), "\n\n")
	require.Len(t, shown, 4000)
	require.Empty(t, askAbout(ofSize(4001)))
}

func TestARulesMessageCannotHideAnythingInADialog(t *testing.T) {
	question := askAbout(&relay.Permit{Findings: []policy.Finding{{Rule: "r", Detail: "a\n\u202eb"}}})
	require.Contains(t, question, `applies: a\u000a\u202eb.`)
}

func TestADialogsSizeIsInBytesAndIncludesItsFiles(t *testing.T) {
	of := func(text string, files ...string) string {
		return askAbout(&relay.Permit{Call: policy.ParseCall([]byte(message("write", `{"a":"`+text+`"}`))), Facts: calls.Facts{Files: files}})
	}
	require.NotEmpty(t, of(strings.Repeat("語", 1300)))
	require.Empty(t, of(strings.Repeat("語", 1400)))
	require.Empty(t, of(strings.Repeat("\u202e", 700)), "each is shown as an escape")
	require.Empty(t, of("", strings.Repeat("/a", 2000)))
}

func TestEveryRuleAndFileIsShownWhole(t *testing.T) {
	permit := new(relay.Permit)
	for n := range 20 {
		name := fmt.Sprintf("%s.%d", strings.Repeat("long ", 20), n)
		permit.Findings = append(permit.Findings, policy.Finding{Kind: "risk", Rule: name, Detail: "100%. Mind " + name})
		permit.Facts.Files = append(permit.Facts.Files, "/"+name)
	}
	question := askAbout(permit)
	for _, f := range permit.Findings {
		require.Contains(t, question, "\nfile \"/"+f.Rule+`"`)
		require.Contains(t, question, `"`+f.Rule+`" applies: `+f.Detail+".")
		require.Contains(t, explainWait("id", permit.Findings), `"`+f.Rule+`" applies: `+f.Detail+".")
		require.Contains(t, explainRules(permit.Findings), `"`+f.Rule+`" (`+f.Detail+").")
	}
}

func TestACallThatStillWaitsAfterItsDialogIsToldSoWithItsRisks(t *testing.T) {
	require.Equal(t, waitText("id", ` The rule "r" applies: Mind this.`),
		explainReturn("id", true, []policy.Finding{{Kind: "risk", Rule: "r", Detail: "Mind this."}}))
}
