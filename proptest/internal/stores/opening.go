package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// Opening holds a store's folder to being made whole or not at all, and refused untouched if it is not sound.
func Opening() (cases []check.Case) {
	for _, c := range []struct {
		name, damage string
		is           error
		says         string
	}{
		{"newer", "PRAGMA user_version = 3", consumer.ErrNewerStore, "version 3"},
		{"no-version", "PRAGMA user_version = 0", nil, "not a TAC store"},
		{"foreign", "PRAGMA application_id = 1", nil, "not a TAC store"},
		{"no-identity", "DELETE FROM identity", consumer.ErrDamaged, "store.db"},
		{"no-root", "UPDATE identity SET root = x'00'", consumer.ErrDamaged, "its root key"},
		{"other-audience", "UPDATE identity SET audience = 'other'", consumer.ErrDamaged, "not the one that its log began with"},
		{"no-table", "DROP TABLE unsettled", nil, "no such table"},
	} {
		cases = append(cases, onDisk(c.name, func(s *site) {
			must(s.stop())
			execute(s.path("store.db"), c.damage)
			before := read(s.path("store.db"))
			_, err := consumer.Open(s.dir)
			says(err, c.says)
			demand(c.is == nil || errors.Is(err, c.is), "the error %v should wrap %q", err, c.is)
			demand(read(s.path("store.db")) == before, "the database has changed")
		}))
	}
	return append(cases,
		script("created", created), script("not-created", notCreated), onDisk("migrated", migrated),
		onDisk("being-repaired", func(s *site) {
			lock := get(os.Open(s.path("store.lock")))
			s.later(lock.Close)
			must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
			says(errorOf(consumer.Open(s.dir)), "is being repaired")
		}),
		onDisk("corrupt", func(s *site) {
			must(s.stop())
			whole := read(s.path("store.db"))
			write(s.path("store.db"), whole[:2048]+strings.Repeat("x", len(whole)-2048))
			fails(errorOf(consumer.Open(s.dir)), consumer.ErrDamaged, "malformed")
		}),
		script("log-file", logFile),
		onDisk("newer-with-a-log-of-its-own", newerUntouched),
		onDisk("migrated-by-two", migratedByTwo),
		onDisk("full", func(s *site) { // SQLite says the same of a table that has used up its numbers.
			s.tamper(`CREATE TABLE full (n INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO full VALUES (9223372036854775807);
				CREATE TRIGGER fill AFTER INSERT ON log BEGIN INSERT INTO full VALUES (NULL); END`)
			fails(target.Submit(s.ctx, s, target.Sign(s.Root, s.Grants(2)), nil), syscall.ENOSPC)
		}),
		onDisk("without-write-ahead-log", func(s *site) {
			must(s.stop())
			s.tamper("PRAGMA journal_mode = DELETE")
			db := get(sqlitedb.Open(s.beside("memory"), url.Values{"mode": {"memory"}}))
			s.later(db.Close)
			says(sqlitedb.UseWAL(db), `journal mode "memory"`)
		}),
		onDisk("locked", func(s *site) { // SQLite does not wait for a lock that it needs to change the journal.
			must(s.stop())
			execute(s.path("store.db"), "PRAGMA journal_mode = DELETE")
			db := get(sqlitedb.Open(s.path("store.db"), url.Values{"_txlock": {"immediate"}}))
			s.later(db.Close)
			s.later(get(db.Begin()).Rollback)
			fails(errorOf(consumer.Open(s.dir)), consumer.ErrBusy, "suspended")
		}),
		onDisk("opened-beside-a-writer", func(s *site) {
			db := get(sqlitedb.Open(s.path("store.db"), url.Values{"_txlock": {"immediate"}}))
			s.later(db.Close)
			s.later(get(db.Begin()).Rollback)
			must(get(consumer.Open(s.dir)).Close())
		}),
		onDisk("rolled-back", rolledBack),
	)
}

