package sqlitelog_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
)

func TestAChangeToAnyLoadedFieldOfAnyRowIsNoticed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.Damage("CREATE TABLE sound AS SELECT * FROM log")
	for _, sequence := range []int{1, 2, 4, 7, 8} {
		for _, change := range []string{"key = key + 100", "note = CAST(coalesce(note, '') || 'x' AS BLOB)", "body = CAST(body || ' ' AS BLOB)"} {
			s.Damage(fmt.Sprintf("REPLACE INTO log SELECT * FROM sound; UPDATE log SET %s WHERE sequence = %d", change, sequence))
			err := s.Log().(storage.Log).View(func(log storage.Snapshot) error {
				return errors.Join(storetest.Err(log.History("e", 0)), storetest.Err(log.Provisioning(0)))
			})
			storetest.RequireError(t, err, storage.ErrDamaged, fmt.Sprint("record ", sequence, " "))
		}
	}
}

func TestMigrationFindsJustTheSlotsWithoutAResult(t *testing.T) {
	s := storetest.OnDisk(t)
	for open, episode := range []string{"e", "f", "g"} {
		for visit, p := range s.Episode(episode, 3) {
			if visit == open {
				require.NoError(t, s.Claim(p))
			} else {
				require.NoError(t, s.Dispatch(p))
			}
		}
	}
	want := storetest.Must(s.Log().Unsettled(t.Context()))
	require.Len(t, want, 3)
	for i := range want {
		want[i].Time = 0
	}
	s.Stop()
	s.Tamper(seam.Version1)
	require.Equal(t, want, storetest.Must(s.Log().Unsettled(t.Context())))
}
