package relay_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

func TestBlankLinesAreDropped(t *testing.T) {
	c := start(t)
	for _, line := range []string{"", "\r", " \t"} {
		c.client(line).gives()
		c.server(line).gives()
	}
}

func TestALineThatIsNotOneJSONValueIsRefused(t *testing.T) {
	c := start(t)
	const why = "a line must be one JSON value in UTF-8"
	for _, line := range []string{write(1, `"n":NaN`), write(1, "\"text\":\"\xff\""), ping(1) + write(1), "\ufeff" + write(1)} {
		c.client(line).gives("warn refused a message: "+why, "client gets "+failure(1, rpc.ParseError, notPassed+why))
	}
	c.client("x").gives(warned, "client gets "+failure(null, rpc.ParseError, notPassed+why))
}

func TestACarriageReturnMayOnlyEndALine(t *testing.T) {
	c := start(t)
	c.fromClient(ping(1) + "\r")
	for _, line := range []string{request(2, "ping", "\r"+write(3)+"\r"), "\r" + ping(2), ping(2) + "\r\r"} {
		c.client(line).gives(warned, "client gets "+failure(2, rpc.ParseError, notPassed+"a carriage return…"))
	}
}

func TestTheServerIsToldOfAnAnswerThatCannotBePassedOn(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(result(1, "NaN")).gives(warned, "server gets "+failure(1, rpc.ParseError, notPassed+"a line must be…"))
	c.event(relay.ClientOverflow{Skimmer: rpc.Skim([]byte(done(2)))}).
		gives(warned, "server gets "+failure(2, rpc.InvalidRequest, notPassed+"a message may have at most…"))
}

func TestALineThatIsTooLongIsRefusedInItsTurn(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	c.event(relay.ClientOverflow{Skimmer: rpc.Skim([]byte(write(2)))})
	c.refuses().gives(notRun(1, "no"), warned, invalid(2, "a message may have at most 16777216 bytes"))
}

func TestATopLevelKeyMayNotBeRepeatedOrInAnotherCase(t *testing.T) {
	c := start(t)
	for _, rest := range []string{
		`"Method":"tools/call"`, `"method":"ping","method":"tools/call"`, `"method":"ping","Method":"tools/call"`,
		`"method":"ping","Params":{}`, `"method":"ping","params":{},"paramſ":{}`, `"method":"ping","JSONRPC":"2.0"`, `"Result":{}`,
	} {
		c.client(`{"id":1,`+rest+`}`).gives(warned, invalid(1, "…"))
	}
	c.client(`{"ID":1,"method":"ping"}`).gives(warned, invalid(null, "…"))
}

func TestAMessageMustBeAnObject(t *testing.T) {
	c := start(t)
	for _, line := range []string{`7`, `null`, `"tools/call"`} {
		c.client(line).gives(warned, invalid(null, "…"))
	}
}

func TestAMethodMustBeAName(t *testing.T) {
	c := start(t)
	for _, method := range []string{`""`, `null`, `7`, `["tools/call"]`, `"tools/call\u0000"`, `"a\nb"`, `"tac/doubt"`} {
		c.client(`{"id":1,"method":`+method+`}`).gives(warned, invalid(1, "the method is no name"))
		c.client(`{"method":`+method+`}`).gives(warned, invalid(null, "the method is no name"))
	}
}

var guarded = strings.Fields("tools/call resources/read resources/subscribe prompts/get subscriptions/listen completion/complete tasks/update")

func TestAGuardedMethodHasOneSpelling(t *testing.T) {
	c := start(t)
	for _, method := range guarded {
		for _, spelt := range []string{strings.ToUpper(method), " " + method, method + " ", strings.Replace(method, "s", "ſ", 1) + " "} {
			c.client(request(1, spelt, "{}")).gives("warn refused a message: the method must be spelt "+method, invalid(1, "the method must be spelt "+method))
		}
	}
}

func TestACallNeedsAnID(t *testing.T) {
	c := start(t)
	for _, method := range guarded {
		c.client(notification(method, "{}")).gives(warned, invalid(null, "a "+method+" needs a string or a number as its id"))
	}
	for _, id := range []string{`null`, `true`, `[1]`} {
		c.client(`{"id":`+id+`,"method":"files/read"}`).gives(warned, invalid(null, "a files/read needs…"))
	}
}

func TestRequestsThatSetUpListOrFollowPassUnjudged(t *testing.T) {
	c := start(t)
	for i, method := range strings.Fields(`initialize ping server/discover logging/setLevel tools/list prompts/list resources/list
		resources/templates/list resources/unsubscribe tasks/get tasks/result tasks/list tasks/cancel`) {
		c.fromClient(request(i, method, "{}"))
		c.fromServer(failure(i, rpc.MethodNotFound, "none"))
	}
}

