package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/guard"
)

// newTrust gives the user the store "earned", in which the tools read and write have had one approval each.
func newTrust(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {read: 1, write: 3}")
	converse(t, "--policy policy --store "+userStore("earned"), call(1, "read", "{}"), call(2, "write", "{}"))
	for _, call := range loggedCalls(t, "--pending") {
		output(t, "approve "+call.ID)
	}
}

func TestTrustShowsWhatEachToolHasEarned(t *testing.T) {
	newTrust(t)
	require.Regexp(t, `^"read"  1 of 1 approvals, runs unasked  place .*"\n"write"  1 of 6 approvals, asks  place .*"\n$`, output(t, "trust"))
	prints(t, "trust reset write", `"write" starts again from no approval`)
	var standing guard.Standing
	require.NoError(t, json.Unmarshal([]byte(output(t, "trust --json")), &standing))
	require.Equal(t, guard.Standing{Tool: "read", Place: standing.Place, Folders: standing.Folders, Approvals: 1, Needs: 1, Unasked: true}, standing)
	copyGateway(t, userStore("other"))
	require.Regexp(t, `^"read"  1 of 1 .*  in "earned"\nno tool has earned anything  in "other"\n$`, output(t, "trust"))
}

func TestTrustResetWithoutANameTakesAllBack(t *testing.T) {
	newTrust(t)
	prints(t, "trust reset", "every tool starts again from no approval")
	prints(t, "trust", "no tool has earned anything")
}

func TestTrustSaysWhenNothingIsEarned(t *testing.T) {
	newGateway(t)
	prints(t, "trust", "no tool has earned anything")
	prints(t, "trust --json")
	noticesLostOutput(t, "trust")
}

func TestTrustNeedsSupervision(t *testing.T) {
	newStore(t, "a")
	for _, command := range []string{"trust", "trust --json", "trust reset", "trust reset write"} {
		refuses(t, 2, command+" --store store", "only under supervision")
	}
}

func TestTrustResetRefusesAMistypedOrEmptyName(t *testing.T) {
	dir := newGateway(t)
	before := read(t, dir+"/archive.jsonl")
	refuses(t, 2, "trust reset wríte", `tacctl: no policy lists such a tool: "wr\u00edte"`)
	refuses(t, 2, "trust reset ''", "the tool's name is empty")
	require.Equal(t, before, read(t, dir+"/archive.jsonl"))
}

func TestTrustResetGoesThroughAllStores(t *testing.T) {
	newGateway(t)
	addBrokenStore(t, "broken")
	got := invoke(t, "trust reset write")
	got.failed(t, 1, userStore("broken")+": ")
	require.Equal(t, joined(`"write" starts again from no approval  in "one"`), got.stdout)
	require.NoError(t, os.RemoveAll(userStore("broken")))
	require.True(t, strings.HasPrefix(output(t, "trust reset"), "every tool starts again from no approval\n"))
	noticesLostOutput(t, "trust reset")
}

func TestTrustPrintsEachToolAsJSON(t *testing.T) {
	newTrust(t)
	copyGateway(t, userStore("other"))
	require.Regexp(t, `^\{"tool":"read".*\}\n\{"tool":"write".*\}\n$`, output(t, "trust --json"))
}

func TestTrustResetReachesEachStoreThatHasTheToolOrOnlyTheOneNamed(t *testing.T) {
	enter(t)
	for _, name := range []string{"a", "b", "c"} {
		copyGateway(t, userStore(name))
	}
	write(t, "draft", "tools: {read: 0}")
	output(t, "policy apply --policy draft --store "+userStore("b"))
	const again = `"write" starts again from no approval`
	prints(t, "trust reset write", again+`  in "a"`, again+`  in "c"`)
	output(t, "policy apply --policy draft --store "+userStore("c"))
	prints(t, "trust reset write", again+`  in "a"`)
	before := read(t, userStore("a")+"/archive.jsonl")
	prints(t, "trust reset --store "+userStore("b"), "every tool starts again from no approval")
	require.Equal(t, before, read(t, userStore("a")+"/archive.jsonl"))
}

func TestTrustShowsEachEnvironmentOfAFolderWhateverThatIsCalled(t *testing.T) {
	enterForServers(t)
	write(t, "50%done/policy", "tools: {write: 3}")
	t.Chdir("50%done")
	for _, account := range []string{"test", "live"} {
		t.Setenv("ACCOUNT", account)
		converse(t, "--policy policy", call(1, "write", "{}"))
		output(t, "approve "+loggedCalls(t, "--pending")[0].ID)
	}
	require.Regexp(t, `^("write"  1 of 6 .*/50%done".*\n){2}$`, output(t, "trust"))
	require.Regexp(t, `^(\{.*/50%done".*\}\n){2}$`, output(t, "trust --json"))
}
