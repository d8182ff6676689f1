package guard

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/gateway/relay"
)

func (w *world) tryExamples(d *Draft, examples string) (trials []Trial) {
	w.t.Helper()
	require.NoError(w.t, d.TryExamples(w.write("calls.yaml", examples), into(&trials)))
	return trials
}

func (w *world) tryPast(d *Draft) (trials []Trial) {
	w.t.Helper()
	require.NoError(w.t, d.TryPast(w.ctx, into(&trials)))
	return trials
}

func TestAnExampleGetsTheOutcomeOfItsGravestRule(t *testing.T) {
	w := emptyWorld(t)
	d := w.draft(levels + `rules:
  - {name: r, kind: risk, when: 'args.n > 0'}
  - {name: v, kind: veto, when: 'args.n > 1'}
  - {name: n, kind: norm, when: 'args.n > 2'}`)
	require.Equal(t, []Trial{
		{Call: `"edit" {"n":0}`, After: "level 2", Expected: "level 2"},
		{Call: `"edit" {"n":1}`, After: `ask (risk "r")`, Expected: "ask"},
		{Call: `"edit" {"n":2}`, After: `veto (risk "r", veto "v")`, Expected: `veto (veto "v")`},
		{Call: `"edit" {"n":3}`, After: `violation (risk "r", veto "v", norm "n")`},
	}, w.tryExamples(d, `
- {tool: edit, arguments: {n: 0}, expect: level 2}
- {tool: edit, arguments: {n: 1}, expect: ask}
- {tool: edit, arguments: {n: 2}, expect: veto (veto "v")}
- {tool: edit, arguments: {n: 3}}`))
}

func TestAnExampleFailsUnlessItGetsWhatItExpects(t *testing.T) {
	for _, c := range []struct {
		expected, after string
		failed          bool
	}{
		{"", "level 1", false}, {"level 1", "level 1", false}, {"veto", `veto (veto "a")`, false}, {`veto (veto "a")`, `veto (veto "a")`, false},
		{"level 0", "level 1", true}, {"veto", `violation (veto "a", norm "b")`, true}, {`veto (veto "a`, `veto (veto "ab")`, true},
	} {
		require.Equal(t, c.failed, Trial{Call: "call", Before: c.expected, Expected: c.expected, After: c.after}.Failed(), c)
	}
}

func TestAnExamplesKeysAndDatesStayText(t *testing.T) {
	w := emptyWorld(t)
	trials := w.tryExamples(w.draft(levels), `
- {tool: read, arguments: {a: &base {1: 2, true: false, 3: 4}, day: 2026-12-24, list: [1, 2, 3], more: {<<: *base}}}
- {tool: "read\u3164"}
- {tool: read, arguments: null}
- {tool: resources/read, arguments: {uri: "file:///a"}}`)
	require.Equal(t, []Trial{
		{Call: `"read" {"a":{"1":2,"3":4,"true":false},"day":"2026-12-24","list":[1,2,3],"more":{"1":2,"3":4,"true":false}}`, After: "level 0"},
		{Call: `"read\u3164" {}`, After: "level 3"},
		{Call: `"read" {}`, After: "level 0"},
		{Call: `"resources/read" {"uri":"file:///a"}`, After: "level 0"},
	}, trials)
}

func TestAFileOfExamplesWithAMistakeIsRefused(t *testing.T) {
	w := emptyWorld(t)
	d, ignore := w.draft(levels), func(Trial) error { return nil }
	const second = " holds a second YAML document, whose calls would not be tried"
	for examples, want := range map[string]string{
		"":                                   " is no list of calls: ",
		"- {tool: read, expects: veto}":      " is no list of calls: ",
		"- {tool: read}\n---\n- {tool: wipe": second,
		"[{tool: read}, {tool: read, expect: level 4}]": `: call 2: expect: "level 4" is not violation, veto, ask or level N`,
		"- {tool: read, expect: vetoed}":                `: call 1: expect: "vetoed" is not`,
		"- {tool: read, expect: no veto}":               `: call 1: expect: "no veto" is not`,
		"- {tool: read, arguments: [1], expect: what}":  ": call 1: yaml: ",
		"- {tool: read, arguments: {a: {[1]: 2}}}":      ": call 1: yaml: ",
		"[{tool: read}, {arguments: {}}]":               ": call 2: params.name is no tool's name",
	} {
		err := d.TryExamples(w.write("calls.yaml", examples), ignore)
		require.Error(t, err, examples)
		require.Contains(t, err.Error(), w.path("calls.yaml")+want)
	}
	require.EqualError(t, d.TryExamples(w.write("calls.yaml", "- {tool: read}\n---\n- {tool: wipe}"), ignore), w.path("calls.yaml")+second)
	require.ErrorIs(t, d.TryExamples(w.path("missing.yaml"), ignore), fs.ErrNotExist)
	failure := errors.New("the pipe is closed")
	require.ErrorIs(t, d.TryExamples(w.write("calls.yaml", "- {tool: read}"), func(Trial) error { return failure }), failure)
}

