package archive_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// copyNode opens a copy of the store's folder.
func copyNode(t *testing.T, s *storetest.Site) target.Target {
	t.Helper()
	require.NoError(t, os.CopyFS(s.Beside("copy"), os.DirFS(s.Folder)))
	node := target.Over(storetest.Must(consumer.Open(s.Beside("copy"))))
	s.OnStop(func() error {
		_ = node.Dispatcher.Close() // It may be ahead of the database.
		return node.Store.Close()
	})
	return node
}

// loseAfter makes the database what a standby had that got no record after last.
func loseAfter(t *testing.T, s *storetest.Site, last int) {
	t.Helper()
	require.NoError(t, postgres.Execute(t.Context(), s.URL, fmt.Sprintf(
		"DELETE FROM tac_log WHERE sequence > %d; DELETE FROM tac_episodes WHERE stream > %[1]d; DELETE FROM tac_unsettled", last)))
}

// hadLost is why claims are withheld after a recovery has added records to a server.
const hadLost = "the database had lost records, and another node's archive may have more of them\n"

func rollForward(t *testing.T, s *storetest.Site, path string) (archive.Restored, error) {
	t.Helper()
	restored, err := archive.Mend(t.Context(), archive.Sources{Archive: path}, s.Folder)
	return outline(restored), err
}

func TestTwoNodesShareOneLogAndRepairTheirArchivesFromIt(t *testing.T) {
	s := storetest.OnNode(t)
	other, positions := copyNode(t, s), s.Episode("e", 2)
	require.NoError(t, s.Claim(positions[0]))
	storetest.RequireRefusal(t, storetest.Err(other.Claim(t.Context(), positions[0].Command(), "executor")), dispatch.Indeterminate)
	require.NoError(t, storetest.Err(other.Claim(t.Context(), positions[1].Command(), "executor")))
	s.RequireSound()
	require.Equal(t, s.ArchiveText(), s.Read(s.Beside("copy/archive.jsonl")), "the other node's archive")
	whole := s.ArchiveText()
	require.NoError(t, os.Remove(s.Beside("copy/archive.jsonl"))) // A node may begin a new one.
	require.Equal(t, whole, s.Read(storetest.Must(archive.Publish(t.Context(), other.(*target.Local).Store))), "its new archive")
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	reported(t, storetest.Must(repairFolder(t.Context(), s.Folder, nil)), archive.Repaired{Records: s.Last(), DatabaseRead: true}, "archive.jsonl")
	require.Equal(t, whole, s.ArchiveText(), "the archive")
	require.NoError(t, os.Remove(s.File.Name()))
	reported(t, storetest.Must(repairFolder(t.Context(), s.Folder, nil)), archive.Repaired{Records: s.Last(), DatabaseRead: true}, "")
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "UPDATE tac_log SET time = time + 1"))
	s.RequireSound()
	reported(t, storetest.Must(repairFolder(t.Context(), s.Folder, nil)), archive.Repaired{Records: s.Last(), DatabaseRead: true}, "")
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "UPDATE tac_log SET payload = 'x' WHERE sequence = 3"))
	require.ErrorContains(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), "the database has a damaged record")
	require.ErrorContains(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, s.URL)), "already")
	require.NotContains(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, "password=hunter2")).Error(), "hunter2")
	require.NotContains(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, s.URL)).Error(), s.URL)
	require.ErrorContains(t, storetest.Err(consumer.CreateOn(s.URL, s.Beside("twin"), s.Root.Public(), s.Audience)), "already")
	require.Empty(t, s.List(s.Beside("twin")), "what a refused store leaves")
}

func TestADamagedNodeFileIsNamed(t *testing.T) {
	s := storetest.OnNode(t)
	path := s.Path("database.json")
	text := s.Read(path)
	open := func(text string) error {
		s.Write(path, text)
		return storetest.Err(consumer.Open(s.Folder))
	}
	storetest.RequireText(t, open(text[1:]), path, "invalid character")
	storetest.RequireText(t, open(storetest.Swap(t, text, "BEGIN", "")), path, "root")
	storetest.RequireError(t, open(storetest.Swap(t, text, `"format": 1`, `"format": 2`)), consumer.ErrNewerStore, path, "format 2")
	require.ErrorIs(t, open(storetest.Swap(t, text, `"log_format": 0`, `"log_format": 1`)), consumer.ErrDamaged)
	s.Write(path, "{")
	require.ErrorContains(t, storetest.Err(rollForward(t, s, s.Path("archive.jsonl"))), path)
}

