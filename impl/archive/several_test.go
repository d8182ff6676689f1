package archive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/follow"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// The tests in this file have several sources, segments or episodes, of which each is the odd one in turn.

// naming names three new archives as sources. The one at that place has the odd text.
func naming(s *storetest.Site, from archive.Sources, usual string, at int, odd string) (archive.Sources, []string) {
	dir := storetest.Must(os.MkdirTemp(s.Parent, "sources"))
	paths := []string{dir + "/copy", dir + "/copy2", dir + "/Copy 3"}
	for _, path := range paths {
		s.Write(path, usual)
	}
	s.Write(paths[at], odd)
	from.Archive, from.Others = paths[0], paths[1:]
	return from, paths
}

func dryRun(t *testing.T, s *storetest.Site, from archive.Sources) (archive.Restored, error) {
	t.Helper()
	from.DryRun = true
	return archive.Restore(t.Context(), from, s.Beside("none"))
}

func TestRestoreTakesTheLongestArchiveWhereverItIsNamed(t *testing.T) {
	s := storetest.OnDisk(t)
	backup, short := backUp(t, s), s.ArchiveText()
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	for at := range 3 {
		from, paths := naming(s, backup, short, at, s.ArchiveText())
		require.Equal(t, s.Last(), storetest.Must(dryRun(t, s, from)).To)
		require.NoError(t, os.Remove(paths[at]))
		require.ErrorIs(t, storetest.Err(dryRun(t, s, from)), fs.ErrNotExist)
	}
}

func TestRestoreJoinsArchivesThatEachHaveEveryThirdRecord(t *testing.T) {
	s := storetest.OnDisk(t)
	from, paths := naming(s, backUp(t, s), "", 0, "")
	s.AddHistory()
	whole := s.ArchiveText()
	for at, path := range paths {
		all := storetest.Lines(whole)
		for i := range all {
			if i%3 != at {
				all[i] = storetest.Swap(t, all[i], `"data":{"`, `"data":{"x`)
			}
		}
		s.Write(path, strings.Join(all, ""))
	}
	require.Equal(t, archive.Restored{From: 1, To: 15}, restore(t, s, from))
	require.Equal(t, whole, s.ArchiveText())
}

func TestRestoreRefusesAnExportOrAForeignArchiveWhereverItIsNamed(t *testing.T) {
	s := storetest.OnDisk(t)
	backup := backUp(t, s)
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	foreign := storage.Identity{Audience: strings.ToUpper(s.Audience), Root: s.Root.Public()}.Genesis()
	for at := range 3 {
		from, _ := naming(s, backup, s.ArchiveText(), at, s.Read(s.Beside("export")))
		from.Repair = true
		require.ErrorIs(t, unrestorable(t, s, from), archive.ErrExport)
		from, paths := naming(s, backup, s.ArchiveText(), at, string(forge.Archive([]wire.Record{foreign.Record()})))
		from.AcceptLoss = true
		storetest.RequireText(t, unrestorable(t, s, from), "another store", paths[at])
	}
}

func TestRestoreInheritsTheReasonsOfEverySource(t *testing.T) {
	s := storetest.OnDisk(t)
	backup := backUp(t, s)
	from, paths := naming(s, backup, s.ArchiveText(), 0, s.ArchiveText())
	want := ""
	for _, path := range append(paths, filepath.Join(from.Backup, "archive.jsonl")) {
		s.Write(path+".withheld", path+"\n")
		want += path + "\n"
	}
	require.Equal(t, want, restore(t, s, from).Withheld)
	require.Equal(t, want, s.Read(s.Path("archive.jsonl.withheld")))
}

func TestRestoreTakesOverEveryArchiveAndADryRunNone(t *testing.T) {
	s := storetest.OnDisk(t)
	backup := backUp(t, s)
	from, paths := naming(s, backup, s.ArchiveText(), 0, s.ArchiveText())
	require.NoError(t, storetest.Err(dryRun(t, s, from)))
	require.Equal(t, "Copy 3 copy copy2", s.List(filepath.Dir(from.Archive)))
	require.Empty(t, restore(t, s, from).Withheld)
	for _, path := range paths {
		backup.Archive = path
		require.Contains(t, storetest.Must(dryRun(t, s, backup)).Withheld, s.Folder)
	}
}

