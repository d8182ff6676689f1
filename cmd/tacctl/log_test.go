package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/guard"
)

// The calls of testdata/gateway2, in the time zone that TestMain sets.
const (
	waitingLine = waitingCall + `  2026-12-31 14:46:23  -  block (above_ceiling), waiting  "write" {"path":"waits"}`
	deniedLine  = deniedCall + `  2026-12-31 14:46:23  -  block (above_ceiling), denied by operator, not run  "write" {"path":"denied","n":100}`
	openLine    = openCall + `  2026-12-31 14:46:24  -  block (above_ceiling), approved by operator, indeterminate  "write" {"path":"open","hang":true}`
	doneLine    = doneCall + `  2026-12-31 14:46:24  -  execute, done  "read" {}`
)

func loggedCalls(t *testing.T, flags string) (calls []guard.Call) {
	t.Helper()
	for line := range strings.Lines(output(t, "log --json "+flags)) {
		calls = append(calls, guard.Call{})
		require.NoError(t, json.Unmarshal([]byte(line), &calls[len(calls)-1]), line)
	}
	return calls
}

func TestLogListsTheCallsOldestFirst(t *testing.T) {
	newGateway(t)
	prints(t, "log", waitingLine, deniedLine, openLine, doneLine)
	prints(t, "log --refused", waitingLine, deniedLine)
	prints(t, "log --pending", waitingLine)
}

func TestLogPrintsOneObjectALine(t *testing.T) {
	dir := newGateway(t)
	calls := loggedCalls(t, "--refused")
	require.Len(t, calls, 2)
	require.Equal(t, []string{deniedCall, dir, `{"path":"denied","n":100}`}, []string{calls[1].ID, calls[1].Store, string(calls[1].Arguments)})
}

func TestLogNoticesLostOutput(t *testing.T) {
	newGateway(t)
	noticesLostOutput(t, "log --pending --json")
	noticesLostOutput(t, "log --follow")
}

func TestLogStartsAtTheGivenTime(t *testing.T) {
	dir := newGateway(t)
	for _, file := range []string{"/store.db", "/archive.jsonl", ""} {
		require.NoError(t, os.Chtimes(dir+file, time.Time{}, time.Unix(1, 0)))
	}
	prints(t, "log --since 2026-12-31T12:46:24.007Z", openLine, doneLine)
	prints(t, "log --pending --since 2026-12-31T12:46:24Z")
}

func TestLogReadsADurationOrALocalTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for text, want := range map[string]time.Time{
			"": {}, "90m": time.Now().Add(-90 * time.Minute), "0s": time.Now(),
			"2026-12-24":                time.Date(2026, 12, 23, 22, 0, 0, 0, time.UTC),
			"2026-12-24 18:00":          time.Date(2026, 12, 24, 16, 0, 0, 0, time.UTC),
			"2026-07-24 18:00":          time.Date(2026, 7, 24, 15, 0, 0, 0, time.UTC),
			"2026-12-24 18:00:30":       time.Date(2026, 12, 24, 16, 0, 30, 0, time.UTC),
			"2026-12-24T18:00:00-01:00": time.Date(2026, 12, 24, 19, 0, 0, 0, time.UTC),
		} {
			since, err := parseSince(text)
			require.NoError(t, err, text)
			require.Equal(t, want.UTC(), since.UTC(), text)
		}
	})
}

func TestLogRefusesAnyOtherTime(t *testing.T) {
	enter(t)
	for _, text := range []string{"-1ns", "2d", "90", "24.12.2026"} {
		refuses(t, 2, "log --since="+text, `--since: "`+text+`" is neither a duration`)
	}
}

func TestLogFailsOnAnAlteredArchive(t *testing.T) {
	dir := newGateway(t)
	write(t, dir+"/archive.jsonl", strings.Replace(read(t, dir+"/archive.jsonl"), `"verdict":"deny"`, `"verdict":"DENY"`, 1))
	refuses(t, 1, "log", "altered")
	refuses(t, 1, "log --json", "altered")
}

func TestLogFindsWhatIsPendingWithoutThePrunedRecords(t *testing.T) {
	dir := newGateway(t)
	output(t, "prune --to cold --store "+dir)
	require.NoError(t, os.RemoveAll("cold"))
	for _, flags := range []string{"", " --since 2026-12-31", " --refused"} {
		prints(t, "log --pending"+flags, waitingLine)
	}
	refuses(t, 1, "log --refused")
}