// This test loses an intent that was acted on.
func TestAnIntentLostInAFailoverIsRolledForward(t *testing.T) {
	s := storetest.OnNode(t)
	positions := s.Episode("e", 1)
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	require.NoError(t, s.Claim(positions[0]))
	loseAfter(t, s, 3)
	require.ErrorIs(t, storetest.Err(rollForward(t, s, s.Beside("export"))), archive.ErrExport)
	require.ErrorIs(t, s.Claim(positions[0]), consumer.ErrRolledBack)
	s.Restart()
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), consumer.ErrRolledBack)
	whole := s.ArchiveText()
	all := storetest.Lines(whole)
	s.RewriteArchive(all[0])
	s.Write(s.Beside("short"), all[0]+all[1])
	require.Equal(t, archive.Restored{From: 3, To: 3}, storetest.Must(rollForward(t, s, s.Beside("short"))), "a short archive's restore")
	s.Write(s.Beside("altered"), storetest.Swap(t, whole, `"executor"`, `"impostor"`))
	require.ErrorIs(t, storetest.Err(rollForward(t, s, s.Beside("altered"))), archive.ErrLoss)
	s.Write(s.Beside("cut"), all[0]+all[1]+all[2]+all[3]+all[4])
	require.Equal(t, archive.Restored{From: 3, To: 5, Withheld: hadLost}, storetest.Must(rollForward(t, s, s.Beside("cut"))), "the restore of half a commit")
	s.RewriteArchive(whole) // The node's own archive counts, whichever is named.
	require.EqualValues(t, 6, storetest.Must(rollForward(t, s, s.Beside("short"))).To, "the last record")
	s.Restart()
	storetest.RequireRefusal(t, s.Claim(positions[0]), dispatch.Indeterminate)
}

// This test puts an older copy in the database's place, which the server cannot tell. The other node has never seen the intent.
func TestANodeThatFindsRecordsLostStopsTheClaimsOfTheOthers(t *testing.T) {
	s := storetest.OnNode(t)
	other, p := copyNode(t, s), s.Episode("e", 1)[0]
	claim := func() error { return storetest.Err(other.Claim(t.Context(), p.Command(), "executor")) }
	require.NoError(t, s.Claim(p))
	loseAfter(t, s, 5)
	restarted := storetest.Must(consumer.Open(s.Folder))
	s.OnStop(restarted.Close)
	require.ErrorIs(t, storetest.Err(archive.Publish(t.Context(), restarted)), consumer.ErrRolledBack)
	require.ErrorIs(t, claim(), consumer.ErrWithheld)
	require.ErrorContains(t, claim(), s.File.Name())
	require.ErrorIs(t, restarted.Release(t.Context()), consumer.ErrRolledBack)
	require.Contains(t, storetest.Must(archive.Mend(t.Context(), archive.Sources{}, s.Folder)).Withheld, "withheld before")
	require.ErrorIs(t, restarted.Withheld(t.Context()), consumer.ErrWithheld)
	require.NoError(t, other.(*target.Local).Release(t.Context()))
	storetest.RequireRefusal(t, claim(), dispatch.Indeterminate)
}

