package relay_test

import (
	"testing"

	"github.com/tac/tac/internal/gateway/relay"
)

const (
	input = `"inputResponses":{"q":{"action":"accept"}}`
	state = `"requestState":"s"`
)

func needsInput(id int, state string) string {
	return result(id, `{"resultType":"input_required",`+state+`}`)
}

// pauses has a call sent, for which the server then asks for input under the state "s".
func (c *conversation) pauses(name string, id int, params ...string) {
	c.t.Helper()
	c.runs(name, write(id, params...))
	c.fromServer(needsInput(id, state))
}

func TestACallOfSeveralRoundsIsOneVisit(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.after(timeout).gives()
	c.client(write(2, state, input)).gives("judge input of a " + write(2, state, input))
	c.passes().gives("server gets " + write(2, state, input))
	c.fromServer(needsInput(2, `"requestState":"next"`))
	c.client(write(3, `"requestState":"next"`)).gives("judge input of a " + write(3, `"requestState":"next"`))
	c.passes().gives("server gets " + write(3, `"requestState":"next"`))
	c.fromServer(done(3), "settle a done")
	c.client(write(4, `"requestState":"next"`)).gives("judge " + write(4, `"requestState":"next"`))
}

func TestARoundWithoutAStateIsKnownByItsInput(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromServer(needsInput(1, `"inputRequests":{}`))
	c.client(write(2, input)).gives("judge input of a " + write(2, input))
	c.passes().gives("server gets " + write(2, input))
	c.fromServer(needsInput(2, `"inputRequests":{}`))
	c.client(write(3)).gives("settle a failed", "judge "+write(3))
}

func TestARefusedInputEndsItsCallAsFailed(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.slowStore = true
	c.client(write(2, state, input)).gives("judge input of a " + write(2, state, input))
	c.refuses().gives("settle a failed")
	c.passes().gives(notRun(2, "no"))
	c.client(write(3, state, input)).gives("judge " + write(3, state, input))
}

func TestACallThatBeginsAgainEndsItsEarlierRounds(t *testing.T) {
	for _, line := range []string{write(2), write(2, input), write(2, `"requestState":"S"`, input)} {
		c := start(t)
		c.pauses("a", 1)
		c.client(line).gives("settle a failed", "judge "+line)
	}
}

func TestARoundWithOtherArgumentsIsAnotherCall(t *testing.T) {
	c := start(t)
	const arguments = `"arguments":{"path":"/a","n":1}`
	c.pauses("a", 1, arguments)
	for _, other := range []string{
		write(2, state, `"arguments":{"path":"/b","n":1}`), write(2, state, `"arguments":{"path":"/a","n":1.0}`), read(2, state, arguments),
	} {
		c.client(other).gives("judge " + other)
		c.refuses().gives(notRun(2, "no"))
	}
	c.client(write(3, state, arguments)).gives("judge input of a " + write(3, state, arguments))
	c.refuses().gives("settle a failed", notRun(3, "no"))
	c.client(write(4, state, arguments)).gives("judge " + write(4, state, arguments))
}

func TestACallThatWasCancelledHasNoFurtherRound(t *testing.T) {
	c := start(t)
	c.runs("a", write(1))
	c.fromClient(cancel(1))
	c.fromServer(needsInput(1, state), staysOpen("a", "done"))
	c.client(write(2, state, input)).gives("judge " + write(2, state, input))
}

func TestDoubtLastsThroughLaterRounds(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.fromClient(cancel(1))
	c.client(write(2, state)).gives("judge input of a " + write(2, state))
	c.passes().gives("server gets " + write(2, state))
	c.fromServer(done(2), staysOpen("a", "done"))
}

func TestEachRoundHasItsOwnTimeLimit(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.after(timeout)
	c.client(write(2, state)).gives("judge input of a " + write(2, state))
	c.passes().gives("server gets " + write(2, state))
	c.after(timeout - 1).gives()
	c.after(1).gives(unknown(2, "a", "…"))
}

func TestCallsThatWaitForInputFailWhenTheServerEnds(t *testing.T) {
	c := start(t)
	c.pauses("b", 1, `"arguments":{"n":1}`)
	c.pauses("a", 2, `"arguments":{"n":2}`)
	c.pauses("c", 3, `"arguments":{"n":3}`)
	c.event(relay.ServerEnded{}).gives("close server", "settle a failed", "settle b failed", "settle c failed")
}

func TestCallsThatWaitForInputGoOnInAnyOrderAndForManyRounds(t *testing.T) {
	c := start(t)
	arguments := func(name string) string { return `"arguments":{"path":"` + name + `"}` }
	for _, name := range []string{"a", "b", "c"} {
		c.pauses(name, 1, arguments(name))
	}
	for range 3 {
		for _, name := range []string{"b", "a", "c"} {
			line := write(2, arguments(name), state, input)
			c.client(line).gives("judge input of " + name + " " + line)
			c.passes().gives("server gets " + line)
			c.fromServer(needsInput(2, state))
		}
	}
}

func TestARoundIsJudgedAtLevel0AndAfterItsRootsAreNoted(t *testing.T) {
	c := start(t)
	c.runs("a", read(1))
	c.fromServer(needsInput(1, state))
	line := read(2, state, `"inputResponses":{"r":{"roots":[{"uri":"file:///a"}]}}`)
	c.client(line).gives("note roots [file:///a]", "judge input of a "+line)
}

func TestACancellationOfTheLastRoundReopensTheCall(t *testing.T) {
	c := start(t)
	c.pauses("a", 1)
	c.client(write(2, state)).gives("judge input of a " + write(2, state))
	c.passes().gives("server gets " + write(2, state))
	c.fromServer(done(2), "settle a done")
	c.fromClient(cancel(2), "reopen a")
	c.fromClient(cancel(1))
}
