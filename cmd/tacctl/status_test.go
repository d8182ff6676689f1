package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

const episodesHeader = "EPISODE  FRONTIER  REQUESTS  RECEIPTS  INDETERMINATE  CLOSED"

func TestStatusListsTheEpisodes(t *testing.T) {
	s := newStore(t, "a")
	prints(t, "status --store store", "audience consumer-1, episodes: 0")
	prints(t, "status --store store --json", "[]")
	s.play(s.Compliant("<R&D>", 1, 0), 0)
	prints(t, "status --store store", "audience consumer-1, episodes: 1", "", episodesHeader, "<R&D>    1         1         1         1              false")
	prints(t, "status --store store --json", `[{"episode":"<R&D>","frontier":1,"closed":false,"requests":1,"receipts":1,"indeterminate":1}]`)
	refuses(t, 2, "status --store store <R&D", "no such episode")
	refuses(t, 2, "status --store store <R&D --json", "no such episode")
	noticesLostOutput(t, "status --store store")
}

func TestStatusPrintsEachCountOfAnEpisodeInItsColumn(t *testing.T) {
	require.Equal(t, lines{"x\t1\t4\t3\t2\ttrue", "y\t0\t0\t0\t0\tfalse"}, describeEpisodes("", []consumer.Summary{
		{Episode: "x", Frontier: 1, Requests: 4, Receipts: 3, Indeterminate: 2, Closed: true}, {Episode: "y"},
	})[2:])
	for bits := range 32 {
		e := consumer.Summary{Frontier: bits & 1, Requests: bits & 2, Receipts: bits & 4, Indeterminate: bits & 8, Closed: bits >= 16}
		require.Len(t, describeEpisodes("", []consumer.Summary{e}), 3, "%+v", e)
	}
}

func TestStatusExplainsAnEpisode(t *testing.T) {
	s := newStore(t, "a", "b")
	positions := s.Compliant("e", 3, 0)
	positions[1].Observation.Compliant = false
	var want consumer.Status
	s.with(func(ctx context.Context, l *target.Local) (err error) {
		request, _ := s.Pair(positions[5])
		require.NoError(t, errors.Join(target.Submit(ctx, l, target.Sign(s.Root, s.Plan(positions)), nil),
			s.Deliver(ctx, l, positions[:5]...), target.Submit(ctx, l, request, positions[5].Payload)))
		for _, i := range []int{0, 3} {
			_, err = l.Claim(ctx, positions[i].Command(), "worker")
			require.NoError(t, err)
		}
		require.NoError(t, l.Report(ctx, positions[0].Slot, wire.Done))
		want, err = l.Status(ctx, "e")
		return err
	})
	prints(t, "status --store store e",
		"episode e: 2 of 3 visits applied, 6 requests, 5 receipts",
		"visit 2 lacks the receipt of: b",
		"",
		"ROLE  R  S  CEILING",
		"a     2  0  2",
		"b     1  1  1",
		"",
		"VISIT  ROLE  R  S  CEILING  DECISION  DISPATCH                WHY",
		"0      a     0  0  0        execute   done (worker)           ok: within the ceiling, and nothing found",
		"0      b     0  0  0        block     -                       norm_violation: the observer found it not compliant",
		"1      a     1  0  1        execute   -                       ok: within the ceiling, and nothing found",
		"1      b     0  1  0        execute   indeterminate (worker)  ok: within the ceiling, and nothing found")
	encoded, err := json.Marshal(want)
	require.NoError(t, err)
	prints(t, "status --store store e --json", string(encoded))
}

func TestStatusSaysWhyAVisitWasDecidedSo(t *testing.T) {
	for reason, why := range map[string]string{
		"above_ceiling": "it asked for more autonomy than the ceiling", "property_veto": "the observer vetoed it",
		"residual_risk": "the observer found its risk too high",
	} {
		text := describeStatus(consumer.Status{
			Transitions: []wire.Transition{{Visit: 4, Role: "a", R: "3", S: "2", Ceiling: 1, Decision: "block", Reason: reason}},
			Dispatches:  []consumer.Dispatch{{Visit: 1, Role: "a"}, {Visit: 4, Role: "a", Sink: "worker", State: "failed"}, {Visit: 4, Role: "b"}},
		})
		require.Equal(t, lines{"\nVISIT\tROLE\tR\tS\tCEILING\tDECISION\tDISPATCH\tWHY", "4\ta\t3\t2\t1\tblock\tfailed (worker)\t" + reason + ": " + why}, text[2:])
	}
}

