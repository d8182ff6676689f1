package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The tests in this file are about what the gateway's commands share: the choice of a store, names, and the question.

func TestGatewayCommandsFindAndNameAStoreWhateverItIsCalled(t *testing.T) {
	enter(t)
	addEmptyStore(t, "empty")
	for _, name := range []string{".hidden", "server.py-0a1b", "100%d,[a]#é"} {
		copyGateway(t, userStore(name))
		prints(t, "log --pending", fmt.Sprintf("%s  in %q", waitingLine, name))
		prints(t, "log --pending --store state/tac/"+name+"/", waitingLine)
		prints(t, "deny "+waitingCall, waitingShown, "denied "+waitingCall)
		require.NoError(t, os.RemoveAll(userStore(name)))
	}
}

func TestGatewayCommandsKeepToTheStoreThatIsNamed(t *testing.T) {
	other := newGateway(t)
	copyGateway(t, "one")
	writeNightKey(t)
	write(t, "draft", draftPolicy)
	files := func() string { return read(t, other+"/archive.jsonl") + read(t, other+"/policy.yaml") }
	before := files()
	for _, command := range []string{
		"approve " + waitingCall, "deny " + waitingCall, "trust reset write", "approver add night night.pub", "approver revoke night", "approver",
		"policy check", "policy test", "policy apply --policy draft", "policy show", "log", "trust",
	} {
		refuses(t, 2, command+" --store absent", "there is no store in absent")
		require.NotEmpty(t, output(t, command+" --store one"))
	}
	require.Equal(t, before, files())
	require.NoDirExists(t, "absent")
	require.Equal(t, "operator deny", verdictOn(t, "one"))
	addEmptyStore(t, "empty")
	refuses(t, 2, "approve "+waitingCall+" --store "+userStore("empty"), "no such call")
}

func TestApproverTakesANameAndFilesAsTheyAreWritten(t *testing.T) {
	dir := newGateway(t)
	require.NoError(t, os.Rename(dir+"/root.key", "my,root"))
	listed := []string{`"operator"  enabled`}
	for n, name := range []string{"Night", "night.pub", "a,b@c/d#100%d"} {
		file := fmt.Sprint("key,", n)
		output(t, "keygen --out "+file)
		require.NoError(t, os.Rename(file+".pub", file))
		prints(t, "approver add --root my,root "+name+" "+file, fmt.Sprintf("added %q", name))
		prints(t, "approver revoke --root my,root "+name, fmt.Sprintf("revoked %q", name))
		listed = append(listed, fmt.Sprintf("%q  revoked", name))
	}
	prints(t, "approver", listed...)
	require.NoFileExists(t, dir+"/root.key")
}

func TestTrustResetTakesAToolsNameAsItIsWritten(t *testing.T) {
	newGateway(t)
	for _, name := range []string{"Write", "writ", "read,write", "write.x", "write*", "*", "all", "100%d", "fs__write", "fs/write", "fs:write"} {
		refuses(t, 2, "trust reset "+name, fmt.Sprintf("no policy lists such a tool: %q", name))
	}
	for _, name := range []string{" ", " write", "write\n"} {
		invokeVerbatim(t.Context(), "trust", "reset", name).failed(t, 2, "no policy lists such a tool")
	}
	refuses(t, 2, "trust reset read write")
}

func TestEveryCommandThatAsksDoesSoWithAnyFlagAndGoesOnAfterAYes(t *testing.T) {
	dir := newGateway(t)
	write(t, "draft", draftPolicy)
	for _, command := range []string{
		"approve " + waitingCall, "policy apply --policy draft --root " + dir + "/root.key", "deny " + waitingCall,
	} {
		command += " --store " + dir
		before := read(t, dir+"/archive.jsonl")
		require.Equal(t, 1, answering(t, "no", command).status, command)
		require.Equal(t, before, read(t, dir+"/archive.jsonl"), command)
		require.Zero(t, answering(t, "yes", command).status, command)
		require.NotEqual(t, before, read(t, dir+"/archive.jsonl"), command)
	}
}

func TestPolicyApplyShowsEveryLineAndCheckEveryFault(t *testing.T) {
	newGateway(t)
	var tools, rules string
	var faults, messages []string
	for n := range 30 {
		tools, faults = tools+fmt.Sprintf(", tool%d: 1", n), append(faults, fmt.Sprintf(`"tool%d"`, n))
		messages = append(messages, fmt.Sprintf("message: %d%%d of it\n", n))
		rules += fmt.Sprintf("- name: r%d\n  kind: veto\n  when: 'false'\n  %s", n, messages[n])
	}
	write(t, "draft", "tools: {read: 0"+tools+"}")
	refuses(t, 1, "policy check --policy draft", faults...)
	write(t, "draft", "tools: {read: 0}\nrules:\n"+rules)
	shown := output(t, "policy apply --policy draft")
	for _, message := range messages {
		require.Contains(t, shown, message)
	}
}

func TestPolicyTestCountsACallOnWhichOtherRulesWouldFire(t *testing.T) {
	dir := newGateway(t)
	const policy = "{tools: {read: 0}, rules: [{name: %s, kind: veto, when: 'true'}]}"
	write(t, "draft", fmt.Sprintf(policy, "old"))
	output(t, "policy apply --policy draft")
	write(t, "draft", fmt.Sprintf(policy, "new"))
	write(t, "calls", strings.Repeat("- {tool: read, arguments: {a: 100%d}, expect: veto}\n", 30))
	require.Equal(t, strings.Repeat(`"read" {"a":"100%d"}: veto (veto "old") -> veto (veto "new")`+"\n", 30)+"30 of 30 calls would change\n",
		output(t, "policy test --policy draft --calls calls --store "+dir))
}

