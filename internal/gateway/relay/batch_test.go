package relay_test

import (
	"testing"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

func batchRefused(why string, ids ...int) string {
	var answers []string
	for _, id := range ids {
		answers = append(answers, failure(id, rpc.InvalidRequest, notPassed+why))
	}
	return "client gets " + batch(answers...)
}

func TestABatchWithNothingToJudgePassesBothWays(t *testing.T) {
	c := start(t)
	c.fromClient(" " + batch(ping(1), notification("notifications/x", "{}"), done(7), list(2, "{}")))
	c.fromServer(" " + batch(done(1), result(2, `null,"error":{}`)))
	c.fromServer(batch(ping(3)))
}

func TestWithoutSupervisionEveryPageCountsAloneOrInABatch(t *testing.T) {
	for _, wrap := range []func(string) string{func(line string) string { return line }, func(line string) string { return batch(line) }} {
		c := start(t)
		c.fromClient(wrap(list(1, "{}")))
		c.fromServer(wrap(page(1, `"nextCursor":"more",`, reader)))
		c.fromClient(ping(2))
		c.fromServer(wrap(page(2, "", changed)))
		c.fromClient(wrap(list(2, `{"cursor":"more"}`)))
		c.fromServer(wrap(page(2, "", writer)), noted(reader, writer))
		c.client(write(3)).gives("judge " + write(3) + " which writes")
	}
}

func TestABatchWithACallIsRefusedWhole(t *testing.T) {
	c := start(t)
	c.client(batch(write(1))).gives(batchRefused("a tools/call must be sent alone, not in a batch", 1))
	c.client(batch(ping(1), done(7), write(2), cancel(8), ping(3))).gives(batchRefused("a tools/call must be sent alone, not in a batch", 1, 2, 3))
	c.client(batch(request(1, "tasks/update", "{}"), write(2))).gives(batchRefused("a tasks/update must be sent alone, not in a batch", 1, 2))
}

func TestABatchWithADoubtfulMemberIsRefusedWhole(t *testing.T) {
	c := start(t)
	c.client(batch(ping(1), batch(write(2)))).gives(batchRefused("…", 1))
	c.client(batch(`{"id":2,"Method":"tools/call"}`, ping(1))).gives(batchRefused("…", 1))
}

func TestABatchWithoutRequestsGetsOneError(t *testing.T) {
	c := start(t)
	c.client(batch(done(7), notification("tools/call", "{}"))).gives(warned, invalid(null, "a tools/call must be sent alone, not in a batch"))
}

func TestUnderSupervisionToolsAreNotListedInABatch(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(batch(ping(1)))
	c.client(batch(list(2, "{}"))).gives(batchRefused("a tools/list must be sent alone, not in a batch", 2))
}

func TestACancellationCountsInABatch(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.runs("b", write(2))
	c.runs("c", write(3))
	c.fromClient(batch(ping(4), cancel(1), notification("notifications/other", `{"requestId":3}`)))
	c.client(batch(write(5), cancel(2))).gives(batchRefused("…", 5))
	c.fromServer(done(1), staysOpen("a", "done"))
	c.fromServer(done(2), staysOpen("b", "done"))
	c.fromServer(done(3), "settle c done")
}

func TestALateCancellationCountsInABatch(t *testing.T) {
	c := start(t)
	for i, name := range []string{"a", "b"} {
		c.runs(name, write(i))
		c.fromServer(done(i), "settle "+name+" done")
	}
	c.client(batch(cancel(0), cancel(1))).givesInAnyOrder("server gets "+batch(cancel(0), cancel(1)), "reopen a", "reopen b")
}

func TestAnAnswerThatTheGatewayMustReadIsRefusedInABatch(t *testing.T) {
	c := startAsking(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(batch(ping(8), asksFor("q", "t")))
	c.isHeld(2, "w", "tac-1")
	for _, id := range []string{"q", "tac-1"} {
		c.client(batch(result(id, approve))).gives(warned, invalid(null, "this answer must be sent alone, not in a batch"))
	}
	c.fromClient(batch(request("q", "ping", "{}"), done(8)))
}

func TestWhateverIsJudgedIsRefusedAnywhereInABatch(t *testing.T) {
	c := start(t)
	other := notification("notifications/x", "{}")
	for _, method := range append([]string{"files/read", "Tools/Call"}, guarded...) {
		for _, members := range among(request(1, method, `{"notifications":{"resourceSubscriptions":["a"]}}`), other, done(7)) {
			c.client(" \t" + batch(members...)).gives(batchRefused("…", 1))
		}
	}
}

func TestAnIDInUseIsRefusedAnywhereInABatch(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	for _, members := range among(ping(1), done(7), done(8)) {
		c.client(batch(members...)).gives("client gets " + batch(failure(null, rpc.InvalidRequest, notPassed+"the id 1 is that of…")))
	}
}

func TestACancellationOrRootsCountAnywhereInABatch(t *testing.T) {
	c := start(t)
	for _, members := range among(cancel(1), cancel(8), cancel(9)) {
		c.runs("a", write(1))
		c.fromClient(batch(members...))
		c.fromServer(done(1), staysOpen("a", "done"))
	}
	for _, members := range among(result(7, `{"roots":[{"uri":"a"},{"uri":"b"},{"uri":"c"}]}`), ping(8), result(9, `{"roots":[]}`)) {
		c.client(batch(members...)).gives("note roots [a b c]", "server gets "+batch(members...))
		c.fromServer(done(8))
	}
}

func TestABatchMustBeOneLineOfUTF8(t *testing.T) {
	c := start(t)
	for _, line := range []string{batch("\r" + ping(1)), batch(request(1, "ping", "\"\xff\"")), batch(ping(1)) + write(2)} {
		c.client(line).gives(warned, `client gets {"jsonrpc":"2.0","id":…,"error":{"code":-32700,…`)
	}
}

func TestACallMayNotTakeAnIDOfABatchUntilThatIsAnswered(t *testing.T) {
	c := start(t)
	c.fromClient(batch(ping(1), ping(2), ping(3)))
	c.fromServer(batch(ping(1)))
	for id := 1; id <= 3; id++ {
		c.client(write(id)).gives(warned, invalid(null, "the id …"))
	}
	c.fromServer(batch(done(1), done(2), done(9)))
	c.fromServer(done(3))
	for i, name := range []string{"a", "b", "c"} {
		c.runs(name, write(i+1))
	}
}

func TestAServerThatDiesLeavesEachRequestOfABatchAnswered(t *testing.T) {
	c := start(t)
	c.fromClient(batch(ping(1), ping(2), ping(3)))
	c.fromServer(batch(done(2)))
	const why = "TAC has no answer: " + serverEnded
	c.event(relay.ServerEnded{}).
		gives("close server", "client gets "+failure(1, rpc.InternalError, why), "client gets "+failure(3, rpc.InternalError, why))
}

func TestAnAnswerInABatchEndsNoCall(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromClient(ping(2))
	c.fromServer(batch(done(1), done(2)))
	c.runs("b", write(2))
	c.after(timeout).gives(unknown(1, "a", "…"), unknown(2, "b", "…"))
}

func TestAFetchInABatchEndsNoTask(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromClient(batch(fetch(2, "tasks/result", "t"), cancel(2)))
	c.fromServer(done(2))
}
