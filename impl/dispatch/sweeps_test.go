package dispatch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

var failures = []error{
	storetest.ErrFault, consumer.ErrBusy, consumer.ErrUnavailable, consumer.ErrDamaged, consumer.ErrClosed,
	context.Canceled, os.ErrDeadlineExceeded, syscall.ENOSPC, syscall.EINTR, io.ErrUnexpectedEOF,
}

// A rival commits just before the intent, so that the dispatch has to reconstruct twice.
func TestNoFailureBeforeAnEffectLetsItStart(t *testing.T) {
	for _, moment := range []string{"View 1", "Lock 1", "WriteAt 1", "Open 1", "Answer 1", "Lock 2", "WriteAt 2", "Sync 1", "Open 2"} {
		s := storetest.InMemory(t)
		rival := s.Another()
		for i, failure := range failures {
			for j := range 3 {
				p := s.Episode(fmt.Sprint("e", i, j), 1)[0]
				s.At("Update 1", func() {
					require.NoError(t, target.Submit(t.Context(), rival, target.Sign(s.Root, s.Plan(s.Compliant(fmt.Sprint("f", i, j), 1, 0))), nil))
				})
				s.Trap(moment, func() error { return failure })
				err := ways(t, s, never(t))[j](p.Command())
				require.ErrorContains(t, err, failure.Error(), moment)
				require.NotErrorIs(t, err, dispatch.ErrIndeterminate, moment)
				storetest.RequireNoSecret(t, err.Error())
				s.At("Update 1", func() {})
				s.Publish()
			}
		}
	}
}

func TestAnIntentThatCannotBePublishedEndsAsFailedEvenIfItsCallerHasGone(t *testing.T) {
	s := storetest.InMemory(t)
	for i, failure := range failures {
		p := s.Episode(fmt.Sprint("e", i), 1)[0]
		ctx, cancel := context.WithCancel(t.Context())
		s.At("Answer 1", cancel)
		s.Trap("Lock 2", func() error { return failure })
		storetest.RequireRefusal(t, storetest.Err(s.Dispatcher.Claim(ctx, p.Command(), "executor")), dispatch.Unpublished)
		require.Equal(t, "failed", state(t, s, p), "after %v", failure)
	}
}

func TestEveryOtherErrorOfASinkFailsItsSlotAtTheFirstTry(t *testing.T) {
	s := storetest.InMemory(t)
	for i, failure := range append(failures, io.EOF, consumer.ErrWithheld, dispatch.ErrSettled, &dispatch.Refusal{Code: dispatch.Duplicate}) {
		for kind, p := range s.Episode(fmt.Sprint("e", i), 2) {
			_, err := s.Dispatcher.Dispatch(t.Context(), p.Command(), custom{&scripted{t, []error{failure}}, kind == 1})
			require.ErrorIs(t, err, failure)
			require.Equal(t, "failed", state(t, s, p), "after %v", failure)
		}
	}
}

func TestEveryEndingThatIsNotRecordedIsIndeterminate(t *testing.T) {
	s := storetest.InMemory(t)
	for i, failure := range failures {
		answers := []error{nil, storetest.ErrFault, dispatch.ErrApplied}
		for j, p := range s.Episode(fmt.Sprint("e", i), len(answers)) {
			s.Trap("Update 2", func() error { return failure })
			err := transact(t, s, p, answers[j])
			require.ErrorIs(t, err, dispatch.ErrIndeterminate)
			storetest.RequireNoSecret(t, err.Error())
			require.Equal(t, consumer.Indeterminate, state(t, s, p))
		}
	}
}

// permissions has each way in which three slots come to be permitted.
var permissions = map[string]func(t *testing.T, s *storetest.Site) []target.Position{
	"a plan": func(_ *testing.T, s *storetest.Site) []target.Position { return s.Episode("e", 3) },
	"a closed episode": func(t *testing.T, s *storetest.Site) []target.Position {
		positions := s.Episode("e", 3)
		require.NoError(t, s.CloseEpisode(t.Context(), "e"))
		return positions
	},
	"a shadow plan": func(t *testing.T, s *storetest.Site) []target.Position {
		positions := s.Compliant("e", 3, 3)
		plan := s.Plan(positions)
		plan.Shadow = new(true)
		s.Install(plan)
		require.NoError(t, s.Deliver(t.Context(), s, positions...))
		return positions
	},
	"a series": func(t *testing.T, s *storetest.Site) []target.Position {
		positions := s.Compliant("s#0", 3, 0)
		s.Install(s.Series("s", 3))
		for _, p := range positions {
			require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Ingress, s.Binding("s", 0, p)), nil))
		}
		require.NoError(t, s.Deliver(t.Context(), s, positions...))
		return positions
	},
	"an approval": func(t *testing.T, s *storetest.Site) []target.Position {
		positions, grants, approver := s.Compliant("e", 3, 3), s.Grants(2), target.NamedKey(wire.Ed25519, target.Approver)
		grants.Approvers = []wire.ApproverGrant{{
			Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
			Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
		}}
		s.Install(grants)
		require.NoError(t, s.Run(t.Context(), s, positions))
		for _, p := range positions {
			require.NoError(t, target.Submit(t.Context(), s, target.Sign(approver, s.Approval(p, wire.Approve)), nil))
		}
		return positions
	},
}