func TestARestoreThatLinksToOneArchiveMarksTheOthers(t *testing.T) {
	s := storetest.OnDisk(t)
	backup := backUp(t, s)
	for at := range 3 {
		from, paths := naming(s, backup, s.ArchiveText(), at, s.ArchiveText())
		require.NoError(t, errors.Join(os.Rename(paths[at], paths[at]+"-far"), os.Symlink(paths[at]+"-far", paths[at])))
		restored, err := archive.Restore(t.Context(), from, s.Beside(fmt.Sprint(at)))
		require.NoError(t, err)
		require.Equal(t, storetest.Must(filepath.EvalSymlinks(paths[at])), restored.Linked)
		require.FileExists(t, restored.Linked+".owner")
		require.NoFileExists(t, restored.Linked+".withheld")
		for _, path := range slices.Delete(paths, at, at+1) {
			require.FileExists(t, path+".withheld")
		}
	}
}

func TestRestoreNoticesAChangeOfAnyArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	backup, short := backUp(t, s), s.ArchiveText()
	s.Revoke()
	for at, changed := range []string{s.ArchiveText(), short + "{", short + "\n"} {
		from, paths := naming(s, backup, short, at, short+`{"`) // The file grows by a record, or its last line gets shorter.
		polls, dry := 0, from
		dry.DryRun = true
		require.NoError(t, storetest.Err(archive.Restore(polled{t.Context(), func() { polls++ }}, dry, s.Beside("new"))))
		_, err := archive.Restore(polled{t.Context(), func() {
			if polls--; polls == 0 { // The plan is made.
				s.Write(paths[at], changed)
			}
		}}, from, s.Beside("new"))
		require.ErrorContains(t, err, "has changed")
		require.NoFileExists(t, s.Beside("new/store.db"))
	}
}

func TestEveryRecoveryMustReachTheCheckpoint(t *testing.T) {
	requireCheckpointReached(t, storetest.OnDisk(t))
}

func TestARollForwardMustReachTheCheckpoint(t *testing.T) {
	requireCheckpointReached(t, storetest.OnNode(t))
}

func requireCheckpointReached(t *testing.T, s *storetest.Site) {
	t.Helper()
	from, kept := backUp(t, s), s.NewCheckpoint()
	edited := func(key *wire.PrivateKey, edit func(*wire.Checkpoint)) []byte {
		body := storetest.Must(wire.Parse(kept)).Body.(*wire.Checkpoint)
		edit(body)
		return target.Sign(key, body)
	}
	s.Stop()
	from.Repair, from.DryRun = true, true
	for _, run := range []func() error{
		func() error { return storetest.Err(archive.Mend(t.Context(), from, s.Folder)) },
		func() error { return storetest.Err(dryRun(t, s, from)) },
	} {
		from.Checkpoint = kept
		require.NoError(t, run())
		from.Checkpoint = edited(storetest.ConsumerKey(), func(c *wire.Checkpoint) { c.Sequence++ })
		storetest.RequireError(t, run(), archive.ErrLoss, "the checkpoint")
		from.Checkpoint = edited(storetest.ConsumerKey(), func(c *wire.Checkpoint) { c.Head = target.Policy })
		storetest.RequireError(t, run(), archive.ErrLoss, "the checkpoint")
		accepting := from
		accepting.AcceptLoss = true
		require.Contains(t, storetest.Must(dryRun(t, s, accepting)).Withheld, "the checkpoint")
		from.Checkpoint = edited(s.Root, func(*wire.Checkpoint) {})
		require.ErrorContains(t, run(), "not signed by this consumer's key")
		from.Checkpoint = []byte{}
		require.ErrorContains(t, run(), "the checkpoint is malformed")
	}
}