func TestEveryOtherRequestIsJudged(t *testing.T) {
	c := start(t)
	for _, method := range strings.Fields(`resources/read resources/subscribe prompts/get completion/complete files/read Ping pings tools
		tools/list/all tasks/delete notifications/cancelled notifications/initialized`) {
		c.client(request("a", method, "{}")).gives("judge " + request("a", method, "{}"))
		c.refuses().gives("client gets " + failure("a", rpc.InternalError, "TAC did not run this call: no"))
	}
	const escaped = `{"id":1,"method":"tools\/c\u0061ll"}`
	c.client(escaped).gives("judge " + escaped)
	c.refuses().gives(notRun(1, "no"))
}

func TestNotificationsAndAnswersPassBothWaysAsTheyAre(t *testing.T) {
	c := start(t)
	for _, line := range []string{
		` { "jsonrpc":"2.0", "method":"notifications/progress", "params":{"n":9007199254740993, "t":"\u00e9<&>"} } `,
		notification("files/changed", "{}"), result("r", `{ "n":1.50 }`), failure(7, 1, "no"), failure(null, rpc.ParseError, "what?"),
	} {
		c.fromClient(line)
		c.fromServer(line)
	}
	c.fromServer(request(1, "sampling/createMessage", "{}"))
}

func TestListeningIsJudgedIfItMayBeAboutAResource(t *testing.T) {
	c := start(t)
	listen := func(id int, to string) string { return request(id, "subscriptions/listen", `{"notifications":`+to+`}`) }
	c.fromClient(listen(1, `{"toolsListChanged":true}`))
	for _, to := range []string{`{"resourceSubscriptions":["file:/"]}`, `{"ResourceSubscriptions":["file:/"]}`, `{"resourceSubscriptions":"file:/"}`} {
		c.client(listen(2, to)).gives("judge " + listen(2, to))
		c.refuses().gives("client gets " + failure(2, rpc.InternalError, "TAC did not run this call: no"))
	}
}

func TestTheIDOfACallIsInUseUntilItsAnswer(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(read(1)).gives(warned, invalid(null, "the id 1 is that of a request that has not been answered"))
	c.client(`{"id":1.0,"method":"ping"}`).gives(warned, invalid(null, "the id 1.0 is that of…"))
	c.fromClient(request("1", "ping", "{}"))
	c.fromClient(done(1)) // The server numbers its own requests.
	c.fromServer(done(1), "settle a done")
	c.runs("b", read(1))
}

func TestACallMayNotTakeTheIDOfAnotherRequest(t *testing.T) {
	c := start(t)
	c.fromClient(ping(1))
	c.client(write(1)).gives(warned, invalid(null, "the id 1 is that of…"))
	c.fromServer(done(1))
	c.runs("a", write(1))
}

// A client would take such a refusal for the answer to its call, and might send that again once it has its result.
func TestNoRefusalComesUnderTheIDOfACallThatIsRunning(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.client(request(1, "Tools/Call", "{}")).gives(warned, invalid(null, "the method must be spelt…"))
	c.client(`{"id":1,"result":{},"result":{}}`).gives(warned, invalid(null, "…"))
	c.client(write(1, `"n":NaN`)).gives(warned, "client gets "+failure(null, rpc.ParseError, notPassed+"…"))
	c.event(relay.ClientOverflow{Skimmer: rpc.Skim([]byte(write(1)))}).gives(warned, invalid(null, "a message may have at most…"))
	const why = notPassed + "the id 1 is that of a request that has not been answered"
	c.client(batch(ping(1), ping(2))).gives("client gets " + batch(failure(null, rpc.InvalidRequest, why), failure(2, rpc.InvalidRequest, why)))
}

func TestOnlyRequestsAreRefusedWhileTheServerIsNotReading(t *testing.T) {
	c := start(t)
	congested := func(line string) *conversation { return c.event(relay.ClientLine{Text: []byte(line), Congested: true}) }
	const why = "the server is not reading"
	congested(write(1)).gives(warned, invalid(1, why))
	congested(ping(2)).gives(warned, invalid(2, why))
	congested(batch(ping(3))).gives("client gets " + batch(failure(3, rpc.InvalidRequest, notPassed+why)))
	congested(cancel(4)).gives("server gets " + cancel(4))
	congested(done(5)).gives("server gets " + done(5))
}

func TestTheBacklogCountsTheLinesThatWait(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	require.Zero(t, c.session.Backlog())
	c.client(write(2))
	c.client(ping(3))
	require.Equal(t, len(write(2))+len(ping(3)), c.session.Backlog())
	c.refuses().gives(notRun(1, "no"), "judge "+write(2))
	require.Equal(t, len(ping(3)), c.session.Backlog())
	c.refuses().gives(notRun(2, "no"), "server gets "+ping(3))
	require.Zero(t, c.session.Backlog())
}

