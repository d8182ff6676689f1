package store

import (
	"bytes"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// watched is a log that tells a test of its calls. An error from that hook fails the call.
type watched struct {
	storage.Log
	root *wire.PrivateKey
	hook func(call string) error
}

func watch(t *testing.T) (*Store, *watched) {
	root, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	log := &watched{storage.NewMemoryLog(storage.Identity{Audience: "test", Root: root.Public()}), root, func(string) error { return nil }}
	s, err := Open(log, 10)
	require.NoError(t, err)
	return s, log
}

// at has the hook run at each call of that name, and at no other.
func (l *watched) at(name string, hook func() error) {
	l.hook = func(call string) error {
		if call != name {
			return nil
		}
		return hook()
	}
}

func (l *watched) Identity() storage.Identity {
	_ = l.hook("Identity")
	return l.Log.Identity()
}

func (l *watched) Close() error { return l.hook("Close") }

func (l *watched) Update(work func(storage.Tx) error) error {
	return l.Log.Update(func(tx storage.Tx) error { return errors.Join(work(tx), l.hook("Commit")) })
}

func (l *watched) View(work func(storage.Snapshot) error) error {
	return l.Log.View(func(snapshot storage.Snapshot) error { return work(watchedSnapshot{snapshot, l}) })
}

type watchedSnapshot struct {
	storage.Snapshot
	log *watched
}

func (s watchedSnapshot) Head() (storage.Head, error) {
	if err := s.log.hook("Head"); err != nil {
		return storage.Head{}, err
	}
	return s.Snapshot.Head()
}

func (s watchedSnapshot) Holds(head storage.Head) (bool, error) {
	if err := s.log.hook("Holds"); err != nil {
		return false, err
	}
	return s.Snapshot.Holds(head)
}

func (s watchedSnapshot) Provisioning(after int64) ([]storage.Entry, error) {
	if err := s.log.hook("Provisioning"); err != nil {
		return nil, err
	}
	return s.Snapshot.Provisioning(after)
}

// grants returns a signed snapshot with one agent, who has that many resources of 250 bytes.
func (l *watched) grants(t *testing.T, version int64, resources int) []byte {
	key, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	agent := wire.AgentGrant{Agent: "a", KeyID: "a", Algorithm: wire.Ed25519, PublicKey: key.Public().Hex()}
	for i := range resources {
		agent.Resources = append(agent.Resources, fmt.Sprintf("%0250d", i))
	}
	envelope, err := wire.Sign(l.root, &wire.Grants{Audience: "test", Version: version, Agents: []wire.AgentGrant{agent}})
	require.NoError(t, err)
	return envelope
}

func install(t *testing.T, s *Store, envelope []byte) error {
	message, rejection := s.Prepare(envelope, nil)
	require.Nil(t, rejection)
	return s.Update(t.Context(), func(m *machine.Machine) error {
		answer, err := m.Submit(message.Input)
		if err == nil && answer.Outcome != wire.Installed {
			return errors.New(answer.String())
		}
		return err
	})
}

func grantsInForce(t *testing.T, s *Store) (string, error) {
	return View(t.Context(), s, func(m *machine.Machine) (string, error) { return string(m.Grants()), nil })
}

// started returns once a call has ended or is blocked. Its result is then in the channel, or will be.
func started(call func() error) chan error {
	ended := make(chan error, 1)
	go func() { ended <- call() }()
	synctest.Wait()
	return ended
}

// This test stands in for the semaphore. The envelope is sound only for as long as its caller has a core.
func TestASmallMessageIsCheckedOnlyWhileItHasACore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, log := watch(t)
		s.cores = make(chan struct{})
		sound := log.grants(t, 1, 1)
		for _, text := range [][]byte{sound, []byte("junk"), sound} {
			envelope := make([]byte, len(text))
			var message *Message
			ended := started(func() error {
				message, _ = s.Prepare(envelope, make([]byte, 64<<10-len(envelope)))
				return nil
			})
			require.Empty(t, ended, "It has not waited for a core.")
			copy(envelope, text)
			<-s.cores
			synctest.Wait()
			require.Empty(t, ended, "It has kept its core.")
			clear(envelope)
			s.cores <- struct{}{}
			<-ended
			require.Equal(t, bytes.Equal(text, sound), message != nil && message.Digest() == sha512.Sum384(sound))
		}
		_, rejection := s.Prepare(sound, make([]byte, 64<<10+1-len(sound)))
		require.Nil(t, rejection, "A larger message needs no core.")
	})
}

// The next in line spoils the envelope as soon as it has the lock, which must be too late to matter.
func TestALargeEnvelopeIsVerifiedAndBuiltUnderOneLock(t *testing.T) {
	s, log := watch(t)
	sound := log.grants(t, 1, 1000)
	want, rejection := s.Prepare(sound, nil)
	require.Nil(t, rejection)
	require.True(t, want.Withdraws)
	for range 5 {
		envelope := bytes.Clone(sound)
		var next sync.WaitGroup
		log.at("Identity", func() error {
			require.False(t, s.large.TryLock())
			next.Go(func() {
				s.large.Lock()
				defer s.large.Unlock()
				clear(envelope)
			})
			return nil
		})
		got, rejection := s.Prepare(envelope, nil)
		next.Wait()
		require.Nil(t, rejection)
		require.Equal(t, want.Digest(), got.Digest())
	}
	log.at("", nil)
	_, rejection = s.Prepare(bytes.Replace(sound, []byte(`"test"`), []byte(`"Test"`), 1), nil)
	require.Equal(t, wire.BadSignature, rejection.Reason)
	require.True(t, s.large.TryLock(), "A rejection has kept the lock.")
}