func TestLogNamesEachOfSeveralStoresAndOneThatFailsHidesNoOther(t *testing.T) {
	dir := newGateway(t)
	addBrokenStore(t, "broken")
	copyGateway(t, userStore("two"))
	got := invoke(t, "log --pending")
	got.failed(t, 1, "tacctl: "+userStore("broken")+": ")
	require.Equal(t, joined(waitingLine+`  in "one"`, waitingLine+`  in "two"`), got.stdout)
	prints(t, "log --pending --store "+dir, waitingLine)
}

// follows runs a command under a fake clock until it waits, then calls meanwhile, and returns the lines from before and after.
func follows(t *testing.T, command string, meanwhile func(*testing.T)) (before, after []string) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 12, 31, 12, 46, 25, 0, time.UTC))) // The last call has just ended.
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		stdout, ended := new(stream), make(chan outcome, 1)
		go func() { ended <- invokeWith(ctx, command, nil, stdout) }()
		synctest.Wait()
		early := stdout.String()
		meanwhile(t)
		time.Sleep(guard.IdleTime)
		require.Empty(t, ended, "it has ended by itself: %s", early)
		interrupt()
		got := <-ended
		require.Equal(t, outcome{stdout: got.stdout}, got)
		before, after = strings.Split(early, "\n"), strings.Split(got.stdout[len(early):], "\n")
	})
	return before[:len(before)-1], after[:len(after)-1]
}

func TestLogFollowsWhatHappensToACall(t *testing.T) {
	newGateway(t)
	before, after := follows(t, "log --follow --refused", func(t *testing.T) { output(t, "deny "+waitingCall) })
	require.Equal(t, []string{waitingLine, deniedLine}, before)
	require.Equal(t, []string{strings.Replace(waitingLine, "waiting", "denied by operator, not run", 1)}, after)
}

func TestLogFollowsAllStoresAtOnce(t *testing.T) {
	newGateway(t)
	copyGateway(t, userStore("two"))
	before, after := follows(t, "log --follow --pending", func(*testing.T) {})
	require.ElementsMatch(t, []string{waitingLine + `  in "one"`, waitingLine + `  in "two"`}, before)
	require.Empty(t, after)
}

func TestLogAppliesAllOfItsFiltersTogether(t *testing.T) {
	newGateway(t)
	prints(t, "log --refused --pending", waitingLine)
	prints(t, "log --refused --since 2026-12-31T12:46:24Z")
	prints(t, "log --pending --since 2026-12-31", waitingLine)
	require.Empty(t, loggedCalls(t, "--refused --since 2026-12-31T12:46:24Z"))
	require.Len(t, loggedCalls(t, "--pending"), 1)
	before, _ := follows(t, "log --follow --refused --pending", func(*testing.T) {})
	require.Equal(t, []string{waitingLine}, before)
}

func TestLogFollowsFromTheGivenTime(t *testing.T) {
	newGateway(t)
	before, after := follows(t, "log --follow --since 2026-12-31T12:46:24Z", func(t *testing.T) { output(t, "deny "+waitingCall) })
	require.Equal(t, []string{openLine, doneLine}, before)
	require.Empty(t, after)
}

func TestLogKeepsItsJSONWholeAcrossStoresAndLinksToThem(t *testing.T) {
	dir := newGateway(t)
	copyGateway(t, "elsewhere")
	require.NoError(t, os.Symlink("../../elsewhere", userStore("two")))
	calls := loggedCalls(t, "--pending")
	require.Len(t, calls, 2)
	require.Equal(t, dir, calls[0].Store)
	require.NotEqual(t, dir, calls[1].Store)
}

func TestLogNamesEachStoreThatFails(t *testing.T) {
	newGateway(t)
	for _, name := range []string{"a", "b", "z"} {
		addBrokenStore(t, name)
	}
	got := invoke(t, "log --pending")
	got.failed(t, 1, userStore("a")+": ", userStore("b")+": ", userStore("z")+": ")
	require.Equal(t, joined(waitingLine+`  in "one"`), got.stdout)
}

