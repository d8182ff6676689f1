package relay_test

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

func TestACallIsJudgedClaimedSentAnsweredAndSettled(t *testing.T) {
	c := start(t)
	c.slowClient = true
	const line = ` {"id":"one", "params":{"name":"write","arguments":{ "n":9007199254740993,"t":"\u00e9<&>" }},"method":"tools/call","extra":1}` + "\r"
	const answer = `{"jsonrpc":"2.0", "id":"\u006fne", "result":{ "n":1.50 }}`
	c.client(line).gives("judge " + line)
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + line)
	c.server(answer).gives("client gets " + answer)
	c.written(true).gives("settle a done")
}

func TestTheServerGetsThePermitsLine(t *testing.T) {
	c := start(t)
	c.client(write(1, `"unapproved":1`)).gives("judge " + write(1, `"unapproved":1`))
	permit := c.permit("a")
	permit.Line = []byte(write(1))
	c.rules(relay.Ruling{Permit: permit}).gives("claim a")
	require.Equal(t, relay.Claim{Permit: permit}, c.task)
	c.passes().gives("server gets " + write(1))
}

func TestACallWhoseClaimIsRefusedIsNotSent(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	c.permits("a").gives("claim a")
	c.refuses().gives(notRun(1, "no"))
	c.after(timeout).gives()
}

func TestARefusalOfACallThatAsksForATaskIsAnError(t *testing.T) {
	c := start(t)
	c.client(write(1, `"task":{}`)).gives("judge " + write(1, `"task":{}`))
	c.refuses().gives("client gets " + failure(1, rpc.InternalError, "TAC did not run this call: no"))
}

func TestAnAmbiguousCallIsJudgedSoThatItCounts(t *testing.T) {
	c := start(t)
	for _, line := range []string{write(1, `"name":"read"`), write(1, `"arguments":["/etc/passwd"]`), request(1, "tools/call", "7")} {
		c.client(line).gives("judge " + line)
		c.refuses().gives(notRun(1, "no"))
	}
}

func TestAnErrorOrAFailedResultEndsACallAsFailed(t *testing.T) {
	c := start(t)
	for answer, ending := range map[string]string{
		failure(1, 1, "no"): "failed", result(1, `{"isError":true}`): "failed", result(1, `{"isError":false}`): "done", result(1, "null"): "done",
		result(1, `null,"error":{"code":1}`): "failed", result(1, `null,"error":null`): "done", result(1, `{"isError":true,"status":500}`): "failed",
	} {
		c.runs("a", write(1))
		c.fromServer(answer, "settle a "+ending)
	}
}

func TestCallsOverlap(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.runs("b", write(2))
	c.fromServer(ping(1))
	c.fromServer(result("1", "{}"))
	c.fromServer(done(2), "settle b done")
	c.fromServer(done(1), "settle a done")
	c.fromServer(done(1))
}

func TestTheClientsLinesKeepTheirOrderWhileTheStoreIsBusy(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	c.client(ping(2))
	c.client(done(7))
	c.client(cancel(1))
	c.fromServer(ping(8))
	c.permits("a").gives("claim a")
	c.passes().gives("server gets "+write(1), "server gets "+ping(2), "server gets "+done(7), "server gets "+cancel(1))
}

func TestASubscriptionIsDoneOnceItIsSent(t *testing.T) {
	c := start(t)
	listen := request(1, "subscriptions/listen", `{"notifications":{"resourceSubscriptions":["file:/a"]}}`)
	c.client(listen).gives("judge " + listen)
	c.permits("a").gives("claim a")
	c.passes().gives("server gets "+listen, "settle a done")
	c.after(timeout).gives()
	c.fromServer(done(1))
}

func TestAResultWaitsUntilItsOwnAnswerIsWritten(t *testing.T) {
	c := start(t)
	c.slowClient = true
	c.runs("a", write(1))
	c.runs("b", write(2))
	c.runs("c", read(3))
	c.fromServer(ping(8))
	c.fromServer(done(1))
	c.fromServer(done(2))
	c.fromServer(done(3))
	c.written(true).gives()
	c.written(true).gives("settle a done")
	c.written(false).gives(staysOpen("b", "done"))
	c.written(false).gives("settle c done") // Level 0 may run again.
}

func TestAnAnswerCountsAsWrittenAlthoughALaterLineFails(t *testing.T) {
	c := start(t)
	c.slowClient = true
	c.runs("a", write(1))
	c.client(write(2)).gives("judge " + write(2))
	c.fromServer(done(1))
	c.fromServer(ping(8))
	c.written(true)
	c.written(false)
	c.refuses().gives(notRun(2, "no"), "settle a done")
}

