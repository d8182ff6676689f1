package relay_test

import (
	"testing"

	"github.com/tac/tac/internal/gateway/rpc"
)

func startsTask(id int, task string) string {
	return result(id, `{"task":{"taskId":"`+task+`","status":"working"}}`)
}

func status(task, status string) string { return `{"taskId":"` + task + `","status":"` + status + `"}` }

func finished(task string) string {
	return notification("notifications/tasks/status", status(task, "completed"))
}

func fetch(id int, method, task string) string { return request(id, method, `{"taskId":"`+task+`"}`) }

func relatedTo(task string) string {
	return `{"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"` + task + `"}}}`
}

func asksFor(id, task string) string { return request(id, "elicitation/create", relatedTo(task)) }

func update(id int, task string) string {
	return request(id, "tasks/update", `{"taskId":"`+task+`",`+input+`}`)
}

// startsTask has a call with the id 1 sent, which the server answers with a task.
func (c *conversation) startsTask(name, line, task string) {
	c.t.Helper()
	c.runs(name, line)
	c.fromServer(startsTask(1, task))
}

func TestATaskEndsWhenTheClientHasFetchedItsEnd(t *testing.T) {
	for answer, ending := range map[string]string{
		`{"status":"completed"}`: "done", `{"status":"completed","result":{}}`: "done",
		`{"status":"failed"}`: "failed", `{"status":"completed","result":{"isError":true}}`: "failed",
	} {
		c := start(t)
		c.startsTask("a", write(1), "t")
		c.fromClient(fetch(2, "tasks/get", "t"))
		c.fromServer(result(2, answer), "settle a "+ending)
	}
}

func TestATaskEndsWhenTheClientHasFetchedItsResult(t *testing.T) {
	for answer, ending := range map[string]string{`{}`: "done", `{"isError":true}`: "failed"} {
		c := start(t)
		c.startsTask("a", write(1), "t")
		c.fromClient(fetch(2, "tasks/result", "t"))
		c.fromServer(result(2, answer), "settle a "+ending)
	}
}

func TestATaskEndsWhenTheServerSaysSo(t *testing.T) {
	for _, method := range []string{"notifications/tasks", "notifications/tasks/status"} {
		c := start(t)
		c.runs("a", write(1))
		c.fromServer(result(1, `{"resultType":"task","taskId":"t","status":"working"}`))
		c.startsTask("b", write(1), "u")
		c.fromServer(notification(method, status("t", "failed")), "settle a failed")
		c.fromServer(notification(method, status("t", "completed")))
		c.fromServer(notification(method, status("u", "completed")), "settle b done")
	}
}

func TestAResultThatOnlyMentionsATaskEndsItsCall(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromServer(result(1, `{"resultType":"complete","taskId":"t"}`), "settle a done")
}

func TestATaskThatIsUnfinishedOrCancelledStaysOpen(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.after(2 * timeout).gives()
	for _, said := range []string{
		status("t", "working"), status("t", "input_required"), status("t", "cancelled"), `{"taskId":"t","status":"working","result":{"isError":true}}`,
	} {
		c.fromServer(notification("notifications/tasks/status", said))
		c.fromClient(fetch(2, "tasks/get", "t"))
		c.fromServer(result(2, said))
	}
	c.fromServer(finished("t"), "settle a done")
}

func TestOnlyNewsOfTheTaskItselfEndsIt(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(finished("T"))
	c.fromServer(notification("notifications/progress", status("t", "completed")))
	for _, method := range []string{"tasks/get", "tasks/result"} {
		c.fromClient(fetch(2, method, "other"))
		c.fromServer(result(2, status("t", "completed")))
		c.fromClient(fetch(2, method, "t"))
		c.fromServer(failure(2, rpc.InternalError, "try again"))
	}
	c.fromClient(fetch(2, "tasks/cancel", "t"))
	c.fromServer(result(2, status("t", "completed")))
	c.fromServer(finished("t"), "settle a done")
}

func TestAFetchThatWasCancelledEndsNoTask(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromClient(fetch(2, "tasks/result", "t"))
	c.fromClient(cancel(2))
	c.fromServer(done(2))
	c.fromServer(finished("t"), "settle a done")
}

func TestATaskWhoseEndCannotBeWrittenStaysOpen(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.slowClient = true
	c.fromClient(fetch(2, "tasks/result", "t"))
	c.fromServer(done(2))
	c.written(false).gives(staysOpen("a", "done"))
	c.fromServer(finished("t"))
	c.written(false).gives(staysOpen("a", "done"))
}

func TestATaskThatTheClientMayNotKnowOfEndsOnlyWhenItIsFetched(t *testing.T) {
	resend := func(c *conversation) { c.isRefused(2, "a") }
	nothing := func(*conversation) {}
	for _, doubt := range []struct{ beforeTheAnswer, afterIt func(*conversation) }{
		{resend, nothing},
		{nothing, resend},
		{nothing, func(c *conversation) { c.fromClient(cancel(1)) }},
		{nothing, func(c *conversation) { c.isRefused(1, "a") }},
	} {
		c := start(t)
		c.runs("a", write(1))
		doubt.beforeTheAnswer(c)
		c.fromServer(startsTask(1, "t"))
		doubt.afterIt(c)
		c.fromServer(finished("t"), staysOpen("a", "done"))
		c.fromClient(fetch(3, "tasks/get", "t"))
		c.fromServer(result(3, status("t", "completed")), "settle a done")
	}
}