func TestARollForwardReadsEveryNodesArchiveAndTakesNoneOver(t *testing.T) {
	s := storetest.OnNode(t)
	s.Publish()
	short, p := s.ArchiveText(), s.Episode("e", 1)[0]
	require.NoError(t, s.Claim(p))
	whole := s.ArchiveText()
	for at := range 3 {
		s.Stop()
		loseAfter(t, s, 1)
		s.RewriteArchive(short)
		from, _ := naming(s, archive.Sources{DryRun: true}, short, at, whole)
		for _, from.DryRun = range []bool{true, false} {
			restored, err := archive.Mend(t.Context(), from, s.Folder)
			require.NoError(t, err)
			require.Equal(t, archive.Restored{From: 1, To: 6, Withheld: hadLost}, outline(restored))
		}
		require.NoError(t, open(t, s, "store").Release(t.Context()))
		require.Equal(t, whole, s.ArchiveText())
		require.Equal(t, "Copy 3 copy copy2", s.List(filepath.Dir(from.Archive)))
		s.Restart()
		s.RequireSound()
		require.Equal(t, whole, string(forge.Archive(s.AllRecords())), "the log, with its times and payloads")
		require.EqualValues(t, 1, s.StatusOf("e").Indeterminate)
	}
}

func TestARollForwardTakesRecordsFromABackup(t *testing.T) {
	s := storetest.OnNode(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	s.RewriteArchive(withLine(t, s, 3, `"payload":"`, `"payload":"AAAA`))
	s.Stop()
	for last := range 2 {
		loseAfter(t, s, last)
		restored := storetest.Must(archive.Mend(t.Context(), from, s.Folder))
		require.Equal(t, []int64{int64(last), 5}, []int64{restored.From, restored.To})
		require.Contains(t, restored.Withheld, hadLost)
		s.Restart()
		require.EqualValues(t, 5, s.Last())
		s.RequireSound()
		s.Stop()
	}
}

func TestANodesBackupIsRestoredOnSQLite(t *testing.T) {
	s := storetest.OnNode(t)
	positions, from := s.Episode("e", 2), backUp(t, s)
	require.Equal(t, "admin.token archive.jsonl.withheld backup.db "+secrets, s.List(from.Backup))
	require.NoError(t, s.Claim(positions[0]))
	require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), errors.ErrUnsupported)
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new"))))
	restored := open(t, s, "new")
	storetest.RequireRefusal(t, restored.claim(positions[0]), dispatch.Indeterminate)
	require.ErrorIs(t, s.Claim(positions[1]), consumer.ErrWithheld)
	require.NoError(t, restored.Release(t.Context()))
	require.NoError(t, restored.claim(positions[1]))
}

func TestMigrateMovesPrunedRecordsWithTheirTimesAndPayloads(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.AddHistory()
	whole := s.ArchiveText()
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Stop()
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	s.URL = url
	s.Restart()
	require.Equal(t, whole, string(forge.Archive(s.AllRecords())))
	s.RequireSound()
}

// inThreeSegments returns a site with a sealed segment for each of three episodes, and the paths of the segments.
func inThreeSegments(t *testing.T) (s *storetest.Site, paths []string) {
	t.Helper()
	s = storetest.OnDisk(t)
	for i, episode := range []string{"e", "f", "g"} {
		s.Episode(episode, 2)
		s.Seal()
		paths = append(paths, filepath.Join(s.File.Name()+storage.SegmentsSuffix, s.Segments()[i]))
	}
	return s, paths
}

func TestAWrongChecksumInAnySegmentStopsEveryCopyAndPrune(t *testing.T) {
	s, paths := inThreeSegments(t)
	for _, path := range paths {
		whole := s.Read(path)
		spoiled := []byte(whole)
		spoiled[len(spoiled)-8]++
		s.Write(path, string(spoiled))
		unsound(t, s, filepath.Base(path))
		require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), storage.ErrDamaged)
		require.ErrorIs(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))), storage.ErrDamaged)
		require.NoDirExists(t, s.Beside("cold"))
		s.Write(path, whole)
	}
}

