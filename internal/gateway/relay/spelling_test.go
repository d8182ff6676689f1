package relay_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// awkward texts differ, but would be the same if they were trimmed, cut, folded or decoded.
var awkward = []string{
	"t", "T", " t", "t ", "t.1", "t.2", "t#1", "t,1", "t/", "t/1", "t:1", "t+1", "t 1", "t%201", "%s", "-t", `t"`, `t\`, "t\n", "t\x00", "t\x7f",
	"\u00e9", "e\u0301", "<&>", "1", "01", "null", "tac-t", strings.Repeat("t", 300) + "1", strings.Repeat("t", 300) + "2",
}

func quoted(text string) string { return string(encode(text)) }

// nameAt names the call that bears an awkward text.
func nameAt(i int) string { return string(rune('a' + i)) }

func TestCallsAndTasksWithSimilarIDsAreKeptApart(t *testing.T) {
	c := start(t)
	for i, text := range awkward {
		c.runs(nameAt(i), request(text, "tools/call", `{"name":"write"}`))
	}
	for _, text := range awkward {
		c.fromServer(result(text, `{"task":{"taskId":`+quoted(text)+`}}`))
		c.fromServer(request(text, "elicitation/create", strings.Replace(relatedTo("t"), `"t"`, quoted(text), 1)))
	}
	for i, text := range awkward {
		name, task := nameAt(i), `{"taskId":`+quoted(text)
		c.client(result(text, "{}")).gives("judge input of " + name + " …")
		c.passes().gives("server gets " + result(text, "{}"))
		c.client(request(1, "tasks/update", task+`}`)).gives("judge input of " + name + " …")
		c.refuses().gives("client gets " + failure(1, rpc.InternalError, notPassed+"no"))
		c.fromServer(notification("notifications/tasks", task+`,"status":"completed"}`), "settle "+name+" done")
		c.fromClient(cancel(text), "reopen "+name)
	}
}

func TestARoundNeedsTheVeryStateThatTheServerGave(t *testing.T) {
	for _, other := range awkward[1:] {
		c, given := start(t), `"requestState":`+quoted(other)
		running(c)
		c.fromServer(needsInput(1, given))
		c.client(write(2, given)).gives("judge input of a " + write(2, given))
		c.passes().gives("server gets " + write(2, given))
		c.fromServer(needsInput(2, given))
		c.client(write(3, `"requestState":"t"`)).gives("settle a failed", "judge "+write(3, `"requestState":"t"`))
	}
}

func TestToolsAndCursorsWithSimilarNamesAreKeptApart(t *testing.T) {
	c := start(t)
	var tools []string
	params := "{}"
	for i, text := range awkward {
		tools = append(tools, fmt.Sprintf(`{"name":%s,"description":"is %d","inputSchema":{"n":%[2]d}}`, quoted(text), i))
		c.fromClient(list(1, params))
		c.fromServer(page(1, `"nextCursor":`+quoted(text)+`,`, tools[i]))
		params = `{"cursor":` + quoted(text) + `}`
	}
	c.fromClient(list(1, params))
	c.fromServer(page(1, ""), noted(tools...))
	for i, text := range awkward {
		c.client(request(1, "tools/call", `{"name":`+quoted(text)+`}`)).gives(fmt.Sprint("judge … which is ", i))
		require.Equal(t, rpc.Decode[policy.Tool]([]byte(tools[i])), c.task.(relay.Judge).Tool)
		c.refuses().gives(notRun(1, "no"))
	}
}

func TestARefusalAndAQuestionCarryAnyText(t *testing.T) {
	c := startAsking(t)
	for i, text := range append(awkward, strings.Repeat("\u00e9", 5000)) {
		c.client(write(1)).gives("judge " + write(1))
		c.rules(relay.Ruling{Refusal: text, Waits: "w", Question: text}).
			gives("client gets " + request(fmt.Sprint("tac-", i+1), "elicitation/create", strings.Replace(form, quoted(`May "it" run?`), quoted(text), 1)))
		c.after(timeout).gives(notRun(1, text))
	}
}

func TestNoControlCharacterMayStandInAMethod(t *testing.T) {
	c := start(t)
	for r := range rune(256) {
		if unicode.IsControl(r) {
			c.client(fmt.Sprintf(`{"method":"tools\u%04x/call"}`, r)).gives("warn refused a message: the method is no name", invalid(null, "the method is no name"))
		}
	}
}

var word = regexp.MustCompile(`"[a-zA-Z][^"]*"`)

// layouts write a message in other ways that mean the same.
var layouts = map[string]func(string) string{
	"spaced": func(line string) string { return " \t" + strings.ReplaceAll(line, `":`, "\" :\t") + " \r" },
	"escaped": func(line string) string {
		return word.ReplaceAllStringFunc(line, func(w string) string { return fmt.Sprintf(`"\u%04x%s`, w[1], strings.ReplaceAll(w[2:], "/", `\/`)) })
	},
	"long": func(line string) string { return `{"padding":"` + strings.Repeat("x", 70_000) + `",` + line[1:] },
}

