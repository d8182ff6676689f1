package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// requireReleaseNeedsEveryKeyReplaced names each of three observers in turn, between two other reasons.
func requireReleaseNeedsEveryKeyReplaced(t *testing.T, s *storetest.Site, withhold func(reason string)) {
	t.Helper()
	for named := range 3 {
		grants := s.Grants(int64(2 + 2*named))
		for _, id := range []string{"second", "third"} {
			observer := grants.Observers[0]
			if id == "third" {
				observer.Algorithm = wire.MLDSA44
			}
			observer.KeyID, observer.PublicKey = id, target.NamedKey(observer.Algorithm, id).Public().Hex()
			grants.Observers = append(grants.Observers, observer)
		}
		s.Install(grants)
		withhold("one reason\n" + store.ReplaceKey(grants.Observers[named]) + "\nanother reason\n")
		for range 2 {
			storetest.RequireError(t, s.Release(t.Context()), consumer.ErrWithheld, fmt.Sprintf("%q", grants.Observers[named].KeyID))
			storetest.RequireError(t, s.Withheld(t.Context()), consumer.ErrWithheld, "one reason", "another reason")
		}
		grants.Version++
		grants.Observers[named].Enabled = false
		s.Install(grants)
		require.ErrorIs(t, s.Withheld(t.Context()), consumer.ErrWithheld)
		for range 2 {
			require.NoError(t, errors.Join(s.Release(t.Context()), s.Withheld(t.Context())))
		}
	}
}

// node opens a site's store on PostgreSQL without the seam, and returns a way to have its database withhold.
func node(t *testing.T) (s *storetest.Site, withhold func(reason string)) {
	t.Helper()
	s = storetest.OnNode(t)
	s.Stop()
	s.Handle = &storetest.Handle{Store: storetest.Must(consumer.Open(s.Folder))}
	s.OnStop(s.Close)
	return s, func(reason string) {
		require.NoError(t, pglog.Amend(access.Key{}, s.URL, s.Identity(), reason, func(storage.Tx) error { return nil }))
	}
}

func TestAStoreIsNotReleasedWhileAnyNamedKeyIsGranted(t *testing.T) {
	s := storetest.OnDisk(t)
	requireReleaseNeedsEveryKeyReplaced(t, s, func(reason string) { s.Write(s.Path("archive.jsonl.withheld"), reason) })
}

func TestANodeIsNotReleasedWhileAnyNamedKeyIsGranted(t *testing.T) {
	s, withhold := node(t)
	requireReleaseNeedsEveryKeyReplaced(t, s, withhold)
}

func TestANodeGivesAndReleasesTheReasonsOfBothItsDatabaseAndItsFolder(t *testing.T) {
	s, withhold := node(t)
	withhold("the database's reason\n")
	s.Write(s.Path("archive.jsonl.withheld"), "the folder's reason\n")
	storetest.RequireError(t, s.Withheld(t.Context()), consumer.ErrWithheld, "the database's reason", "the folder's reason")
	require.NoError(t, errors.Join(s.Release(t.Context()), s.Withheld(t.Context())))
}

func TestANodeThatIsBehindItsArchiveReleasesNothing(t *testing.T) {
	s, withhold := node(t)
	s.Revoke()
	withhold("the database's reason\n")
	s.Write(s.Path("archive.jsonl.withheld"), "the folder's reason\n")
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "DELETE FROM tac_log WHERE sequence > 1"))
	again := storetest.Must(consumer.Open(s.Folder))
	s.OnStop(again.Close)
	require.ErrorIs(t, again.Release(t.Context()), consumer.ErrRolledBack)
	storetest.RequireError(t, again.Withheld(t.Context()), consumer.ErrWithheld, "the database's reason", "the folder's reason")
}

func TestOnlyAnotherPublicKeyReplacesEachOfSeveralNamedOnes(t *testing.T) {
	s := storetest.InMemory(t)
	grants, reason := s.Grants(1), ""
	template := grants.Observers[0]
	grants.Observers = nil
	for i := range 9 {
		template.KeyID, template.PublicKey = fmt.Sprint("old", i), target.NamedKey(wire.Ed25519, fmt.Sprint("old", i)).Public().Hex()
		reason += store.ReplaceKey(template) + "\n"
		template.KeyID, template.Issuer = fmt.Sprint("renamed", i), "renamed"
		grants.Observers = append(grants.Observers, template)
	}
	s.Write(s.Path("archive.jsonl.withheld"), reason)
	for i := range grants.Observers {
		grants.Version++
		s.Install(grants)
		storetest.RequireError(t, s.Release(t.Context()), consumer.ErrWithheld, fmt.Sprint(`"renamed`, i))
		if observer := &grants.Observers[i]; i%2 == 0 {
			observer.Enabled = false
		} else {
			observer.KeyID, observer.PublicKey = fmt.Sprint("old", i), target.NamedKey(wire.Ed25519, fmt.Sprint("new", i)).Public().Hex()
		}
	}
	grants.Version++
	s.Install(grants)
	require.NoError(t, errors.Join(s.Release(t.Context()), s.Withheld(t.Context())))
}