func TestEveryPrunedSegmentIsNeededForACopyAndIsInIt(t *testing.T) {
	s, paths := inThreeSegments(t)
	whole := string(forge.Archive(s.AllRecords()))
	require.Equal(t, archive.Pruned{Sealed: s.Last(), Segments: 3, Episodes: 3}, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	for _, path := range paths {
		cold := storetest.Must(os.Readlink(path))
		require.NoError(t, os.Rename(cold, s.Beside("away")))
		unsound(t, s, "mounted")
		require.NoError(t, os.Rename(s.Beside("away"), cold))
	}
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	require.True(t, strings.HasPrefix(s.Read(s.Beside("export")), whole), "the export lacks a record")
	from := backUp(t, s)
	require.NoError(t, os.RemoveAll(s.Beside("cold")))
	restore(t, s, from)
	require.Equal(t, whole, string(forge.Archive(s.AllRecords())))
}

func TestRestoreReadsEveryFolderThatWasPrunedTo(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	for i, episode := range []string{"e", "f", "g"} {
		require.NoError(t, s.Claim(s.Episode(episode, 1)[0]))
		from.Others = append(from.Others, s.Beside(episode))
		require.Equal(t, 1, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside(episode))).Segments)
		require.Equal(t, s.Segments()[i], s.List(s.Beside(episode)))
	}
	require.NoError(t, os.RemoveAll(s.File.Name()+storage.SegmentsSuffix))
	require.Equal(t, archive.Restored{From: 1, To: s.Last()}, outline(storetest.Must(dryRun(t, s, from))))
	for at := range 3 {
		fewer := from
		fewer.Others = slices.Delete(slices.Clone(from.Others), at, at+1)
		require.ErrorIs(t, unrestorable(t, s, fewer), archive.ErrLoss)
	}
}

func TestPrunePassesOverUnfinishedEpisodesAndOpenDispatches(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Install(s.Plan(s.Compliant("a", 1, 0)))
	s.Episode("b", 1)
	require.NoError(t, s.Claim(s.Episode("c", 2)[0]))
	require.NoError(t, s.Dispatch(s.Episode("d", 1)[0]))
	require.NoError(t, errors.Join(s.Claim(s.Episode("e", 1)[0]), s.CloseEpisode(t.Context(), "e")))
	s.Episode("f", 1)
	require.Equal(t, 3, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))).Episodes)
	s.Restart()
	require.NoError(t, s.Dispatcher.Report(t.Context(), s.Compliant("c", 2, 0)[0].Slot, wire.Done))
	require.Equal(t, 4, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))).Episodes)
	s.RequireSound()
}

func TestPruneMovesNothingIfTheDatabaseDiffersFromTheArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	s.Damage("UPDATE log SET time = 1 WHERE sequence = 3")
	require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), storage.ErrDamaged)
	require.NoDirExists(t, s.Beside("cold"))
	require.Len(t, s.AllRecords(), 6)
}

func TestCheckNamesAnyEpisodeThatTheStoreDoesNotFind(t *testing.T) {
	s := storetest.OnDisk(t)
	for _, episode := range []string{"e", "f", "g"} {
		s.Episode(episode, 1)
	}
	for _, episode := range []string{"e", "f", "g"} {
		s.Tamper(fmt.Sprintf("UPDATE episodes SET name = 'other' WHERE name = '%s'", episode))
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, fmt.Sprintf("records of %q", episode))
		s.Damage(fmt.Sprintf("UPDATE episodes SET name = '%s' WHERE name = 'other'", episode))
	}
}

func TestEachRepairKeepsFilesOfItsOwn(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	kept := map[string]string{}
	for _, at := range []int{1, 3, 5} {
		damaged := withLine(t, s, at, `"data":{"`, `"data":{"x`)
		s.RewriteArchive(damaged)
		kept[repair(t, s, nil, archive.Repaired{Records: 5, DatabaseRead: true}, "archive.jsonl store.db")[0]] = damaged
	}
	require.Len(t, kept, 3)
	for path, damaged := range kept {
		require.Equal(t, damaged, s.Read(path))
	}
}

func TestRefusedRecordsAreListedBeforeAnythingIsReplaced(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Violation("e")
	damaged := withLine(t, s, 3, `"payload":"`, `"payload":"AAAA`)
	s.RewriteArchive(damaged)
	s.Stop()
	s.Write(s.Path("store.db"), "lost")
	watch := polled{t.Context(), func() {
		if strings.Contains(s.List(s.Folder), "store.db.repaired") || s.ArchiveText() != damaged {
			require.FileExists(t, s.Path("archive.jsonl.refused"))
			require.FileExists(t, s.Path("archive.jsonl.withheld"))
		}
		require.Equal(t, "lost", s.Read(s.Path("store.db")), "the database is replaced before the archive is written")
	}}
	require.Len(t, storetest.Must(repairFolder(watch, s.Folder, s.Root.Public())).Refused, 2)
}

