package relay_test

import (
	"testing"
	"time"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// stage is a point in the life of the call "a", whose id is 1. The call gets there, and later goes on from there.
type stage struct{ reach, goOn func(*conversation) }

func running(c *conversation)     { c.runs("a", write(1)) }
func hasATask(c *conversation)    { c.startsTask("a", write(1), "t") }
func isLeftOpen(c *conversation)  { c.fromServer(done(1), staysOpen("a", "done")) }
func isSettled(c *conversation)   { c.fromServer(done(1), "settle a done") }
func taskIsEnded(c *conversation) { c.fromServer(finished("t"), "settle a done") }

var stages = map[string]stage{
	"running":    {running, isSettled},
	"timing out": {running, func(c *conversation) { c.after(timeout).gives(unknown(1, "a", "…")) }},
	"cancelled":  {func(c *conversation) { running(c); c.fromClient(cancel(1)) }, isLeftOpen},
	"sent again": {func(c *conversation) { running(c); c.isRefused(2, "a") }, isLeftOpen},
	"timed out": {
		func(c *conversation) { running(c); c.after(timeout).gives(unknown(1, "a", "…")) },
		func(c *conversation) { c.server(done(1)).gives(staysOpen("a", "done")) },
	},
	"settled": {func(c *conversation) { running(c); isSettled(c) }, func(c *conversation) { c.fromClient(cancel(1), "reopen a") }},
	"held": {
		func(c *conversation) { c.isHeld(1, "w", "tac-1") },
		func(c *conversation) {
			c.client(result("tac-1", approve)).gives("record approve of w", "judge "+write(1)+" after w")
		},
	},
	"paused": {
		func(c *conversation) { c.pauses("a", 1) },
		func(c *conversation) { c.client(write(2, state)).gives("judge input of a " + write(2, state)) },
	},
	"task":          {hasATask, taskIsEnded},
	"task in doubt": {func(c *conversation) { hasATask(c); c.fromClient(cancel(1)) }, func(c *conversation) { c.fromServer(finished("t"), staysOpen("a", "done")) }},
	"task that asks": {
		func(c *conversation) { hasATask(c); c.fromServer(asksFor("q", "t")) },
		func(c *conversation) { c.client(result("q", "{}")).gives("judge input of a …") },
	},
}

func exchange(line, answer string) func(*conversation) {
	return func(c *conversation) { c.fromClient(line); c.fromServer(answer) }
}

// asides have nothing to do with the call "a", although some bear its id.
var asides = map[string]func(*conversation){
	"a second handshake":        exchange(request(9, "initialize", `{"capabilities":{"elicitation":{}}}`), done(9)),
	"a ping with a string id":   exchange(request("1", "ping", "{}"), result("1", "{}")),
	"a batch":                   exchange(batch(ping(8), done(1)), batch(done(8), ping(1))),
	"a list of tasks":           exchange(request(9, "tasks/list", "{}"), result(9, `{"tasks":[`+status("t", "completed")+`]}`)),
	"a wish to cancel the task": exchange(fetch(9, "tasks/cancel", "t"), result(9, status("t", "cancelled"))),
	"another cancellation":      exchange(cancel("1"), failure(null, rpc.ParseError, "what?")),
	"changes":                   exchange(notification("notifications/roots/list_changed", "{}"), listChanged),
	"the server's request":      func(c *conversation) { c.fromServer(ping(1)); c.fromClient(failure(1, 1, "no")) },
	"a request without params":  func(c *conversation) { c.fromServer(`{"jsonrpc":"2.0","id":1,"method":"roots/list"}`) },
	"the server's cancellation": func(c *conversation) { c.fromServer(cancel(1)); c.fromServer(cancel("q")) },
	"the server's log":          func(c *conversation) { c.server("error: id 1").gives("warn …") },
	"a level for the log": func(c *conversation) {
		exchange(request(9, "logging/setLevel", `{"level":"debug"}`), done(9))(c)
		c.server("token=private").gives("warn …")
	},
	"a line that is too long": func(c *conversation) { c.event(relay.ServerOverflow{}).gives() },
	"a line that is no JSON":  func(c *conversation) { c.client("x").gives(warned, "client gets …") },
	"a new policy":            func(c *conversation) { c.policy = accepting(c.t).With(nil); c.after(time.Second).gives() },
	"a refusal": func(c *conversation) {
		c.client(read(9)).gives("judge …")
		c.stillWaits("v").gives(notRun(9, "v still waits"))
	},
	"new roots": func(c *conversation) { c.client(result(1, `{"roots":[]}`)).gives("note roots []", "server gets …") },
	"a listing": func(c *conversation) {
		c.fromClient(list(9, "{}"))
		c.fromServer(page(9, "", reader), noted(reader))
	},
	"another call": func(c *conversation) {
		c.runs("b", write(9, `"arguments":{"n":1}`))
		c.fromServer(failure(9, 1, "no"), "settle b failed")
		c.fromClient(cancel(9), "reopen b")
	},
	"another task": func(c *conversation) {
		c.runs("b", read(9))
		c.fromServer(startsTask(9, "u"))
		c.fromServer(finished("u"), "settle b done")
	},
}

func TestNothingElseInASessionChangesWhatBecomesOfACall(t *testing.T) {
	for at, stage := range stages {
		for name, aside := range asides {
			t.Run(at+"/"+name, func(t *testing.T) {
				c := startAsking(t)
				stage.reach(c)
				aside(c)
				stage.goOn(c)
			})
		}
	}
}

func TestATaskStaysOpenHoweverTheSessionEnds(t *testing.T) {
	for _, first := range []relay.Event{relay.ClientClosed{}, relay.Stop{}, relay.ServerEnded{}} {
		c := start(t)
		hasATask(c)
		c.event(first).gives("close server")
		c.event(relay.ServerEnded{}).gives()
	}
}

func TestDoubtCountsAfterAStopAndAfterTheServersEnd(t *testing.T) {
	for _, end := range []relay.Event{relay.Stop{}, relay.ServerEnded{}} {
		c := start(t)
		for id, name := range []string{"a", "b", "c"} {
			c.runs(name, write(id))
		}
		c.fromClient(cancel(0))
		c.slowClient = true
		for id := range 3 {
			c.fromServer(failure(id, 1, "no"))
		}
		c.event(end).gives("close server")
		c.written(true).gives(staysOpen("a", "failed"))
		c.written(true).gives("settle b failed")
		c.written(false).gives(staysOpen("c", "failed"))
	}
}

func TestACallTimesOutWhateverElseTheSessionWaitsFor(t *testing.T) {
	for _, waits := range []func(*conversation){
		func(c *conversation) { c.client(write(2)).gives("judge …") },
		func(c *conversation) { c.isHeld(2, "w", "tac-1") },
		func(c *conversation) { c.fromServer(request(1, "sampling/createMessage", "{}")) },
		func(c *conversation) { c.slowClient = true; c.fromServer(ping(8)) },
		func(c *conversation) { c.event(relay.Stop{}).gives("close server") },
	} {
		c := startAsking(t)
		running(c)
		c.after(timeout / 2)
		waits(c)
		c.after(timeout / 2).gives(unknown(1, "a", "…"))
	}
}

func TestARetryPutsACallInDoubtAlthoughItsIDWasUsedAgain(t *testing.T) {
	c := start(t)
	c.answersMany(2)
	running(c)
	c.client(read(2)).gives("judge " + read(2))
	c.client(write(1))
	c.fromServer(done(1))
	c.refuses().gives(notRun(2, "no"), "judge "+write(1))
	c.refuses("a").gives(notRun(1, "no"), staysOpen("a", "done"))
}