func TestANamedKeyCountsWhateverElseOfItsGrantHasChanged(t *testing.T) {
	s := storetest.InMemory(t)
	s.Write(s.Path("archive.jsonl.withheld"), store.ReplaceKey(s.Grants(1).Observers[0])+"\n")
	for i, change := range []func(*wire.ObserverGrant){
		func(o *wire.ObserverGrant) { o.KeyEpoch++ },
		func(o *wire.ObserverGrant) { o.KeyID = "another" },
		func(o *wire.ObserverGrant) { o.Issuer = "another" },
		func(o *wire.ObserverGrant) { o.Audiences = []string{"another"} },
		func(o *wire.ObserverGrant) { o.Subjects = []string{"another"} },
		func(o *wire.ObserverGrant) { o.Roles = []string{"another"} },
	} {
		grants := s.Grants(int64(2 + i))
		change(&grants.Observers[0])
		s.Install(grants)
		storetest.RequireError(t, s.Release(t.Context()), consumer.ErrWithheld, "a new key in its place")
	}
}

func TestEachReasonAtTheFarEndOfALinkCountsAtOnceAndIsReleased(t *testing.T) {
	s := storetest.OnDisk(t)
	far := s.MoveArchive("far.jsonl")
	require.NoError(t, folder.AddNote(s.File.Name(), folder.Refused, "a record\n"))
	for _, ending := range []string{".owner", ".withheld", ".owner"} {
		require.NoError(t, s.Withheld(t.Context()))
		s.Write(far+ending, "another\n")
		require.ErrorIs(t, s.Withheld(t.Context()), consumer.ErrWithheld, ending)
		require.NoError(t, errors.Join(s.Release(t.Context()), s.Withheld(t.Context())))
	}
	require.Equal(t, "a record\n", storetest.Must(folder.ReadNote(s.File.Name(), folder.Refused)))
}

func TestATakenArchiveHidesNoNamedKey(t *testing.T) {
	s := storetest.InMemory(t)
	requireReleaseNeedsEveryKeyReplaced(t, s, func(reason string) {
		s.Write(s.Path("archive.jsonl.withheld"), reason)
		s.Write(s.Path("archive.jsonl.owner"), "another\n")
	})
}

// withholder is a log that can withhold, as a server's does.
type withholder struct {
	storage.Log
	storage.Withholder
	reason, unreleased error
}

func (l *withholder) Withheld(context.Context) error { return l.reason }

func (l *withholder) Release(context.Context) error {
	if l.unreleased == nil {
		l.reason = nil
	}
	return l.unreleased
}

func TestALogThatCanWithholdStillNeedsTheArchiveAndTheNoteWhichAFailedReleaseKeeps(t *testing.T) {
	s := storetest.InMemory(t)
	log := &withholder{Log: s.Options.Log}
	s.Handle = &storetest.Handle{Store: storetest.Must(consumer.OpenWith(s.Folder, consumer.Options{Log: log, Archive: s.File}))}
	s.OnStop(s.Close)
	requireReleaseNeedsEveryKeyReplaced(t, s, func(reason string) {
		require.Contains(t, s.ArchiveText(), string(s.AllRecords()[s.Last()].Data))
		s.Write(s.Path("archive.jsonl.withheld"), reason)
		require.ErrorIs(t, s.Withheld(t.Context()), consumer.ErrWithheld)
		log.reason = consumer.ErrWithheld
	})
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	log.unreleased = storetest.ErrFault
	require.ErrorIs(t, s.Release(t.Context()), storetest.ErrFault)
	log.unreleased = nil
	name := s.Path("store.name")
	require.NoError(t, errors.Join(os.Remove(s.Path("archive.jsonl.owner")), os.Remove(name), os.MkdirAll(name+"/x", 0o700)))
	require.ErrorContains(t, s.Release(t.Context()), "store.name")
	require.Equal(t, "a reason\n", s.Read(s.Path("archive.jsonl.withheld")))
}

func TestAStoreOrANodeThatIsBehindATakenArchiveWithholdsAndDoesNotTakeItBack(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Revoke()
	s.Tamper("DELETE FROM log WHERE sequence > 1")
	for _, name := range []string{"archive.jsonl.owner", "database.json"} {
		s.Write(s.Path(name), "another\n")
		require.ErrorIs(t, s.Release(t.Context()), consumer.ErrRolledBack)
		storetest.RequireError(t, s.Withheld(t.Context()), consumer.ErrWithheld, "taken that over")
	}
}

func TestALogThatCanWithholdIsSealedAndItsRollbackIsNoticed(t *testing.T) {
	s := storetest.InMemory(t)
	log, options := &withholder{Log: s.Options.Log}, s.Options
	options.Log, options.Archive = log, s.File
	opened := storetest.Must(consumer.OpenWith(s.Folder, options))
	s.OnStop(opened.Close)
	d := dispatch.New(opened)
	require.NoError(t, errors.Join(d.Seal(t.Context()), d.Close()))
	require.Len(t, s.Segments(), 1)
	storetest.Must(opened.SubmitAll(t.Context(), planOf(s, "e")))
	log.Log = storage.NewMemoryLog(s.Identity())
	storetest.RequireError(t, storetest.Err(opened.SubmitAll(t.Context(), planOf(s, "f"))), consumer.ErrRolledBack, "has lost record 2")
}
