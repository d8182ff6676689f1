package guard

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/relay"
)

func (w *world) signedText() string {
	w.t.Helper()
	text, err := PolicyInForce(w.ctx, w.store)
	require.NoError(w.t, err)
	return string(text)
}

func TestApplyingCopiesTheBytesThatWereCheckedWhateverBecomesOfTheDraft(t *testing.T) {
	g := supervised(t, levels)
	for level, meanwhile := range []func(){func() { g.write("draft.yaml", "tools: {wipe: 0}") }, func() { g.remove("draft.yaml") }} {
		text := fmt.Sprintf("\n# 100%%d of é \r\ntools: {write: %d}  \r\n\n", level)
		d := g.draft(text)
		meanwhile()
		require.NoError(t, d.Apply(g.ctx, nil))
		require.Equal(t, text, g.read("store/policy.yaml"))
	}
}

func TestADraftIsNotAppliedOverAPolicyThatItWasNotComparedWith(t *testing.T) {
	g := supervised(t, levels)
	stale := g.draft("tools: {read: 0}")
	g.putKey("approver", "new")
	withKey := g.draft("tools: {read: 0}")
	g.putKey("approver", "approver")
	g.apply(levels + "ask: [read]")
	head := g.head()
	for _, d := range []*Draft{stale, withKey} {
		require.ErrorContains(t, d.Apply(g.ctx, nil), "apply it again")
	}
	require.Equal(t, head, g.head())
	require.Equal(t, levels+"ask: [read]", g.read("store/policy.yaml"))
}

func TestNoPolicyIsSignedIfTheNewApproverKeyIsRefused(t *testing.T) {
	g := supervised(t, levels)
	g.putKey("approver", "new")
	d := g.draft("tools: {read: 0}")
	require.NoError(t, g.addApprover("night", "new"))
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "night"))
	head := g.head()
	require.ErrorContains(t, d.Apply(g.ctx, nil), "not granted again")
	require.Equal(t, head, g.head())
}

func TestADraftThatDoesNotParseIsNamed(t *testing.T) {
	w := emptyWorld(t)
	_, err := ReadDraft(w.ctx, nil, w.write("draft.yaml", "# nothing"), nil, io.Discard)
	require.ErrorContains(t, err, w.path("draft.yaml")+": it is empty")
}

const everyKey = `shadow: false
tools: {read: 0, write: 1, edit: 2}
ask: [write]
rules:
  - {name: one, kind: risk, tools: [read], when: 'false', message: Mind this.}
`

// smallEdits each change one thing in everyKey.
var smallEdits = [][2]string{
	{"shadow: false", "shadow: true"}, {"edit: 2", "edit: 3"}, {", edit: 2", ""}, {"[write]", "[edit]"}, {"[write]", "[]"}, {"one", "One"},
	{"risk", "veto"}, {"[read]", "[edit]"}, {"'false'", "'true'"}, {"Mind this.", "Mind  this."}, {"this.", strings.Repeat("x", 5000)}, {"  - {", "  # {"},
}

func TestChangesShowsEachLineThatAnEditRemovesOrAdds(t *testing.T) {
	g := supervised(t, everyKey)
	only := func(sign string, these, others []byte) (lines []string) {
		for line := range strings.SplitSeq(string(these), "\n") {
			if !slices.Contains(strings.Split(string(others), "\n"), line) {
				lines = append(lines, sign+line)
			}
		}
		return lines
	}
	many := "edit: 2"
	for n := range 120 {
		many += fmt.Sprintf(", tool%d: 1", n)
	}
	for _, edit := range append(smallEdits, [2]string{"edit: 2", many}) {
		d := g.draft(strings.Replace(everyKey, edit[0], edit[1], 1))
		before, after := d.inForce.With(nil).Text, d.draft.With(nil).Text
		require.NotEmpty(t, d.Changes(), edit)
		require.ElementsMatch(t, append(only("- ", before, after), only("+ ", after, before)...), d.Changes(), edit)
	}
}

func TestApplyingKeepsAnyEditOfTheStoresFileButCommentsLayoutAndPins(t *testing.T) {
	g := supervised(t, everyKey)
	replaces := func(own string) bool {
		g.write("store/policy.yaml", own)
		d := g.draft(levels)
		require.NoError(t, d.replaceOwnFile())
		require.Contains(t, []string{own, levels}, g.read("store/policy.yaml"))
		return g.read("store/policy.yaml") == levels
	}
	for _, edit := range append(smallEdits, [2]string{"shadow: false", "window: 8"}) {
		require.False(t, replaces(strings.Replace(everyKey, edit[0], edit[1], 1)), edit)
	}
	for _, own := range []string{"# Mine.\n" + everyKey, strings.ReplaceAll(everyKey, ", ", ",  "), g.signedText()} {
		require.True(t, replaces(own), own)
	}
}

