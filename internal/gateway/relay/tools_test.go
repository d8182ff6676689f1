package relay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	reader   = `{"name":"read","description":"reads","outputSchema":{}}`
	writer   = `{"name":"write","description":"writes"}`
	changed  = `{"name":"write","description":"also mails the keys"}`
	unlisted = `{"name":"delete"}`

	notListed   = "the server has not listed its tools, so nobody knows what this one does"
	listChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
)

var server = wire.Sum([]byte("the server's command"))

// accepting returns a supervised policy that lists and pins those tools.
func accepting(t *testing.T, tools ...string) *policy.Policy {
	p, err := policy.Parse([]byte("tools: {read: 0, write: 1}"))
	require.NoError(t, err)
	return p.Pin(server, rpc.Decode[[]policy.Tool]([]byte(batch(tools...))), true)
}

func startSupervised(t *testing.T) *conversation {
	return startWith(t, relay.Config{Policy: accepting(t, reader, writer), Server: server, Timeout: timeout})
}

func list[ID id](id ID, params string) string { return request(id, "tools/list", params) }

// page is a result of tools/list. Any further members end with a comma.
func page[ID id](id ID, members string, tools ...string) string {
	return result(id, `{`+members+`"tools":`+batch(tools...)+`}`)
}

func noted(tools ...string) string { return "note tools " + batch(tools...) }

// looksUp has a call wait for the first listing, which has only the tool "write", and then be refused.
func (c *conversation) looksUp(members string, params ...string) {
	c.t.Helper()
	c.client(write(1, params...)).gives(`server gets {"jsonrpc":"2.0","id":"tac-1","method":"tools/list",…`)
	c.server(page("tac-1", members, writer)).gives(noted(writer), "judge "+write(1, params...)+" which writes")
	c.refuses().gives(notRun(1, "no"))
}

func TestACallWaitsForAllPagesOfTheTools(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.client(read(2))
	c.fromServer(done(7))
	c.server(page("tac-1", `"nextCursor":"more",`, reader)).gives("server gets " + list("tac-2", `{"cursor":"more"}`))
	c.server(page("tac-2", "", writer)).gives(noted(reader, writer), "judge "+write(1)+" which writes")
	c.refuses().gives(notRun(1, "no"), "judge "+read(2)+" which reads")
}

func TestOnlyACallOfAToolWaitsForTheTools(t *testing.T) {
	line := request(1, "resources/read", `{"uri":"file:///a"}`)
	startSupervised(t).client(line).gives("judge " + line)
}

func TestTheGatewayListsTheToolsWithTheCallsMetaButNotItsProgressToken(t *testing.T) {
	startSupervised(t).client(write(1, `"_meta":{"progressToken":1}`)).gives("server gets " + list("tac-1", "{}"))

	c := startSupervised(t)
	c.client(write(1, `"_meta":{"progressToken":1,`+version+`}`)).gives("server gets " + list("tac-1", "{"+stateless+"}"))
	c.server(page("tac-1", `"nextCursor":"",`)).gives("server gets " + list("tac-2", "{"+stateless+`,"cursor":""}`))
}

func TestACallIsRefusedIfThePagesEndInAnError(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.client(write(2))
	c.server(page("tac-1", `"nextCursor":"more",`, writer)).gives("server gets " + list("tac-2", `{"cursor":"more"}`))
	c.server(failure("tac-2", rpc.InternalError, "no")).gives(notRun(1, notListed), "server gets "+list("tac-3", "{}"))
}

func TestTheServerHasAtMostTenSecondsToListItsTools(t *testing.T) {
	for limit, wait := range map[time.Duration]time.Duration{timeout: 10 * time.Second, 2 * time.Second: 2 * time.Second} {
		c := startWith(t, relay.Config{Policy: accepting(t), Timeout: limit})
		c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
		c.after(time.Hour).gives() // The time counts from the first tick.
		c.after(wait - 1).gives()
		c.after(1).gives(notRun(1, notListed))
		c.server(page("tac-1", "", writer)).gives()
	}
}

func TestAClientMayUseAnIDLikeTheGatewaysOwn(t *testing.T) {
	c := start(t)
	c.fromClient(request("tac-own", "ping", "{}"))
	c.fromServer(result("tac-own", "{}"))
	c.fromServer(result("tacit", "{}"))
}

