package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/target"
)

const waitingShown = `tools/call {"arguments":{"path":"waits"},"name":"write"}`

// verdictOn returns who has decided what about the call that waited.
func verdictOn(t *testing.T, dir string) string {
	t.Helper()
	call := loggedCalls(t, "--store "+dir)[0]
	return strings.TrimSpace(call.Approver + " " + string(call.Verdict))
}

// terminal returns a terminal at which that text has been typed.
func terminal(t *testing.T, typed string) *os.File {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skip("not run: there is no pseudo-terminal:", err)
	}
	t.Cleanup(func() { _, _ = keyboard.Close(), tty.Close() })
	_, err = keyboard.WriteString(typed)
	require.NoError(t, err)
	return tty
}

const endOfInput = "\x04"

// answering runs a command on a terminal.
func answering(t *testing.T, answer, command string) outcome {
	return invokeWith(t.Context(), command, terminal(t, answer+"\n"+endOfInput), new(stream))
}

func TestApproveShowsTheCallAndSigns(t *testing.T) {
	dir := newGateway(t)
	prints(t, "approve "+waitingCall, waitingShown, "approved "+waitingCall)
	require.Equal(t, "operator approve", verdictOn(t, dir))
}

func TestDenyIsFinal(t *testing.T) {
	dir := newGateway(t)
	prints(t, "deny "+waitingCall, waitingShown, "denied "+waitingCall)
	got := invoke(t, "approve "+waitingCall)
	got.failed(t, 1, "final")
	require.Equal(t, joined(waitingShown), got.stdout)
	require.Equal(t, "operator deny", verdictOn(t, dir))
}

func TestApproveTakesTheWholeID(t *testing.T) {
	newGateway(t)
	for _, id := range []string{waitingCall[:7], strings.ToUpper(waitingCall), "1" + waitingCall[1:]} {
		refuses(t, 2, "approve "+id, `tacctl: there is no such call: "`+id+`"`)
	}
}

func TestApproveTakesAKeyThatLivesElsewhere(t *testing.T) {
	dir := newGateway(t)
	require.NoError(t, os.Rename(dir+"/approver.key", "mine.key"))
	refuses(t, 2, "approve --key absent.key "+waitingCall, "absent.key")
	refuses(t, 2, "approve "+waitingCall, "approver.key")
	write(t, dir+"/approver.key", "garbled")
	refuses(t, 2, "deny "+waitingCall, "approver.key")
	prints(t, "approve --key mine.key "+waitingCall, waitingShown, "approved "+waitingCall)
}

func TestApproveSignsNothingThatItCouldNotShow(t *testing.T) {
	newGateway(t)
	invokeWith(t.Context(), "approve "+waitingCall, nil, &stream{before: func(string) error { return errFull }}).failed(t, 2, errFull.Error())
	invokeWith(t.Context(), "approve "+waitingCall, terminal(t, "y\n"), &stream{before: func(string) error { return errFull }}).failed(t, 2, errFull.Error())
	prints(t, "log --pending", waitingLine)
}

func TestApproveAsksFirstOnATerminal(t *testing.T) {
	newGateway(t)
	require.Equal(t, outcome{1, joined(waitingShown), "approve this call? [y/N] tacctl: nothing was signed\n"}, answering(t, "n", "approve "+waitingCall))
	prints(t, "log --pending", waitingLine)
	require.Equal(t, outcome{0, joined(waitingShown, "denied "+waitingCall), "deny this call? [y/N] "}, answering(t, "y", "deny "+waitingCall))
}

func confirmAt(ctx context.Context, in *os.File) error {
	cmd := new(cobra.Command)
	cmd.SetContext(ctx)
	cmd.SetIn(in)
	cmd.SetOut(new(stream))
	cmd.SetErr(new(stream))
	return confirm(cmd, "this", "sign?")
}

func TestConfirmTakesOnlyYesForAnAnswer(t *testing.T) {
	for typed, status := range map[string]int{"y\nno\n": 0, " YES \n": 0, "": 1, "\ny\n": 1, "n\n": 1, "ye\n": 1, "yes?\n": 1, "okay\n": 1} {
		err := confirmAt(t.Context(), terminal(t, typed+endOfInput))
		require.Equal(t, status, exit.Status(err), "%q: %v", typed, err)
	}
}

func TestConfirmGivesUpWhenItIsInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	require.EqualError(t, confirmAt(ctx, terminal(t, "")), "nothing was signed")
}

func TestConfirmDoesNotAskAFile(t *testing.T) {
	file, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, confirmAt(t.Context(), file))
}

func TestApproveFindsTheStoreThatHasTheCall(t *testing.T) {
	dir := newGateway(t)
	addEmptyStore(t, "empty")
	require.Equal(t, outcome{status: 2, stderr: joined(`tacctl: there is no such call in any of your stores: "0-000000"`)}, invoke(t, "approve 0-000000"))
	prints(t, "approve "+waitingCall, waitingShown, "approved "+waitingCall)
	require.Equal(t, "operator approve", verdictOn(t, dir))
	prints(t, "deny "+waitingCall, waitingShown, "denied "+waitingCall)
	require.Equal(t, "operator deny", verdictOn(t, dir))
}

