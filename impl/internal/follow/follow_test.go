package follow_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/follow"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/storetest"
)

func following(t *testing.T) (*storetest.Site, *follow.Follower) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	f := follow.New(s.Store)
	s.OnStop(f.Close)
	return s, f
}

// reached returns the number of the last record that the follower has, when it is asked for no particular one.
func reached(ctx context.Context, f *follow.Follower) (last int64, err error) {
	err = f.At(ctx, 0, func(m *machine.Machine) { last = m.Head().Sequence })
	return last, err
}

func TestWhileOneCallerUsesTheStateNobodyReadsOnSealsOrCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f := following(t)
		for range 2 {
			closed := make(chan error, 1)
			require.NoError(t, f.At(t.Context(), s.Last(), func(*machine.Machine) {
				for range 3 { // One who gives up must not free the turn for the next.
					ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
					require.ErrorIs(t, f.At(ctx, 0, func(*machine.Machine) { t.Error("two callers have the state") }), context.DeadlineExceeded)
					s.Without(func() { require.ErrorIs(t, f.Seal(ctx, 0, 0), context.DeadlineExceeded) }, "Open")
					cancel()
				}
				go func() { closed <- f.Close() }()
				time.Sleep(time.Hour)
				require.Empty(t, closed)
			}))
			require.NoError(t, <-closed)
		}
	})
}

func TestACallerThatPanicsGivesUpItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f := following(t)
		require.Panics(t, func() { _ = f.At(t.Context(), 0, func(*machine.Machine) { panic("a bug") }) })
		require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
	})
}

func TestOthersReadOnWhileASegmentIsWrittenAndTheSealCoversOnlyWhatWasVerified(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f := following(t)
		for round, moment := range []string{"AddSegment 1", "Open 2", "AddSegment 1"} {
			verified := s.Last()
			s.At(moment, func() {
				s.Episode(fmt.Sprint("e", round), 1)
				s.Publish()
				require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
			})
			require.NoError(t, f.Seal(t.Context(), verified, 0))
			require.Contains(t, s.Segments()[round], fmt.Sprintf("-%012d-", verified))
			require.Len(t, storetest.Lines(s.ArchiveText()), 1+4)
			require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
			s.RequireSound()
		}
	})
}

func TestAFileFromBeforeTheLastSealIsNoticed(t *testing.T) {
	s, f := following(t)
	var older []string
	for round := range 2 {
		older = append(older, s.ArchiveText())
		require.NoError(t, f.Seal(t.Context(), s.Last(), 0))
		s.Episode(fmt.Sprint("e", round), 1)
		s.Publish()
	}
	latest := s.ArchiveText()
	for _, text := range older {
		s.RewriteArchive(latest)
		require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
		s.RewriteArchive(text)
		require.ErrorIs(t, f.At(t.Context(), s.Last(), func(*machine.Machine) { t.Error("the state is given out") }), storage.ErrDamaged)
	}
}

func TestNoLineThatHasChangedSinceItWasVerifiedIsSealed(t *testing.T) {
	s, f := following(t)
	for round := range 2 {
		sound := s.ArchiveText()
		for _, line := range storetest.Lines(sound) {
			require.NoError(t, storetest.Err(reached(t.Context(), f)))
			spoiled := strings.Replace(sound, line, line[:len(line)-2]+" \n", 1)
			s.RewriteArchive(spoiled)
			require.ErrorIs(t, f.Seal(t.Context(), s.Last(), 0), storage.ErrDamaged)
			require.ErrorIs(t, storetest.Err(reached(t.Context(), f)), storage.ErrDamaged)
			require.Len(t, s.Segments(), round)
			require.Equal(t, spoiled, s.ArchiveText())
			s.RewriteArchive(sound)
		}
		require.NoError(t, f.Seal(t.Context(), s.Last(), 0))
		s.Episode(fmt.Sprint("e", round), 1)
		s.Publish()
	}
}

func TestARecordWithTheLargestPayloadIsSealed(t *testing.T) {
	s, f := following(t)
	positions := s.Compliant("large", 1, 0)
	positions[0].Payload = make([]byte, wire.MaxPayload)
	s.Install(s.Plan(positions))
	answer, err := s.Submit(t.Context(), storetest.Must(wire.Sign(s.Agents["a"], s.Request(positions[0]))), positions[0].Payload)
	require.Equal(t, wire.Admitted, answer.Outcome)
	require.NoError(t, errors.Join(err, s.Dispatcher.Publish(t.Context()), f.Seal(t.Context(), s.Last(), 0)))
	require.Len(t, s.Segments(), 1)
}

func TestAFollowerKeepsUpWithEachSealAndWithAFileThatIsWrittenWholeAgain(t *testing.T) {
	s := storetest.InMemory(t)
	f := follow.New(s.Store)
	s.OnStop(f.Close)
	s.SealInTwoLines()
	for _, p := range s.Episode("later", 3) {
		require.NoError(t, errors.Join(s.Dispatcher.Publish(t.Context()), f.Seal(t.Context(), s.Last(), 0), s.Claim(p)))
		require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
	}
	s.RequireSound()
	s.Episode("last", 1)
	require.NoError(t, archivefile.Rewrite(t.Context(), s.Log(), s.File))
	require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
}

func TestACallThatRunsOutOfTimeKeepsWhatItHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f := following(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s.At("Open 1", func() { <-ctx.Done() })
		require.ErrorIs(t, storetest.Err(reached(ctx, f)), context.DeadlineExceeded)
		s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), `"format":2`, `"format":9`))
		require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
	})
}

var passing = []error{storage.ErrBusy, storage.ErrUnavailable, fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, io.EOF}

func TestAFollowerGoesOnAfterASealedEpisodeCouldNotBeLoaded(t *testing.T) {
	s, f := following(t)
	p := s.Episode("sealed", 1)[0]
	s.Seal()
	require.NoError(t, s.Claim(p))
	for _, failure := range passing {
		s.Trap("View 1", func() error { return failure })
		require.ErrorIs(t, storetest.Err(reached(t.Context(), f)), failure)
		require.Equal(t, s.Last(), storetest.Must(reached(t.Context(), f)))
		require.NoError(t, f.Close())
	}
}

func TestASealingReportsEveryFailure(t *testing.T) {
	s, f := following(t)
	for _, moment := range []string{"Open 1", "Open 2", "AddSegment 1", "Lock 1", "Replace 1"} {
		for _, failure := range passing {
			s.Trap(moment, func() error { return failure })
			require.ErrorIs(t, f.Seal(t.Context(), s.Last(), 0), failure, moment)
		}
	}
}

func TestNoSealIsTrustedWithoutTheConsumersPublicKey(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Seal()
	require.NoError(t, os.Remove(s.Path("consumer.pub")))
	require.ErrorIs(t, storetest.Err(reached(t.Context(), follow.New(s.Store))), fs.ErrNotExist)
}

func TestNoSizeOfSegmentLetsASealFallInsideACommit(t *testing.T) {
	s, f := following(t)
	s.RewriteArchive(strings.Join(storetest.Lines(s.ArchiveText())[:5], ""))
	for atLeast := range int64(2) {
		require.NoError(t, f.Seal(t.Context(), 0, atLeast))
		require.Empty(t, s.Segments())
	}
}
