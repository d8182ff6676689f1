package consumer_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// unopenable damages a store's database, and returns the error of an opening that must leave it as it is.
func unopenable(t *testing.T, statements string) error {
	t.Helper()
	s := storetest.OnDisk(t)
	s.Stop()
	s.Damage(statements)
	before := s.Read(s.Path("store.db"))
	_, err := consumer.Open(s.Folder)
	require.True(t, s.Read(s.Path("store.db")) == before, "the database has changed")
	return err
}

func TestOpenRefusesANewerStore(t *testing.T) {
	storetest.RequireError(t, unopenable(t, "PRAGMA user_version = 3"), consumer.ErrNewerStore, "version 3")
}

func TestOpenRefusesADatabaseWithoutAVersion(t *testing.T) {
	require.ErrorContains(t, unopenable(t, "PRAGMA user_version = 0"), "not a TAC store")
}

func TestOpenRefusesAnotherProgramsDatabase(t *testing.T) {
	require.ErrorContains(t, unopenable(t, "PRAGMA application_id = 1"), "not a TAC store")
}

func TestOpenRefusesAStoreWithoutItsIdentity(t *testing.T) {
	storetest.RequireError(t, unopenable(t, "DELETE FROM identity"), consumer.ErrDamaged, "store.db")
}

func TestOpenRefusesAStoreWithADamagedRoot(t *testing.T) {
	storetest.RequireError(t, unopenable(t, "UPDATE identity SET root = x'00'"), consumer.ErrDamaged, "its root key")
}

func TestOpenRefusesAStoreWithAnotherAudience(t *testing.T) {
	storetest.RequireError(t, unopenable(t, "UPDATE identity SET audience = 'other'"), consumer.ErrDamaged, "not the one that its log began with")
}

func TestOpenRefusesAStoreThatLacksATable(t *testing.T) {
	require.ErrorContains(t, unopenable(t, "DROP TABLE unsettled"), "no such table")
}

func TestCreateFurnishesAPrivateFolder(t *testing.T) {
	s := storetest.New(t)
	require.NoError(t, os.Mkdir(s.Folder, 0o755))
	s.Folder = s.Path("a b?mode=ro#%41é")
	store, err := consumer.Create(s.Folder, s.Root.Public(), "")
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.True(t, strings.HasPrefix(store.Audience(), "consumer-"), "the audience is %q", store.Audience())
	require.True(t, len(store.Audience()) > 20, "the audience is %q", store.Audience())
	require.Equal(t, []string{s.Folder, s.Root.Public().Hex()}, []string{store.Dir(), store.Root().Hex()}, "the folder and the root")
	require.Equal(t, "admin.token consumer.key consumer.pub executor.token store.db store.db-shm store.db-wal store.lock", s.List(s.Folder), "the files")
	require.True(t, s.Read(s.Path("admin.token")) != s.Read(s.Path("executor.token")), "the tokens are the same")
	checkpoint, err := store.Checkpoint(t.Context())
	require.NoError(t, err)
	require.NoError(t, store.CheckCheckpoint(t.Context(), checkpoint))
	require.ErrorContains(t, store.CheckCheckpoint(t.Context(), checkpoint[1:]), "the checkpoint is malformed")
	require.Equal(t, s.Path("archive.jsonl"), storetest.Must(archive.Publish(t.Context(), store)), "the archive")
	require.NoError(t, errors.Join(store.Close(), store.Close()))
	require.ErrorIs(t, storetest.Err(store.Status(t.Context(), "e")), consumer.ErrClosed)

	open := s.Beside("open")
	require.NoError(t, errors.Join(os.Mkdir(open, 0o755), storetest.Must(consumer.Create(open, s.Root.Public(), "named")).Close()))
	require.EqualValues(t, 0o700, storetest.Must(os.Stat(open)).Mode().Perm(), "the folder's mode")
}

func TestCreateOverwritesNothingAndOpenCreatesNothing(t *testing.T) {
	s := storetest.New(t)
	create := func(dir, audience string) error {
		return storetest.Err(consumer.Create(dir, s.Root.Public(), audience))
	}
	require.ErrorContains(t, create(s.Folder, "zürich"), "the audience")
	require.ErrorIs(t, storetest.Err(consumer.Open(s.Parent)), consumer.ErrNoStore)
	require.Empty(t, s.List(s.Parent), "the folder")
	s.Write(s.Beside("file"), "mine")
	storetest.RequireError(t, create(s.Parent, ""), fs.ErrExist, "is not empty")
	require.ErrorIs(t, create(s.Beside("file"), ""), syscall.ENOTDIR)
	require.Equal(t, "file", s.List(s.Parent), "the folder")
}