// This test lets a node that has not seen the lost commits go on.
func TestADatabaseThatForkedInAFailoverIsRepairedAndWithholds(t *testing.T) {
	s := storetest.OnNode(t)
	other := copyNode(t, s)
	p := s.Episode("e", 1)[0]
	require.NoError(t, s.Claim(p))
	s.Violation("f")
	s.Seal()
	loseAfter(t, s, 1)
	require.NoError(t, target.Submit(t.Context(), other, target.Sign(s.Root, s.Grants(2)), nil))
	storetest.RequireError(t, storetest.Err(rollForward(t, s, s.Path("archive.jsonl"))), archive.ErrOwnRecord, "different ways", "record 2")
	require.EqualValues(t, 2, storetest.Must(s.Log().Head(t.Context())).Sequence, "the last record")

	// The lost violation conflicts with a receipt that the database has taken since.
	require.NoError(t, s.Run(t.Context(), other, s.Compliant("f", 1, 0)))
	want := archive.Repaired{Records: 6, Resubmitted: 4, Refused: []string{"record 9, the receipt"}, DatabaseRead: true}
	reported(t, storetest.Must(repairFolder(t.Context(), s.Folder, nil)), want, "archive.jsonl.refused archive.jsonl damaged")
	s.Handle = s.Another()
	s.RequireSound()
	node, next := other.(*target.Local), s.Compliant("f", 1, 0)[0].Command()
	storetest.RequireRefusal(t, storetest.Err(node.Claim(t.Context(), p.Command(), "executor")), dispatch.Indeterminate)
	storetest.RequireError(t, storetest.Err(node.Claim(t.Context(), next, "executor")), consumer.ErrWithheld, "violation")
	require.NoError(t, storetest.Err(rollForward(t, s, s.Path("archive.jsonl"))))
	err := node.Withheld(t.Context())
	require.ErrorIs(t, err, consumer.ErrWithheld)
	require.EqualValues(t, 1, strings.Count(err.Error(), "violation"), "how often the reason is given")
	require.NoError(t, target.Submit(t.Context(), node, target.Sign(s.Root, s.Grants(3)), nil)) // What must come before a release is taken.
	require.NoError(t, node.Release(t.Context()))
	require.NoError(t, s.Withheld(t.Context()))
	require.NoError(t, storetest.Err(node.Claim(t.Context(), next, "executor")))
}

// This test loses an intent in a failover. The other node has never seen it.
func TestANodeWithholdsAfterAFailoverUntilItIsReleased(t *testing.T) {
	s := storetest.OnNode(t)
	other, p := copyNode(t, s).(*target.Local), s.Episode("e", 1)[0]
	short := s.Beside("copy/archive.jsonl")
	require.NoError(t, s.Claim(p))
	loseAfter(t, s, 5)
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "UPDATE tac_stores SET timeline = timeline + 1"))
	storetest.RequireError(t, storetest.Err(archive.Mend(t.Context(), archive.Sources{Archive: short}, other.Dir())), archive.ErrLoss, "record 5 of the database")
	storetest.RequireError(t, storetest.Err(other.Claim(t.Context(), p.Command(), "executor")), consumer.ErrWithheld, "timeline")
	storetest.RequireError(t, storetest.Err(repairFolder(t.Context(), other.Dir(), nil)), consumer.ErrWithheld, "the archives of all nodes are needed")
	require.NoError(t, archive.Backup(t.Context(), other.Store, s.Beside("backup")))
	require.Contains(t, s.Read(s.Beside("backup/archive.jsonl.withheld")), "timeline")
	require.NoError(t, archive.Export(t.Context(), other.Store, s.Beside("export")))
	require.Contains(t, s.Read(s.Beside("export.withheld")), "timeline")
	idle, err := archive.Mend(t.Context(), archive.Sources{Archive: short}, other.Dir())
	require.NoError(t, err)
	require.Contains(t, idle.Withheld, "after a failover")
	require.NotContains(t, idle.Withheld, "withheld before")
	require.NotErrorIs(t, other.Withheld(t.Context()), pglog.ErrFailover)
	storetest.RequireError(t, storetest.Err(other.Claim(t.Context(), p.Command(), "executor")), consumer.ErrWithheld, "may have records that it still lacks")
	restored, err := archive.Mend(t.Context(), archive.Sources{Archive: short, Others: []string{s.File.Name()}}, other.Dir())
	require.NoError(t, err)
	require.Equal(t, s.Last(), restored.To, "the last record")
	s.Write(short+".withheld", "a note of its own")
	storetest.RequireError(t, other.Withheld(t.Context()), consumer.ErrWithheld, "of its own", "after a failover")
	require.NoError(t, errors.Join(other.Release(t.Context()), other.Withheld(t.Context())))
	storetest.RequireRefusal(t, storetest.Err(other.Claim(t.Context(), p.Command(), "executor")), dispatch.Indeterminate)
}