func TestApproveNamesAStoreThatItCouldNotSearch(t *testing.T) {
	newGateway(t)
	addBrokenStore(t, "broken")
	refuses(t, 1, "approve 0-000000", "in any of your stores", userStore("broken")+": ")
	prints(t, "approve "+waitingCall, waitingShown, "approved "+waitingCall)
}

func TestApproveDoesNotChooseBetweenTwoStores(t *testing.T) {
	one, two := newGateway(t), userStore("two")
	copyGateway(t, two)
	refuses(t, 2, "approve "+waitingCall, "both "+one+" and "+two+` have a call "`+waitingCall+`", so name one with --store`)
	output(t, "approve --store "+two+" "+waitingCall)
	prints(t, "log --pending", waitingLine+`  in "one"`)
}

func TestGatewayCommandsSayThatTheUserHasNoStore(t *testing.T) {
	enter(t)
	for _, command := range []string{"log", "approve 0-0", "trust", "trust reset", "approver", "policy show", "policy check"} {
		refuses(t, 2, command, userStore("")+" has no store, so name one with --store")
	}
	write(t, userStore(""), "a file")
	refuses(t, 2, "log", "not a directory")
}

func TestGatewayCommandsForOneStoreListSeveral(t *testing.T) {
	enter(t)
	addBrokenStore(t, "one")
	addBrokenStore(t, "two")
	for _, command := range []string{
		"approver", "approver add a a.pub", "approver revoke a", "policy show", "policy check", "policy test --policy p", "policy apply --policy p -- server",
	} {
		require.Equal(t, outcome{status: 2, stderr: joined("tacctl: you have 2 stores, so name one with --store", userStore("one"), userStore("two"))},
			invoke(t, command), command)
	}
}

func writeNightKey(t *testing.T) {
	require.NoError(t, target.NamedKey(wire.Ed25519, "night").WriteFiles("night"))
}

func TestApproverAddLetsAKeyApprove(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	prints(t, "approver add night-shift night.pub", `added "night-shift"`)
	output(t, "approve --key night.key "+waitingCall)
	require.Equal(t, "night-shift approve", verdictOn(t, dir))
}

func TestApproverRevokeIsForGood(t *testing.T) {
	dir := newGateway(t)
	prints(t, "approver revoke operator", `revoked "operator"`)
	invoke(t, "approve "+waitingCall).failed(t, 1, "revoked")
	refuses(t, 2, "approver add other "+dir+"/approver.pub", "not granted again")
}

func TestApproverListsWhoIsEnabled(t *testing.T) {
	enter(t)
	w := target.NamedWorld(wire.Ed25519, "a")
	grants := w.Grants(2)
	for n, name := range []string{"day", "night", "day"} {
		id := fmt.Sprint(name, n)
		grants.Approvers = append(grants.Approvers, wire.ApproverGrant{
			Approver: name, KeyID: id, Algorithm: wire.Ed25519, PublicKey: target.NamedKey(wire.Ed25519, id).Public().Hex(), Enabled: n == 0,
			Subjects: []string{target.Subject}, Roles: w.Roles, Audiences: []string{w.Audience},
		})
	}
	write(t, "grants", target.Sign(w.Root, grants))
	addEmptyStore(t, "one")
	prints(t, "approver")
	output(t, "submit grants --store "+userStore("one"))
	prints(t, "approver", `"day"  enabled`, `"night"  revoked`, `"day"  revoked`)
	noticesLostOutput(t, "approver")
}

func TestApproverChangesNeedTheRootsKey(t *testing.T) {
	dir := newGateway(t)
	require.NoError(t, os.Rename(dir+"/root.key", "root.key"))
	refuses(t, 2, "approver revoke operator", "root.key")
	refuses(t, 2, "approver revoke operator --root absent.key", "absent.key")
	refuses(t, 2, "approver revoke Operator --root root.key", `no approver "Operator"`)
	refuses(t, 2, "approver add night absent.pub --root root.key", "absent.pub")
	prints(t, "approver revoke operator --root root.key", `revoked "operator"`)
}

func TestApproveSearchesEachStore(t *testing.T) {
	enter(t)
	addEmptyStore(t, "b")
	addEmptyStore(t, "d")
	for _, name := range []string{"a", "c", "e"} {
		copyGateway(t, userStore(name))
		prints(t, "deny "+waitingCall, waitingShown, "denied "+waitingCall)
		require.NoError(t, os.RemoveAll(userStore(name)))
	}
}

func TestApproveDoesNotChooseAmongThreeStores(t *testing.T) {
	newGateway(t)
	addEmptyStore(t, "other")
	for _, name := range []string{"three", "two"} {
		copyGateway(t, userStore(name))
		refuses(t, 2, "approve "+waitingCall, "name one with --store")
	}
}