func TestNoPermissionAndNoEarlierSuccessSparesADispatchACheck(t *testing.T) {
	for name, permit := range permissions {
		t.Run(name, func(t *testing.T) {
			s := storetest.InMemory(t)
			positions := permit(t, s)
			for _, p := range s.Episode("earlier", 9) {
				require.NoError(t, s.Dispatch(p))
			}
			for i, p := range positions {
				refused := func() error { return ways(t, s, never(t))[i](p.Command()) }
				s.Without(func() { storetest.RequireRefusal(t, refused(), dispatch.Unpublished) }, "Lock")

				s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
				require.ErrorIs(t, refused(), consumer.ErrWithheld)
				require.NoError(t, s.Release(t.Context()))

				// The damage is in another episode, and comes after all that the slot rests on.
				s.Episode(fmt.Sprint("later", i), 1)
				s.Publish()
				sound := s.ArchiveText()
				last := strings.LastIndex(sound, `"compliant":true`)
				s.RewriteArchive(sound[:last] + strings.Replace(sound[last:], "true", "True", 1))
				storetest.RequireRefusal(t, refused(), dispatch.Diverged)
				storetest.RequireNoSecret(t, refused().Error())
				s.RewriteArchive(sound)

				require.NoError(t, ways(t, s, func(dispatch.Effect) { s.RequirePublished() })[i](p.Command()))
				require.Error(t, refused())
			}
		})
	}
}

func TestASlowEffectKeepsItsSlotAndHoldsUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		positions := s.Episode("e", 4)
		slow := dispatch.Func("sink", func(ctx context.Context, _ dispatch.Effect) error {
			for i, way := range ways(t, s, func(dispatch.Effect) {}) {
				time.Sleep(24 * time.Hour)
				storetest.RequireRefusal(t, way(positions[0].Command()), dispatch.Indeterminate)
				require.NoError(t, way(positions[1+i].Command()))
			}
			s.Seal()
			s.Revoke()
			return ctx.Err()
		})
		require.NoError(t, storetest.Err(s.Dispatcher.Dispatch(t.Context(), positions[0].Command(), slow)))
		require.Equal(t, "done", state(t, s, positions[0]))
	})
}

func TestASinkThatPanicsLeavesItsSlotIndeterminate(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	require.Panics(t, func() { _ = ways(t, s, func(dispatch.Effect) { panic("a bug") })[0](p.Command()) })
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Indeterminate)
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	s.Revoke()
	require.NoError(t, errors.Join(s.CloseEpisode(t.Context(), "e"), dispatch.Resolve(t.Context(), s.Store, p.Slot, wire.Done)))
}

func TestALargePayloadIsCopiedAndComparedToItsLastByte(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Compliant("e", 1, 0)
	p := &positions[0]
	p.Payload = bytes.Repeat([]byte("x"), 1<<20+1)
	require.NoError(t, s.Run(t.Context(), s, positions))
	c := p.Command()
	c.Payload = append(bytes.Clone(p.Payload[1:]), 'y')
	storetest.RequireRefusal(t, storetest.Err(s.Dispatcher.Claim(t.Context(), c, "executor")), dispatch.CommandMismatch)
	copy(c.Payload, p.Payload)
	s.At("View 1", func() { clear(c.Payload) })
	require.True(t, bytes.Equal(p.Payload, storetest.Must(s.Dispatcher.Claim(t.Context(), c, "executor")).Payload))
}

func TestAFailureSaysNothingOfARivalsTryWithTheSameSinkWheneverThatBegan(t *testing.T) {
	s := storetest.InMemory(t)
	rival := s.Another()
	for _, moment := range []string{"View 1", "Lock 1", "Open 1", "Update 1"} {
		p := s.Episode(moment, 1)[0]
		s.At(moment, func() {
			_, err := rival.Dispatcher.Dispatch(t.Context(), p.Command(), &scripted{t, []error{dispatch.ErrIndeterminate}})
			require.ErrorIs(t, err, dispatch.ErrIndeterminate)
		})
		require.ErrorIs(t, transact(t, s, p, storetest.ErrFault), dispatch.ErrIndeterminate, moment)
		require.Equal(t, consumer.Indeterminate, state(t, s, p), moment)
	}
}

