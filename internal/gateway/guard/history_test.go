package guard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/relay"
)

func TestTheLogHasAllThatIsKnownOfACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		g.permitted("read", "{}")
		id := g.waits("edit", `{ "path": "a" }`)
		g.approve(id)
		permit := g.runs("edit", `{"path":"a"}`)
		want := Call{
			ID: id, Store: g.path("store"), Time: time.Now().UTC(), Slot: slot(1), PayloadDigest: wire.Sum(permit.Payload), Client: "editor",
			Tool: "edit", Arguments: []byte(`{"path":"a"}`), Files: []string{g.path("work/a")}, Place: permit.Facts.Place.Digest,
			Level: 2, Policy: g.plan().PolicyDigest, Decision: "block", Reason: "above_ceiling", Rules: []Rule{},
			Approver: "operator", Verdict: wire.Approve, Ending: "done", payload: permit.Payload,
		}
		all := g.logged()
		require.Len(t, all, 2)
		require.Equal(t, want, all[1])
		require.Equal(t, want, g.find(id))
		require.Equal(t, all[0], g.find(all[0].ID))
	})
}

func TestARecordOfFormat1HasNoTime(t *testing.T) {
	w := newWorld(t, "")
	request := &wire.Request{PayloadDigest: wire.Sum(nil)}
	require.Zero(t, newCall(w.store, request, wire.Record{Sequence: 5}).Time)
	require.Equal(t, time.UnixMilli(1).UTC(), newCall(w.store, request, wire.Record{Time: 1}).Time)
}

func TestTheLogShowsVerdictsWithdrawalsAndOpenCalls(t *testing.T) {
	g := supervised(t, levels)
	g.waits("wipe", "{}")
	g.deny(g.waits("edit", "{}"))
	withdrawn := g.waits("write", "{}")
	g.approve(withdrawn)
	g.deny(withdrawn)
	g.begins("read", "{}")
	require.Equal(t, []string{
		"block (above_ceiling), waiting", "block (above_ceiling), denied by operator, not run",
		"block (above_ceiling), denied by operator, not run", "execute, indeterminate",
	}, outcomes(g.logged()))
}

func outcomes(all []Call) (outcomes []string) {
	for _, c := range all {
		outcomes = append(outcomes, c.outcome())
	}
	return outcomes
}

func TestOnlyACallsExactIDFindsIt(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	for _, near := range []string{"", "0", "0-", id[:len(id)-1], id + "0", "0" + id, "1" + id[1:], "64" + id[1:], " " + id} {
		_, err := Find(g.ctx, g.store, near)
		require.ErrorIs(t, err, ErrNoCall, near)
	}
}

func TestTheLogQuotesEachRuleAsItWasThen(t *testing.T) {
	g := supervised(t, levels+`ask: [read]
rules:
  - {name: first, kind: risk, when: 'true', message: One.}
  - {name: same, kind: veto, when: 'false', message: Two.}
  - {name: idle, kind: risk, when: 'false', message: Three.}
  - {name: same, kind: risk, when: 'level == 0', message: Four.}`)
	g.waits("read", "{}")
	g.apply(levels)
	want := []Rule{
		{Kind: "risk", Name: "first", When: "true", Message: "One."}, {Kind: "risk", Name: "same", When: "level == 0", Message: "Four."},
		{Kind: "risk", Name: "ask"},
	}
	require.Equal(t, want, g.logged()[0].Rules)
	require.Equal(t, want, g.pending()[0].Rules)
}

func TestAPolicyThatWasReadOnceIsQuotedWhenTheStoreNoLongerAnswers(t *testing.T) {
	g := supervised(t, levels+"rules: [{name: all, kind: risk, when: 'true', message: One.}]")
	call, known := g.find(g.waits("read", "{}")), policies{}
	want := []Rule{{Kind: "risk", Name: "all", When: "true", Message: "One."}}
	require.Equal(t, want, known.quote(g.ctx, g.store, call).Rules)
	ended, cancel := context.WithCancel(g.ctx)
	cancel()
	require.Equal(t, want, known.quote(ended, g.store, call).Rules)
}

func TestARuleIsNamedWithoutItsTextIfTheLogLacksThat(t *testing.T) {
	w := newWorld(t, "")
	call := Call{Policy: wire.Sum(nil), Rules: []Rule{{Kind: "norm", Name: "old"}}}
	require.Equal(t, call, policies{}.quote(w.ctx, w.store, call))
}