func TestDenySignsNothingWithoutAYes(t *testing.T) {
	newGateway(t)
	require.Equal(t, 1, answering(t, "", "deny "+waitingCall).status)
	prints(t, "log --pending", waitingLine)
}

func TestApproveWithAKeyOfItsOwnStillAsksAndNeverUsesTheStoresKey(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	for _, verdict := range []string{"approve", "deny"} {
		invoke(t, verdict+" --key night.key "+waitingCall).failed(t, 1)
		require.Equal(t, 1, answering(t, "n", verdict+" --key "+dir+"/approver.key "+waitingCall).status)
	}
	prints(t, "log --pending", waitingLine)
}

func TestApproverAddTakesTheRootsKeyFromElsewhere(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	refuses(t, 1, "approver add night night.pub --root night.key", "rejected")
	refuses(t, 1, "approver revoke operator --root night.key", "rejected")
	write(t, "draft", draftPolicy)
	invoke(t, "policy apply --policy draft --root night.key").failed(t, 1, "rejected")
	require.NoError(t, os.Rename(dir+"/root.key", "root.key"))
	prints(t, "approver add night night.pub --root root.key", `added "night"`)
	require.Contains(t, read(t, dir+"/archive.jsonl"), `"approver":"night"`)
	prints(t, "approver", `"operator"  enabled`, `"night"  enabled`)
}

func TestApproveAndDenyReachTheLastOfManyStores(t *testing.T) {
	enter(t)
	for _, name := range strings.Split("abcdefghi", "") {
		addEmptyStore(t, name)
	}
	for _, verdict := range []string{"approve", "deny"} {
		copyGateway(t, userStore("z"))
		output(t, verdict+" "+waitingCall)
		require.Equal(t, "operator "+verdict, verdictOn(t, userStore("z")))
		require.NoError(t, os.RemoveAll(userStore("z")))
	}
}

func TestApproveFailsOnAnApprovalThatIsUsedOrRevoked(t *testing.T) {
	newGateway(t)
	invoke(t, "approve "+openCall).failed(t, 1, "has been used")
	writeNightKey(t)
	output(t, "approver add night night.pub")
	output(t, "approve --key night.key "+waitingCall)
	output(t, "approver revoke night")
	invoke(t, "approve "+waitingCall).failed(t, 1, "no longer waits")
}

func TestDenyFailsOnACallThatHasRunInShadow(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "{tools: {read: 0, write: 3}, shadow: true}")
	converse(t, "--policy policy", call(1, "write", "{}"), call(2, "read", "{}"))
	invokeWith(t.Context(), "mcp --policy policy -- mockserver received", strings.NewReader(joined(call(3, "write", `{"answer":"lost"}`))),
		&stream{before: func(string) error { return errFull }})
	calls := loggedCalls(t, "")
	require.Len(t, calls, 3)
	require.Equal(t, "indeterminate", calls[2].Ending)
	for _, verdict := range []string{"approve ", "deny "} {
		invoke(t, verdict+calls[0].ID).failed(t, 1, "has already run")
		invoke(t, verdict+calls[1].ID).failed(t, 1, "not_approvable")
	}
	require.Equal(t, calls, loggedCalls(t, ""))
	output(t, "deny "+calls[2].ID) // It is still open.
}

func TestApproverAddOfAKnownKeyTakesNothingFromThatName(t *testing.T) {
	dir := newGateway(t)
	writeNightKey(t)
	output(t, "keygen --algorithm Ed25519 --out former")
	output(t, "approver add night former.pub")
	output(t, "approver add night night.pub")
	before := read(t, dir+"/archive.jsonl")
	output(t, "approver add night night.pub")
	refuses(t, 2, "approver add night former.pub", "not granted again")
	refuses(t, 2, "approver add operator night.pub", "listed twice")
	require.Equal(t, before, read(t, dir+"/archive.jsonl"))
}

func TestAViolationTakesNoVerdict(t *testing.T) {
	enterForServers(t)
	write(t, "policy", draftPolicy)
	converse(t, "--policy policy", call(1, "write", `{"path":"/etc/a"}`))
	for _, verdict := range []string{"approve ", "deny "} {
		invoke(t, verdict+loggedCalls(t, "")[0].ID).failed(t, 1, "not_approvable")
	}
}

func TestAVerdictAsksFirstAtEveryLevel(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "{tools: {read: 0, write: 3}, ask: [read]}")
	converse(t, "--policy policy", call(1, "read", "{}"), call(2, "write", "{}"))
	calls := loggedCalls(t, "--pending")
	require.Len(t, calls, 2)
	for _, waiting := range calls {
		for _, verdict := range []string{"approve ", "deny "} {
			require.Contains(t, answering(t, "n", verdict+waiting.ID).stderr, "nothing was signed")
		}
	}
	require.Equal(t, calls, loggedCalls(t, "--pending"))
}
