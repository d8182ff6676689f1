package relay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// many is more than any limit that a list is likely to be given.
const many = 300

func manyOf(item func(int) string) (items []string) {
	for i := range many {
		items = append(items, item(i))
	}
	return items
}

// answersMany has that many calls of level 1 answered and settled, under ids from 1000 on.
func (c *conversation) answersMany(n int) {
	for id := 1000; id < 1000+n; id++ {
		line := fmt.Appendf(nil, `{"id":%d,"method":"m"}`, id)
		ruling := relay.Ruling{Policy: c.policy, Permit: &relay.Permit{Level: 1, Line: line}}
		for _, event := range []relay.Event{
			relay.ClientLine{Text: line}, ruling, ruling, relay.ServerLine{Text: []byte(done(id))}, relay.Written{OK: true}, ruling,
		} {
			c.session.Step(c.now, event)
			c.twin.Step(c.now, event)
		}
	}
}

func TestALateCancellationCountsFor4096AnswersAndARetryForLonger(t *testing.T) {
	c := start(t)
	paused := map[string]string{"a": `"arguments":{"n":2}`, "f": `"arguments":{"n":3}`}
	for name, arguments := range paused {
		c.pauses(name, 1, arguments)
	}
	c.startsTask("b", read(1), "t")
	c.startsTask("c", write(1, `"arguments":{"n":1}`), "u")
	for id, name := range []string{"d", "e"} {
		c.runs(name, call(2+id, "other"))
		c.fromServer(done(2+id), "settle "+name+" done")
	}
	c.answersMany(4095)
	c.fromClient(cancel(2))
	c.fromClient(cancel(3), "reopen e")

	c.client(call(4, "other")).gives("judge …")
	c.refuses("a", "c", "f").gives(notRun(4, "no"))
	c.fromServer(finished("t"), "settle b done")
	c.fromServer(finished("u"), staysOpen("c", "done"))
	for name, arguments := range paused {
		c.client(write(5, state, arguments)).gives("judge input of " + name + " …")
		c.passes().gives("server gets …")
		c.fromServer(done(5), staysOpen(name, "done"))
	}
}

func TestACallIsFollowedAmongManyOthersOfItsKind(t *testing.T) {
	for at, other := range map[string]func(*conversation, int){
		"running": func(c *conversation, id int) { c.runs("b", write(id)) },
		"held":    func(c *conversation, id int) { c.isHeld(id, "v", fmt.Sprint("tac-", id)) },
		"paused":  func(c *conversation, id int) { c.pauses("b", id, fmt.Sprintf(`"arguments":{"n":%d}`, id)) },
		"task":    func(c *conversation, id int) { c.startsTask("b", write(1), fmt.Sprint(id)) },
	} {
		t.Run(at, func(t *testing.T) {
			c := startAsking(t)
			stages[at].reach(c)
			for id := 2; id < many; id++ {
				other(c, id)
			}
			stages[at].goOn(c)
		})
	}
}

func TestACallIsFollowedAmongManyOtherRequests(t *testing.T) {
	for at, stage := range stages {
		t.Run(at, func(t *testing.T) {
			c := startAsking(t)
			stage.reach(c)
			for id := 10; id < 10+many; id++ {
				c.fromClient(ping(id))
				c.fromServer(asksFor(fmt.Sprint(id), "t"))
			}
			stage.goOn(c)
		})
	}
}

func TestEveryMemberOfALongBatchCounts(t *testing.T) {
	c := start(t)
	running(c)
	others := manyOf(func(i int) string { return done(10 + i) })
	c.client(batch(append(others, write(2))...)).gives(batchRefused("…", 2))
	c.fromClient(batch(append(others, cancel(1))...))
	isLeftOpen(c)

	c.fromClient(batch(manyOf(func(i int) string { return ping(10 + i) })...))
	c.client(write(9+many)).gives(warned, invalid(null, "the id …"))
	c.fromServer(batch(others...))
	c.runs("b", write(9+many))
}

func TestEveryOneOfManyRootsIsNotedAsItIs(t *testing.T) {
	uris := slices.Concat(awkward, manyOf(func(i int) string { return fmt.Sprint("file:///", many-i) }), awkward)
	var roots []string
	for _, uri := range uris {
		roots = append(roots, `{"name":"a root","uri":`+quoted(uri)+`}`)
	}
	c := start(t)
	c.slowStore = true
	c.client(result(1, `{"roots":`+batch(roots...)+`}`)).gives("note roots " + fmt.Sprint(uris))
	require.Equal(t, relay.NoteRoots{URIs: uris}, c.task)
}

func TestTheLastOfManyToolsIsHiddenOrOfferedLikeTheFirst(t *testing.T) {
	c := startSupervised(t)
	tools := append(manyOf(func(i int) string { return fmt.Sprintf(`{"name":"tool %d"}`, i) }), writer, unlisted)
	const members = `"_meta":{"n":9007199254740993},"cacheScope":"private",`
	c.fromClient(list("one", "{}"))
	c.server(page("one", members, tools...)).gives("client gets "+page("one", members, writer), noted(tools...))
	c.client(write(1)).gives("judge " + write(1) + " which writes")
}

func TestManyLinesKeepTheirOrderWhileAnswersOvertakeThem(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	for id := 2; id < many; id++ {
		c.client(request(id, "resources/read", "{}"))
		c.fromClient(done(id))
	}
	c.server(page("tac-1", "", writer)).gives(noted(writer), "judge "+write(1)+" which writes")
	refusal := notRun(1, "no")
	for id := 2; id < many; id++ {
		c.refuses().gives(refusal, "judge "+request(id, "resources/read", "{}"))
		refusal = "client gets " + failure(id, rpc.InternalError, "TAC did not run this call: no")
	}
	require.Zero(t, c.session.Backlog())
}

func TestManyCallsAreGivenUpAtOnce(t *testing.T) {
	for why, end := range map[string]relay.Event{"the server did not answer within 1m0s": relay.Tick{}, serverEnded: relay.ServerEnded{}} {
		c := start(t)
		var want []string
		if why == serverEnded {
			want = []string{"close server"}
		}
		for id, name := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
			c.runs(name, write(id))
			want = append(want, unknown(id, name, why))
		}
		c.now = c.now.Add(timeout)
		c.event(end).givesInAnyOrder(want...)
	}
}

func TestATimeLimitOfAnyLengthCountsFromWhenTheCallIsSentOrHeld(t *testing.T) {
	for _, limit := range []time.Duration{time.Millisecond, 1500 * time.Millisecond, 1000 * time.Hour} {
		c := startWith(t, relay.Config{Policy: &policy.Policy{}, Timeout: limit}).initializes(`{"capabilities":{"elicitation":{}}}`)
		c.client(write(1)).gives("judge " + write(1))
		c.permits("a").gives("claim a")
		c.after(limit).passes().gives("server gets " + write(1))
		c.isHeld(2, "w", "tac-1")
		c.after(limit - 1).gives()
		c.after(1).gives(unknown(1, "a", "the server did not answer within "+limit.String()), notRun(2, "w waits"))
	}
}

func TestRoundsTasksAndDialogsOutlastAnyTime(t *testing.T) {
	for _, at := range []string{"cancelled", "timed out", "paused", "task", "task in doubt", "task that asks"} {
		c := start(t)
		stages[at].reach(c)
		c.after(1000 * time.Hour).after(1000 * time.Hour)
		stages[at].goOn(c)
	}
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.after(timeout).gives(notRun(1, "w waits"))
	c.after(1000 * time.Hour).client(result("tac-1", `{"action":"decline"}`)).gives("record deny of w")
}