func TestLogAndApproveShowACallAsItWasWritten(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {write: 3}")
	const arguments = `{"a":"100%d  %%","n":9007199254740993}`
	converse(t, "--policy policy --store "+userStore("one"), call(1, "write", arguments))
	for _, command := range []string{"log", "log --json", "log --pending", "approve " + loggedCalls(t, "")[0].ID} {
		require.Contains(t, output(t, command), arguments, command)
	}
}

func TestLogListsAndFollowsEachOfManyStores(t *testing.T) {
	enter(t)
	var want []string
	for _, name := range strings.Split("abcdefghijklmnopq", "") {
		copyGateway(t, userStore(name))
		want = append(want, waitingLine+`  in "`+name+`"`)
	}
	prints(t, "log --pending", want...)
	before, _ := follows(t, "log --follow --pending", func(*testing.T) {})
	require.ElementsMatch(t, want, before)
}

func TestLogFollowsTheOtherStoresWhenOneFailsAndSaysSoAtOnce(t *testing.T) {
	newGateway(t)
	addBrokenStore(t, "broken")
	addBrokenStore(t, "z")
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		stdout, stderr, status := new(stream), new(stream), make(chan int, 1)
		go func() { status <- run(ctx, []string{"log", "--follow", "--refused"}, nil, stdout, stderr) }()
		synctest.Wait()
		require.Contains(t, stderr.String(), "tacctl: warning: no longer following "+userStore("broken")+": ")
		require.Contains(t, stderr.String(), "tacctl: warning: no longer following "+userStore("z")+": ")
		require.Empty(t, status, stderr.String())
		output(t, "deny "+waitingCall)
		time.Sleep(guard.IdleTime)
		interrupt()
		require.Equal(t, 1, <-status, stderr.String())
		require.Equal(t, 3, strings.Count(stdout.String(), `  in "one"`), stderr.String())
		require.Equal(t, 2, strings.Count(stderr.String(), userStore("broken")+": "), "it is named again at the end")
	})
}

func TestLogFollowsACallThatHasSinceGrownOlderThanTheDuration(t *testing.T) {
	newGateway(t)
	before, after := follows(t, "log --follow --since 3s", func(t *testing.T) {
		time.Sleep(3 * time.Second)
		output(t, "deny "+waitingCall)
	})
	require.Len(t, before, 4)
	require.Len(t, after, 1)
}

func TestLogFollowsACallThatStopsWaitingWhenAnotherIsDenied(t *testing.T) {
	enterForServers(t)
	converse(t, "", call(1, "write", `{"path":"a"}`), call(2, "write", `{"path":"./a"}`))
	id := loggedCalls(t, "")[0].ID
	before, after := follows(t, "log --follow", func(t *testing.T) { output(t, "deny "+id) })
	require.Len(t, after, 2)
	require.Equal(t, strings.Replace(before[1], "waiting", "not run", 1), after[1])
}

func TestLogThatIsInterruptedBeforeItsListDoesNotEndWithStatus0(t *testing.T) {
	newGateway(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, command := range []string{"log", "log --refused --json", "log --pending", "trust"} {
		require.NotZero(t, invokeWith(ctx, command, nil, new(stream)).status, command)
	}
}

func TestLogWritesEachLineAtOnceSoThatStoresCannotMixTheirs(t *testing.T) {
	newGateway(t)
	for _, command := range []string{"log", "log --json"} {
		require.Zero(t, invokeWith(t.Context(), command, nil, &stream{before: func(text string) error {
			require.Regexp(t, `^.+\n$`, text)
			return nil
		}}).status)
	}
}

func TestLogListsTheEntriesThatHaveNoArguments(t *testing.T) {
	s := newSite(t, `{tools: {read: 0, write: 1}, rules: [{name: no-secrets, kind: norm, when: 'paths.exists(p, p.endsWith(".env"))'}]}`)
	c := s.start()
	c.ask(call(1, "write", "{}"), refused)
	c.ask(call(2, "write", "{}"), ran)
	c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
	c.ask(call(3, "read", `{"path":".env"}`), refused)
	c.end()
	store := " --store " + s.path("store")
	for _, field := range []string{`"doubts":`, `"withheld":true`} {
		require.Contains(t, output(t, "log --json"+store), field)
	}
	for _, flags := range []string{"", " --json", " --since 1h"} {
		require.Equal(t, 4, strings.Count(output(t, "log"+flags+store), "\n"), flags)
	}
	require.Contains(t, output(t, "log --refused"+store), "no-secrets")
}