func TestALostDatabaseIsMadeAgainAndWithholds(t *testing.T) {
	s := storetest.OnNode(t)
	s.Episode("e", 1)
	s.Publish()
	stale := s.ArchiveText()
	s.AddLargePlans()
	s.Seal()
	last := s.Last()
	s.Stop()
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "DROP TABLE tac_stores, tac_log, tac_episodes, tac_unsettled"))
	foreign, err := consumer.Create(s.Beside("foreign"), s.Root.Public(), "foreign")
	require.NoError(t, err)
	s.OnStop(foreign.Close)
	path, err := archive.Publish(t.Context(), foreign)
	require.NoError(t, err)
	storetest.RequireText(t, storetest.Err(rollForward(t, s, path)), path, "another store")
	require.ErrorContains(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), "the archives of all nodes are needed")
	sealed, segments := s.ArchiveText(), s.File.Name()+storage.SegmentsSuffix
	s.RewriteArchive("")
	require.NoError(t, os.Rename(segments, s.Beside("away")))
	require.ErrorContains(t, storetest.Err(rollForward(t, s, path)), "this node is of another store than "+path)
	require.NoError(t, os.Rename(s.Beside("away"), segments))
	s.RewriteArchive(stale)
	storetest.RequireError(t, storetest.Err(rollForward(t, s, s.Path("archive.jsonl"))), consumer.ErrRolledBack, "record 16 of the segment")
	s.RewriteArchive(sealed)
	restored, err := rollForward(t, s, s.Folder)
	require.NoError(t, err)
	require.Equal(t, last, restored.To)
	require.Contains(t, restored.Withheld, "the database was lost")
	s.Restart()
	s.RequireSound()
}

func TestMigrateMovesAStoreWithItsIntentsAndItsHold(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	positions := s.Episode("e", 2)
	require.NoError(t, s.Claim(positions[0]))
	user, err := consumer.Open(s.Folder)
	require.NoError(t, err)
	err = storetest.Err(archive.Migrate(t.Context(), s.Folder, url))
	require.NoError(t, user.Close())
	require.ErrorContains(t, err, "in use")
	s.Revoke()
	last := s.Last()
	s.Stop()
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	require.ErrorContains(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, "nowhere")), "postgres://")
	require.ErrorContains(t, storetest.Err(archive.Migrate(t.Context(), s.Parent, url)), s.Beside("store.db"))
	streamed := false // The log must go to the server while it is read, so that it is never all in memory.
	watch := polled{t.Context(), func() {
		streamed = streamed || postgres.Execute(t.Context(), url, "SELECT 1 / (count(*) = 0)::int FROM tac_stores") == nil
	}}
	require.Equal(t, last, storetest.Must(archive.Migrate(watch, s.Folder, url)), "the last record moved")
	require.True(t, streamed, "the whole log is read before any of it is written")
	_, err = os.Stat(s.Path("store.db"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, storetest.Err(os.Stat(s.Path("store.db.migrated"))))
	require.NoFileExists(t, s.Path("archive.jsonl.migrated"), "an archive that is no link needs no note")
	node := target.Over(storetest.Must(consumer.Open(s.Folder)))
	s.OnStop(node.Close)
	require.ErrorIs(t, storetest.Err(os.Stat(s.Path("archive.jsonl.withheld"))), fs.ErrNotExist)
	storetest.RequireError(t, node.Withheld(t.Context()), consumer.ErrWithheld, "a reason")
	require.Equal(t, last, storetest.Must(archive.Check(t.Context(), node.Store)), "the last record checked")
	storetest.RequireRefusal(t, storetest.Err(node.Claim(t.Context(), positions[0].Command(), "executor")), dispatch.Indeterminate)
	storetest.RequireRefusal(t, storetest.Err(node.Claim(t.Context(), positions[1].Command(), "executor")), dispatch.Revoked)
}

