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
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// observedBy returns grants with an observer's key for each name. A name that starts with "-" is that of a disabled key.
func observedBy(s *storetest.Site, version int64, names ...string) *wire.Grants {
	grants := s.Grants(version)
	observer := grants.Observers[0]
	grants.Observers = nil
	for _, name := range names {
		name, disabled := strings.CutPrefix(name, "-")
		observer.KeyID, observer.PublicKey, observer.Enabled = name, target.NamedKey(wire.Ed25519, name).Public().Hex(), !disabled
		grants.Observers = append(grants.Observers, observer)
	}
	return grants
}

// acceptLoss recovers the store in place, after a record that it has published is lost in every copy.
func acceptLoss(t *testing.T, s *storetest.Site) {
	t.Helper()
	s.Publish()
	last := s.Last()
	s.Stop()
	s.Write(s.Path("store.published"), publishedUpTo(uint64(last+1)))
	from := archive.Sources{Archive: s.File.Name(), Repair: true}
	require.ErrorIs(t, storetest.Err(archive.Mend(t.Context(), from, s.Folder)), archive.ErrLoss)
	from.AcceptLoss = true
	require.NoError(t, storetest.Err(archive.Mend(t.Context(), from, s.Folder)))
	s.Restart()
}

// requireBarred requires that each of these keys keeps the store from being released, wherever it stands among new ones.
func requireBarred(t *testing.T, s *storetest.Site, names ...string) {
	t.Helper()
	store := storetest.Must(consumer.Open(s.Folder)) // The site's seam would hide a server's reason to withhold.
	s.OnStop(store.Close)
	for i, name := range names {
		s.Install(observedBy(s, int64(10+i), slices.Insert([]string{"new", "newer"}, i%3, name)...))
		for range 2 {
			storetest.RequireError(t, store.Release(t.Context()), consumer.ErrWithheld, fmt.Sprintf("key %q", name))
			require.ErrorIs(t, store.Withheld(t.Context()), consumer.ErrWithheld, "after a release that was refused")
		}
	}
	s.Install(observedBy(s, 99, "-"+names[0], "new"))
	require.NoError(t, store.Release(t.Context()))
	require.NoError(t, store.Withheld(t.Context()))
}

func requireEveryKnownKeyBarred(t *testing.T, s *storetest.Site) {
	t.Helper()
	s.Install(observedBy(s, 2, "first", "second", "third"))
	s.Install(observedBy(s, 3, "-disabled", "between"))
	s.Install(observedBy(s, 4, "latest"))
	acceptLoss(t, s)
	requireBarred(t, s, "first", "second", "third", "disabled", "between", "latest")
}

func TestAnAcceptedLossBarsEveryObserversKeyThatTheLogHasKnown(t *testing.T) {
	requireEveryKnownKeyBarred(t, storetest.OnDisk(t))
}

func TestAnAcceptedLossBarsEveryObserversKeyOnANode(t *testing.T) {
	requireEveryKnownKeyBarred(t, storetest.OnNode(t))
}

func TestAnAcceptedLossBarsTheKeysOfGrantsThatWereSubmittedAgain(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	s.Install(observedBy(s, 2, "first", "second"))
	s.Install(observedBy(s, 3, "third"))
	s.RewriteArchive(strings.Join(slices.Delete(storetest.Lines(s.ArchiveText()), 6, 7), ""))
	from.AcceptLoss = true
	require.Equal(t, 2, restoreInFull(t, s, from).Repaired.Resubmitted)
	requireBarred(t, s, "first", "second", "third")
}

func TestBarredKeysStayBarredInABackupAndAfterAnotherRepair(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Install(observedBy(s, 2, "old"))
	acceptLoss(t, s)
	s.Stop()
	require.NoError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)))
	s.Restart()
	from := backUp(t, s)
	require.NoError(t, os.Remove(s.Path("archive.jsonl.withheld")))
	restore(t, s, from)
	requireBarred(t, s, "old")
}

func TestBarredKeysStayBarredAfterAMigration(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Install(observedBy(s, 2, "first", "second", "third"))
	acceptLoss(t, s)
	s.Stop()
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	s.URL = url
	s.Restart()
	requireBarred(t, s, "first", "second", "third")
}