func created(s *site) {
	must(os.Mkdir(s.dir, 0o755))
	s.dir = s.path("a b?mode=ro#%41é")
	store := get(consumer.Create(s.dir, s.Root.Public(), ""))
	s.later(store.Close)
	demand(strings.HasPrefix(store.Audience(), "consumer-") && len(store.Audience()) > 20, "the audience is %q", store.Audience())
	equal("the settings", []int64{int64(store.CachedSlots()), store.SegmentBytes()}, []int64{32 << 10, 4 << 20})
	equal("the folder and the root", []string{store.Dir(), store.Root().Hex()}, []string{s.dir, s.Root.Public().Hex()})
	equal("the files", names(s.dir), "admin.token "+secrets+" store.db store.db-shm store.db-wal store.lock")
	demand(read(s.path("admin.token")) != read(s.path("executor.token")), "the tokens are the same")
	checkpoint := get(store.Checkpoint(s.ctx))
	must(store.CheckCheckpoint(s.ctx, checkpoint))
	says(store.CheckCheckpoint(s.ctx, checkpoint[1:]), "the checkpoint is malformed")
	equal("the archive", get(archive.Publish(s.ctx, store)), s.path("archive.jsonl"))
	must(errors.Join(store.Close(), store.Close()))
	fails(errorOf(store.Status(s.ctx, "e")), consumer.ErrClosed)

	open := s.beside("open")
	must(errors.Join(os.Mkdir(open, 0o755), get(consumer.Create(open, s.Root.Public(), "named")).Close()))
	equal("the folder's mode", get(os.Stat(open)).Mode().Perm(), 0o700)
}

func notCreated(s *site) {
	create := func(dir, audience string) error { return errorOf(consumer.Create(dir, s.Root.Public(), audience)) }
	says(create(s.dir, "zürich"), "the audience")
	fails(errorOf(consumer.Open(s.root)), consumer.ErrNoStore)
	equal("the folder", names(s.root), "")
	write(s.beside("file"), "mine")
	fails(create(s.root, ""), fs.ErrExist, "is not empty")
	fails(create(s.beside("file"), ""), syscall.ENOTDIR)
	equal("the folder", names(s.root), "file")
}

// Version1 turns a store's database into one of the first release, but for its genesis record.
const Version1 = `DROP TABLE unsettled; DROP TABLE packed; ALTER TABLE log DROP COLUMN time; ALTER TABLE identity DROP COLUMN pruned;
	PRAGMA user_version = 1; PRAGMA journal_mode = DELETE`

func migrated(s *site) {
	s.history()
	before, unsettled := s.records(), get(s.Log().Unsettled(s.ctx))
	must(errors.Join(s.stop(), os.Remove(s.file.Name())))
	s.tamper(Version1)
	for i := range before {
		before[i].Time = 0
	}
	unsettled[0].Time = 0
	equal("the records", s.records(), before)
	equal("what is unsettled", get(s.Log().Unsettled(s.ctx)), unsettled)
	s.episode("f", 1)
	s.sound(19)
	get(os.Stat(s.path("store.db-wal")))
}

// newerUntouched leaves a commit in the write-ahead log, which opening and closing the database would move.
func newerUntouched(s *site) {
	execute(s.path("store.db"), "PRAGMA user_version = 3; PRAGMA wal_checkpoint(TRUNCATE); CREATE TABLE newer (x)")
	copied := s.beside("copy")
	must(os.CopyFS(copied, os.DirFS(s.dir)))
	before := names(copied) + read(copied+"/store.db")
	fails(errorOf(consumer.Open(copied)), consumer.ErrNewerStore)
	demand(names(copied)+read(copied+"/store.db") == before, "the store has changed")
}

// migratedByTwo has two processes find the old schema, and then wait for their turns.
func migratedByTwo(s *site) {
	must(s.stop())
	execute(s.path("store.db"), Version1+"; PRAGMA journal_mode = WAL")
	db := get(sqlitedb.Open(s.path("store.db"), url.Values{"_txlock": {"immediate"}}))
	s.later(db.Close)
	writer := get(db.Begin())
	open := func() error { return get(consumer.Open(s.dir)).Close() }
	first, second := meanwhile(open), meanwhile(open)
	must(errors.Join(writer.Rollback(), first(), second()))
}

