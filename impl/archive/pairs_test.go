package archive_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
)

// pairedRecords is the length of the log of pairsOfDamage: genesis, grants, a slot's four records, its intent and a revocation.
const pairedRecords = 8

// pairsOfDamage cuts or alters the archive at one record, and the database at each in turn, on real files. While the
// intent and the revocation have a trace in either, no repair may give the claim out.
func pairsOfDamage(t *testing.T, at int, cut bool) {
	t.Helper()
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	require.NoError(t, s.Claim(p))
	s.Revoke()
	s.Stop()
	all, database := storetest.Lines(s.ArchiveText()), s.Read(s.Path("store.db"))
	text := strings.Join(all[:at], "")
	if !cut {
		text += storetest.Swap(t, all[at], `"data":{"`, `"data":{"x`) + strings.Join(all[at+1:], "")
	}
	for row := 1; row < 2*pairedRecords; row++ {
		rowsCut, damage := row%2 == 0, "UPDATE log SET body = x'7b' WHERE sequence = %d"
		if rowsCut {
			damage = "DELETE FROM log WHERE sequence >= %d"
		}
		require.NoError(t, errors.Join(os.RemoveAll(s.Path("archive.jsonl.withheld")), os.RemoveAll(s.Path("archive.jsonl.refused"))))
		s.Write(s.Path("store.db"), database)
		s.Damage(fmt.Sprintf(damage, row/2))
		s.RewriteArchive(text)
		whole := at < row/2 && !cut || row/2 < at && !rowsCut
		repaired, err := repairFolder(t.Context(), s.Folder, s.Root.Public())
		if err != nil {
			require.False(t, whole, "with %q at %d, the repair ends in %v", damage, row/2, err)
			require.True(t, (errors.Is(err, archive.ErrLoss) || errors.Is(err, storage.ErrDamaged)), "with %q at %d, the repair ends in %v", damage, row/2, err)
			continue
		}
		s.Restart()
		withheld := s.Withheld(t.Context()) != nil
		require.True(t, !whole || !withheld && repaired.Records == pairedRecords-1, "with %q at %d, the whole log is not recovered", damage, row/2)
		if !withheld && (!cut || !rowsCut) {
			storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate)
			require.True(t, slices.ContainsFunc(storetest.Must(s.Store.Grants(t.Context())).Agents, func(g wire.AgentGrant) bool { return !g.Enabled }), "the revocation is lost")
		}
		s.Stop()
	}
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheGenesis(t *testing.T) {
	pairsOfDamage(t, 0, true)
}

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheGenesis(t *testing.T) {
	pairsOfDamage(t, 0, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheGrants(t *testing.T) { pairsOfDamage(t, 1, true) }

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheGrants(t *testing.T) {
	pairsOfDamage(t, 1, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtThePlan(t *testing.T) { pairsOfDamage(t, 2, true) }

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtThePlan(t *testing.T) {
	pairsOfDamage(t, 2, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheRequest(t *testing.T) {
	pairsOfDamage(t, 3, true)
}

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheRequest(t *testing.T) {
	pairsOfDamage(t, 3, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheReceipt(t *testing.T) {
	pairsOfDamage(t, 4, true)
}

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheReceipt(t *testing.T) {
	pairsOfDamage(t, 4, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheApplication(t *testing.T) {
	pairsOfDamage(t, 5, true)
}

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheApplication(t *testing.T) {
	pairsOfDamage(t, 5, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheIntent(t *testing.T) { pairsOfDamage(t, 6, true) }

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheIntent(t *testing.T) {
	pairsOfDamage(t, 6, false)
}

func TestNoRepairForgetsAnythingWithTheArchiveCutAtTheRevocation(t *testing.T) {
	pairsOfDamage(t, 7, true)
}

func TestNoRepairForgetsAnythingWithTheArchiveAlteredAtTheRevocation(t *testing.T) {
	pairsOfDamage(t, 7, false)
}
