package consumer_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// queued starts a call, and returns once it has ended or waits in the store's queue. The result waits for its end.
func queued(call func() error) (result func() error) {
	ended := make(chan error, 1)
	go func() { ended <- call() }()
	synctest.Wait()
	return func() error { return <-ended }
}

func planOf(s *storetest.Site, episode string) consumer.Message {
	return consumer.Message{Envelope: target.Sign(s.Root, s.Plan(s.Compliant(episode, 1, 0)))}
}

func queuedPlan(t *testing.T, s *storetest.Site, episode string) (result func() error) {
	return queued(func() error { return target.Submit(t.Context(), s, planOf(s, episode).Envelope, nil) })
}

func TestCallsThatWaitShareACommitAndCloseWaitsForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		s.Episode("e", 1)
		before := s.Last()
		var waiting []func() error
		var atClose storage.Head
		s.At("View 1", func() { t.Error("the read has a transaction of its own") })
		s.FailAt("Update 3")
		s.At("Update 1", func() {
			waiting = append(waiting,
				queued(func() error { return storetest.Err(s.Status(t.Context(), "e")) }), queuedPlan(t, s, "f"), queuedPlan(t, s, "g"),
				queued(func() (err error) {
					closeErr := s.Close()
					atClose, err = s.Options.Log.Head(t.Context())
					return errors.Join(closeErr, err)
				}))
			require.Equal(t, before, s.Last(), "a call has overtaken the first")
		})
		require.NoError(t, s.CloseEpisode(t.Context(), "e"))
		for _, result := range waiting {
			require.NoError(t, result())
		}
		require.Len(t, storetest.Must(s.Episodes(t.Context())), 3)
		require.Equal(t, s.Last(), atClose.Sequence, "Close has not waited")
	})
}

func TestAPanicFailsTheCallsThatShareItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		s.Episode("e", 1)
		var closure, inspection func() error
		s.At("View 1", func() {
			closure = queued(func() (err error) {
				defer func() { err, _ = recover().(error) }()
				return s.CloseEpisode(t.Context(), "e") // It leads the commit, so the panic is on its goroutine.
			})
			inspection = queued(func() error {
				return s.Core(access.Key{}).Inspect(t.Context(), func(storage.Snapshot) error { panic(storetest.ErrFault) })
			})
		})
		s.StatusOf("e")
		require.ErrorIs(t, closure(), storetest.ErrFault)
		require.Error(t, inspection())
		require.False(t, s.StatusOf("e").Closed)
	})
}

// blindLog is a log whose updates cannot read the episode "blind".
type blindLog struct{ storage.Log }

type blindTx struct{ storage.Tx }

func (l blindLog) Update(work func(storage.Tx) error) error {
	return l.Log.Update(func(tx storage.Tx) error { return work(blindTx{tx}) })
}

func (tx blindTx) History(episode string, after int64) ([]storage.Entry, error) {
	if episode == "blind" {
		return nil, storetest.ErrFault
	}
	return tx.Tx.History(episode, after)
}

// SQLite and PostgreSQL may both have rolled back once a read has failed.
func TestNothingIsCommittedAfterAFailedRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		s.Options.Log = blindLog{s.Options.Log}
		s.Restart()
		before := s.Last()
		require.ErrorIs(t, storetest.Err(s.SubmitAll(t.Context(), planOf(s, "e"), planOf(s, "blind"))), storetest.ErrFault)
		require.Equal(t, before, s.Last())

		var installed, inspected func() error
		s.At("View 1", func() {
			installed = queuedPlan(t, s, "e")
			inspected = queued(func() error {
				return s.Core(access.Key{}).Inspect(t.Context(), func(storage.Snapshot) error { return storetest.ErrFault })
			})
		})
		require.NoError(t, storetest.Err(s.Store.Grants(t.Context())))
		require.ErrorIs(t, inspected(), storetest.ErrFault)
		require.ErrorIs(t, installed(), storetest.ErrFault)
		require.Equal(t, before, s.Last())
		s.Episode("f", 1)
	})
}

func TestThoseWhoWaitBehindABusyCommitFailWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		for cause, want := range map[error]error{storage.ErrBusy: storage.ErrBusy, storetest.ErrFault: consumer.ErrUnknownEpisode} {
			var second func() error
			s.Trap("Update 1", func() error {
				second = queued(func() error { return storetest.Err(s.Status(t.Context(), "none")) })
				return cause
			})
			require.ErrorIs(t, storetest.Err(s.SubmitAll(t.Context(), planOf(s, "e"))), cause)
			require.ErrorIs(t, second(), want)
		}
	})
}