func TestRestoreGivesAGatewayTheLastOfSeveralPolicies(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("policy.yaml"), "draft")
	from := backUp(t, s)
	for i, text := range []string{"a long first policy", "second", " third\r\n"} {
		series := s.Series("mcp", 1)
		series.Version, series.PolicyDigest = int64(i+1), wire.Sum([]byte(text))
		require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Root, series), []byte(text)))
	}
	s.Revoke()
	restore(t, s, from)
	require.Equal(t, " third\r\n", s.Read(s.Path("policy.yaml")))
}

func TestCopiesOfAStoreHaveItsSecretsAndArePrivate(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("policy.yaml"), "draft")
	s.Write(s.Path("observer.key"), "a key without the gateway's others")
	from, original := backUp(t, s), s.Folder
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	restore(t, s, from)
	for _, name := range strings.Fields(secrets + " admin.token policy.yaml observer.key") {
		want := s.Read(filepath.Join(original, name))
		s.Write(filepath.Join(original, name), "overwritten in place")
		require.Equal(t, want, s.Read(filepath.Join(from.Backup, name)), name)
		s.Write(filepath.Join(from.Backup, name), "overwritten in place")
		require.Equal(t, want, s.Read(s.Path(name)), name)
	}
	for _, dir := range []string{from.Backup, s.Folder, s.Beside("cold")} {
		for _, path := range append(storetest.Must(filepath.Glob(dir+"/*")), dir) {
			require.Zero(t, storetest.Must(os.Stat(path)).Mode().Perm()&0o077, path)
		}
	}
}

func TestABackupNeedsEachKeyAndToken(t *testing.T) {
	s := storetest.OnDisk(t)
	for _, name := range strings.Fields(secrets + " admin.token") {
		require.NoError(t, os.Rename(s.Path(name), s.Beside("away")))
		storetest.RequireError(t, archive.Backup(t.Context(), s.Store, s.Beside("backup")), fs.ErrNotExist, name)
		require.NoError(t, os.Rename(s.Beside("away"), s.Path(name)))
	}
}

func TestAuditVerifiesTheSignatureOfEveryMessage(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	s.Revoke()
	for _, at := range []int{1, 2, 3, 4, 8, 9, 11, 12, 16} {
		body := storetest.Must(s.AllRecords()[at].Parse()).Body.(wire.Signable)
		all := s.AllRecords()
		all[at].Data = target.Sign(storetest.ConsumerKey(), body)
		requireFault(t, storetest.Err(auditText(t, string(forge.Archive(all)), archive.Pins{Root: s.Root.Public()})), int64(at), forged, "bad_signature")
	}
}

func TestASealCoversTheTimeOfEveryRecord(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	seal := storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[15], s.Snapshot(), nil)
	for at := range 16 {
		all := s.AllRecords()
		all[at].Time += 1 << 32
		requireFault(t, storetest.Err(auditText(t, string(forge.Archive(all))+seal, s.Pins())), 16, forged, "other times")
	}
}

func TestAuditChecksEachOfSeveralSeals(t *testing.T) {
	s := storetest.InMemory(t)
	for _, episode := range []string{"e", "f", "g"} {
		s.Episode(episode, 1)
	}
	s.Publish()
	sealedAt := []int64{5, 9, 13}
	with := func(odd int64, key *wire.PrivateKey, extra ...byte) string {
		all := storetest.Lines(s.ArchiveText())
		for _, at := range sealedAt {
			if at == odd {
				all[at] += storetest.SealLine(key, s.AllRecords()[at], append(s.SnapshotAt(at), extra...), nil)
			} else {
				all[at] += storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[at], s.SnapshotAt(at), nil)
			}
		}
		return strings.Join(all, "")
	}
	require.EqualValues(t, 13, storetest.Must(auditText(t, with(0, nil), s.Pins())).Covered)
	for _, at := range sealedAt {
		requireFault(t, storetest.Err(auditText(t, with(at, s.Root), s.Pins())), at+1, forged, "not signed")
		for _, pins := range []archive.Pins{s.Pins(), {Root: s.Root.Public()}} {
			requireFault(t, storetest.Err(auditText(t, with(at, storetest.ConsumerKey(), 0), pins)), at+1, forged, "another state")
		}
	}
}