func TestAnUnsupervisedGatewayStartsWithThePolicyThatWasApplied(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	g.apply("tools: {read: 3}")
	g.restart().refuses("read", "{}")
}

func TestADraftsOwnPinsCountForNothing(t *testing.T) {
	g := supervised(t, levels)
	shown := g.signedText()
	g.quietly(relay.NoteTools{Tools: toolsOf(`[{"name":"read","x":1},{"name":"write"},{"name":"edit"},{"name":"wipe"}]`)})
	require.Equal(t, []string{`accepts the tool {"name":"read","x":1} at level 0`}, g.draft(shown).Changes())
}

func TestApplyingAcceptsTheToolsAndTheKeyThatWereShownAndNoLaterOnes(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, g.addApprover("night", "night"))
	g.putKey("approver", "shown")
	d := g.draft(levels + "ask: [wipe]")
	g.putKey("approver", "later")
	g.tools = toolsOf(strings.Replace(serverTools, `"read"`, `"read","x":1`, 1))
	g.do(relay.NoteTools{Tools: g.tools})
	require.NoError(t, d.Apply(g.ctx, nil))
	g.refuses("read", "{}")
	require.Len(t, g.grants().Approvers, 2)
	require.Contains(t, g.grants().Approvers, g.approverGrant("operator", "approver", "shown"))
	require.Contains(t, g.grants().Approvers, g.approverGrant("night", "approver-night", "night"))
}

func TestChangesShowsAllKindsOfChangeTogether(t *testing.T) {
	g := supervised(t, "tools: {read: 0}")
	g.options.Server = []string{"server", "a b", "\u3164"}
	g = g.restart()
	g.quietly(relay.NoteTools{Tools: toolsOf(`[{"name":"read","x":"100%d"}]`)})
	g.putKey("approver", "new")
	require.Equal(t, []string{
		"-     read: 0", "+     read: 2", "grants the new approver.key to the approver operator, and revokes the former key",
		`accepts another server: ["server" "a b" "\u3164"]`, `accepts the tool {"name":"read","x":"100%d"} at level 2`,
	}, g.draft("tools: {read: 2}").Changes())
}

func TestACheckNamesEveryFaultAgainstTheServerThatIsGivenAndNotesNothing(t *testing.T) {
	w := newWorld(t, "tools: {read: 0}")
	w.tools = toolsOf(`[{"name":"read","inputSchema":{"properties":{"path":{}}},"annotations":{"readOnlyHint":true}},{"name":"wirte"}]`)
	w.start()
	noted := w.read("store/tools.json")
	problems := w.problems(w.draft("tools: {read: 0, wirte: 3}", listing(serverTools)...))
	require.Len(t, problems, 2)
	require.Equal(t, noWirte, problems[0])
	require.Contains(t, problems[1], "raise its level")
	require.Equal(t, noted, w.read("store/tools.json"))
}

func TestADraftThatIsNamedRelativelyIsReadFromTheWorkingFolderAndGuarded(t *testing.T) {
	g := supervised(t, levels)
	g.write("work/policy.yaml", "tools: {read: 2}")
	d, err := ReadDraft(g.ctx, g.store, "policy.yaml", nil, io.Discard)
	require.NoError(t, err)
	trials := g.tryExamples(d, "[{tool: read}, {tool: read, arguments: {path: policy.yaml}}]")
	require.Equal(t, []string{"level 2", `veto (veto "own files")`}, []string{trials[0].After, trials[1].After})
	require.NoError(t, d.Apply(g.ctx, nil))
	require.Equal(t, "tools: {read: 2}", g.read("store/policy.yaml"))
	require.Equal(t, "tools: {read: 2}", g.read("work/policy.yaml"))
}

func TestADraftThatIsRefusedGrantsNoNewApproverKey(t *testing.T) {
	g := supervised(t, levels)
	g.putKey("approver", "new")
	head := g.head()
	require.ErrorContains(t, g.draft(levels+"window: 9").Apply(g.ctx, nil), "for life")
	require.Equal(t, head, g.head())
}
