package relay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	approve = `{"action":"accept","content":{"verdict":"approve"}}`
	form    = `{"message":"May \"it\" run?","requestedSchema":{"type":"object","required":["verdict"],` +
		`"properties":{"verdict":{"type":"string","title":"Verdict","enum":["approve","deny"]}}}}`

	// From the version 2026-07-28 on, a client introduces itself in each request.
	version         = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	stateless       = `"_meta":{` + version + `}`
	statelessAsking = `"_meta":{` + version + `,"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
)

func (c *conversation) initializes(params string) *conversation {
	c.t.Helper()
	c.fromClient(request(0, "initialize", params))
	c.fromServer(done(0))
	return c
}

// startAsking begins a conversation with a client that offers dialogs.
func startAsking(t *testing.T) *conversation {
	return start(t).initializes(`{"capabilities":{"elicitation":{}}}`)
}

// defers rules that the call has begun to wait under that ID.
func (c *conversation) defers(waits string) *conversation {
	c.t.Helper()
	return c.rules(relay.Ruling{Refusal: waits + " waits", Waits: waits, Question: `May "it" run?`})
}

// stillWaits rules that the call is identical to one that waits under that ID.
func (c *conversation) stillWaits(waits string) *conversation {
	c.t.Helper()
	return c.rules(relay.Ruling{Refusal: waits + " still waits", Waits: waits})
}

// isHeld has a call deferred, and the person asked about it.
func (c *conversation) isHeld(id int, waits, dialog string) {
	c.t.Helper()
	c.client(write(id)).gives("judge " + write(id) + "…")
	c.defers(waits).gives("client gets " + request(dialog, "elicitation/create", form))
}

func TestAHeldCallIsJudgedAgainOnceItsApprovalIsRecorded(t *testing.T) {
	c := startAsking(t)
	c.slowStore = true
	c.isHeld(1, "w", "tac-1")
	c.fromClient(ping(2))
	c.client(result("tac-1", approve)).gives("record approve of w")
	c.passes().gives("judge " + write(1) + " after w")
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + write(1))
	c.fromClient(result("tac-1", approve)) // The dialog is over.
}

func TestToDeclineIsToDeny(t *testing.T) {
	for _, answer := range []string{
		`{"action":"accept","content":{"verdict":"deny"}}`, `{"action":"decline"}`, `{"action":"decline","content":{"verdict":"approve"}}`,
	} {
		c := startAsking(t)
		c.isHeld(1, "w", "tac-1")
		c.client(result("tac-1", answer)).gives("record deny of w", "judge "+write(1)+" after w")
		c.refuses().gives(notRun(1, "no"))
	}
}

func TestADialogThatIsDismissedRecordsNoVerdict(t *testing.T) {
	for _, answer := range []string{
		result("tac-1", `{"action":"cancel","content":{"verdict":"approve"}}`), result("tac-1", `{"content":{"verdict":"approve"}}`),
		result("tac-1", `{"action":"Accept","content":{"verdict":"approve"}}`), failure("tac-1", rpc.InternalError, "nobody is there"),
	} {
		c := startAsking(t)
		c.isHeld(1, "w", "tac-1")
		c.client(answer).gives("judge " + write(1) + " after w")
		c.stillWaits("w").gives(notRun(1, "w still waits"))
	}
}

func TestToAcceptWithoutAVerdictIsNotToApprove(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.client(result("tac-1", `{"action":"accept"}`)).gives("record  of w", "judge "+write(1)+" after w")
}

func TestTheServerCannotAnswerADialog(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.server(result("tac-1", approve)).gives()
}

func TestOnlyAClientThatShowsFormsIsAsked(t *testing.T) {
	for capabilities, isAsked := range map[string]bool{
		`{"elicitation":{}}`: true, `{"elicitation":{"form":{}}}`: true, `{"elicitation":{"form":{},"url":{}}}`: true,
		`{"elicitation":{"url":{}}}`: false, `{"elicitation":null}`: false, `{"roots":{}}`: false,
	} {
		c := start(t).initializes(`{"capabilities":` + capabilities + `}`)
		if isAsked {
			c.isHeld(1, "w", "tac-1")
			continue
		}
		c.client(write(1)).gives("judge " + write(1))
		c.defers("w").gives(notRun(1, "w waits"))
	}
}

func TestARetryOfAHeldCallReleasesIt(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "v", "tac-1")
	c.isHeld(2, "w", "tac-2")
	c.isHeld(3, "x", "tac-3")
	c.isRefused(4)
	for i, waits := range []string{"v", "w"} {
		c.client(write(5)).gives("judge " + write(5))
		c.stillWaits(waits).gives(notRun(i+1, waits+" waits"), notRun(5, waits+" still waits"))
	}
	c.client(result("tac-1", approve)).gives("record approve of v")
	c.client(result("tac-3", approve)).gives("record approve of x", "judge "+write(3)+" after x")
}

func TestADialogThatTakesTooLongReleasesItsCallAndStillCounts(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "v", "tac-1")
	c.isHeld(2, "w", "tac-2")
	c.after(timeout - 1).gives()
	c.after(1).givesInAnyOrder(notRun(1, "v waits"), notRun(2, "w waits"))
	c.after(timeout).gives()
	c.client(result("tac-1", approve)).gives("record approve of v")
}

func TestAHeldCallThatIsCancelledDoesNotRunOnItsApproval(t *testing.T) {
	c := startAsking(t)
	const held = 8
	for id := 1; id <= held; id++ {
		c.isHeld(id, fmt.Sprint("w", id), fmt.Sprint("tac-", id))
	}
	for id := 1; id < held; id++ {
		c.fromClient(cancel(id))
	}
	c.client(result("tac-1", approve)).gives("record approve of w1")
	c.after(timeout).gives(notRun(held, "w8 waits"))
}

func TestAHeldCallWhoseIDWasTakenMeanwhileDoesNotRun(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.fromClient(cancel(1))
	c.runs("a", read(1))
	c.client(result("tac-1", approve)).gives("record approve of w")
}

func TestAHeldCallKeepsItsID(t *testing.T) {
	c := startAsking(t)
	for id := 1; id <= 9; id++ {
		c.isHeld(id, fmt.Sprint("w", id), fmt.Sprint("tac-", id))
	}
	for id := 1; id <= 9; id++ {
		inUse := failure(null, rpc.InvalidRequest, notPassed+"the id … is that of a request that has not been answered")
		for _, line := range []string{read(id), write(id), ping(id), fmt.Sprintf(`{"id":%d.0,"method":"ping"}`, id)} {
			c.client(line).gives(warned, "client gets "+inUse)
		}
		c.client(batch(ping(id))).gives("client gets " + batch(inUse))
		c.client(write(id, `"n":NaN`)).gives(warned, "client gets "+failure(null, rpc.ParseError, "…"))
		c.fromClient(request(fmt.Sprint(id), "ping", "{}"))
		c.fromClient(done(id)) // The server numbers its own requests.
	}
	c.client(result("tac-1", approve)).gives("record approve of w1", "judge "+write(1)+" after w1")
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + write(1))
}

func TestAHeldCallThatIsRefusedGivesUpItsID(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.after(timeout).gives(notRun(1, "w waits"))
	c.runs("a", read(1))
	c.client(result("tac-1", approve)).gives("record approve of w")
}

func (c *conversation) isAskedInARound(id int) {
	c.t.Helper()
	c.client(write(id, statelessAsking)).gives("judge " + write(id, statelessAsking))
	c.defers("w").gives("client gets " + result(id,
		`{"resultType":"input_required","requestState":"tac-1","inputRequests":{"tac":{"method":"elicitation/create","params":`+form+`}}}`))
}

func TestAStatelessClientIsAskedInARoundThatTheServerDoesNotSee(t *testing.T) {
	c := start(t)
	c.isAskedInARound(1)
	c.after(timeout).gives()
	answered := write(2, statelessAsking, `"requestState":"tac-1"`, `"inputResponses":{"tac":`+approve+`}`)
	c.client(answered).gives("record approve of w", "judge "+write(2, statelessAsking)+" after w")
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + write(2, statelessAsking))
	c.fromServer(done(2), "settle a done")
	c.client(answered).gives("judge " + answered) // The dialog is over.
}

func TestARoundRecordsNoVerdictWithoutTheDialogsStateAndAnswer(t *testing.T) {
	c := start(t)
	c.isAskedInARound(1)
	guessed := write(2, statelessAsking, `"requestState":"tac-guessed"`, `"inputResponses":{"tac":`+approve+`}`)
	c.client(guessed).gives("judge " + guessed)
	c.stillWaits("w").gives(notRun(2, "w still waits"))
	c.client(write(3, statelessAsking, `"requestState":"tac-1"`, `"inputResponses":{"other":`+approve+`}`)).
		gives("judge " + write(3, statelessAsking) + " after w")
}

func TestAStatelessClientOffersDialogsCallByCall(t *testing.T) {
	c := startAsking(t)
	c.client(write(1, stateless)).gives("judge " + write(1, stateless))
	c.defers("w").gives(notRun(1, "w waits"))
}

func TestTheIDsOfDialogsDependOnTheSecret(t *testing.T) {
	var ids []string
	for _, secret := range []string{"one", "two"} {
		c := startWith(t, relay.Config{Policy: &policy.Policy{}, Timeout: timeout, Secret: secret})
		c.isAskedInARound(1)
		ids = append(ids, c.ownIDs...)
	}
	require.NotEqual(t, ids[0], ids[1])
}

func TestAClientIsNamedInPrintableASCIIOfBoundedLength(t *testing.T) {
	for info, name := range map[string]string{
		`{"name":"editor","version":"1.2"}`:           " from editor 1.2",
		`{"name":"é\u001b\n"}`:                        ` from \u00e9\x1b\n `,
		`{"name":"` + strings.Repeat("x", 300) + `"}`: " from " + strings.Repeat("x", 199),
		`{"version":"1.2"}`:                           "",
	} {
		c := start(t).initializes(`{"clientInfo":` + info + `}`)
		c.client(write(1)).gives("judge " + write(1) + name)

		line := write(1, `"_meta":{`+version+`,"io.modelcontextprotocol/clientInfo":`+info+`}`)
		start(t).client(line).gives("judge " + line + name)
	}
}

func TestACallsOwnParamsDoNotIntroduceTheClient(t *testing.T) {
	c := start(t).initializes(`{"clientInfo":{"name":"editor","version":"1"}}`)
	line := write(1, `"clientInfo":{"name":"other"}`, `"capabilities":{"elicitation":{}}`)
	c.client(line).gives("judge " + line + " from editor 1")
	c.defers("w").gives(notRun(1, "w waits"))
}

func TestEachDialogHasItsOwnVerdictInAnyOrder(t *testing.T) {
	c := startAsking(t)
	for id := 1; id <= 3; id++ {
		c.isHeld(id, fmt.Sprint("w", id), fmt.Sprint("tac-", id))
	}
	for _, id := range []int{2, 3, 1} {
		c.client(result(fmt.Sprint("tac-", id), approve)).gives(fmt.Sprint("record approve of w", id), fmt.Sprint("judge ", write(id), " after w", id))
		c.refuses().gives(notRun(id, "no"))
	}
}

func TestEachDialogHasItsOwnTimeLimit(t *testing.T) {
	c := startAsking(t)
	for id := 1; id <= 3; id++ {
		c.isHeld(id, fmt.Sprint("w", id), fmt.Sprint("tac-", id))
		c.after(timeout / 4).gives()
	}
	for id := 1; id <= 3; id++ {
		c.after(timeout / 4).gives(notRun(id, fmt.Sprint("w", id, " waits")))
	}
}

func TestAHeldCallIsCancelledInABatchAndUnderAnotherSpelling(t *testing.T) {
	for _, line := range []string{batch(cancel(1)), notification("notifications/cancelled", `{"requestId":1.0}`)} {
		c := startAsking(t)
		c.isHeld(1, "w", "tac-1")
		c.fromClient(line)
		c.client(result("tac-1", `{"action":"decline"}`)).gives("record deny of w")
	}
}

func TestAStatelessClientThatDeclinesDenies(t *testing.T) {
	c := start(t)
	c.isAskedInARound(1)
	c.client(write(2, statelessAsking, `"requestState":"tac-1"`, `"inputResponses":{"tac":{"action":"decline"}}`)).
		gives("record deny of w", "judge "+write(2, statelessAsking)+" after w")
}

func TestAStatelessClientIsNamedByEachOfItsCalls(t *testing.T) {
	c := start(t)
	for _, name := range []string{"one", "two", "three"} {
		line := write(1, `"_meta":{`+version+`,"io.modelcontextprotocol/clientInfo":{"name":"`+name+`","version":"1"}}`)
		c.client(line).gives("judge " + line + " from " + name + " 1")
		c.refuses().gives(notRun(1, "no"))
	}
}

func TestAHeldCallKeepsAnIDOfAnySpellingAndIsCancelledByIt(t *testing.T) {
	for _, id := range []string{`1000000`, `7.0`, `-0`, `""`, `"\u0061"`, `"a\/b"`} {
		c := startAsking(t)
		c.client(`{"id":` + id + `,"method":"tools/call"}`).gives("judge …")
		c.defers("w").gives("client gets " + request("tac-1", "elicitation/create", form))
		c.client(`{"id":`+id+`,"method":"ping"}`).gives(warned, invalid(null, "the id …"))
		c.fromClient(notification("notifications/cancelled", `{"requestId":`+id+`}`))
		c.client(result("tac-1", approve)).gives("record approve of w")
	}
}

func TestAVerdictIsRecordedHoweverTheSessionEnds(t *testing.T) {
	for _, end := range []relay.Event{relay.ClientClosed{}, relay.Stop{}, relay.ServerEnded{}} {
		for answer, verdict := range map[string]string{approve: "approve", `{"action":"decline"}`: "deny"} {
			c := startAsking(t)
			c.isHeld(1, "w", "tac-1")
			c.event(end).givesInAnyOrder("close server", notRun(1, "w waits"))
			c.client(result("tac-1", answer)).gives("record " + verdict + " of w")
		}
	}
}