func TestPendingListsOnlyTheCallsThatCanBeApproved(t *testing.T) {
	g := supervised(t, levels)
	g.waits("write", `{"path":"a"}`)
	denied, first, approved, second := g.waits("write", `{"path":"./a"}`), g.waits("wipe", "{}"), g.waits("edit", "{}"), g.waits("write", "{}")
	g.deny(denied)
	g.approve(approved)
	g.permitted("read", "{}")
	pending := g.pending()
	require.Equal(t, []string{first, second}, ids(pending))
	require.True(t, pending[0].Pending)
	require.True(t, g.published())
}

func TestAListingEndsWithItsReadersError(t *testing.T) {
	g := supervised(t, levels)
	g.waits("write", "{}")
	failure := errors.New("the pipe is closed")
	ctx, cancel := context.WithCancel(g.ctx)
	defer cancel()
	fail := func(Call) error {
		cancel()
		return failure
	}
	require.ErrorIs(t, Calls(ctx, g.store, time.Time{}, true, fail), failure)
	require.ErrorIs(t, Pending(g.ctx, g.store, fail), failure)
}

func TestNoCallIsListedFromAnArchiveThatFailsTheAudit(t *testing.T) {
	g := supervised(t, levels)
	g.waits("write", "{}")
	g.stop()
	g.write("store/archive.jsonl", strings.Replace(g.read("store/archive.jsonl"), `"client":"editor"`, `"client":"forged"`, 1))
	var listed []Call
	require.Error(t, Calls(g.ctx, g.store, time.Time{}, false, into(&listed)))
	require.Empty(t, listed)
}

func TestTheLogStartsAtTheTimeThatIsAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		old := g.waits("write", "{}")
		time.Sleep(time.Millisecond)
		recent := g.permitted("read", "{}").ID
		g.approve(old)
		var listed []Call
		require.NoError(t, Calls(g.ctx, g.store, time.Now(), false, into(&listed)))
		require.Equal(t, []string{recent}, ids(listed))
	})
}

func TestTheLogLeavesOutOtherSeries(t *testing.T) {
	g := supervised(t, levels)
	other := g.plan()
	other.Series = "mcp2"
	g.sign("root", other, nil)
	g.signBare("mcp2", message("write", "{}"))
	require.Empty(t, g.logged())
}

// follow follows the log in a bubble. Each call of news lets a quarter of a second pass, and returns what came meanwhile.
func (w *world) follow() (news func() []Call, stop func() error) {
	ctx, cancel := context.WithCancel(w.ctx)
	given, ended := make(chan Call, 100), make(chan error, 1)
	go func() {
		ended <- Calls(ctx, w.store, time.Time{}, true, func(c Call) error {
			given <- c
			return nil
		})
	}()
	stop = func() error {
		cancel()
		synctest.Wait()
		return <-ended
	}
	w.t.Cleanup(synctest.Wait)
	synctest.Wait()
	return func() (all []Call) {
		passes(time.Second / 4)
		if len(ended) > 0 {
			w.t.Fatal("it has ended: ", <-ended)
		}
		for len(given) > 0 {
			all = append(all, <-given)
		}
		return all
	}, stop
}

func TestFollowingGivesACallAgainWhenSomethingHappensToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels+"ask: [write]")
		id := g.waits("write", "{}")
		news, stop := g.follow()
		first := news()
		require.Equal(t, []string{id}, ids(first))
		require.Empty(t, news())
		first[0].Rules[0].Name = "changed by the reader"
		g.approve(id)
		permit := g.begins("write", "{}")
		require.Equal(t, []string{`block (above_ceiling), risk "ask", approved by operator, indeterminate`}, outcomes(news()))
		g.quietly(relay.Settle{Slot: permit.Slot, Ending: wire.Done})
		require.Equal(t, "done", news()[0].Ending)
		require.Empty(t, news())
		require.NoError(t, stop())
	})
}

