package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// maintain runs that many turns of Maintain at an interval of a second, and calls after with the result of each.
func maintain(t *testing.T, s *storetest.Site, turns int, after func(turn int, err error)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(turns)*time.Second+time.Millisecond)
	defer cancel()
	start, turn := time.Now(), 0
	s.Dispatcher.Maintain(ctx, time.Second, func(err error) {
		turn++
		require.Equal(t, time.Duration(turn)*time.Second, time.Since(start), "the time of turn %d", turn)
		after(turn, err)
	})
	require.Equal(t, turns, turn, "the count of turns")
}

// turnsThatSeal maintains a store that grows after each turn for which busy is true.
func turnsThatSeal(t *testing.T, turns int, busy func(turn int) bool) (sealedAt []int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		maintain(t, s, turns, func(turn int, err error) {
			require.NoError(t, err)
			if len(s.Segments()) > len(sealedAt) {
				sealedAt = append(sealedAt, turn)
			}
			if busy(turn) {
				s.Install(s.Plan(s.Compliant(fmt.Sprint("e", turn), 4, 0)))
			}
		})
	})
	return sealedAt
}

func TestAStoreThatIsNeverIdleIsSealedAgainAndAgain(t *testing.T) {
	require.Equal(t, []int{60, 120, 180}, turnsThatSeal(t, 181, func(int) bool { return true }))
}

func TestAStoreIsSealedAtEachRest(t *testing.T) {
	require.Equal(t, []int{8, 15, 22}, turnsThatSeal(t, 23, func(turn int) bool { return turn%7 != 0 }))
}

func TestMaintainPublishesAtEveryTurnAndOutlastsEveryFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		failing := map[int]string{2: "Lock 1", 3: "Lock 1", 5: "View 1", 7: "Sync 1", 9: "View 1"}
		maintain(t, s, 11, func(turn int, err error) {
			if failing[turn] != "" {
				require.ErrorIs(t, err, storetest.ErrFault, "turn %d", turn)
			} else {
				require.NoError(t, err, "turn %d", turn)
				s.RequirePublished()
			}
			s.Episode(fmt.Sprint("e", turn), 1)
			if moment := failing[turn+1]; moment != "" {
				s.FailAt(moment)
			}
		})
	})
}

func TestMaintainReportsAFailedSealingAndTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		s.FailAt("AddSegment 1")
		maintain(t, s, 3, func(turn int, err error) {
			require.Equal(t, turn == 2, errors.Is(err, storetest.ErrFault), "turn %d ends in %v", turn, err)
			require.Len(t, s.Segments(), turn/3)
		})
	})
}

func TestADispatcherFollowsEverySealingOfAnother(t *testing.T) {
	s := storetest.InMemory(t)
	other := s.Another()
	var claimed []target.Position
	for round := range 4 {
		positions := s.Episode(fmt.Sprint("e", round), 3)
		require.NoError(t, s.Claim(positions[0]))
		require.NoError(t, other.Dispatcher.Seal(t.Context()))
		require.Len(t, s.Segments(), round+1)
		require.NoError(t, s.Claim(positions[1]))
		claimed = append(claimed, positions[:2]...)
		for _, p := range claimed {
			storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate)
		}
	}
	s.RequireSound()
}

func TestAnIdleStoreReportsEveryKindOfFailureAndGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		var want error
		kinds := append([]error{consumer.ErrRolledBack, fs.ErrNotExist}, failures...)
		maintain(t, s, 4*len(kinds)+3, func(turn int, err error) {
			require.ErrorIs(t, err, want, "turn %d", turn)
			if want = nil; turn%4 == 0 {
				want = kinds[turn/4-1]
				s.Trap("Lock 1", func() error { return want })
			}
		})
	})
}

func TestSealPublishesAndCountsWhatWasNotPublished(t *testing.T) {
	s := storetest.InMemory(t)
	s.Options.SegmentBytes = 1 << 20
	s.Restart()
	s.Episode("e", 1)
	s.Seal()
	s.RequirePublished()
	s.Options.SegmentBytes = int64(len(s.ArchiveText())) + 1
	s.Restart()
	s.Episode("f", 1)
	s.Seal()
	require.Len(t, s.Segments(), 1)
}
