package consumer_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

func TestSubmitAllDecidesInOneCommitAndStopsAtARejection(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Compliant("e", 1, 0)
	request, receipt := s.Pair(positions[0])
	plan, payload, junk := consumer.Message{Envelope: target.Sign(s.Root, s.Plan(positions))}, positions[0].Payload, consumer.Message{Envelope: []byte("{")}
	asked, assessed := consumer.Message{Envelope: request, Payload: payload}, consumer.Message{Envelope: receipt, Payload: payload}
	for _, c := range []struct {
		messages []consumer.Message
		answers  string
		needless string // the call that must not be needed
	}{
		{nil, "", "Update 1"},
		{[]consumer.Message{junk, plan}, "malformed", "Update 1"},
		{[]consumer.Message{plan, assessed, asked, junk}, "installed no_request", "Update 2"},
		{[]consumer.Message{plan, asked, assessed, junk, plan}, "duplicate admitted accepted malformed", "Update 2"},
	} {
		var words []string
		s.Restart()
		s.FailAt(c.needless)
		for _, answer := range storetest.Must(s.SubmitAll(t.Context(), c.messages...)) {
			require.True(t, answer.Reason == "" || answer.Detail != "", "a rejection has no detail")
			words = append(words, strings.TrimPrefix(string(answer.Outcome)+string(answer.Reason), "rejected"))
		}
		require.Equal(t, c.answers, strings.Join(words, " "), "the answers")
	}
}

// W2 gives the order of the checks: above 64 KiB, nothing is built that the root has not signed.
func TestALargeEnvelopeIsReadOnlyIfTheRootHasSignedIt(t *testing.T) {
	s := storetest.InMemory(t)
	answer := func(key *wire.PrivateKey, size int, payload []byte) wire.Answer {
		frame := len(target.SignAnyway(key, wire.KindGrants, wire.KindGrants.Prefix(), nil))
		body := []byte("{" + strings.Repeat(" ", size-frame-2) + "}")
		return storetest.Must(s.Submit(t.Context(), target.SignAnyway(key, wire.KindGrants, wire.KindGrants.Prefix(), body), payload))
	}
	for _, c := range []struct {
		key     *wire.PrivateKey
		size    int
		payload int
		reason  wire.Reason
		detail  string
	}{
		{s.Ingress, 64 << 10, 0, wire.Malformed, ""},
		{s.Ingress, 64<<10 + 1, 0, wire.BadSignature, "root's"},
		{s.Root, 64<<10 + 1, 0, wire.Malformed, ""},
		{s.Root, 1000, wire.MaxPayload, wire.Malformed, ""},
		{s.Root, 1000, wire.MaxPayload + 1, wire.TooLarge, "the payload has"},
	} {
		got := answer(c.key, c.size, make([]byte, c.payload))
		require.Equal(t, c.reason, got.Reason)
		require.Contains(t, got.Detail, c.detail)
	}
	huge := slices.Concat([]byte(`{"grants":`), make([]byte, wire.KindGrants.Limit()))
	for size, reason := range map[int]wire.Reason{len(huge): wire.TooLarge, wire.KindGrants.Limit(): wire.BadSignature} {
		require.Equal(t, reason, storetest.Must(s.Submit(t.Context(), huge[:size], nil)).Reason, "the reason")
	}
}

func TestEpisodesAreListedInPages(t *testing.T) {
	s := storetest.InMemory(t)
	for _, episode := range []string{"e", "f"} {
		s.Episode(episode, 1)
	}
	require.Equal(t, []consumer.Summary{{Episode: "f", Frontier: 1, Requests: 1, Receipts: 1}}, storetest.Must(s.EpisodesAfter(t.Context(), "e", 5)), "the second page")
	require.Equal(t, []consumer.Summary{}, storetest.Must(s.EpisodesAfter(t.Context(), "f", 5)), "what follows it")
	for _, limit := range []int{-1, 0} {
		require.Equal(t, []consumer.Summary{}, storetest.Must(s.EpisodesAfter(t.Context(), "", limit)), "a page without room")
	}
	require.ErrorIs(t, storetest.Err(s.EpisodesAfter(t.Context(), "g", 5)), consumer.ErrUnknownEpisode)
	require.ErrorIs(t, storetest.Err(s.Status(storetest.Cancelled(), "e")), context.Canceled)
	s.Without(func() { s.StatusOf("e") }, "Update", "Lock")
}