func TestACancelledCallStaysOpenAboveLevel0(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.runs("b", read(2))
	c.runs("c", write(3))
	c.fromClient(cancel(1))
	c.fromClient(cancel(2))
	c.fromClient(cancel("3"))
	c.fromClient(notification("notifications/cancelled", "{}"))
	c.isRefused(4)
	c.fromServer(failure(1, 1, "cancelled"), staysOpen("a", "failed"))
	c.fromServer(done(2), "settle b done")
	c.fromServer(done(3), "settle c done")
	c.fromClient(cancel(1)) // It has no result to undo.
}

func TestACallThatIsSentAgainStaysOpen(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.runs("b", write(2))
	c.runs("c", write(3))
	c.fromClient(ping(4))
	c.isRefused(5, "a", "b")
	c.fromServer(done(1), staysOpen("a", "done"))
	c.fromServer(done(2), staysOpen("b", "done"))
	c.fromServer(done(3), "settle c done")
}

func TestARetryThatTheLastLookRefusesPutsTheFirstCallInDoubt(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(write(2)).gives("judge " + write(2))
	c.permits("b").gives("claim b")
	c.refuses("a").gives(notRun(2, "no"))
	c.fromServer(done(1), staysOpen("a", "done"))
}

func TestARetryThatCameBeforeTheAnswerCountsHoweverBusyTheStoreIs(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(read(2)).gives("judge " + read(2))
	c.client(write(3))
	c.fromServer(done(1))
	c.refuses().gives(notRun(2, "no"), "judge "+write(3))
	c.refuses("a").gives(notRun(3, "no"), staysOpen("a", "done"))
}

func TestACancellationThatCameBeforeTheAnswerCountsHoweverBusyTheStoreIs(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(read(2)).gives("judge " + read(2))
	c.client(cancel(1))
	c.fromServer(done(1))
	c.refuses().gives(notRun(2, "no"), "server gets "+cancel(1), staysOpen("a", "done"))
}

func TestACallThatComesAfterTheAnswerIsJudgedAfterTheResult(t *testing.T) {
	c := start(t)
	c.slowClient, c.slowStore = true, true
	c.runs("a", write(1))
	c.fromServer(done(1))
	c.client(write(2))
	c.written(true).gives("settle a done")
	c.passes().gives("judge " + write(2))
}

func TestACallThatTimesOutStaysOpenAboveLevel0(t *testing.T) {
	c := start(t)
	const why = "the server did not answer within 1m0s"
	c.runs("a", write(1))
	c.runs("b", read(2))
	c.after(time.Second)
	c.runs("c", write(3))
	c.after(timeout - time.Second - 1).gives()
	c.after(1).gives(unknown(1, "a", why), unknown(2, "b", why))
	c.after(time.Hour).gives(unknown(3, "c", why))

	c.client(write(1)).gives(warned, invalid(null, "the id 1 is that of…"))
	c.server(done(1)).gives(staysOpen("a", "done"))
	c.server(failure(2, 1, "no")).gives("settle b failed")
	c.server(startsTask(3, "t")).gives(staysOpen("c", "done"))
}

func TestOnlyACallThatTheClientWaitsForTimesOut(t *testing.T) {
	c := start(t)
	c.fromClient(ping(1))
	c.runs("a", write(2))
	c.fromClient(cancel(2))
	c.after(timeout).gives()
	c.fromServer(done(1))
}

func TestACancellationThatCrossesTheAnswerReopensTheCallOnce(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromServer(done(1), "settle a done")
	c.runs("b", read(2))
	c.fromServer(done(2), "settle b done")
	c.fromClient(cancel(2))
	c.fromClient(cancel(1), "reopen a")
	c.fromClient(cancel(1))
}

func TestACallIsReopenedBeforeItsRetryIsJudged(t *testing.T) {
	c := start(t)
	c.slowStore = true
	c.runs("a", write(1))
	c.fromServer(done(1), "settle a done")
	c.client(cancel(1))
	c.client(write(2))
	c.passes().gives("server gets "+cancel(1), "reopen a")
	c.passes().gives("judge " + write(2))
}

func TestACancellationIsOfTheLatestRequestWithItsID(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromServer(done(1), "settle a done")
	c.fromClient(ping(1))
	c.fromServer(done(1))
	c.fromClient(cancel(1))

	c.runs("b", write(2))
	c.fromServer(done(2), "settle b done")
	c.fromClient(done(2))
	c.client(request(2, "Tools/Call", "{}")).gives(warned, invalid(2, "…"))
	c.fromClient(cancel(2), "reopen b")
}

func TestASettledCallIsRememberedWithoutItsContent(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	permit := c.permit("a")
	permit.Payload = make([]byte, 1000)
	payload, line := weak.Make(&permit.Payload[0]), weak.Make(&permit.Line[0])
	c.rules(relay.Ruling{Permit: permit}).gives("claim a")
	c.passes().gives("server gets " + write(1))
	c.fromServer(done(1), "settle a done")
	runtime.GC()
	require.Nil(t, payload.Value())
	require.Nil(t, line.Value())
	c.fromClient(cancel(1), "reopen a")
}