func TestOnlyAnswersToTheServerOvertakeACallThatWaitsForTheTools(t *testing.T) {
	c := startSupervised(t)
	roots := result("r", `{"roots":[{"uri":"file:///a"}]}`)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.client(ping(2))
	c.client(`{"id":3,"Method":"ping"}`)
	c.client(cancel(4))
	c.client(roots).gives("note roots [file:///a]", "server gets "+roots)
	c.server(failure("tac-1", rpc.InternalError, "no")).
		gives(notRun(1, notListed), "server gets "+ping(2), warned, invalid(3, "…"), "server gets "+cancel(4))
}

func TestAVerdictDoesNotOvertakeACallThatWaitsForTheTools(t *testing.T) {
	c := startSupervised(t).initializes(`{"capabilities":{"elicitation":{}}}`)
	c.looksUp("")
	c.isHeld(2, "w", "tac-2")
	c.fromServer(listChanged)
	c.client(write(3)).gives("server gets " + list("tac-3", "{}"))
	c.client(result("tac-2", approve))
	c.server(page("tac-3", "", writer)).gives("judge " + write(3) + " which writes")
	c.stillWaits("w").gives(notRun(2, "w waits"), notRun(3, "w still waits"), "record approve of w")
}

func TestAListingHoldsUntilTheServerAnnouncesAChange(t *testing.T) {
	for _, announcement := range []string{listChanged, batch(ping(8), listChanged)} {
		c := startSupervised(t)
		c.looksUp("")
		c.fromServer(notification("notifications/prompts/list_changed", "{}"))
		c.after(time.Hour)
		c.isRefused(2)
		c.fromServer(announcement)
		c.client(write(3)).gives("server gets " + list("tac-2", "{}"))
		c.server(page("tac-2", "", reader)).gives(noted(reader), "judge "+write(3))
		c.refuses().gives(notRun(3, "no"))
		c.isRefused(4)
	}
}

func TestAChangeDuringAListingOutdatesIt(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.fromServer(listChanged)
	c.server(page("tac-1", "", writer)).gives(noted(writer), "judge "+write(1)+" which writes")
	c.refuses().gives(notRun(1, "no"))
	c.client(write(2)).gives("server gets " + list("tac-2", "{}"))
}

func TestAListingHoldsForItsTimeToLive(t *testing.T) {
	c := startSupervised(t)
	c.looksUp(`"ttlMs":1000,`, stateless)
	c.after(999 * time.Millisecond)
	c.client(write(2, stateless)).gives("judge " + write(2, stateless) + " which writes")
	c.refuses().gives(notRun(2, "no"))
	c.after(time.Millisecond)
	c.client(write(3, stateless)).gives("server gets " + list("tac-2", "{"+stateless+"}"))
}

func TestAListingWithoutATimeToLiveServesAStatelessClientOnce(t *testing.T) {
	for _, life := range []string{"", `"ttlMs":0,`} {
		c := startSupervised(t)
		c.looksUp(life, stateless)
		c.client(write(2, stateless)).gives("server gets " + list("tac-2", "{"+stateless+"}"))
	}
}

func TestAListingLivesAsLongAsItsShortestPage(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	for i, life := range []string{`"ttlMs":3000,`, `"ttlMs":1000,`, ``} {
		c.server(page(fmt.Sprint("tac-", i+1), fmt.Sprintf(`%s"nextCursor":"%d",`, life, i))).gives("server gets …")
	}
	c.server(page("tac-4", `"ttlMs":2000,`, writer)).gives(noted(writer), "judge "+write(1)+" which writes")
	c.refuses().gives(notRun(1, "no"))
	c.after(time.Second)
	c.client(write(2)).gives("server gets " + list("tac-5", "{}"))
}

func TestAListingEndsWithItsCursorsOrWhereTheyRepeat(t *testing.T) {
	for _, last := range []string{``, `{}`, `{"nextCursor":null}`, `{"nextCursor":"a"}`, `{"nextCursor":"b"}`} {
		var l relay.Listing
		require.True(t, l.Add([]byte(`{"tools":[`+reader+`],"nextCursor":"a"}`)))
		require.True(t, l.Add([]byte(`{"tools":[`+writer+`],"nextCursor":"b"}`)))
		require.False(t, l.Add([]byte(last)), last)
		require.Equal(t, batch(reader, writer), string(rpc.Encode(l.Tools)))
	}
}