func TestAuditChecksACheckpointInAnySegment(t *testing.T) {
	s, _ := inThreeSegments(t)
	s.Revoke()
	pins, all := s.Pins(), s.AllRecords()
	body := storetest.Must(wire.Parse(s.NewCheckpoint())).Body.(*wire.Checkpoint)
	audit := func(sequence int64, head wire.Digest) (archive.Report, error) {
		body.Sequence, body.Head = sequence, head
		pins.Checkpoint = target.Sign(storetest.ConsumerKey(), body)
		file := storetest.Must(os.Open(s.File.Name()))
		defer file.Close()
		return archive.Audit(t.Context(), file, pins)
	}
	for _, at := range []int64{1, 8, 9, 22, 23} {
		require.Equal(t, max(at, 22), storetest.Must(audit(at, all[at].Chain.Digest())).Covered)
		requireFault(t, storetest.Err(audit(at, all[at-1].Chain.Digest())), at, altered, "the checkpoint signs")
	}
}

func TestAFailedDispatchIsNotCountedAsIndeterminate(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Episode("e", 4)
	for _, p := range positions {
		require.NoError(t, s.Claim(p))
	}
	require.NoError(t, errors.Join(s.Dispatcher.Report(t.Context(), positions[2].Slot, wire.Failed), s.Dispatcher.Report(t.Context(), positions[0].Slot, wire.Done)))
	s.RequireSound()
	report := storetest.Must(auditText(t, s.ArchiveText(), s.Pins()))
	require.Equal(t, []int64{4, 2}, []int64{report.Dispatches, report.Indeterminate})
}

func TestEachNamedStoreGivesItsSegmentsAndHowFarItPublished(t *testing.T) {
	s := storetest.OnDisk(t)
	from, short := backUp(t, s), s.ArchiveText()
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	s.Seal()
	var stores []string
	for i := range 9 {
		stores = append(stores, s.Beside(fmt.Sprint("node", i)))
		require.NoError(t, os.Mkdir(stores[i], 0o700))
		s.Write(stores[i]+"/archive.jsonl", short)
		s.Write(stores[i]+"/store.published", publishedUpTo(1))
	}
	from.Archive, from.Others = stores[0], stores[1:]
	for _, dir := range stores {
		s.Write(dir+"/store.published", publishedUpTo(6))
		storetest.RequireError(t, storetest.Err(dryRun(t, s, from)), archive.ErrLoss, dir+"/store.published")
		s.Write(dir+"/store.published", publishedUpTo(1))
		segments := dir + "/archive.jsonl" + storage.SegmentsSuffix
		require.NoError(t, os.Symlink(s.File.Name()+storage.SegmentsSuffix, segments))
		storetest.RequireError(t, storetest.Err(dryRun(t, s, from)), archive.ErrLoss, "record 6 of the segment")
		s.Write(dir+"/archive.jsonl", s.ArchiveText())
		require.Equal(t, archive.Restored{From: 1, To: 6}, outline(storetest.Must(dryRun(t, s, from))))
		s.Write(dir+"/archive.jsonl", short)
		require.NoError(t, os.Remove(segments))
	}
}

func TestEachOfManySegmentsIsCheckedMovedAndRestored(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	for i := range 11 {
		s.Install(s.Plan(s.Compliant(fmt.Sprint(i), 1, 0)))
		require.NoError(t, s.CloseEpisode(t.Context(), fmt.Sprint(i)))
		follower := follow.New(s.Store)
		require.NoError(t, errors.Join(follower.Seal(t.Context(), s.Last(), 0), follower.Close()))
	}
	whole := string(forge.Archive(s.AllRecords()))
	require.Equal(t, archive.Pruned{Sealed: s.Last(), Segments: 11, Episodes: 11}, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	for _, name := range s.Segments() {
		path := s.Beside("cold/" + name)
		sound := s.Read(path)
		s.Write(path, sound[:len(sound)/4])
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, name)
		require.ErrorIs(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))), storage.ErrDamaged)
		s.Write(path, sound)
	}
	require.NoError(t, os.RemoveAll(s.File.Name()+storage.SegmentsSuffix))
	from.Others = []string{s.Beside("cold")}
	restore(t, s, from)
	require.Equal(t, whole, s.ArchiveText())
}