func TestOpenMigratesAStoreOfTheFirstRelease(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	before, unsettled := s.AllRecords(), storetest.Must(s.Log().Unsettled(t.Context()))
	s.Stop()
	require.NoError(t, os.Remove(s.File.Name()))
	s.Tamper(seam.Version1)
	for i := range before {
		before[i].Time = 0
	}
	unsettled[0].Time = 0
	require.Equal(t, before, s.AllRecords(), "the records")
	require.Equal(t, unsettled, storetest.Must(s.Log().Unsettled(t.Context())), "what is unsettled")
	s.Episode("f", 1)
	s.RequireSound()
	require.NoError(t, storetest.Err(os.Stat(s.Path("store.db-wal"))))
}

func TestOpenRefusesAStoreThatIsBeingRepaired(t *testing.T) {
	s := storetest.OnDisk(t)
	lock, err := os.Open(s.Path("store.lock"))
	require.NoError(t, err)
	s.OnStop(lock.Close)
	require.NoError(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
	require.ErrorContains(t, storetest.Err(consumer.Open(s.Folder)), "is being repaired")
}

func TestOpenRefusesACorruptDatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	whole := s.Read(s.Path("store.db"))
	s.Write(s.Path("store.db"), whole[:2048]+strings.Repeat("x", len(whole)-2048))
	storetest.RequireError(t, storetest.Err(consumer.Open(s.Folder)), consumer.ErrDamaged, "malformed")
}

// This test leaves a commit in the write-ahead log, which opening and closing the database would move.
func TestOpenLeavesANewerStoresWriteAheadLogAlone(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Damage("PRAGMA user_version = 3; PRAGMA wal_checkpoint(TRUNCATE); CREATE TABLE newer (x)")
	copied := s.Beside("copy")
	require.NoError(t, os.CopyFS(copied, os.DirFS(s.Folder)))
	before := s.List(copied) + s.Read(copied+"/store.db")
	require.ErrorIs(t, storetest.Err(consumer.Open(copied)), consumer.ErrNewerStore)
	require.True(t, s.List(copied)+s.Read(copied+"/store.db") == before, "the store has changed")
}

// This test has two processes find the old schema, and then wait for their turns.
func TestTwoProcessesMayMigrateAStoreAtOnce(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	s.Damage(seam.Version1 + "; PRAGMA journal_mode = WAL")
	db, err := sqlitedb.Open(s.Path("store.db"), url.Values{"_txlock": {"immediate"}})
	require.NoError(t, err)
	s.OnStop(db.Close)
	writer, err := db.Begin()
	require.NoError(t, err)
	open := func() error {
		store, err := consumer.Open(s.Folder)
		if err != nil {
			return err
		}
		return store.Close()
	}
	first, second := storetest.Meanwhile(open), storetest.Meanwhile(open)
	require.NoError(t, errors.Join(writer.Rollback(), first(), second()))
}

// SQLite says the same of a table that has used up its numbers.
func TestAFullDatabaseIsAFullDisk(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Tamper(`CREATE TABLE full (n INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO full VALUES (9223372036854775807);
				CREATE TRIGGER fill AFTER INSERT ON log BEGIN INSERT INTO full VALUES (NULL); END`)
	require.ErrorIs(t, target.Submit(t.Context(), s, target.Sign(s.Root, s.Grants(2)), nil), syscall.ENOSPC)
}

func TestOpenNeedsAWriteAheadLog(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	s.Tamper("PRAGMA journal_mode = DELETE")
	db, err := sqlitedb.Open(s.Beside("memory"), url.Values{"mode": {"memory"}})
	require.NoError(t, err)
	s.OnStop(db.Close)
	require.ErrorContains(t, sqlitedb.UseWAL(db), `journal mode "memory"`)
}

// SQLite does not wait for a lock that it needs to change the journal.
func TestOpenGivesUpOnALockedDatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	s.Damage("PRAGMA journal_mode = DELETE")
	db, err := sqlitedb.Open(s.Path("store.db"), url.Values{"_txlock": {"immediate"}})
	require.NoError(t, err)
	s.OnStop(db.Close)
	s.OnStop(storetest.Must(db.Begin()).Rollback)
	storetest.RequireError(t, storetest.Err(consumer.Open(s.Folder)), consumer.ErrBusy, "suspended")
}