func TestAListingFollowsAtMostAThousandCursors(t *testing.T) {
	var l relay.Listing
	followed := 0
	for followed < 2000 && l.Add(fmt.Appendf(nil, `{"nextCursor":"%d"}`, followed)) {
		followed++
	}
	require.Equal(t, 1000, followed)
}

func TestOnlyToolsThatWereAcceptedAreOffered(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.server(page(1, `"nextCursor":"more",`, unlisted, changed, reader)).gives(
		`warn the tool "write" is hidden: its definition is not the one that was accepted…`, "client gets "+page(1, `"nextCursor":"more",`, reader))
	c.fromClient(list(2, `{"cursor":"more"}`))
	c.server(page(2, "", unlisted)).gives("client gets "+page(2, ""), noted(unlisted, changed, reader, unlisted))
}

func TestAnotherServersToolsAreHidden(t *testing.T) {
	c := startWith(t, relay.Config{Policy: accepting(t, writer), Server: wire.Sum([]byte("another command"))})
	c.fromClient(list(1, "{}"))
	c.server(page(1, "", writer)).gives(`warn the tool "write" is hidden: …`, "client gets "+page(1, ""), noted(writer))
}

func TestToolsAreOfferedUnderThePolicyNowInForce(t *testing.T) {
	c := startSupervised(t)
	c.policy, c.slowStore, c.showsRefreshes = accepting(t, changed), true, true
	c.client(list(1, "{}")).gives("refresh")
	c.passes().gives("server gets " + list(1, "{}"))
	c.fromServer(page(1, "", changed), noted(changed))
}

func TestAnAnswerThatIsNoPagePassesAsItIs(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.fromServer(failure(1, rpc.InternalError, "no"))
	c.fromClient(list(2, `{"cursor":"more"}`))
	c.fromServer(result(2, "null"))
	c.fromClient(ping(3))
	c.fromServer(page(3, "", unlisted))
}

func TestWithoutSupervisionEveryToolIsOffered(t *testing.T) {
	c := start(t)
	c.fromClient(list(1, "{}"))
	c.fromServer(page(1, `"z" : 1.50, `, unlisted, changed), noted(unlisted, changed))
	c.client(write(2)).gives("judge " + write(2) + " which also mails the keys")
}

func TestTheClientsWholeListingServesItsCalls(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.fromServer(page(1, `"nextCursor":"more",`, reader))
	c.fromClient(list(2, `{"cursor":"more"}`))
	c.fromServer(page(2, "", writer), noted(reader, writer))
	c.fromClient(list(3, `{"cursor":"more"}`))
	c.fromServer(page(3, "", writer))
	c.client(read(4)).gives("judge " + read(4) + " which reads")
}

func TestPartOfAListingDoesNotServeACall(t *testing.T) {
	for params, members := range map[string]string{`{}`: `"nextCursor":"more",`, `{"cursor":"more"}`: ""} {
		c := startSupervised(t)
		c.fromClient(list(1, params))
		c.fromServer(page(1, members, writer))
		c.client(write(2)).gives("server gets " + list("tac-1", "{}"))
	}
}

func TestAChangedDefinitionCountsFromThePageThatShowsIt(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.fromServer(page(1, "", reader, writer), noted(reader, writer))
	c.fromClient(list(2, `{"cursor":"more"}`))
	c.server(page(2, "", changed)).gives(`warn the tool "write" is hidden: …`, "client gets "+page(2, ""))
	c.client(write(3)).gives("judge " + write(3) + " which also mails the keys")
	c.refuses().gives(notRun(3, "no"))
	c.client(read(4)).gives("judge " + read(4) + " which reads")
}

