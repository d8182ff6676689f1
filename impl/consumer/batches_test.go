package consumer_test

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
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

func TestEveryWithdrawalOfABatchIsArchivedWhereverItStands(t *testing.T) {
	s := storetest.InMemory(t)
	version := int64(1)
	for _, pattern := range []string{"wpp", "pwp", "ppw", "wpw", "www", "wr", "pwj", "dpw"} {
		var messages []consumer.Message
		var withdrawals []string
		for i, kind := range pattern {
			message := planOf(s, fmt.Sprint(pattern, i))
			switch kind {
			case 'w':
				version++
				fallthrough
			case 'd': // a duplicate
				message.Envelope = target.Sign(s.Root, s.Grants(version))
				withdrawals = append(withdrawals, string(message.Envelope))
			case 'r': // a rejection
				message.Envelope = target.Sign(s.Ingress, s.Grants(99))
			case 'j':
				message.Envelope = []byte("junk")
			}
			messages = append(messages, message)
		}
		require.Len(t, storetest.Must(s.SubmitAll(t.Context(), messages...)), len(pattern))
		for _, withdrawal := range withdrawals {
			require.Contains(t, string(s.Disk.Synced), withdrawal, pattern)
		}
	}
}

func TestEachKindOfWithdrawalIsArchivedWhenItComesAgainAndDespiteACancellation(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Compliant("e", 1, 0)[0]
	p.Observation.Compliant = false
	request, violation := s.Pair(p)
	s.Install(s.Plan([]target.Position{p}))
	require.NoError(t, target.Submit(t.Context(), s, request, p.Payload))
	submit := func(envelope, payload []byte) func(context.Context) error {
		return func(ctx context.Context) error { return storetest.Err(s.Submit(ctx, envelope, payload)) }
	}
	for _, withdraw := range []func(context.Context) error{
		submit(violation, p.Payload), submit(target.Sign(s.Root, s.Series("s", 1)), nil), submit(target.Sign(s.Root, s.Grants(2)), nil),
		func(ctx context.Context) error { return s.CloseEpisode(ctx, "e") },
	} {
		for _, moment := range []string{"Lock 1", "Sync 1"} {
			s.FailAt(moment)
			require.ErrorIs(t, withdraw(t.Context()), storetest.ErrFault)
		}
		ctx, cancel := context.WithCancel(t.Context())
		s.At("Answer 1", cancel)
		require.NoError(t, withdraw(ctx))
		s.RequirePublished()
	}
}

func TestACrowdIsDecidedInTheOrderOfItsArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		var results []func() error
		var want, got []string
		s.At("View 1", func() {
			for i := range 100 {
				want = append(want, fmt.Sprint("e", i))
				results = append(results, queuedPlan(t, s, want[i]))
			}
		})
		s.NewCheckpoint()
		for _, result := range results {
			require.NoError(t, result())
		}
		for _, summary := range storetest.Must(s.Episodes(t.Context())) {
			got = append(got, summary.Episode)
		}
		require.Equal(t, want, got)
	})
}

func TestAFailedCommitFailsEveryCallInItAndLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		for _, moment := range []string{"Update 1", "Answer 1"} {
			var results []func() error
			s.FailAt(moment)
			s.At("View 1", func() {
				for i := range 3 {
					results = append(results, queuedPlan(t, s, fmt.Sprint(moment, i)))
				}
			})
			s.NewCheckpoint()
			for _, result := range results {
				require.ErrorIs(t, result(), storetest.ErrFault)
			}
			for i := range 3 {
				_, err := s.Status(t.Context(), fmt.Sprint(moment, i))
				require.Equal(t, moment == "Answer 1", err == nil, "whether the plan is held: %v", err)
			}
		}
	})
}

func TestAWholeCrowdFailsWithABusyCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		for range 2 {
			var results []func() error
			s.Trap("Update 1", func() error {
				for range 70 {
					results = append(results, queued(func() error { return storetest.Err(s.Status(t.Context(), "none")) }))
				}
				return fmt.Errorf("wrapped: %w", storage.ErrBusy)
			})
			require.ErrorIs(t, storetest.Err(s.SubmitAll(t.Context(), planOf(s, "e"))), consumer.ErrBusy)
			for _, result := range results {
				require.ErrorIs(t, result(), consumer.ErrBusy)
			}
		}
		s.Episode("e", 1)
	})
}