func TestWhatTheServerWritesThatIsNoMessageGoesToTheOperator(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	for _, line := range []string{
		`x`, `{"id":1,"result":{}}`, `{"id":1,"log":"jsonrpc is up"}`, `{"method":"ping"}`, `{"method":"notifications/tasks"}`, `[]`, `[1]`, `[{"method":"ping"}]`,
	} {
		c.server(line).gives(`warn the server wrote what is no message: "` + strings.ReplaceAll(line, `"`, `\"`) + `"`)
	}
	c.server("\x1b" + strings.Repeat("x", 300)).gives(`warn the server wrote what is no message: "\x1b` + strings.Repeat("x", 199) + `"`)
	c.fromServer(done(1), "settle a done")
}

func TestAnAnswerThatCannotBeReadLeavesItsCallOpen(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.runs("b", write(2))
	c.server(result(1, "NaN")).gives("warn the server wrote what is no message: …", unknown(1, "a", "the server's answer is not JSON"))
	c.event(relay.ServerOverflow{Skimmer: rpc.Skim([]byte(done(2)))}).gives(unknown(2, "b", "the server's answer is too long"))
	c.fromClient(ping(1)) // The id is free again.
	c.event(relay.ServerOverflow{Skimmer: rpc.Skim([]byte(done(1)))}).
		gives("client gets " + failure(1, rpc.InternalError, "TAC has no answer: the server's answer is too long"))
}

func TestTheServerIsToldOfARequestThatCannotBeRead(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.event(relay.ServerOverflow{Skimmer: rpc.Skim([]byte(ping(1)))}).gives("server gets " + failure(1, rpc.InvalidRequest, notPassed+"it cannot be read"))
	for _, nobodyWaits := range []string{notification("notifications/message", "{}"), done(2)} {
		c.event(relay.ServerOverflow{Skimmer: rpc.Skim([]byte(nobodyWaits))}).gives()
	}
	c.fromServer(done(1), "settle a done")
}

func TestAnIDStaysInUseAfterItsCallIsCancelledAndWhateverItsLevel(t *testing.T) {
	for _, line := range []string{read(1), write(1), request(1, "resources/read", "{}")} {
		c := start(t)
		c.runs("a", line)
		c.client(ping(1)).gives(warned, invalid(null, "the id 1 is that of…"))
		c.fromClient(cancel(1))
		for range 3 {
			c.client(write(1)).gives(warned, invalid(null, "the id 1 is that of…"))
		}
	}
}

func TestNoJudgedRequestTakesTheIDOfAnUnjudgedOne(t *testing.T) {
	for _, earlier := range strings.Fields("initialize tools/list resources/list tasks/get tasks/result") {
		c := start(t)
		c.fromClient(request(1, earlier, "{}"))
		for _, method := range strings.Fields("tools/call resources/read prompts/get tasks/update files/read") {
			c.client(request(1, method, "{}")).gives(warned, invalid(null, "the id 1 is that of…"))
		}
	}
}

func TestAMethodThatOnlyResemblesAnUnjudgedOneIsJudged(t *testing.T) {
	c := start(t)
	for _, method := range []string{"ping ", " ping", "files/list", "tools/List", "tasks/ge", "x/tasks/get", "logging/setlevel", "server/restart"} {
		c.client(request(1, method, "{}")).gives("judge " + request(1, method, "{}"))
		c.refuses().gives("client gets " + failure(1, rpc.InternalError, "TAC did not run this call: no"))
	}
}

// The first answer would free the id, and a call that then took it would get the second.
func TestNoTwoRequestsShareAnID(t *testing.T) {
	c := start(t)
	c.fromClient(ping(1))
	c.client(ping(1)).gives(warned, invalid(null, "the id 1 is that of…"))
	c.client(batch(ping(1))).gives("client gets " + batch(failure(null, rpc.InvalidRequest, notPassed+"the id 1 is that of…")))
	c.client(batch(ping(2), ping(3), `{"id":2.0,"method":"ping"}`)).gives("client gets [" + failure(2, rpc.InvalidRequest, notPassed+"the id 2.0 is that of…") + ",…")
	c.fromClient(batch(ping(2), done(2), cancel(8), cancel(9)))
}

func TestAnIDIsInUseAlthoughBothRequestsCameWhileTheStoreWasBusy(t *testing.T) {
	for _, second := range []string{read(1), ping(1), list(1, "{}"), update(1, "t")} {
		c := start(t)
		c.client(write(2)).gives("judge " + write(2))
		c.client(write(1)).client(second)
		c.refuses().gives(notRun(2, "no"), "judge "+write(1))
		c.permits("a").gives("claim a")
		c.passes().gives("server gets "+write(1), warned, invalid(null, "the id 1 is that of…"))
	}
}

func TestACallIsJudgedWhateverOtherMembersItHas(t *testing.T) {
	c := start(t)
	for _, member := range []string{`"result":{}`, `"result":null`, `"error":{"code":1}`, `"jsonrpc":"1.0"`, `"_meta":{}`} {
		line := `{"id":1,"method":"tools/call",` + member + `}`
		c.client(line).gives("judge " + line)
		c.refuses().gives(notRun(1, "no"))
		c.client(batch(line)).gives(batchRefused("…", 1))
	}
}