func logFile(s *site) {
	path, identity := s.beside("log.db"), s.identity()
	identity.Format = 1
	fails(sqlitelog.Create(path, identity, func(storage.Tx) error { return errFault }), errFault)
	equal("the folder", names(s.root), "")
	must(sqlitelog.Create(path, identity, nil))
	fails(sqlitelog.Create(path, identity, nil), fs.ErrExist)
	peeked, head, err := sqlitelog.Peek(path)
	must(err)
	equal("the format and the head", fmt.Sprint(peeked.Format, head), fmt.Sprint(1, storage.Head{Chain: identity.Genesis().Chain}))
	equal("the folder, and the file's mode of journal", []string{names(s.root), read(path)[18:20]}, []string{"log.db", "\x02\x02"})
	demand(strings.Contains(string(identity.Genesis().Body), `"format":1`), "the genesis record is %s", identity.Genesis().Body)
	says(errorOf(sqlitelog.Open(s.beside("none.db"))), "unable to open")
}

// rolledBack must be noticed by an open handle, for good, also once the fork has grown longer.
func rolledBack(s *site) {
	reader := s.another()
	s.episode("e", 1)
	get(reader.Status(s.ctx, "e"))
	checkpoint := get(s.Checkpoint(s.ctx))
	execute(s.path("store.db"), "CREATE TABLE lost AS SELECT * FROM log WHERE sequence > 1; DELETE FROM log WHERE sequence > 1")
	fork := s.another()
	fails(fork.CheckCheckpoint(s.ctx, checkpoint), consumer.ErrRolledBack, "the checkpoint")
	for version := range int64(5) {
		must(target.Submit(s.ctx, fork, target.Sign(s.Root, s.Grants(2+version)), nil))
	}
	for range 2 {
		for _, h := range []*handle{s.handle, reader} {
			fails(h.CloseEpisode(s.ctx, "e"), consumer.ErrRolledBack, "has lost record 5")
			fails(errorOf(h.Checkpoint(s.ctx)), consumer.ErrRolledBack)
		}
		execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 1; INSERT INTO log SELECT * FROM lost")
	}
}

// Calling holds the store's calls to their comments, where the scenarios do not.
func Calling() []check.Case {
	return []check.Case{
		inMemory("submit-all", submitAll),
		inMemory("large-envelopes", largeEnvelopes),
		inMemory("shared-commit", sharedCommit),
		inMemory("abandoned-commit", abandonedCommit),
		inMemory("failed-read", failedRead),
		inMemory("pages", func(s *site) {
			for _, episode := range []string{"e", "f"} {
				s.episode(episode, 1)
			}
			equal("the second page", get(s.EpisodesAfter(s.ctx, "e", 5)), []consumer.Summary{{Episode: "f", Frontier: 1, Requests: 1, Receipts: 1}})
			equal("what follows it", get(s.EpisodesAfter(s.ctx, "f", 5)), []consumer.Summary{})
			equal("a page without room", get(s.EpisodesAfter(s.ctx, "", -1)), []consumer.Summary{})
			fails(errorOf(s.EpisodesAfter(s.ctx, "g", 5)), consumer.ErrUnknownEpisode)
			fails(errorOf(s.Status(cancelled(), "e")), context.Canceled)
			s.making("", func() { get(s.Status(s.ctx, "e")) })
		}),
		inMemory("text-of-a-policy", func(s *site) {
			series := s.Series("s", 1)
			for _, c := range []struct{ sent, kept string }{{"policy", "policy"}, {"another", ""}} {
				series.Version++
				must(target.Submit(s.ctx, s, target.Sign(s.Root, series), []byte(c.sent)))
				equal("the text that is kept", string(s.records()[series.Version].Payload), c.kept)
			}
		}),
		script("times", func(s *site) {
			s.log = storage.NewMemoryLog(s.identity())
			store := get(consumer.OpenWith(s.dir, consumer.Options{Log: s.log, Archive: new(storage.MemoryArchive)}))
			s.later(store.Close)
			equal("the grants before the first", get(store.Grants(s.ctx)), &wire.Grants{Audience: s.Audience})
			s.handle = &handle{Store: store}
			s.install(s.Grants(1))
			s.episode("e", 1)
			for _, record := range s.records()[1:] {
				demand(record.Time > 1e12, "the time of record %d is %d", record.Sequence, record.Time)
			}
		}),
	}
}