func TestOpenDoesNotWaitForAWriter(t *testing.T) {
	s := storetest.OnDisk(t)
	db, err := sqlitedb.Open(s.Path("store.db"), url.Values{"_txlock": {"immediate"}})
	require.NoError(t, err)
	s.OnStop(db.Close)
	s.OnStop(storetest.Must(db.Begin()).Rollback)
	require.NoError(t, storetest.Must(consumer.Open(s.Folder)).Close())
}

// The handles must refuse also once the fork has grown longer, and once the lost rows are back.
func TestAnOpenStoreNoticesARollbackForGood(t *testing.T) {
	s := storetest.OnDisk(t)
	reader := s.Another()
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(reader.Status(t.Context(), "e")))
	checkpoint := s.NewCheckpoint()
	s.Damage("CREATE TABLE lost AS SELECT * FROM log WHERE sequence > 1; DELETE FROM log WHERE sequence > 1")
	fork := s.Another()
	storetest.RequireError(t, fork.CheckCheckpoint(t.Context(), checkpoint), consumer.ErrRolledBack, "the checkpoint")
	for version := range int64(5) {
		require.NoError(t, target.Submit(t.Context(), fork, target.Sign(s.Root, s.Grants(2+version)), nil))
	}
	for range 2 {
		for _, h := range []*storetest.Handle{s.Handle, reader} {
			storetest.RequireError(t, h.CloseEpisode(t.Context(), "e"), consumer.ErrRolledBack, "has lost record 5")
			require.ErrorIs(t, storetest.Err(h.Checkpoint(t.Context())), consumer.ErrRolledBack)
		}
		s.Damage("DELETE FROM log WHERE sequence > 1; INSERT INTO log SELECT * FROM lost")
	}
}

func TestOptionsThatAreNotPositiveGetTheirDefaults(t *testing.T) {
	s := storetest.InMemory(t)
	for given, want := range map[int][2]int64{-1: {32_768, 4 << 20}, 0: {32_768, 4 << 20}, 1: {1, 1}} {
		s.Options.CachedSlots, s.Options.SegmentBytes = given, int64(given)
		settings := s.Another().Settings(access.Key{})
		require.Equal(t, want, [2]int64{int64(settings.CachedSlots), settings.SegmentBytes})
	}
}

func TestAudiencesAndTokensAreRandomWords(t *testing.T) {
	s := storetest.New(t)
	store, err := consumer.Create(s.Folder, s.Root.Public(), "")
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.Regexp(t, `^consumer-[a-z2-7]{26,}$`, store.Audience())
	for _, token := range []string{"admin.token", "executor.token"} {
		require.Regexp(t, `^[A-Z2-7]{26,}\n$`, s.Read(s.Path(token)))
	}
}

func TestOpenLeavesTheProcessItsCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	storetest.InMemory(t)
	require.Equal(t, 3, runtime.GOMAXPROCS(0))
}

func TestAnOpenStoreDoesNotTakeAPruneForARollback(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	behind := s.Another()
	s.Revoke()
	require.NoError(t, s.Log().(storage.Upkeep).Prune(t.Context(), s.Last(), []string{"e"}))
	require.Equal(t, s.StatusOf("e"), storetest.Must(behind.Status(t.Context(), "e")))
}

func TestEachOptionTakesThePlaceOfItsOwnFilesAlone(t *testing.T) {
	s := storetest.OnDisk(t)
	open := func(options consumer.Options) *consumer.Store {
		opened := storetest.Must(consumer.OpenWith(s.Folder, options))
		s.OnStop(opened.Close)
		return opened
	}
	checkpoint, keyed := s.NewCheckpoint(), open(consumer.Options{Key: s.Ingress})
	require.ErrorContains(t, keyed.CheckCheckpoint(t.Context(), checkpoint), "not signed")
	require.NoError(t, keyed.CheckCheckpoint(t.Context(), storetest.Must(keyed.Checkpoint(t.Context()))))
	require.Equal(t, s.File.Name(), keyed.Archive().Name())
	require.Zero(t, storetest.Must(open(consumer.Options{Log: storage.NewMemoryLog(s.Identity())}).Grants(t.Context())).Version)
	require.NoError(t, os.Remove(s.Path("consumer.key")))
	require.NoError(t, open(consumer.Options{}).CheckCheckpoint(t.Context(), checkpoint), "The public key is enough.")
}

func TestAMissingKeyFileIsAnErrorUntilItIsBack(t *testing.T) {
	s := storetest.OnDisk(t)
	opened := reopen(t, s.Store)
	for _, name := range []string{"consumer.key", "consumer.pub"} {
		use := func() error {
			checkpoint, err := opened.Checkpoint(t.Context())
			if err != nil {
				return err
			}
			return opened.CheckCheckpoint(t.Context(), checkpoint)
		}
		require.NoError(t, os.Rename(s.Path(name), s.Beside(name)))
		require.ErrorIs(t, use(), fs.ErrNotExist)
		require.NoFileExists(t, s.Path(name))
		require.NoError(t, os.Rename(s.Beside(name), s.Path(name)))
		require.NoError(t, use())
	}
}

