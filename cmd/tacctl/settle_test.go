package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func statusOf(t *testing.T, episode string) (status consumer.Status) {
	require.NoError(t, json.Unmarshal([]byte(output(t, "status --json --store store "+episode)), &status))
	return status
}

func TestCloseEndsAnEpisode(t *testing.T) {
	newMessages(t)
	refuses(t, 2, "close --store store E", "no such episode")
	prints(t, "close --store store e")
	require.True(t, statusOf(t, "e").Closed)
	rejects(t, "request --payload payload", wire.EpisodeClosed, "")
}

func TestResolveSettlesEachSlotOnce(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 2, 0), 0, 1)
	prints(t, "resolve --store store e 1 a failed")
	prints(t, "resolve --store store e 0 a done")
	refuses(t, 1, "resolve --store store e 1 a done")
	prints(t, "resolve --store store e 1 a failed")
	require.Equal(t, []consumer.Dispatch{
		{Visit: 0, Role: "a", Sink: "worker", State: "done", Enforced: true, Resolved: true},
		{Visit: 1, Role: "a", Sink: "worker", State: "failed", Enforced: true, Resolved: true},
	}, statusOf(t, "e").Dispatches)
}

func TestResolveTellsAMistypedSlotFromOneThatNeverRan(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0))
	refuses(t, 1, "resolve --store store e 0 a done", "not been dispatched")
	for _, slot := range []string{"-1 a", "1 a", "0 A"} {
		refuses(t, 2, "resolve --store store -- e "+slot+" done", `there is no such slot: the episode has the visits 0 to 0 and the roles ["a"]`)
	}
	refuses(t, 2, "resolve --store store E 0 a done", "no such episode")
	refuses(t, 2, "resolve --store store e 0.0 a done", `the visit "0.0" is no whole number`)
	refuses(t, 2, "resolve --store store e 0 a Done", "Done")
}

func TestResolveSettlesOnlyTheRoleThatIsNamed(t *testing.T) {
	s := newStore(t, "a", "b", "c")
	s.play(s.Compliant("e", 1, 0), 0, 1, 2)
	states := func() (all []string) {
		for _, d := range statusOf(t, "e").Dispatches {
			all = append(all, d.State)
		}
		return all
	}
	prints(t, "resolve --store store e 0 b failed")
	require.Equal(t, []string{"indeterminate", "failed", "indeterminate"}, states())
	prints(t, "close --store store e")
	prints(t, "resolve --store store e 0 c done")
	require.Equal(t, []string{"indeterminate", "failed", "done"}, states())
}

func TestResolveReadsTheVisitAsADecimalNumber(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 11, 0), 8, 10)
	refuses(t, 2, "resolve --store store e 0x8 a done")
	prints(t, "resolve --store store e 010 a done")
	dispatches := statusOf(t, "e").Dispatches
	require.Equal(t, []string{"indeterminate", "done"}, []string{dispatches[0].State, dispatches[1].State})
}

func TestResolveTakesNoOtherEndingAndNoSlotThatWasNotClaimed(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 2, 0), 0)
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 2, 0))))
	output(t, "submit --store store plan")
	before := read(t, "store/archive.jsonl")
	for _, ending := range []string{"''", "d", "fail", "FAILED", "done,failed", "ok", "indeterminate"} {
		refuses(t, 2, "resolve --store store e 0 a "+ending)
	}
	for _, slot := range []string{"e '' a", "e 4294967296 a", "e 0,1 a", "e 0x a", "e 0 ''", "'' 0 a"} {
		refuses(t, 2, "resolve --store store "+slot+" done")
	}
	refuses(t, 2, "close --store store ''")
	refuses(t, 2, "status --store store ''")
	refuses(t, 1, "resolve --store store e 1 a failed", "not been dispatched")
	refuses(t, 1, "resolve --store store f 1 a done", "not been dispatched")
	require.Equal(t, before, read(t, "store/archive.jsonl"))
}

func TestResolveReachesTheLastVisitOfTheLongestPlan(t *testing.T) {
	s := newStore(t, "a")
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("e", 64, 0))))
	output(t, "submit --store store plan")
	refuses(t, 1, "resolve --store store e 63 a done", "not been dispatched")
}