// This test has a migration cut short after its copy, and then a stale copy of the folder follow it.
func TestMigrateRunsAgainAndRefusesAStaleFolder(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Stop()
	require.NoError(t, os.CopyFS(s.Beside("stale"), os.DirFS(s.Folder)))
	require.NoError(t, os.CopyFS(s.Beside("first"), os.DirFS(s.Folder)))
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Beside("first"), url)))
	s.Restart()
	s.Episode("e", 1)
	s.Publish()
	last := s.Last()
	s.Stop()
	require.Equal(t, last, storetest.Must(archive.Migrate(t.Context(), s.Folder, url)), "the last record moved")
	storetest.RequireError(t, storetest.Err(archive.Migrate(t.Context(), s.Beside("stale"), url)), consumer.ErrRolledBack, "up to record 5", s.Beside("stale")+" only to 1")
	s.Write(s.Beside("stale/archive.jsonl"), "damage\n")
	require.ErrorIs(t, storetest.Err(archive.Migrate(t.Context(), s.Beside("stale"), url)), storage.ErrDamaged)
}

func TestMigrateTakesALogOfFormat1(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	old := s.Identity()
	old.Format = 1
	s.Stop()
	require.NoError(t, errors.Join(os.Remove(s.Path("store.db")), os.Remove(s.File.Name()), sqlitelog.Create(s.Path("store.db"), old, nil)))
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	require.NoError(t, storetest.Must(consumer.Open(s.Folder)).Close())
}

func TestNobodyCanOpenAStoreUntilItsMigrationHasEnded(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Stop()
	ctx, asked := keptOut(t, s)
	require.NoError(t, storetest.Err(archive.Migrate(ctx, s.Folder, url)))
	require.Positive(t, asked.Load())
}

// This test stops a migration before it writes to the server, before it makes the node, and before it renames the database.
func TestAMigrationThatIsCutShortAtAnyStepKeepsItsHoldAndRunsAgain(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Stop()
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	for _, obstacle := range []string{"archive.jsonl.refused", "database.json", "store.db.migrated"} {
		blocked := polled{t.Context(), func() { require.NoError(t, os.MkdirAll(s.Path(obstacle), 0o700)) }}
		require.ErrorContains(t, storetest.Err(archive.Migrate(blocked, s.Folder, url)), obstacle)
		require.FileExists(t, s.Path("store.db"))
		require.FileExists(t, s.Path("archive.jsonl.withheld"))
		require.NoError(t, os.Remove(s.Path(obstacle)))
	}
	require.ErrorContains(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, "elsewhere")), "already")
	require.ErrorIs(t, storetest.Err(archive.Migrate(storetest.Cancelled(), s.Folder, url)), context.Canceled)
	require.EqualValues(t, 1, storetest.Must(archive.Migrate(t.Context(), s.Folder, url)))
	require.NoFileExists(t, s.Path("store.db"))
	require.FileExists(t, s.Path("store.db.migrated"))
	storetest.RequireError(t, open(t, s, "store").Withheld(t.Context()), consumer.ErrWithheld, "a reason")
}

func TestMigrateRefusesAStoreThatHasForkedFromTheServer(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Revoke()
	s.Stop()
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	fork := storetest.OnDisk(t)
	fork.Install(fork.Grants(2))
	fork.Stop()
	require.ErrorIs(t, storetest.Err(archive.Migrate(t.Context(), fork.Folder, url)), archive.ErrOwnRecord)
}

func TestARollForwardThatAddsNothingInheritsTheReasonOfAnotherArchive(t *testing.T) {
	s := storetest.OnNode(t)
	s.Write(s.Beside("other"), s.ArchiveText())
	s.Write(s.Beside("other.withheld"), "a reason\n")
	require.Equal(t, archive.Restored{From: 1, To: 1, Withheld: "a reason\n"}, storetest.Must(rollForward(t, s, s.Beside("other"))))
	storetest.RequireError(t, open(t, s, "store").Withheld(t.Context()), consumer.ErrWithheld, "a reason")
}

func TestANodeWithoutItsFileRefusesAServerThatIsBehindItsSegments(t *testing.T) {
	s := storetest.OnNode(t)
	s.Episode("e", 1)
	s.Seal()
	s.Stop()
	loseAfter(t, s, 1)
	require.NoError(t, os.Remove(s.File.Name()))
	require.ErrorIs(t, storetest.Err(archive.Publish(t.Context(), open(t, s, "store").Store)), consumer.ErrRolledBack)
}