func TestRootsAreNotedBeforeTheServerGetsThem(t *testing.T) {
	c := start(t)
	c.slowStore = true
	for line, roots := range map[string]string{
		result("r", `{"roots":[{"uri":"file:///a"},{"uri":"file:///b"}]}`): "[file:///a file:///b]",
		result("r", `{"roots":[]}`):                                        "[]",
		batch(done(7), result(8, `{"roots":[{"uri":"file:///a"}]}`), result(9, `{"roots":[{"uri":"file:///b"}]}`)): "[file:///a file:///b]",
	} {
		c.client(line).gives("note roots " + roots)
		c.passes().gives("server gets " + line)
	}
}

func TestRootsThatComeWithACallAreNotedBeforeItIsJudged(t *testing.T) {
	c := start(t)
	c.slowStore = true
	line := write(1, `"inputResponses":{"y":{"roots":[{"uri":"file:///b"}]},"x":{"roots":[{"uri":"file:///a"}]},"z":{}}`)
	c.client(line).gives("note roots [file:///a file:///b]")
	c.passes().gives("judge " + line)
}

func TestDoubtKeepsACallOpenAtEveryLevelAbove0WhateverItsMethodAndEnding(t *testing.T) {
	for level := 1; level <= 3; level++ {
		for _, method := range []string{"tools/call", "resources/read", "resources/subscribe", "prompts/get", "completion/complete", "files/write"} {
			for answer, ending := range map[string]string{done(1): "done", failure(1, 1, "no"): "failed", result(1, `{"isError":true}`): "failed"} {
				c, line := start(t), request(1, method, `{"name":"write"}`)
				runs := func(name string) {
					c.client(line).gives("judge " + line)
					permit := c.permit(name)
					permit.Level = level
					c.rules(relay.Ruling{Permit: permit}).gives("claim " + name)
					c.passes().gives("server gets " + line)
				}
				runs("a")
				c.fromClient(cancel(1))
				c.fromServer(answer, staysOpen("a", ending))
				runs("b")
				c.after(timeout).gives("client gets …TAC does not know whether this call ran…")
				c.server(answer).gives(staysOpen("b", ending))
				runs("c")
				c.fromServer(answer, "settle c "+ending)
				c.fromClient(cancel(1), "reopen c")
			}
		}
	}
}

func TestACancellationFindsItsCallUnderAnySpellingOfTheID(t *testing.T) {
	for id, spelt := range map[string]string{`0`: `-0`, `10`: `1e1`, `1.0`: `1`, `"a"`: `"\u0061"`, `"\u0041"`: `"A"`, `""`: `""`} {
		c := start(t)
		line, answer := `{"id":`+id+`,"method":"tools/call","params":{"name":"write"}}`, `{"jsonrpc":"2.0","id":`+spelt+`,"result":{}}`
		cancellation := notification("notifications/cancelled", `{"reason":"late","requestId":`+spelt+`}`)
		c.runs("a", line)
		c.fromClient(cancellation)
		c.fromServer(answer, staysOpen("a", "done"))
		c.runs("b", line)
		c.fromServer(answer, "settle b done")
		c.fromClient(cancellation, "reopen b")
	}
}

func TestALateCancellationOutlastsOtherAnswersAndAnyTime(t *testing.T) {
	c := start(t)
	for id, name := range []string{"a", "b", "c"} {
		c.runs(name, write(id))
		c.fromServer(done(id), "settle "+name+" done")
	}
	c.after(100 * timeout)
	c.fromClient(cancel(1), "reopen b")
	c.fromClient(cancel(0), "reopen a")
	c.fromClient(cancel(2), "reopen c")
}

func TestDoubtOutlastsRefusalsOnAccountOfOtherCalls(t *testing.T) {
	c := start(t)
	names := []string{"a", "b", "c", "d"}
	for id, name := range names {
		c.runs(name, write(id))
	}
	c.isRefused(9, "c", "a", "b")
	c.isRefused(9, "d")
	c.isRefused(9)
	for id, name := range names {
		c.fromServer(done(id), staysOpen(name, "done"))
	}
}

func TestNeitherTicksNorProgressExtendATimeLimit(t *testing.T) {
	c := start(t)
	for id, name := range []string{"a", "b", "c"} {
		c.runs(name, write(9-id, `"_meta":{"progressToken":1}`))
		c.fromServer(notification("notifications/progress", `{"progressToken":1}`))
		c.after(timeout / 4).gives()
	}
	for id, name := range []string{"a", "b", "c"} {
		c.after(timeout / 4).gives(unknown(9-id, name, "…"))
	}
}

func TestRootsAreNotedEveryTime(t *testing.T) {
	c := start(t)
	for _, uri := range []string{"file:///a", "file:///b%20c+d", "file:///a"} {
		line := result("r", `{"roots":[{"uri":"`+uri+`"}]}`)
		c.client(line).gives("note roots ["+uri+"]", "server gets "+line)
	}
}