// requireForeclosed has three roles, and unfinished episodes before, between and after finished ones.
func requireForeclosed(t *testing.T, s *storetest.Site) {
	t.Helper()
	s.World = target.NamedWorld(wire.Ed25519, "a", "b", "c")
	s.CreateStore()
	var claimable []target.Position
	unfinished := map[string]bool{"e": true, "f": false, "g": true, "h": false, "i": true}
	for _, name := range []string{"e", "f", "g", "h", "i"} {
		positions := s.Compliant(name, 2, 0)
		s.Install(s.Plan(positions))
		if unfinished[name] {
			positions = positions[:3]
		}
		require.NoError(t, s.Deliver(t.Context(), s, positions...))
		claimable = append(claimable, positions...)
	}
	s.Install(s.Plan(s.Compliant("idle", 1, 0)))
	require.NoError(t, s.CloseEpisode(t.Context(), "g"))
	acceptLoss(t, s)
	for _, p := range claimable {
		storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate)
	}
	unfinished["idle"] = true
	for name, closed := range unfinished {
		require.Equal(t, closed, s.StatusOf(name).Closed, name)
	}
	s.RequireSound()
}

func TestAnAcceptedLossForeclosesEveryRoleOfEveryEpisode(t *testing.T) {
	requireForeclosed(t, storetest.New(t))
}

func TestAnAcceptedLossForeclosesEveryEpisodeOnANode(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.URL = url
	requireForeclosed(t, s)
}

func TestConsentToALossChangesNothingIfNothingIsLost(t *testing.T) {
	s := storetest.OnDisk(t)
	from, p := backUp(t, s), s.Episode("e", 1)[0]
	s.Publish()
	from.AcceptLoss = true
	require.Equal(t, archive.Restored{From: 1, To: 5}, restore(t, s, from))
	require.NoError(t, s.Claim(p))
}

// The grants of a fork are refused here, since their version is taken. Their key may have signed receipts all the same.
func TestAnAcceptedLossBarsTheKeysOfAFork(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Install(observedBy(s, 2, "kept"))
	from := archive.Sources{Backup: backUp(t, s).Backup, Archive: s.Beside("fork"), AcceptLoss: true}
	s.Write(from.Archive, string(forge.Archive(append(s.AllRecords()[:2], wire.Record{Data: target.Sign(s.Root, observedBy(s, 2, "forked"))}))))
	require.Len(t, restoreInFull(t, s, from).Repaired.Refused, 1)
	requireBarred(t, s, "forked", "kept")
}

func TestAnAcceptedLossBarsEachKeyThatAnIDHasHad(t *testing.T) {
	s := storetest.OnDisk(t)
	for i, name := range []string{"first", "second"} {
		grants := observedBy(s, int64(2+i), name)
		grants.Observers[0].KeyID = "rotated"
		s.Install(grants)
	}
	acceptLoss(t, s)
	require.Equal(t, 3, strings.Count(s.Read(s.Path("archive.jsonl.withheld")), "must be replaced"), "with the key of the first grants")
}

func TestAnAcceptedLossForeclosesAnEpisodeThatIsSubmittedAgain(t *testing.T) {
	s := storetest.OnDisk(t)
	from, positions := backUp(t, s), s.Compliant("e", 2, 0)
	s.Install(s.Plan(positions))
	require.NoError(t, s.Deliver(t.Context(), s, positions[0]))
	s.RewriteArchive(repeated(t, s, 1))
	s.Write(s.Path("store.published"), publishedUpTo(99))
	from.AcceptLoss = true
	require.Empty(t, restoreInFull(t, s, from).Repaired.Refused)
	storetest.RequireRefusal(t, s.Claim(positions[0]), dispatch.Indeterminate)
	require.True(t, s.StatusOf("e").Closed)
}

func TestAnAcceptedLossSetsAsideTheLinksToLostSegments(t *testing.T) {
	s := storetest.OnDisk(t)
	s.MoveArchive("off-disk")
	from := backUp(t, s)
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Stop()
	require.NoError(t, errors.Join(os.RemoveAll(s.Beside("cold")), os.Remove(s.Path("store.db"))))
	from.AcceptLoss = true
	require.EqualValues(t, 1, storetest.Must(archive.Mend(t.Context(), from, s.Folder)).To)
	s.Restart()
	s.RequireSound()
}