func TestATaskThatStartsAfterItsCallWasCancelledIsNotFollowed(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromClient(cancel(1))
	c.fromServer(startsTask(1, "t"), staysOpen("a", "done"))
	c.fromClient(fetch(2, "tasks/result", "t"))
	c.fromServer(done(2))
}

func TestATaskIsSettledOnce(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromClient(fetch(2, "tasks/result", "t"))
	c.slowClient = true
	c.fromServer(finished("t"))
	c.fromServer(done(2))
	c.written(true).gives("settle a done")
	c.written(true).gives()
}

func TestALateCancellationReopensATaskUnlessTheClientHasFetchedIt(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(finished("t"), "settle a done")
	c.fromClient(cancel(1), "reopen a")

	c.startsTask("b", write(1), "u")
	c.fromClient(fetch(2, "tasks/result", "u"))
	c.fromServer(done(2), "settle b done")
	c.fromClient(cancel(1))
}

func TestAnUpdateIsJudgedAsTheTasksCallWithThatInput(t *testing.T) {
	c := start(t)
	const arguments = `"arguments":{"n":1}`
	c.startsTask("a", write(1, arguments), "t")
	c.client(update(2, "t")).gives("judge input of a " + write(2, arguments, input))
	c.refuses().gives("client gets " + failure(2, rpc.InternalError, notPassed+"no"))
	c.client(update(3, "t")).gives("judge input of a " + write(3, arguments, input))
	c.passes().gives("server gets " + update(3, "t"))
	c.fromServer(done(3))
	c.fromServer(finished("t"), "settle a done")
}

func TestAnUpdateOfNoTaskThatIsUnderWayIsRefused(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(finished("t"), "settle a done")
	for _, task := range []string{"t", "other", ""} {
		c.client(update(2, task)).gives("client gets " + failure(2, rpc.InternalError, notPassed+"no call that is under way here has started this task"))
	}
}

func TestAnAmbiguousUpdateIsRefused(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	for params, key := range map[string]string{
		`{"TaskID":"t"}`: "TaskID", `{"taskId":"t","taskId":"u"}`: "taskId", `{"taskId":"t","InputResponses":{}}`: "InputResponses",
	} {
		c.client(request(2, "tasks/update", params)).gives("client gets " + failure(2, rpc.InternalError, notPassed+"…"+key+"…"))
	}
}

func TestAnAnswerToATasksQuestionIsJudgedAsInput(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	judged := "judge input of a " + request("q", "tools/call", `{"inputResponses":{"answer":{"path":"/etc"}},"name":"write"}`)
	c.fromServer(asksFor("q", "t"))
	c.client(result("q", `{"path":"/etc"}`)).gives(judged)
	c.refuses().gives("server gets " + failure("q", rpc.InternalError, notPassed+"no"))
	c.fromServer(asksFor("q", "t"))
	c.client(result("q", `{"path":"/etc"}`)).gives(judged)
	c.passes().gives("server gets " + result("q", `{"path":"/etc"}`))
}

func TestOtherAnswersDuringATaskPassUnjudged(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(asksFor("q", "t"))
	c.fromClient(failure("q", rpc.InternalError, "nobody is there"))
	c.fromServer(request("q", "ping", "{}"))
	c.fromClient(result("q", "{}"))
	c.fromServer(asksFor("t", "other"))
	c.fromClient(result("t", "{}"))
	c.fromServer(notification("notifications/progress", relatedTo("t")))
	c.fromClient(batch(failure(null, rpc.ParseError, "what?")))
}

func TestAnAnswerToATaskThatHasEndedIsRefused(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.fromServer(asksFor("q", "t"))
	c.fromServer(finished("t"), "settle a done")
	c.client(result("q", "{}")).gives("server gets " + failure("q", rpc.InternalError, notPassed+"its task has ended"))
}

func TestRootsInATasksInputAreNotedBeforeItIsJudged(t *testing.T) {
	c := start(t)
	c.startsTask("a", write(1), "t")
	c.slowStore = true
	c.fromServer(request("q", "roots/list", relatedTo("t")))
	c.client(result("q", `{"roots":[{"uri":"file:///a"}]}`)).gives("note roots [file:///a]")
	c.passes().gives("judge input of a …")
}

func TestTasksAndTheirQuestionsAreKeptApart(t *testing.T) {
	c := start(t)
	for _, name := range []string{"a", "b", "c"} {
		c.startsTask(name, write(1), "task "+name)
	}
	c.fromServer(batch(asksFor("a", "task a"), asksFor("b", "task b"), asksFor("c", "task c")))
	for _, name := range []string{"b", "a", "c"} {
		c.client(result(name, "{}")).gives("judge input of " + name + " …")
		c.passes().gives("server gets " + result(name, "{}"))
		for range 3 {
			c.client(update(2, "task "+name)).gives("judge input of " + name + " " + write(2, input))
			c.passes().gives("server gets " + update(2, "task "+name))
			c.fromServer(done(2))
		}
		c.fromClient(fetch(3, "tasks/result", "task "+name))
		c.fromServer(done(3), "settle "+name+" done")
	}
}

func TestATaskOfLevel0HasItsInputJudged(t *testing.T) {
	c := start(t)
	c.startsTask("a", read(1), "t")
	c.client(update(2, "t")).gives("judge input of a " + read(2, input))
	c.refuses().gives("client gets " + failure(2, rpc.InternalError, notPassed+"no"))
	c.fromServer(finished("t"), "settle a done")
}