func TestRestoreFindsASoundSegmentAmongLinksAndStrangers(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Others = []string{s.Beside("links")}
	require.NoError(t, os.Mkdir(s.Beside("links"), 0o700))
	s.Write(s.Beside("links/000000000003-000000000008-0123456789abcdef.jsonl.gz"), "another store's")
	for _, episode := range []string{"e", "f"} {
		require.NoError(t, s.Claim(s.Episode(episode, 1)[0]))
		s.Seal()
	}
	for _, name := range s.Segments() {
		own := filepath.Join(s.File.Name()+storage.SegmentsSuffix, name)
		require.NoError(t, errors.Join(os.Rename(own, s.Beside(name)), os.Symlink(s.Beside(name), s.Beside("links/"+name))))
		s.Write(own, "damaged")
	}
	require.Equal(t, archive.Restored{From: 1, To: 11}, outline(storetest.Must(dryRun(t, s, from))))
}

// forkWith writes an archive that has the root's message in the place of record 2, and returns its path.
func forkWith(s *storetest.Site, name string, body wire.Signable) string {
	s.Write(s.Beside(name), string(forge.Archive(append(s.AllRecords()[:2], wire.Record{Data: target.Sign(s.Root, body)}))))
	return s.Beside(name)
}

func TestARepairFollowsItsOwnArchiveAndNamesWhatEachForkLoses(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Revoke()
	whole := s.ArchiveText()
	from := archive.Sources{Repair: true, Archive: forkWith(s, "grants", s.Grants(2)), Others: []string{
		forkWith(s, "request", s.Request(s.Compliant("unknown", 1, 0)[0])), forkWith(s, "plan", s.Plan(s.Compliant("e", 1, 0))),
	}}
	s.Stop()
	repaired := storetest.Must(archive.Mend(t.Context(), from, s.Folder)).Repaired
	reported(t, *repaired, archive.Repaired{
		Records: 2, Resubmitted: 1, Refused: []string{"record 2, the grants", "record 2, the request"}, DatabaseRead: true,
	}, "archive.jsonl.refused store.db")
	require.True(t, strings.HasPrefix(s.ArchiveText(), whole), "the log has left the store's archive")
}

func TestARollForwardWithholdsIfItOnlySubmitsRecordsAgain(t *testing.T) {
	s := storetest.OnNode(t)
	s.Revoke()
	from := archive.Sources{Repair: true, Archive: forkWith(s, "fork", s.Plan(s.Compliant("e", 1, 0)))}
	require.Equal(t, archive.Restored{From: 2, To: 3, Withheld: hadLost}, outline(storetest.Must(archive.Mend(t.Context(), from, s.Folder))))
}

func TestEachNameOfAnArchiveCountsWithWhatItsFolderKnows(t *testing.T) {
	s := storetest.OnDisk(t)
	from, far := backUp(t, s), s.MoveArchive("far")
	s.Write(s.Beside("copy"), s.ArchiveText())
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	s.Write(s.Path("database.json"), "The store has become a node since its backup.")
	for _, names := range [][]string{{s.Folder}, {s.File.Name()}, {far, s.Folder}, {s.Folder, far}, {s.Beside("copy"), s.File.Name()}} {
		from.Archive, from.Others = names[0], names[1:]
		s.Write(s.Path("store.published"), publishedUpTo(1))
		require.Regexp(t, "^a reason\nit was recovered from a node.*\n$", storetest.Must(dryRun(t, s, from)).Withheld, names)
		s.Write(s.Path("store.published"), publishedUpTo(2))
		storetest.RequireError(t, storetest.Err(dryRun(t, s, from)), archive.ErrLoss, "store.published")
	}
}
