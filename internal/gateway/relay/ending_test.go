package relay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	gatewayEnds = "the gateway is ending"
	serverEnded = "the server ended without an answer"
)

func TestTheServerIsClosedWhenTheClientIs(t *testing.T) {
	c := start(t)
	c.fromClient(ping(1))
	c.event(relay.ClientClosed{}).gives("close server")
	c.fromServer(done(1))
	require.False(t, c.session.Finished())
	c.event(relay.ServerEnded{}).gives()
	require.True(t, c.session.Finished())
	require.False(t, c.session.Premature)
}

func TestAClientThatHasClosedStillGetsItsAnswers(t *testing.T) {
	c := start(t)
	c.slowClient, c.slowStore, c.showsRefreshes = true, true, true
	c.client(write(1)).gives("judge " + write(1))
	c.event(relay.ClientClosed{})
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + write(1))
	c.after(time.Second).gives()
	c.fromServer(done(1))
	c.written(true).gives("settle a done")
	c.passes().gives("close server")
}

func TestACallThatWaitsForTheToolsOutlastsTheClientsClosing(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.event(relay.ClientClosed{})
	c.server(page("tac-1", "", writer)).gives(noted(writer), "judge "+write(1)+" which writes")
	c.refuses().gives(notRun(1, "no"), "close server")
}

func TestAClosedClientWaitsForNoDialogAndNoCallThatWasGivenUp(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "v", "tac-1")
	c.isHeld(2, "w", "tac-2")
	c.runs("a", write(3))
	c.runs("b", write(4))
	c.fromClient(cancel(3))
	c.event(relay.ClientClosed{}).givesInAnyOrder(notRun(1, "v waits"), notRun(2, "w waits"))
	c.after(timeout).gives(unknown(4, "b", "…"), "close server")
}

func TestAfterAStopRequestsAreRefusedAndAnswersStillCount(t *testing.T) {
	c := start(t)
	c.showsRefreshes = true
	c.runs("a", write(1))
	c.event(relay.Stop{}).gives("close server")
	c.event(relay.Stop{}).gives()
	c.event(relay.ClientClosed{}).gives()
	c.client(write(2)).gives(warned, invalid(2, gatewayEnds))
	c.client(ping(3)).gives(warned, invalid(3, gatewayEnds))
	c.fromServer(done(1), "settle a done")
	c.fromClient(cancel(1), "reopen a")
}

func TestAfterAStopThePolicyIsNotRefreshed(t *testing.T) {
	c := start(t)
	c.showsRefreshes = true
	c.event(relay.Stop{}).gives("close server")
	c.after(time.Second).gives()
}

func TestACallThatIsPermittedAfterAStopIsNotClaimed(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	c.event(relay.Stop{}).gives("close server")
	c.permits("a").gives(notRun(1, gatewayEnds))
}

func TestACallThatIsClaimedAfterAStopFailsWithoutBeingSent(t *testing.T) {
	c := start(t)
	c.client(write(1)).gives("judge " + write(1))
	c.permits("a").gives("claim a")
	c.event(relay.Stop{}).gives("close server")
	c.passes().gives("settle a failed", notRun(1, gatewayEnds))
}

func TestAStopEndsTheDialogsAndBeginsNoOther(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "v", "tac-1")
	c.client(write(2)).gives("judge " + write(2))
	c.event(relay.Stop{}).gives("close server", notRun(1, "v waits"))
	c.defers("w").gives(notRun(2, "w waits"))
}

func TestAHeldCallThatIsApprovedDuringAStopDoesNotRun(t *testing.T) {
	c := startAsking(t)
	c.slowStore = true
	c.isHeld(1, "w", "tac-1")
	c.client(result("tac-1", approve)).gives("record approve of w")
	c.event(relay.Stop{}).gives("close server")
	c.passes().gives(warned, invalid(1, gatewayEnds))
}

func TestAStopRefusesACallThatWaitsForTheTools(t *testing.T) {
	c := startSupervised(t)
	c.client(write(1)).gives("server gets " + list("tac-1", "{}"))
	c.event(relay.Stop{}).gives("close server", notRun(1, notListed))
}

func TestAfterAStopTheToolsAreNotLookedUp(t *testing.T) {
	c := startSupervised(t)
	c.slowStore = true
	c.client(write(1, `"inputResponses":{"r":{"roots":[]}}`)).gives("note roots []")
	c.event(relay.Stop{}).gives("close server")
	c.passes().gives(notRun(1, notListed))
}

func TestAServerThatDiesLeavesItsCallsOpenAndEachRequestAnswered(t *testing.T) {
	c := start(t)
	c.runs("a", read(3))
	c.runs("b", write(1))
	c.fromClient(ping(2))
	c.runs("c", write(4))
	c.fromClient(cancel(4))
	c.fromClient(notification("notifications/initialized", "{}"))
	c.event(relay.ServerEnded{}).gives("close server",
		unknown(1, "b", serverEnded), "client gets "+failure(2, rpc.InternalError, "TAC has no answer: "+serverEnded), unknown(3, "a", serverEnded))
	require.True(t, c.session.Premature)
	c.event(relay.Stop{}).gives()
	require.True(t, c.session.Finished())
}

func TestAServerThatDiesWhileAClosedClientWaitsHasEndedEarly(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.event(relay.ClientClosed{})
	c.event(relay.ServerEnded{}).gives("close server", unknown(1, "a", serverEnded))
	require.True(t, c.session.Premature)
}

func TestASessionFinishesOnlyWhenTheLastResultIsRecorded(t *testing.T) {
	c := start(t)
	c.slowStore = true
	c.pauses("a", 1)
	c.event(relay.ServerEnded{}).gives("close server", "settle a failed")
	require.False(t, c.session.Finished())
	c.passes()
	require.True(t, c.session.Finished())
}

func TestASessionFinishesOnlyWhenTheLastLineIsWritten(t *testing.T) {
	c := start(t)
	c.slowClient = true
	c.fromServer(ping(8))
	c.event(relay.ServerEnded{}).gives("close server")
	require.False(t, c.session.Finished())
	c.written(false)
	require.True(t, c.session.Finished())
}

func TestAnApprovalThatCameBeforeTheClientClosedCountsHoweverBusyTheStoreIs(t *testing.T) {
	c := startAsking(t)
	c.isHeld(1, "w", "tac-1")
	c.client(read(2)).gives("judge " + read(2))
	c.client(result("tac-1", approve))
	c.event(relay.ClientClosed{}).gives()
	c.refuses().gives(notRun(2, "no"), "record approve of w", "judge "+write(1)+" after w")
	c.permits("a").gives("claim a")
	c.passes().gives("server gets " + write(1))
}

func TestAServerThatDiesDuringALaterRoundLeavesTheCallOpen(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.client(write(2, state)).gives("judge input of a " + write(2, state))
	c.passes().gives("server gets " + write(2, state))
	c.event(relay.ServerEnded{}).gives("close server", unknown(2, "a", serverEnded))
}