func TestAMessageCountsInAnyLayout(t *testing.T) {
	for name, as := range layouts {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			c.client(as(write(1))).gives("judge " + as(write(1)))
			c.permits("a").gives("claim a")
			c.passes().gives("server gets " + as(write(1)))
			c.fromServer(as(needsInput(1, state)))
			c.client(as(write(2, state))).gives("judge input of a " + as(write(2, state)))
			c.passes().gives("server gets " + as(write(2, state)))
			c.fromServer(as(startsTask(2, "t")))
			c.fromServer(as(asksFor("q", "t")))
			answer := as(result("q", `{"roots":[{"uri":"a"}]}`))
			c.client(answer).gives("note roots [a]", "judge input of a …")
			c.passes().gives("server gets " + answer)
			c.fromServer(as(finished("t")), "settle a done")
			c.fromClient(as(cancel(2)), "reopen a")

			c.runs("b", write(3))
			c.fromServer(as(result(3, `{"isError":true}`)), "settle b failed")
			c.client(batch(strings.TrimSpace(as(write(4))))).gives(batchRefused("…", 4))
			for _, params := range []string{"\r{}", "\"\xff\"", `{},"Method":"tools/call"`} {
				c.client(as(request(5, "ping", params))).gives(warned, "client gets …")
			}

			c = startSupervised(t)
			c.looksUp("")
			c.fromServer(as(listChanged))
			c.client(write(2)).gives("server gets " + list("tac-2", "{}"))
		})
	}
}

func TestWhatAResultOnlyQuotesDoesNotChangeItsEnding(t *testing.T) {
	c := start(t)
	for _, members := range []string{
		`"isError":true`, `"error":{"code":1}`, `"resultType":"input_required"`, `"task":{"taskId":"t"}`, `"method":"ping","id":2`,
	} {
		running(c)
		c.fromServer(result(1, `{"structuredContent":{`+members+`},"content":[{`+members+`}]}`), "settle a done")
	}
	for _, members := range []string{`"status":"failed"`, `"result":{"isError":true}`, `"error":"none"`, state, `"resultType":"other"`, `"task":{}`} {
		running(c)
		c.fromServer(result(1, "{"+members+"}"), "settle a done")
	}
	for _, code := range []int{rpc.ParseError, rpc.InvalidRequest, rpc.MethodNotFound, -32602, rpc.InternalError, -32800, -32001, 0} {
		running(c)
		c.fromServer(failure(1, code, "no"), "settle a failed")
		running(c)
		c.fromClient(cancel(1))
		c.fromServer(failure(1, code, "no"), staysOpen("a", "failed"))
	}
}

func TestACallReturnsFromADialogWithAllItsOwnParams(t *testing.T) {
	c := start(t)
	c.isAskedInARound(1)
	const own = `{` + statelessAsking + `,"arguments":{"n":9007199254740993,"requestState":"1.50"},"name":"other","task":{}`
	c.client(request("two", "prompts/get", own+`,"requestState":"tac-1","inputResponses":{"tac":`+approve+`}}`)).
		gives("record approve of w", "judge "+request("two", "prompts/get", own+"}")+" after w")
}

func TestATimeToLiveCountsFromTheStartOfAListingAndYieldsToAChange(t *testing.T) {
	for _, tc := range []struct {
		life, between string
		holds         bool
	}{
		{"1000.5", ping(8), true}, {"1e12", ping(8), true}, {"1e12", listChanged, false},
		{"1000", ping(8), false}, {"0", ping(8), false}, {"-1", ping(8), false},
	} {
		c := startSupervised(t)
		c.fromClient(list(1, "{}"))
		c.fromServer(result(1, `{"nextCursor":"more","tools":[`+writer+`],"ttlMs":`+tc.life+`}`))
		c.after(time.Second).fromServer(tc.between)
		c.fromClient(list(2, `{"cursor":"more"}`))
		c.fromServer(result(2, `{"tools":[],"ttlMs":5000}`), noted(writer))
		if c.client(write(3)); tc.holds {
			c.gives("judge " + write(3) + " which writes")
		} else {
			c.gives("server gets " + list("tac-1", "{}"))
		}
	}
}

func TestAListingIsNotedWhateverPartOfItChanges(t *testing.T) {
	c := start(t)
	for _, tools := range [][]string{
		{writer}, {`{"name":"write","description":"writes","inputSchema":{}}`}, {`{"name":"write","description":"writes","annotations":{}}`}, {writer, reader}, {writer},
	} {
		c.fromClient(list(1, "{}"))
		c.fromServer(page(1, "", tools...), noted(tools...))
	}
	c.fromClient(list(1, "{}"))
	c.server(page(1, "")).gives("client gets "+page(1, ""), "note tools null")
	c.client(write(2)).gives("judge " + write(2))
}