func TestNoCallEndsAndNoOtherBeginsBeforeACommitHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, log := watch(t)
		commits := make(chan struct{})
		log.at("Commit", func() error {
			<-commits
			return nil
		})
		ctx, cancel := context.WithCancel(t.Context())
		var ran, ended atomic.Int64
		for range 1100 {
			started(func() error {
				if err := s.Update(ctx, func(*machine.Machine) error { ran.Add(1); return nil }); err != nil {
					t.Error(err)
				}
				ended.Add(1)
				return nil
			})
		}
		cancel() // Neither this nor a long wait takes a call out of the queue.
		for committed := int64(0); committed < 1100; {
			time.Sleep(time.Hour)
			require.Equal(t, committed, ended.Load())
			committed = ran.Load()
			commits <- struct{}{}
		}
		synctest.Wait()
		require.EqualValues(t, 1100, ended.Load())
	})
}

var failures = []error{errors.New("a fault"), storage.ErrBusy, storage.ErrUnavailable, storage.ErrDamaged, storage.ErrWithheld, context.Canceled}

func TestWhatAFailedCommitHeldIsSeenByNobodyAndIsNotTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, failure := range failures {
			s, log := watch(t)
			var write, read, refused chan error
			var seen string
			envelope, commits := log.grants(t, 1, 1), 0
			log.at("Commit", func() error {
				if commits++; commits > 1 {
					return failure
				}
				write = started(func() error { return install(t, s, envelope) })
				refused = started(func() error { return install(t, s, envelope) })
				read = started(func() (err error) {
					seen, err = grantsInForce(t, s)
					return err
				})
				return nil
			})
			require.NoError(t, s.Update(t.Context(), func(*machine.Machine) error { return nil }))
			require.ErrorIs(t, <-write, failure)
			require.ErrorIs(t, <-read, failure)
			require.ErrorIs(t, <-refused, failure)
			require.Empty(t, seen)
			require.Equal(t, 2, commits)
			log.at("", nil)
			require.NoError(t, install(t, s, envelope))
		}
	})
}

func TestAFailureWhileCatchingUpHidesNoGrantsAndIsNoRollback(t *testing.T) {
	s, log := watch(t)
	other, err := Open(log.Log, 10)
	require.NoError(t, err)
	var version int64
	for _, call := range []string{"Head", "Holds", "Provisioning"} {
		for _, failure := range failures {
			for range 3 {
				version++
				require.NoError(t, install(t, other, log.grants(t, version, 1)))
			}
			log.at(call, func() error { return failure })
			_, err := grantsInForce(t, s)
			require.ErrorIs(t, err, failure, call)
			log.at("", nil)
			text, err := grantsInForce(t, s)
			require.NoError(t, err)
			require.True(t, strings.HasSuffix(text, fmt.Sprintf(`"version":%d}`, version)), text)
		}
	}
}

func TestEveryCloseWaitsForTheCallsUnderWayAndTheLogIsClosedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, log := watch(t)
		var closes []chan error
		var closed atomic.Int64
		log.at("Close", func() error {
			closed.Add(1)
			return storage.ErrBusy
		})
		require.NoError(t, s.Inspect(t.Context(), func(storage.Snapshot) error {
			closes = append(closes, started(s.Close), started(s.Close))
			time.Sleep(time.Hour)
			require.False(t, slices.ContainsFunc(closes, func(ended chan error) bool { return len(ended) > 0 }), "A Close has not waited.")
			require.Zero(t, closed.Load())
			_, err := s.Head(t.Context())
			require.ErrorIs(t, err, ErrClosed)
			return nil
		}))
		require.ErrorIs(t, errors.Join(<-closes[0], <-closes[1]), storage.ErrBusy)
		require.EqualValues(t, 1, closed.Load())
	})
}

func TestAFailedCommitDoesNotMakeAStoreForgetWhatItHasSeen(t *testing.T) {
	for _, failure := range failures {
		s, log := watch(t)
		require.NoError(t, install(t, s, log.grants(t, 1, 1)))
		log.at("Commit", func() error { return failure })
		require.ErrorIs(t, install(t, s, log.grants(t, 2, 1)), failure)
		log.at("", nil)
		log.Log = storage.NewMemoryLog(log.Identity())
		other, err := Open(log.Log, 10)
		require.NoError(t, err)
		require.NoError(t, install(t, other, log.grants(t, 1, 1)))
		require.ErrorIs(t, install(t, s, log.grants(t, 2, 1)), storage.ErrRolledBack)
	}
}

func TestAReadThatFailsInAnyWayFailsItsWholeCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, failure := range failures {
			s, log := watch(t)
			var write, read chan error
			require.NoError(t, s.Inspect(t.Context(), func(storage.Snapshot) error {
				write = started(func() error { return install(t, s, log.grants(t, 1, 1)) })
				read = started(func() error { return s.Inspect(t.Context(), func(storage.Snapshot) error { return failure }) })
				return nil
			}))
			require.ErrorIs(t, <-write, failure)
			require.ErrorIs(t, <-read, failure)
		}
	})
}