func TestFollowingTellsWhenACallStopsWaitingOnAnothersAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		news, stop := g.follow()
		spelt, other, denied := g.waits("write", `{"path":"./a"}`), g.waits("edit", "{}"), g.waits("write", `{"path":"a"}`)
		require.Equal(t, []string{spelt, other, denied}, ids(news()))
		g.deny(denied)
		changed := news()
		require.Equal(t, []string{denied, spelt}, ids(changed))
		require.False(t, changed[1].Pending)
		require.Empty(t, news())
		require.NoError(t, stop())
	})
}

func TestFollowingEndsAtRecordsThatCannotBeAudited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		news, stop := g.follow()
		g.rename("store/archive.jsonl", "away")
		defer g.rename("away", "store/archive.jsonl")
		require.Empty(t, news(), "it needs no archive while nothing happens")
		g.waits("write", "{}")
		passes(time.Second)
		require.ErrorIs(t, stop(), consumer.ErrDamaged)
	})
}

func TestAListingPublishesWhatCameWhileItRan(t *testing.T) {
	g := supervised(t, levels)
	g.waits("write", "{}")
	require.NoError(t, Calls(g.ctx, g.store, time.Time{}, false, func(Call) error {
		g.waits("edit", "{}")
		return nil
	}))
	require.True(t, g.published())
}

func TestCallsOfSeveralEpisodesAreListedAndFoundInOrder(t *testing.T) {
	g := supervised(t, levels)
	var want []string
	for episode := range 3 {
		for visit := range 2 {
			want = append(want, g.waits("wipe", fmt.Sprintf(`{"n":"%d %d"}`, episode, visit)))
		}
		g.closeEpisode(fmt.Sprint("mcp#", episode))
	}
	require.Equal(t, want, ids(g.pending()))
	g.deny(want[2])
	all := g.logged()
	require.Equal(t, want, ids(all))
	for i, call := range all {
		require.Equal(t, i != 2, call.Pending)
		call.Pending = false
		require.Equal(t, call, g.find(want[i]))
	}
}

func TestEachCallIsQuotedFromItsOwnPolicy(t *testing.T) {
	g := supervised(t, levels)
	conditions := []string{"true", "level == 0", "level < 1"}
	for n, when := range conditions {
		g.apply(levels + rule("risk", when))
		g.waits("read", fmt.Sprintf(`{"n":%d}`, n))
	}
	for _, listed := range [][]Call{g.logged(), g.pending()} {
		for n, when := range conditions {
			require.Equal(t, when, listed[n].Rules[0].When)
		}
	}
}

func TestTheLogNamesWhoWithdrewAnothersApproval(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, g.addApprover("night", "night"))
	id := g.waits("write", "{}")
	g.approve(id)
	require.NoError(t, Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Deny))
	require.Equal(t, []string{"block (above_ceiling), denied by night, not run"}, outcomes(g.logged()))
}

func TestFollowingRemembersACallThatWaitsThroughOtherNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		spelt, denied := g.waits("write", `{"path":"./a"}`), g.waits("write", `{"path":"a"}`)
		news, stop := g.follow()
		news()
		for range 3 {
			id := g.permitted("read", "{}").ID
			require.Equal(t, []string{id}, ids(news()))
		}
		g.deny(denied)
		require.Equal(t, []string{denied, spelt}, ids(news()))
		require.NoError(t, stop())
	})
}

func TestFollowingTellsWhenANewKeyEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		g.waits("write", "{}")
		news, stop := g.follow()
		news()
		g.putKey("observer", "new")
		g.restart()
		require.Equal(t, []string{"block (above_ceiling), not run"}, outcomes(news()))
		require.NoError(t, stop())
	})
}

// growingLog is a database to which something is added whenever its head is asked for.
type growingLog struct {
	storage.Log
	grow func()
}

func (l growingLog) Head(ctx context.Context) (storage.Head, error) {
	l.grow()
	return l.Log.Head(ctx)
}

func TestFollowingTakesNoRecordThatCameAfterTheAudit(t *testing.T) {
	g := supervised(t, levels)
	store := g.through(func(log storage.Log) storage.Log { return growingLog{log, func() { g.permitted("read", "{}") }} })
	h := &history{store: store, index: calls.New(), calls: map[wire.Slot]*Call{}}
	require.NoError(t, h.catchUp(g.ctx, g.guard.dispatcher))
	require.Contains(t, g.read("store/archive.jsonl"), fmt.Sprintf(`{"sequence":%d,`, h.index.Head.Sequence))
}