func TestAWriteIsStoredWhereverItStandsAmongReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		for writer := range 3 {
			var results []func() error
			s.At("View 1", func() {
				for i := range 3 {
					if i == writer {
						results = append(results, queuedPlan(t, s, fmt.Sprint("e", i)))
					} else {
						results = append(results, queued(func() error { return storetest.Err(s.Checkpoint(t.Context())) }))
					}
				}
			})
			s.NewCheckpoint()
			require.NoError(t, errors.Join(results[0](), results[1](), results[2]()))
			require.EqualValues(t, 2+writer, s.Last())
		}
	})
}

func TestARecordHasTheMillisecondOfItsOwnCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.New(t)
		opened := storetest.Must(consumer.OpenWith(s.Parent, consumer.Options{Log: storage.NewMemoryLog(s.Identity()), Archive: new(storage.MemoryArchive)}))
		s.OnStop(opened.Close)
		s.Handle = &storetest.Handle{Store: opened}
		s.Install(s.Grants(1))
		for i := range 3 {
			time.Sleep(1234 * time.Millisecond)
			before := s.Last()
			s.Episode(fmt.Sprint("e", i), 1)
			for _, record := range s.AllRecords()[before+1:] {
				require.Equal(t, time.Now().UnixMilli(), record.Time)
			}
		}
	})
}

func TestACheckpointCountsOnlyForItsAudienceRootAndKeyAndForGood(t *testing.T) {
	requireCheckpointsChecked(t, storetest.InMemory(t))
}

func TestACheckpointIsCheckedAlikeByAStoreOfTheFirstFormatThatWithholds(t *testing.T) {
	s := storetest.InMemory(t)
	identity := s.Identity()
	identity.Format = 1
	s.Options.Log, s.File = storage.NewMemoryLog(identity), new(storage.MemoryArchive)
	s.Restart()
	s.Install(s.Grants(1))
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	requireCheckpointsChecked(t, s)
}

func requireCheckpointsChecked(t *testing.T, s *storetest.Site) {
	t.Helper()
	var checkpoints [][]byte
	for i := range 3 {
		checkpoints = append(checkpoints, s.NewCheckpoint())
		s.Episode(fmt.Sprint("e", i), 1)
	}
	for _, checkpoint := range checkpoints {
		require.NoError(t, s.CheckCheckpoint(t.Context(), checkpoint))
	}
	head, key := storetest.Must(s.Log().Head(t.Context())), storetest.ConsumerKey()
	check := func(key *wire.PrivateKey, identity storage.Identity, head storage.Head) error {
		return s.CheckCheckpoint(t.Context(), storetest.Must(store.SignCheckpoint(key, identity, head)))
	}
	for _, identity := range []storage.Identity{
		{Audience: strings.ToUpper(s.Audience), Root: s.Root.Public()}, {Audience: s.Audience + " ", Root: s.Root.Public()},
		{Audience: s.Audience[:len(s.Audience)-1], Root: s.Root.Public()}, {Audience: s.Audience, Root: key.Public()},
	} {
		require.ErrorContains(t, check(key, identity, head), "another store")
	}
	require.ErrorContains(t, check(s.Root, s.Identity(), head), "not signed")
	earlier, later, altered := head, head, head
	earlier.Sequence--
	later.Sequence++
	altered.Chain[len(altered.Chain)-1] ^= 1
	for _, wrong := range []storage.Head{earlier, later, altered} {
		require.ErrorIs(t, check(key, s.Identity(), wrong), consumer.ErrRolledBack)
	}
}