func TestAnExampleIsAlsoJudgedByThePolicyInForceAndTheGatewaysChecks(t *testing.T) {
	g := supervised(t, levels)
	const own = `veto (veto "own files")`
	require.Equal(t, []Trial{
		{Call: `"read" {}`, Before: "level 0", After: "level 2"},
		{Call: `"write" {}`, Before: "level 1", After: `veto (veto "unlisted tool")`},
		{Call: `"read" {"path":"../store/root.key"}`, Before: own, After: own},
		{Call: `"read" {"path":"../draft.yaml"}`, Before: own, After: own},
	}, g.tryExamples(g.draft("tools: {read: 2}"),
		"[{tool: read}, {tool: write}, {tool: read, arguments: {path: ../store/root.key}}, {tool: read, arguments: {path: ../draft.yaml}}]"))
}

const inWork = `paths.all(p, p.endsWith("/work/a"))`

func TestAnExamplesPathIsReadWhereTheServerRuns(t *testing.T) {
	w := newWorld(t, levels)
	after := func() string {
		return w.tryExamples(w.draft(levels+rule("risk", inWork)), "- {tool: read, arguments: {path: a}}")[0].After
	}
	require.Equal(t, `ask (risk "my-risk")`, after(), "before a gateway has run, that is the working folder")
	w.start()
	t.Chdir(w.dir)
	require.Equal(t, `ask (risk "my-risk")`, after())
}

func TestAPastCallIsTriedWithThePathsThatItHadThen(t *testing.T) {
	g := supervised(t, levels+"ask: [write]\n"+rule("risk", "level == 1"))
	long := `{"content":"` + strings.Repeat("x", 300) + `"}`
	read, write := g.permitted("read", `{"path":"a"}`).ID, g.waits("write", long)
	g.link("work/a", "elsewhere")
	require.Equal(t, []Trial{
		{Call: read + ` "read" {"path":"a"}`, Before: "level 0", After: `veto (veto "my-veto")`},
		{Call: write + ` "write" ` + long[:200], Before: `ask (risk "my-risk", risk "ask")`, After: "level 3"},
	}, g.tryPast(g.draft("tools: {read: 0, write: 3}\n"+rule("veto", inWork))))
}

func TestACallWhoseArgumentsAreNotInTheLogIsNotTried(t *testing.T) {
	g := supervised(t, levels)
	permit := g.permitted("read", "{}")
	g.quietly(relay.Reopen{ID: permit.ID, Facts: permit.Facts})
	g.refuses("read", `{"path":"../store/root.key"}`)
	require.Equal(t, []Trial{{Call: permit.ID + ` "read" {}`, Before: "level 0", After: "level 0"}}, g.tryPast(g.draft(levels)))
}

func TestAnExamplesIntegersAreExactAndEachReadingMethodIsOne(t *testing.T) {
	w := emptyWorld(t)
	trials := w.tryExamples(w.draft(levels+rule("veto", "args.n == 9007199254740993")),
		"[{tool: read, arguments: {n: 9007199254740993}}, {tool: read, arguments: {n: 9007199254740992}}]")
	require.Equal(t, []string{`veto (veto "my-veto")`, "level 0"}, []string{trials[0].After, trials[1].After})
	for _, trial := range w.tryExamples(w.draft(levels), `[{tool: resources/read, arguments: {uri: "a:b"}},
  {tool: resources/subscribe, arguments: {uri: "a:b"}}, {tool: prompts/get, arguments: {name: p}}]`) {
		require.Equal(t, "level 0", trial.After, trial.Call)
	}
}

func TestAnExampleMayNotNameAStoreThatWasGivenRelatively(t *testing.T) {
	w := supervised(t, levels).world
	store, err := consumer.Open("../store")
	require.NoError(t, err)
	defer store.Close()
	d, err := ReadDraft(w.ctx, store, "", nil, io.Discard)
	require.NoError(t, err)
	for _, path := range []string{w.path("store"), w.path("store/root.key")} {
		require.Equal(t, `veto (veto "own files")`, w.tryExamples(d, fmt.Sprintf("[{tool: read, arguments: {path: %q}}]", path))[0].After, path)
	}
}

func TestAnExampleIsACallOfTheToolWithThatVeryName(t *testing.T) {
	w := newWorld(t, "tools: {fs/write: 1, Read: 2, read: 0}")
	const tools = `[{"name":"Read","x":1},{"name":"read"},{"name":"fs/write"}]`
	w.tools = toolsOf(tools)
	w.start().do(relay.NoteTools{Tools: toolsOf(strings.Replace(tools, `write"`, `write","x":1`, 1))})
	trials := w.tryExamples(w.draft("tools: {}"), "[{tool: fs/write}, {tool: Read}, {tool: read}]")
	require.Equal(t, []string{`veto (veto "changed tool")`, "level 2", "level 0"}, []string{trials[0].Before, trials[1].Before, trials[2].Before})
}