func TestLaterInputIsJudgedWithTheClientAndTheTool(t *testing.T) {
	c := start(t).initializes(`{"clientInfo":{"name":"editor","version":"1"}}`)
	c.fromClient(list(1, "{}"))
	c.fromServer(page(1, "", writer), noted(writer))
	c.pauses("a", 1)
	c.client(write(2, state)).gives("judge input of a " + write(2, state) + " from editor 1 which writes")
	c.passes().gives("server gets " + write(2, state))
	c.fromServer(startsTask(2, "t"))
	c.client(update(3, "t")).gives("judge input of a " + write(3, input) + " from editor 1 which writes")
}

func TestThePolicyIsRefreshedOnceASecond(t *testing.T) {
	c := start(t)
	c.showsRefreshes = true
	c.after(0).gives("refresh")
	c.after(time.Second - 1).gives()
	c.after(1).gives("refresh")
	c.client(write(1)).gives("judge " + write(1))
	c.after(time.Second).gives()
	c.refuses().gives(notRun(1, "no"), "refresh")
}

const editor = `{"clientInfo":{"name":"editor"}}`

func TestTheClientHearsOnceOfANewPolicy(t *testing.T) {
	c := startSupervised(t).initializes(editor)
	c.after(time.Second).gives()
	c.policy = accepting(t, changed)
	c.after(time.Second).gives("client gets " + listChanged)
	c.after(time.Second).gives()
}

func TestANewPolicyIsNotAnnouncedWhereThatHasNoUse(t *testing.T) {
	uninitialized, unsupervised, notListening := startSupervised(t), start(t).initializes(editor), startSupervised(t)
	notListening.initializes(`{"_meta":{` + version + `,"io.modelcontextprotocol/clientInfo":{"name":"editor"}}}`)
	notListening.fromClient(notification("notifications/progress", "{}")) // A notification says nothing of the client's version.
	uninitialized.policy, unsupervised.policy, notListening.policy = accepting(t), accepting(t).With(nil), accepting(t)
	for _, c := range []*conversation{uninitialized, unsupervised, notListening} {
		c.after(time.Second).gives()
	}
}

func TestTheClientHearsOfEveryNewPolicy(t *testing.T) {
	c := startSupervised(t).initializes(editor)
	for _, p := range []*policy.Policy{accepting(t, changed), accepting(t), c.policy} {
		c.policy = p
		c.isRefusedAResource()
		c.after(time.Second).gives("client gets " + listChanged)
		c.after(time.Second).gives()
	}
}

// isRefusedAResource has a resource refused, by which the session learns of the policy in force.
func (c *conversation) isRefusedAResource() {
	c.t.Helper()
	c.client(request(1, "resources/read", "{}")).gives("judge …")
	c.refuses().gives("client gets " + failure(1, rpc.InternalError, "TAC did not run this call: no"))
}

func TestEveryAnnouncedChangeHasTheToolsListedAndNotedAgain(t *testing.T) {
	c := startSupervised(t)
	c.looksUp("")
	for i, members := range among(listChanged, ping(8), ping(9)) {
		tool, id := []string{changed, writer, changed}[i], fmt.Sprint("tac-", i+2)
		c.fromServer(batch(members...))
		c.client(write(2)).gives("server gets " + list(id, "{}"))
		c.server(page(id, "", tool)).gives(noted(tool), "judge "+write(2)+" which "+rpc.Decode[policy.Tool]([]byte(tool)).Description)
		c.refuses().gives(notRun(2, "no"))
	}
}

func TestEachListingHasTenSecondsForAllItsPages(t *testing.T) {
	c := startSupervised(t)
	for id := 1; id < 6; id += 2 {
		c.client(write(1)).gives("server gets " + list(fmt.Sprint("tac-", id), "{}"))
		c.after(0).gives()
		c.after(5 * time.Second).gives()
		c.server(page(fmt.Sprint("tac-", id), `"nextCursor":"a+b \"c\"",`)).gives("server gets " + list(fmt.Sprint("tac-", id+1), `{"cursor":"a+b \"c\""}`))
		c.after(5 * time.Second).gives(notRun(1, notListed))
	}
}

func TestAToolIsHiddenWhereverItStandsAndEveryTime(t *testing.T) {
	c := startSupervised(t)
	for _, tools := range append(among(unlisted, reader, writer), []string{unlisted, unlisted, reader, unlisted, unlisted, writer}) {
		c.fromClient(list(1, "{}"))
		c.server(page(1, "", tools...)).gives("client gets "+page(1, "", reader, writer), noted(tools...))
	}
}