func TestAStoreThatIsMadeAgainSharesNothingWithTheLastAndGetsItsDatabaseAfterItsOtherFiles(t *testing.T) {
	s := storetest.New(t)
	var seen []string
	for range 4 {
		var ended atomic.Bool
		whole := storetest.Meanwhile(func() error {
			for !folder.Exists(s.Path("store.db")) && !ended.Load() {
				runtime.Gosched()
			}
			return errors.Join(storetest.Err(os.Stat(s.Path("executor.token"))), storetest.Err(os.Stat(s.Path("consumer.key"))))
		})
		created, err := consumer.Create(s.Folder, s.Root.Public(), "")
		ended.Store(true)
		require.NoError(t, errors.Join(err, whole()))
		for _, text := range []string{created.Audience(), s.Read(s.Path("consumer.pub")), s.Read(s.Path("admin.token")), s.Read(s.Path("executor.token"))} {
			require.NotContains(t, seen, text)
			seen = append(seen, text)
		}
		require.NoError(t, errors.Join(created.Close(), os.RemoveAll(s.Folder)))
	}
}

func TestAGivenLogComesBeforeAServersAndThatBeforeTheFolders(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("database.json"), `{"format":2}`)
	require.ErrorIs(t, storetest.Err(consumer.Open(s.Folder)), consumer.ErrNewerStore)
	log := storage.NewMemoryLog(s.Identity())
	opened := storetest.Must(consumer.OpenWith(s.Folder, consumer.Options{Log: log}))
	s.OnStop(opened.Close)
	require.Same(t, log, opened.Log())
}

func TestAFoldersArchiveIsNotBegunAgainForAGivenLog(t *testing.T) {
	s := storetest.New(t)
	opened := storetest.Must(consumer.OpenWith(s.Parent, consumer.Options{Log: storage.NewMemoryLog(s.Identity())}))
	s.OnStop(opened.Close)
	require.NoError(t, os.Remove(storetest.Must(archive.Publish(t.Context(), opened))))
	storetest.RequireError(t, storetest.Err(archive.Publish(t.Context(), opened)), consumer.ErrDamaged, "is missing")
}

func TestOpenTouchesNoDatabaseWithoutItsLock(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	s.Damage(seam.Version1)
	before, lock := s.Read(s.Path("store.db")), storetest.Must(folder.Own(s.Folder))
	require.ErrorContains(t, storetest.Err(consumer.Open(s.Folder)), "is being repaired")
	require.NoError(t, errors.Join(lock.Close(), os.Remove(s.Path("store.lock")), os.Symlink("missing/lock", s.Path("store.lock"))))
	storetest.RequireError(t, storetest.Err(consumer.Open(s.Folder)), fs.ErrNotExist, "store.lock")
	require.True(t, s.Read(s.Path("store.db")) == before, "the database has changed")
}

func TestADatabaseThatCannotBeReachedIsNotAMissingOne(t *testing.T) {
	s := storetest.New(t)
	require.NoError(t, os.Symlink("store.db", s.Beside("store.db")))
	_, err := consumer.Open(s.Parent)
	require.Error(t, err)
	require.NotErrorIs(t, err, consumer.ErrNoStore)
}

func TestAStoreThatIsGivenEverythingWritesNoFileAndCountsAClaimInShadow(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	s.Seal()
	s.NewCheckpoint()
	require.Empty(t, s.List(s.Folder))
	require.Equal(t, 1, s.StatusOf("s#0").Indeterminate)
	require.Equal(t, storetest.Must(s.Episodes(t.Context()))[1], s.StatusOf("s#0").Summary)
}

func TestNeitherCreatingNorOpeningRepeatsAPassword(t *testing.T) {
	for _, address := range []string{"postgres://tac:secret@/tac?host=", "postgres://tac@/tac?password=secret&host="} {
		s := storetest.New(t)
		address += s.Parent
		require.NoError(t, folder.WriteRemote(s.Parent, address, s.Identity()))
		for _, err := range []error{storetest.Err(consumer.CreateOn(address, s.Folder, s.Root.Public(), "")), storetest.Err(consumer.Open(s.Parent))} {
			require.ErrorContains(t, err, "PGPASSWORD")
			storetest.RequireNoSecret(t, err.Error())
		}
	}
}