func TestLogFollowsAsJSONAndEndsWithAStoreThatFails(t *testing.T) {
	newGateway(t)
	want := output(t, "log --json")
	before, _ := follows(t, "log --follow --json", func(*testing.T) {})
	require.Equal(t, want, joined(before...))
	addBrokenStore(t, "z")
	got := invoke(t, "log --follow --store "+userStore("z"))
	got.failed(t, 1)
	require.NotContains(t, got.stderr, "warning")
}

func TestLogCountsAnApprovedCallAsRefusedAndNotAsPending(t *testing.T) {
	newGateway(t)
	output(t, "approve "+waitingCall)
	prints(t, "log --refused", strings.Replace(waitingLine, "waiting", "approved by operator, not run", 1), deniedLine)
	prints(t, "log --pending")
}

func TestMCPGivesItsServerEveryArgumentAsItIsWritten(t *testing.T) {
	enterForServers(t)
	write(t, "server", `printf '%s|' "$@" > arguments; exec mockserver`)
	write(t, "policy", "tools: {read: 0}")
	const arguments, want = " sh server --store x -- '' a,b $HOME ~ -h", "--store|x|--||a,b|$HOME|~|-h|"
	for _, command := range []string{"mcp --store store --policy policy", "mcp --store store --policy policy --", "policy check --policy policy --"} {
		got := invokeWith(t.Context(), command+arguments, strings.NewReader(joined(call(1, "read", "{}"))), new(stream))
		require.Zero(t, got.status, got.stderr)
		require.Equal(t, want, read(t, "arguments"), command)
		require.NoError(t, os.Remove("arguments"))
	}
}

// commandsForOneStore would each succeed on a store of copyGateway, given night.pub.
var commandsForOneStore = []string{"approver add night night.pub", "approver revoke operator", "policy apply", "policy check", "policy test"}

func TestGatewayCommandsSignAndVouchForNothingOnADatabaseThatIsRolledBack(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	output(t, "trust")
	former := read(t, dir+"/store.db")
	output(t, "deny "+waitingCall)
	write(t, dir+"/store.db", former)
	for _, command := range append([]string{"approve " + waitingCall, "deny " + waitingCall, "trust", "trust reset", "log", "log --pending"}, commandsForOneStore...) {
		refuses(t, 1, command, "rolled back")
		require.True(t, former == read(t, dir+"/store.db"), command)
	}
}

func TestGatewayCommandsDoNotPassOverAStoreThatHasLostItsDatabase(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	copyGateway(t, userStore("lost"))
	require.NoError(t, os.Remove(userStore("lost")+"/store.db"))
	for _, command := range append([]string{"deny 0-000000", "log", "log --pending", "trust", "trust reset"}, commandsForOneStore...) {
		invoke(t, command).failed(t, 2, userStore("lost"))
	}
	prints(t, "approver --store "+dir, `"operator"  enabled`)
}

func TestGatewayCommandsTakeNoStoreForAnotherByItsNameOrTheWorkingFolder(t *testing.T) {
	dir := newGateway(t)
	copyGateway(t, "x/one")
	copyGateway(t, "y/one")
	output(t, "approver revoke operator --store x/one")
	x, err := filepath.Abs("x")
	require.NoError(t, err)
	t.Chdir(x)
	prints(t, "approver --store one", `"operator"  revoked`)
	t.Chdir(x + "/one")
	prints(t, "approver", `"operator"  enabled`)

	require.NoError(t, errors.Join(os.Symlink(x+"/one", userStore("x")), os.Symlink(x+"/../y/one", userStore("y"))))
	t.Chdir(dir)
	prints(t, "log --pending", waitingLine+`  in "one"`, waitingLine+`  in "x"`, waitingLine+`  in "y"`)
	for _, command := range commandsForOneStore {
		refuses(t, 2, command, "you have 3 stores")
	}
}

func TestGatewayCommandsNeverLookInTheStoreForAFileThatIsNamed(t *testing.T) {
	dir := newGateway(t)
	write(t, dir+"/calls", "[]")
	for _, command := range []string{
		"approve " + waitingCall + " --key approver.key", "deny " + waitingCall + " --key approver.key", "approver add night approver.pub",
		"approver revoke operator --root root.key", "policy apply --root root.key", "policy apply --policy policy.yaml",
		"policy check --policy policy.yaml", "policy test --policy policy.yaml", "policy test --calls calls",
	} {
		cause := "open " + command[strings.LastIndex(command, " ")+1:]
		refuses(t, 2, command, cause)
		refuses(t, 2, command+" --store "+dir, cause)
	}
}

func TestGatewayCommandsSignWithTheKeyThatALinkNames(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	write(t, "draft", draftPolicy)
	require.NoError(t, errors.Join(os.Rename(dir+"/root.key", "kept"), os.Symlink("kept", "root.key"), os.Symlink("night.key", "approver.key")))
	write(t, dir+"/root.key", "")
	output(t, "approver add night night.pub --root root.key --store "+dir)
	for _, verdict := range []string{"approve", "deny"} {
		output(t, verdict+" --key approver.key --store "+dir+" "+waitingCall)
		require.Equal(t, "night "+verdict, verdictOn(t, dir))
	}
	output(t, "policy apply --policy draft --root root.key --store "+dir)
	output(t, "approver revoke night --root root.key --store "+dir)
}