func TestWithholdingStopsADispatchAtWhateverMomentItBegins(t *testing.T) {
	s := storetest.InMemory(t)
	for moment, want := range map[string]string{
		"View 1": "not dispatched", "Lock 1": "not dispatched", "Open 1": "not dispatched",
		"Update 1": "failed", "Answer 1": "failed", "Sync 1": "failed", "Unlock 2": "failed",
	} {
		p := s.Episode(moment, 1)[0]
		s.At(moment, func() { s.Write(s.Path("archive.jsonl.withheld"), "a reason\n") })
		require.ErrorContains(t, s.Claim(p), "a reason", moment)
		require.Equal(t, want, state(t, s, p), moment)
		require.NoError(t, s.Release(t.Context()))
	}
}

func TestANoteThatCannotBeReadStopsEveryDispatch(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	require.NoError(t, os.Mkdir(s.Path("archive.jsonl.withheld"), 0o700))
	for _, way := range ways(t, s, never(t)) {
		require.ErrorIs(t, way(p.Command()), syscall.EISDIR)
	}
	require.Equal(t, "not dispatched", state(t, s, p))
}

func TestEachLostRecordThatAPermissionNeedsShowsAsDamageEvenToACallerWhoHasAskedBefore(t *testing.T) {
	for _, kinds := range []string{"'approval'", "'approval', 'application', 'receipt'"} {
		s := storetest.OnDisk(t)
		s.Options.CachedSlots = 1
		s.Restart()
		storetest.RequireRefusal(t, s.Claim(s.Compliant("e", 1, 3)[0]), dispatch.NotAdmitted)
		p := permissions["an approval"](t, s)[0]
		s.Install(s.Plan(s.Compliant("f", 1, 0))) // It takes the place of the first episode in memory.
		s.Publish()
		s.Damage("DELETE FROM log WHERE kind IN (" + kinds + ")")
		for _, way := range ways(t, s, never(t)) {
			storetest.RequireRefusal(t, way(p.Command()), dispatch.Diverged, "does not find")
		}
	}
}

// A rival commits just before the intent, so that the dispatch has to reconstruct twice.
func TestAnIntentThatTheArchiveDoesNotConfirmIsLeftToTheOperator(t *testing.T) {
	s := storetest.InMemory(t)
	rival := s.Another()
	for _, failure := range []error{consumer.ErrDamaged, storetest.ErrFault} {
		for i, p := range s.Episode(failure.Error(), 3) {
			s.At("Update 1", func() { require.NoError(t, s.Run(t.Context(), rival, s.Compliant(fmt.Sprint(failure, i), 1, 0))) })
			s.Trap("Open 2", func() error { return failure })
			require.ErrorContains(t, ways(t, s, never(t))[i](p.Command()), failure.Error())
			require.Equal(t, consumer.Indeterminate, state(t, s, p), "The archive may hold another dispatch of the slot.")
		}
	}
}

func TestAFailureLeavesASlotAlikeHoweverItWasPermitted(t *testing.T) {
	for name, permit := range permissions {
		t.Run(name, func(t *testing.T) {
			s := storetest.InMemory(t)
			positions := permit(t, s)
			ends := func(i int, want string, err error) {
				require.Equal(t, want, state(t, s, positions[i]), "%v", err)
				require.Equal(t, want == consumer.Indeterminate, errors.Is(err, dispatch.ErrIndeterminate), "%v", err)
				storetest.RequireNoSecret(t, err.Error())
			}
			s.FailAt("Sync 1")
			ends(0, "failed", s.Dispatch(positions[0]))
			for _, answer := range []error{dispatch.ErrIndeterminate, storetest.ErrFault} {
				ends(1, consumer.Indeterminate, transact(t, s, positions[1], answer))
			}
			ends(1, "done", transact(t, s, positions[1], dispatch.ErrApplied))
			ends(2, "failed", transact(t, s, positions[2], storetest.ErrFault))
		})
	}
}

// altered is a log whose requests come back with another resource.
type altered struct{ storage.Log }

type alteredSnapshot struct{ storage.Snapshot }

func (l altered) View(work func(storage.Snapshot) error) error {
	return l.Log.View(func(s storage.Snapshot) error { return work(alteredSnapshot{s}) })
}

func (s alteredSnapshot) History(episode string, after int64) ([]storage.Entry, error) {
	entries, err := s.Snapshot.History(episode, after)
	entries = slices.Clone(entries)
	for i, e := range entries {
		if e.Kind == wire.KindRequest {
			entries[i].Body = bytes.Replace(e.Body, []byte(`"resource":"a"`), []byte(`"resource":"b"`), 1)
		}
	}
	return entries, err
}

func TestAnAlteredRequestIsNotBlamedOnTheCaller(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.Publish()
	s.Options.Log = altered{s.Options.Log}
	s.Restart()
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Diverged, "does not find")
}