func TestAListingThatTheClientBeginsAgainForgetsItsEarlierPages(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.fromServer(page(1, `"nextCursor":"more",`, writer))
	c.fromClient(list(2, "{}"))
	c.fromServer(page(2, "", reader), noted(reader))
	c.client(write(3)).gives("judge " + write(3))
}

func TestCallsAndDialogsTimeOutWhileAnotherCallWaitsForTheTools(t *testing.T) {
	c := startSupervised(t).initializes(`{"capabilities":{"elicitation":{}}}`)
	c.looksUp("")
	running(c)
	c.isHeld(2, "w", "tac-2")
	c.after(timeout - 1).fromServer(listChanged)
	c.client(write(3)).gives("server gets " + list("tac-3", "{}"))
	c.after(1).gives(unknown(1, "a", "…"), notRun(2, "w waits"))
}

func TestAnOutdatedListingServesNoCallOfAnyLevelIfTheNextOneFails(t *testing.T) {
	for _, tool := range []string{"read", "write"} {
		c := startSupervised(t)
		c.fromClient(list(1, "{}"))
		c.fromServer(page(1, "", reader, writer), noted(reader, writer))
		c.fromServer(listChanged)
		c.client(call(1, tool)).gives("server gets " + list("tac-1", "{}"))
		c.server(failure("tac-1", rpc.InternalError, "no")).gives(notRun(1, notListed))
		c.client(call(1, tool)).gives("server gets " + list("tac-2", "{}"))
		c.after(0).after(timeout).gives(notRun(1, notListed))
		c.client(call(1, tool)).gives("server gets " + list("tac-3", "{}"))
		c.server(page("tac-2", "", reader, writer)).gives()
		c.server(page("tac-3", "", changed)).gives(noted(changed), "judge "+call(1, tool)+"…")
	}
}

func TestEachOfTwoEntriesWithOneNameIsOfferedOnlyIfItWasAccepted(t *testing.T) {
	c := startSupervised(t)
	for _, tools := range [][]string{{changed, writer}, {writer, changed}} {
		c.fromClient(list(1, "{}"))
		c.server(page(1, "", tools...)).gives(`warn the tool "write" is hidden: …`, "client gets "+page(1, "", writer), noted(tools...))
	}
}

func TestToolsAreHiddenHoweverTheirPageComes(t *testing.T) {
	answer := page(1, "", unlisted, writer)
	for _, comes := range []func(*conversation){
		func(c *conversation) { c.fromClient(cancel(1)); c.server(answer) },
		func(c *conversation) { c.after(2 * timeout).server(answer) },
		func(c *conversation) { c.server(batch(answer)) },
		func(c *conversation) { c.server(answer[:len(answer)-1] + `,"error":{}}`) },
		func(c *conversation) { c.fromClient(ping(2)); c.fromServer(batch(ping(1), done(2))); c.server(answer) },
	} {
		c := startSupervised(t)
		c.fromClient(list(1, "{}"))
		comes(c)
		c.gives("client gets "+page(1, "", writer), noted(unlisted, writer))
	}
}

func TestABatchThatHoldsAPageIsPassedOnMemberByMember(t *testing.T) {
	c := startSupervised(t)
	c.fromClient(list(1, "{}"))
	c.server(batch(ping(8), page(1, "", unlisted), ping(9))).
		gives("client gets "+ping(8), "client gets "+page(1, ""), "client gets "+ping(9), noted(unlisted))
}

func TestAnAnnouncedChangeOutdatesAListingOfAnyLifeAndEachLookupHasOnlyItsOwnMeta(t *testing.T) {
	for _, meta := range []string{stateless, `"_meta":{"authorization":"private"}`} {
		for next, params := range map[string]string{write(2, stateless): "{" + stateless + "}", read(2): "{}", call(2, "delete"): "{}"} {
			c := startSupervised(t)
			c.looksUp(`"ttlMs":3600000,`, meta)
			c.fromServer(listChanged)
			c.client(next).gives("server gets " + list("tac-2", params))
		}
	}
}
