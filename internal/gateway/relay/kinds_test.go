package relay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/internal/gateway/relay"
)

// kind is a conversation about the call "a", which has a certain method, level and params.
type kind struct {
	*conversation
	method, params string
	level          int
}

// privateAnswer has content, which no warning may repeat.
var privateAnswer = result(1, `{"content":[{"type":"text","text":"private"}]}`)

func (k kind) line(id int, more ...string) string {
	return request(id, k.method, "{"+strings.Join(append(more, k.params, `"name":"write"`), ",")+"}")
}

func (k kind) isSent() {
	k.t.Helper()
	k.client(k.line(1)).gives("judge " + k.line(1) + "…")
	permit := k.permit("a")
	permit.Level = k.level
	k.rules(relay.Ruling{Permit: permit}).gives("claim a")
	k.passes().gives("server gets " + k.line(1))
}

// inDoubt is what becomes of the call if the client may not have seen its end.
func (k kind) inDoubt() string {
	if k.level == 0 {
		return "settle a done"
	}
	return staysOpen("a", "done")
}

// courses are the ways in which a call that was sent may go on.
var courses = map[string]func(kind){
	"fails, and is cancelled after the server's end": func(k kind) {
		k.fromServer(failure(1, 1, "private"), "settle a failed")
		k.event(relay.ServerEnded{}).gives("close server")
		k.fromClient(cancel(1), slices.Repeat([]string{"reopen a"}, min(k.level, 1))...)
	},
	"is cancelled": func(k kind) {
		k.fromClient(cancel(1))
		k.fromServer(privateAnswer, k.inDoubt())
	},
	"times out and keeps its id": func(k kind) {
		k.after(timeout).gives("client gets …TAC does not know whether this call ran…")
		for _, method := range strings.Fields("initialize ping tools/list tasks/get tasks/result tasks/cancel tools/call") {
			k.client(request(1, method, "{}")).gives("warn refused a message: the id 1 is that of a request that has not been answered",
				invalid(null, "the id 1 is that of a request that has not been answered"))
		}
		k.server(privateAnswer).gives(k.inDoubt())
	},
	"has its next round refused": func(k kind) {
		k.fromServer(needsInput(1, state))
		k.client(k.line(2, state, `"inputResponses":{"r":{"roots":[]}}`)).gives("note roots []", "judge input of a …")
		k.refuses().gives("settle a failed", "client gets …TAC did not run this call: no…")
	},
	"begins again and is deferred": func(k kind) {
		k.fromServer(needsInput(1, state))
		k.client(k.line(2)).gives("settle a failed", "judge "+k.line(2)+"…")
		k.defers("w").gives("client gets …elicitation/create…")
	},
	"starts a task that asks early and late, and fails": func(k kind) {
		k.fromServer(asksFor("early", "t"))
		k.fromServer(startsTask(1, "t"))
		k.fromServer(asksFor("late", "t"))
		k.client(batch(result("early", "{}"))).gives(warned, invalid(null, "this answer must be sent alone, not in a batch"))
		for _, line := range []string{result("early", "{}"), result("late", "{}"), update(2, "t")} {
			k.client(line).gives("judge input of a …")
			k.refuses().gives("… gets …" + notPassed + "no…")
		}
		k.fromServer(notification("notifications/tasks", status("t", "failed")), "settle a failed")
	},
	"starts a task and is sent again": func(k kind) {
		k.fromServer(startsTask(1, "t"))
		k.isRefused(2, "a")
		k.fromServer(finished("t"), k.inDoubt())
	},
}

func TestACallTakesTheSameCourseWhateverItsModeMethodLevelAndParams(t *testing.T) {
	for mode, begin := range map[string]func(*testing.T) *conversation{"unsupervised": start, "supervised": startSupervised} {
		for _, method := range strings.Fields("tools/call resources/read resources/subscribe prompts/get completion/complete files/write") {
			for _, params := range []string{`"argument":{"name":"a","value":""},"ref":{}`, `"task":{"ttl":1000}`, statelessAsking} {
				for _, level := range []int{0, 3} {
					for name, course := range courses {
						t.Run(fmt.Sprintf("%s %s %.10s %d %s", mode, method, params, level, name), func(t *testing.T) {
							k := kind{begin(t).initializes(`{"capabilities":{"elicitation":{}}}`), method, params, level}
							k.fromClient(list(9, "{}"))
							k.fromServer(result(9, `{"tools":[`+writer+`],"ttlMs":3600000}`), noted(writer))
							k.isSent()
							course(k)
						})
					}
				}
			}
		}
	}
}