func TestAPolicysTextIsKeptOnlyIfItsDigestFits(t *testing.T) {
	s := storetest.InMemory(t)
	series := s.Series("s", 1)
	for _, c := range []struct{ sent, kept string }{{"policy", "policy"}, {"another", ""}} {
		series.Version++
		require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Root, series), []byte(c.sent)))
		require.Equal(t, c.kept, string(s.AllRecords()[series.Version].Payload), "the text that is kept")
	}
}

func TestEveryRecordHasItsTime(t *testing.T) {
	s := storetest.New(t)
	store, err := consumer.OpenWith(s.Folder, consumer.Options{Log: storage.NewMemoryLog(s.Identity()), Archive: new(storage.MemoryArchive)})
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.Equal(t, &wire.Grants{Audience: s.Audience}, storetest.Must(store.Grants(t.Context())), "the grants before the first")
	s.Handle = &storetest.Handle{Store: store}
	s.Install(s.Grants(1))
	s.Episode("e", 1)
	for _, record := range s.AllRecords()[1:] {
		require.True(t, record.Time > 1e12, "the time of record %d is %d", record.Sequence, record.Time)
	}
}

func TestALostPlanThatIsSentAgainShowsTheDamage(t *testing.T) {
	s := storetest.OnDisk(t)
	plan := s.Plan(s.Compliant("e", 1, 0))
	s.Install(plan)
	s.Tamper("DELETE FROM log WHERE sequence = 2")
	storetest.RequireError(t, storetest.Err(s.Submit(t.Context(), target.Sign(s.Root, plan), nil)), storage.ErrDamaged, "UNIQUE")
}

func TestRecordsStartWithTheOneThatIsAskedFor(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	all := s.AllRecords()
	for first := range len(all) + 1 {
		rest := []wire.Record{}
		require.NoError(t, s.Records(t.Context(), int64(first), func(r wire.Record) error {
			rest = append(rest, r)
			return nil
		}))
		require.Equal(t, all[first:], rest)
	}
}

func TestASummaryCountsClosuresAndDispatchesWithoutAResult(t *testing.T) {
	s := storetest.InMemory(t)
	require.Empty(t, storetest.Must(s.Episodes(t.Context())))
	positions := s.Episode("e", 2)
	require.NoError(t, s.Dispatch(positions[0]))
	require.NoError(t, s.Claim(positions[1]))
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	want := consumer.Summary{Episode: "e", Frontier: 2, Closed: true, Requests: 2, Receipts: 2, Indeterminate: 1}
	require.Equal(t, []consumer.Summary{want}, storetest.Must(s.Episodes(t.Context())))
	require.Equal(t, want, s.StatusOf("e").Summary)
}

func TestASeriesThatCannotBeReadHasNoEpisodes(t *testing.T) {
	s := storetest.InMemory(t)
	s.Install(s.Series("s", 1))
	s.FailAt("View 1")
	for _, want := range []error{storetest.ErrFault, consumer.ErrUnknownSeries} {
		plan, episodes, err := s.Store.Series(t.Context(), "S")
		require.ErrorIs(t, err, want)
		require.Nil(t, plan)
		require.Zero(t, episodes)
	}
}

func TestReadingTakesNoWriteLock(t *testing.T) {
	s := storetest.InMemory(t)
	s.Without(func() {
		require.NoError(t, s.Core(access.Key{}).Inspect(t.Context(), func(storage.Snapshot) error { return nil }))
		s.NewCheckpoint()
	}, "Update")
}

func TestSeriesGivesTheLatestStandingPlan(t *testing.T) {
	s := storetest.InMemory(t)
	series := s.Series("s", 1)
	s.Install(series)
	series.Version++
	s.Install(series)
	plan, episodes, err := s.Store.Series(t.Context(), "s")
	require.NoError(t, err)
	require.NotNil(t, plan)
	require.Equal(t, series.Version, plan.Version)
	require.Zero(t, episodes)
}

func TestOnlyTheCanonicalBytesOfAnEnvelopeAreTaken(t *testing.T) {
	s := storetest.InMemory(t)
	for _, format := range []string{"%s\n", "%s\r\n", "%s ", " %s", "\ufeff%s"} {
		require.Equal(t, wire.Malformed, storetest.Must(s.Submit(t.Context(), fmt.Appendf(nil, format, planOf(s, "e").Envelope), nil)).Reason, "%q", format)
	}
}