func TestAnOpenStoreNoticesAForkOfTheSameLength(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Damage("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	require.NoError(t, s.Run(t.Context(), s.Another(), s.Compliant("f", 1, 0)))
	require.ErrorIs(t, storetest.Err(s.Status(t.Context(), "e")), consumer.ErrRolledBack)
}

func TestTheConsumersKeyHasTheRootsAlgorithm(t *testing.T) {
	for _, algorithm := range wire.Algorithms() {
		created := storetest.Must(consumer.Create(storetest.New(t).Folder, target.NewKey(algorithm).Public(), " Mixed Case "))
		key, err := created.PublicKey()
		require.NoError(t, errors.Join(err, created.Close()))
		require.Equal(t, algorithm, key.Algorithm())
		require.Equal(t, " Mixed Case ", created.Audience())
	}
}

func TestStatusTellsOfEveryRoleAndEveryOpenDispatch(t *testing.T) {
	s := storetest.New(t)
	s.World = target.NamedWorld(wire.Ed25519, "a", "b", "c")
	s.CreateStore()
	positions := s.Compliant("e", 3, 0)
	positions[4].Observation.Compliant = false
	s.Install(s.Plan(positions))
	require.NoError(t, s.Deliver(t.Context(), s, append(positions[:6:6], positions[7])...))
	request, _ := s.Pair(positions[6])
	require.NoError(t, target.Submit(t.Context(), s, request, positions[6].Payload))
	require.NoError(t, errors.Join(s.Claim(positions[0]), s.Claim(positions[1]), s.Dispatch(positions[3])))
	order := machinetest.Order{Slot: positions[2].Slot, Operation: "add", Resource: "c", Digest: wire.Sum(positions[2].Payload), Sink: "sink", Transactional: true}
	_, _, err := s.Core(access.Key{}).Intend(t.Context(), order)
	require.NoError(t, err)
	require.NoError(t, s.Dispatcher.Report(t.Context(), positions[1].Slot, wire.Failed))
	status, want := s.StatusOf("e"), consumer.Summary{Episode: "e", Frontier: 2, Requests: 8, Receipts: 7, Indeterminate: 2}
	require.Equal(t, want, status.Summary)
	require.Equal(t, []consumer.Summary{want}, storetest.Must(s.Episodes(t.Context())))
	require.Equal(t, []string{"a", "c"}, status.Missing)
	for role, evidence := range map[string]string{"a": "2 0", "b": "1 1", "c": "2 0"} {
		require.Equal(t, evidence, status.Ledger[role].R+" "+status.Ledger[role].S, role)
	}
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	status.Closed = true
	require.Equal(t, status, s.StatusOf("e"), "A closure changes nothing else.")
}

func TestALongBatchIsOneCommitAndEveryListHasAllOfIt(t *testing.T) {
	s := storetest.InMemory(t)
	var messages []consumer.Message
	for i := range 1030 {
		messages = append(messages, planOf(s, fmt.Sprint(i)))
	}
	s.FailAt("Update 2")
	require.Len(t, storetest.Must(s.SubmitAll(t.Context(), messages...)), len(messages))
	require.Len(t, storetest.Must(s.Episodes(t.Context())), len(messages))
	records := s.AllRecords()[2:]
	require.Len(t, records, len(messages))
	for i, record := range records {
		require.Equal(t, messages[i].Envelope, record.Data)
	}
}

func TestABatchGoesOnAfterARepeatAndStopsAtAConflict(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Compliant("e", 1, 0)[0]
	request, receipt := s.Pair(p)
	p.Observation.Compliant = false
	_, conflicting := s.Pair(p)
	messages := []consumer.Message{planOf(s, "e")}
	for _, envelope := range [][]byte{request, request, receipt, conflicting} {
		messages = append(messages, consumer.Message{Envelope: envelope, Payload: p.Payload})
	}
	var outcomes []wire.Outcome
	for _, answer := range storetest.Must(s.SubmitAll(t.Context(), append(messages, planOf(s, "f"), consumer.Message{})...)) {
		outcomes = append(outcomes, answer.Outcome)
	}
	require.Equal(t, []wire.Outcome{wire.Installed, wire.Admitted, wire.Duplicate, wire.Accepted, wire.ConflictingDuplicate}, outcomes)
	require.Len(t, storetest.Must(s.Episodes(t.Context())), 1)
}