// A closed episode waits for nothing, unless it was closed in the middle of a visit.
func TestStatusNamesTheReceiptsThatAVisitLacks(t *testing.T) {
	const closed, lacks = "it is closed", "visit 2 lacks the receipt of: b, c"
	for _, c := range []struct {
		requests, receipts int
		closed, shadow     bool
		missing            string
		notes              lines
	}{
		{6, 6, false, false, "b c", lines{lacks}},
		{6, 6, false, false, "c", lines{"visit 2 lacks the receipt of: c"}},
		{6, 6, false, true, "", lines{"its plan says shadow: decisions are not enforced"}},
		{7, 7, false, true, "b c", lines{"its plan says shadow: decisions are not enforced", lacks}},
		{6, 6, true, false, "b c", lines{closed}},
		{7, 6, true, false, "b c", lines{closed, lacks}},
		{0, 7, true, false, "b c", lines{closed, lacks}},
	} {
		text := describeStatus(consumer.Status{
			Summary: consumer.Summary{Frontier: 2, Requests: c.requests, Receipts: c.receipts, Closed: c.closed},
			Roles:   []string{"a", "b", "c"}, Missing: strings.Fields(c.missing), Shadow: c.shadow,
		})
		require.Equal(t, slices.Concat(c.notes, lines{"\nROLE\tR\tS\tCEILING", "a\t\t\t0", "b\t\t\t0", "c\t\t\t0"}), text[1:], "%+v", c)
	}
}

func TestStatusLeavesOutNothingOfALongListAndKeepsItsOrder(t *testing.T) {
	var episodes []consumer.Summary
	var status consumer.Status
	var listed, roles, visits lines
	for i := range 1100 {
		name := fmt.Sprint(2000-i, strings.Repeat("%s", 60))
		episodes = append(episodes, consumer.Summary{Episode: name, Frontier: i, Closed: i%2 == 0})
		listed.addf("%s\t%d\t0\t0\t0\t%t", name, i, i%2 == 0)
		if i < 11 {
			status.Roles = append(status.Roles, name)
			roles.addf("%s\t\t\t0", name)
		}
		role, state := status.Roles[i%11], []string{"done", "failed", "indeterminate"}[i%3]
		status.Transitions = append(status.Transitions, wire.Transition{Visit: i / 11, Role: role, R: "1234567/1000", S: "1/3", Decision: "block", Reason: "property_veto"})
		status.Dispatches = append(status.Dispatches, consumer.Dispatch{Visit: i / 11, Role: role, Sink: name, State: state, Resolved: i%5 == 0})
		visits.addf("%d\t%s\t1234567/1000\t1/3\t0\tblock\t%s (%s)\tproperty_veto: the observer vetoed it", i/11, role, state, name)
	}
	slices.Reverse(status.Dispatches)
	status.Missing, status.Shadow, status.Closed, status.Requests = status.Roles, true, true, 1
	require.Equal(t, listed, describeEpisodes("", episodes)[2:])
	require.Equal(t, slices.Concat(lines{
		"its plan says shadow: decisions are not enforced", "it is closed", "visit 0 lacks the receipt of: " + strings.Join(status.Roles, ", "),
		"\nROLE\tR\tS\tCEILING",
	}, roles, lines{"\nVISIT\tROLE\tR\tS\tCEILING\tDECISION\tDISPATCH\tWHY"}, visits), describeStatus(status)[1:])
}

func TestStatusListsEveryEpisodeAlsoAfterAPrune(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("finished", 1, 0))
	s.with(func(ctx context.Context, l *target.Local) (err error) {
		for i := range 110 {
			err = errors.Join(err, target.Submit(ctx, l, target.Sign(s.Root, s.Plan(s.Compliant(fmt.Sprint("e", i), 1, 0))), nil))
		}
		return err
	})
	text, encoded := output(t, "status --store store"), output(t, "status --store store --json")
	require.Equal(t, 3+111, strings.Count(text, "\n"))
	require.Equal(t, 111, strings.Count(encoded, `"episode"`))
	output(t, "prune --store store --to cold")
	require.Equal(t, text+encoded, output(t, "status --store store")+output(t, "status --store store --json"))
}

func TestALineOfOutputKeepsItsTabs(t *testing.T) {
	var stdout stream
	cmd := newRoot()
	cmd.SetOut(&stdout)
	require.NoError(t, say(cmd, "%s", "a\tb\f<c"))
	require.Equal(t, "a\tb\f<c\n", stdout.String())
}

func TestStatusListsMoreThanAThousandEpisodes(t *testing.T) {
	s := newStore(t, "a")
	s.with(func(ctx context.Context, l *target.Local) (err error) {
		for i := range 1001 {
			err = errors.Join(err, target.Submit(ctx, l, target.Sign(s.Root, s.Plan(s.Compliant(fmt.Sprint(i), 1, 0))), nil))
		}
		return err
	})
	require.Equal(t, 3+1001, strings.Count(output(t, "status --store store"), "\n"))
	require.Equal(t, 1001, strings.Count(output(t, "status --store store --json"), `"episode"`))
}
