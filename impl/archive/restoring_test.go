package archive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

const secrets = "consumer.key consumer.pub executor.token"

func TestRestoreRollsABackupForward(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 2)
	from := backUp(t, s)
	require.Equal(t, "admin.token backup.db "+secrets, s.List(from.Backup), "the backup")
	require.ErrorIs(t, storetest.Err(consumer.Open(from.Backup)), consumer.ErrNoStore)
	storetest.RequireError(t, archive.Backup(t.Context(), s.Store, from.Backup), fs.ErrExist, "not empty")
	require.NoError(t, s.Claim(positions[0]))
	whole, token := s.ArchiveText(), s.Read(s.Path("admin.token"))
	s.Seal()
	from.DryRun = true
	require.Equal(t, "records 0 to 9 from the segment "+s.Segments()[0]+"\n", storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).Plan, "the plan")
	from.DryRun = false
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last()}, restore(t, s, from), "what is restored")
	require.Equal(t, []string{whole, token}, []string{s.ArchiveText(), s.Read(s.Path("admin.token"))}, "the new archive and token")
	storetest.RequireRefusal(t, s.Claim(positions[0]), dispatch.Indeterminate)
	require.NoError(t, s.Claim(positions[1]))
}

func TestRestoreTakesAnArchiveThatWasCutOff(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Episode("e", 1)
	s.Publish()
	all := storetest.Lines(s.ArchiveText())
	for i, c := range []struct {
		text           string
		to, unfinished int64
	}{{strings.Join(all[:5], "") + all[5][:40], 5, 40}, {strings.TrimSpace(strings.Join(all[:4], "")), 3, 0}} {
		s.RewriteArchive(c.text)
		require.NoError(t, os.RemoveAll(s.Path("archive.jsonl.withheld")))
		restored, err := archive.Restore(t.Context(), from, s.Beside(fmt.Sprint(i)))
		require.NoError(t, err)
		require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: c.to, Unfinished: c.unfinished}, outline(restored), "what is restored")
	}
}

func TestRestoreKeepsAnIntentWhoseLineFeedIsDamaged(t *testing.T) {
	s := storetest.OnDisk(t)
	from, p := backUp(t, s), s.Episode("e", 1)[0]
	require.NoError(t, s.Claim(p))
	s.RewriteArchive(strings.TrimSpace(s.ArchiveText()) + "\v")
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last(), Unfinished: 1}, restore(t, s, from), "what is restored")
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate)
}

func TestRestoreLinksToASnapshotWithoutItsLineFeed(t *testing.T) {
	s := storetest.OnDisk(t)
	from, p := backUp(t, s), s.SealInTwoLines()
	from.Link = true
	s.RewriteArchive(strings.TrimSpace(s.ArchiveText()))
	restore(t, s, from)
	require.NoError(t, s.Dispatch(p))
}

func TestRestoreRefusesAnArchiveThatIsNotTheLatest(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	short := s.ArchiveText()
	s.Episode("e", 1)
	from, whole := backUp(t, s), s.ArchiveText()
	unheard(t, s, func() error { return s.CloseEpisode(t.Context(), "e") })
	from.Checkpoint = s.NewCheckpoint()
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "up to record 5, and not record 6 as the checkpoint has it")
	from.Checkpoint = from.Checkpoint[1:]
	require.ErrorContains(t, unrestorable(t, s, from), "the checkpoint is malformed")
	from.Checkpoint = nil
	s.Seal()
	s.RewriteArchive(whole)
	storetest.RequireError(t, unrestorable(t, s, from), consumer.ErrRolledBack, "record 6 of the segment")
	require.NoError(t, os.RemoveAll(s.File.Name()+storage.SegmentsSuffix))
	s.RewriteArchive(short)
	storetest.RequireError(t, unrestorable(t, s, from), consumer.ErrRolledBack, "record 5 of the backup")
	s.Tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	s.Episode("fork", 1)
	s.Publish()
	storetest.RequireError(t, unrestorable(t, s, from), consumer.ErrRolledBack, "record 5 of the backup")
	s.Write(filepath.Join(from.Backup, "backup.db"), strings.Repeat("x", 4096))
	storetest.RequireError(t, unrestorable(t, s, from), storage.ErrDamaged, "opening the backup")
}

func TestRestoreRefusesAFileBehindItsSecondSegment(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Episode("e", 1)
	s.Seal()
	stale := s.ArchiveText()
	s.Episode("f", 2)
	s.Seal()
	s.RewriteArchive(stale)
	storetest.RequireError(t, unrestorable(t, s, from), consumer.ErrRolledBack, "goes on from record 12 of the segment "+s.Segments()[1]+", so")
}

func TestRestoreTakesAnExportOnlyWithConsent(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Episode("e", 1)
	from.Archive = s.Beside("link")
	require.NoError(t, errors.Join(archive.Export(t.Context(), s.Store, s.Beside("export")), os.Symlink("export", from.Archive)))
	require.ErrorIs(t, unrestorable(t, s, from), archive.ErrExport)
	from.Others = []string{s.File.Name()}
	from.TrustExport, from.Link = true, true
	require.ErrorContains(t, unrestorable(t, s, from), "cannot be linked to")
	from.Link, from.Others, from.TrustExport, from.AcceptLoss, from.DryRun = false, nil, false, true, true
	require.Contains(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).Withheld, "later effects would be unknown")
	from.TrustExport, from.AcceptLoss, from.DryRun = true, false, false
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last()}, restore(t, s, from), "what is restored")
}

// This test restores three times, each with one of the three reasons to link.
func TestRestoreKeepsTheLinkToTheArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	path := s.MoveArchive("off-disk")
	for i, edit := range []func(){
		func() {},
		func() { from.Archive, from.Link = path, true },
		func() {
			require.NoError(t, os.RemoveAll(from.Backup))
			from = backUp(t, s)
			from.Archive = path
		},
	} {
		p := s.Episode(fmt.Sprint("e", i), 1)[0]
		edit()
		require.NoError(t, s.Claim(p))
		before, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, path, restore(t, s, from).Linked, "the link")
		require.True(t, os.SameFile(before, storetest.Must(os.Stat(path))), "a sound archive was replaced")
		storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate)
	}
}

// This test restores from a copy of an archive that has gone on since. The backup knows where that archive is.
func TestRestoreLooksBeyondAStaleCopyOfALinkedArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	from := backUp(t, s)
	from.Archive = s.Beside("copy")
	s.Write(from.Archive, s.ArchiveText())
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	s.Seal()
	require.ErrorIs(t, unrestorable(t, s, archive.Sources{Backup: from.Backup}), archive.ErrLoss)
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last(), Linked: path}, restore(t, s, from), "what is restored")
	require.Contains(t, s.List(s.Parent), "copy.withheld")
	require.NoError(t, errors.Join(os.Remove(path), os.RemoveAll(from.Archive+".withheld")))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 6 of the segment")
	require.NoError(t, os.RemoveAll(path+storage.SegmentsSuffix))
	consenting := from
	consenting.TrustExport, consenting.Repair, consenting.AcceptLoss, consenting.Link = true, true, true, true
	require.Contains(t, storetest.Must(dryRun(t, s, consenting)).Withheld, "not found")
	require.Contains(t, restore(t, s, from).Withheld, path)
	require.Contains(t, restore(t, s, from).Withheld, "not found")
}

func TestBackupOverwritesNoOtherBackup(t *testing.T) {
	s := storetest.OnDisk(t)
	s.At("Head 1", func() { s.Write(s.Beside("backup/backup.db"), "theirs") })
	require.ErrorIs(t, archive.Backup(t.Context(), s.Store, s.Beside("backup")), fs.ErrExist)
	require.Equal(t, "admin.token backup.db "+secrets, s.List(s.Beside("backup")), "the folder")
}

// A backup that is cut short must not look whole.
func TestBackupWritesItsLinkBeforeItsDatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	s.Write(path+".withheld", "a reason\n")
	s.At("Head 1", func() {
		require.Equal(t, path, s.Read(s.Beside("backup/archive.link")), "the link's file")
		require.FileExists(t, s.Beside("backup/archive.jsonl.withheld"))
	})
	backUp(t, s)
}

func TestRestoreCountsAnArchiveThatIsNamedTwiceOnce(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	from := backUp(t, s)
	from.Others, from.DryRun = []string{from.Archive}, true
	s.RewriteArchive(s.ArchiveText() + storetest.SealLine(s.Root, s.AllRecords()[1], s.Snapshot(), nil) + `{"seq`)
	s.Write(s.Path("archive.jsonl.withheld"), "both\nwhy\n")
	s.Write(path+".withheld", "first\nboth\n")
	restored, err := archive.Restore(t.Context(), from, s.Beside("none"))
	require.NoError(t, err)
	require.Equal(t, "records 0 to 1 from "+from.Archive+"\n", restored.Plan, "the plan")
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last(), Linked: path, Unfinished: 5, Withheld: "first\nboth\nwhy\n"}, outline(restored), "what is restored")
}

// This test has slots in every state. Once the operator has released the store, none that the backup knows may run.
func TestNoSlotThatMayHaveRunIsClaimedAfterARestoreFromABackupAlone(t *testing.T) {
	s := storetest.OnDisk(t)
	done, open := s.Episode("done", 4), s.Compliant("open", 2, 0)
	require.NoError(t, s.Dispatch(done[0]))
	s.Episode("other", 1)
	s.Install(s.Plan(open))
	require.NoError(t, s.Deliver(t.Context(), s, open[0]))
	observers := func(version int64, first string, firstEnabled bool) *wire.Grants {
		grants := s.Grants(version)
		other := grants.Observers[0]
		other.KeyID, other.PublicKey, other.Enabled = "other", target.NamedKey(wire.Ed25519, first).Public().Hex(), firstEnabled
		grants.Observers = append([]wire.ObserverGrant{other}, grants.Observers...)
		return grants
	}
	s.Install(observers(2, "second observer", true))
	from := archive.Sources{Backup: backUp(t, s).Backup, Repair: true, Link: true}
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 25 of the backup")
	from.AcceptLoss, from.DryRun = true, true
	require.Contains(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).Plan, "records 0 to 25 from the backup\nevery slot")
	from.DryRun = false
	restored := restore(t, s, from)
	require.Equal(t, s.Last(), restored.To)
	require.Empty(t, restored.Linked)
	require.Contains(t, restored.Withheld, "record 25 of the backup")
	require.Greater(t, restored.To, restored.From, "the slots that may have run have got no intents")
	require.EqualValues(t, 1002, s.AllRecords()[2].Time)
	require.True(t, s.AllRecords()[26].Time > 1e12, "a record has lost its time, or an intent has none")
	fresh := s.Episode("fresh", 1)[0]
	require.ErrorIs(t, s.Claim(fresh), consumer.ErrWithheld)
	storetest.RequireError(t, s.Release(t.Context()), consumer.ErrWithheld, `key "other"`)
	s.Install(observers(3, "new observer", true))
	storetest.RequireError(t, s.Release(t.Context()), consumer.ErrWithheld, `key "observer"`)
	s.Observer = target.NamedKey(wire.Ed25519, "another new observer")
	s.Install(observers(4, "second observer", false))
	require.NoError(t, s.Release(t.Context()))
	storetest.RequireRefusal(t, s.Claim(fresh), dispatch.Revoked)
	fresh = s.Episode("later", 1)[0]
	storetest.RequireRefusal(t, s.Claim(done[0]), dispatch.Duplicate)
	for _, p := range []target.Position{done[1], done[3], open[0]} {
		storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate, "lost in a recovery")
	}
	require.ErrorContains(t, s.Deliver(t.Context(), s, open[1]), "episode_closed")
	require.NoError(t, s.Claim(fresh))
}

// This test loses the links to pruned segments, in a folder that another store prunes to as well.
func TestRestoreFindsItsSegmentsInASharedFolder(t *testing.T) {
	s := storetest.OnDisk(t)
	other, err := s.Create(t.Context(), s.Beside("other"))
	require.NoError(t, err)
	s.OnStop(other.Close)
	require.NoError(t, target.Submit(t.Context(), other, target.Sign(s.Root, s.Grants(9)), nil))
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), other, s.Beside("cold"))))
	from := backUp(t, s)
	for _, episode := range []string{"e", "f"} {
		require.NoError(t, s.Claim(s.Episode(episode, 1)[0]))
		require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	}
	require.NoError(t, os.RemoveAll(s.File.Name()+storage.SegmentsSuffix))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 11 as "+from.Archive)
	from.Others = []string{s.Beside("cold")}
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last()}, restore(t, s, from), "what is restored")
}

// This test restores into the folder of a restore that was killed, and into no other that has files.
func TestRestoreRunsAgainOnlyInTheFolderOfAKilledRestore(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	require.NoError(t, os.Mkdir(s.Folder+"+", 0o700))
	for _, name := range []string{"admin.token", "zebra"} {
		s.Write(filepath.Join(s.Folder+"+", name), "left over")
	}
	require.ErrorIs(t, storetest.Err(archive.Restore(t.Context(), from, s.Folder+"+")), fs.ErrExist)
	s.Write(filepath.Join(s.Folder+"+", "store.db.restored"), "")
	flagged := true
	watch := polled{t.Context(), func() {
		_, unmarked := os.Stat(filepath.Join(s.Folder+"+", "store.db.restored"))
		flagged = flagged && unmarked == nil
	}}
	require.NoError(t, storetest.Err(archive.Restore(watch, from, s.Folder+"+")))
	require.True(t, flagged, "a restore that is under way does not mark its folder")
	require.Equal(t, "admin.token archive.jsonl "+secrets+" store.db store.published store.recovery", s.List(s.Folder+"+"), "the folder")

	// It is killed after it has marked the archive, which is no reason to withhold.
	require.NoError(t, os.Rename(filepath.Join(s.Folder+"+", "store.db"), filepath.Join(s.Folder+"+", "store.db.restored")))
	require.Empty(t, storetest.Must(archive.Restore(t.Context(), from, s.Folder+"+")).Withheld, "the reason to withhold")
}

func TestARestoreThatRunsAgainKeepsEveryOtherReasonToWithhold(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	for _, name := range []string{"new2", "new"} {
		require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside(name))))
	}
	require.NoError(t, os.Rename(s.Beside("new/store.db"), s.Beside("new/store.db.restored")))
	require.Regexp(t, `^a reason\n.*/new2".*\n$`, storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld)
}

func TestARootKeyThatIsGivenOutranksThatOfTheCopies(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Root, from.AcceptLoss = s.Ingress.Public(), true
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrNoRoot, "another root key")
	storetest.RequireError(t, irreparable(t.Context(), t, s, from.Root), archive.ErrNoRoot, "another root key")
}

func TestRestoreTakesABackupOfTheFirstRelease(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	s.Execute(filepath.Join(from.Backup, "backup.db"), seam.Version1)
	s.RewriteArchive(strings.Join(storetest.Lines(s.ArchiveText())[4:], ""))
	require.Equal(t, archive.Restored{From: s.Last(), To: s.Last()}, restore(t, s, from), "what is restored")
}

func TestBackupAndRestoreCarryAGatewaysFiles(t *testing.T) {
	s := storetest.OnDisk(t)
	names := []string{"tools.json"}
	for _, role := range []string{"root", "agent", "ingress", "observer", "approver"} {
		names = append(names, role+".key", role+".pub")
	}
	for _, name := range append(names, "other.key") {
		s.Write(s.Path(name), name)
	}
	restore(t, s, backUp(t, s))
	for _, name := range names {
		require.FileExists(t, s.Path(name))
		require.Equal(t, name, s.Read(s.Path(name)))
	}
	require.NoFileExists(t, s.Path("other.key"))
	require.NoError(t, os.Mkdir(s.Path("policy.yaml"), 0o700))
	require.ErrorContains(t, archive.Backup(t.Context(), s.Store, s.Beside("second")), "policy.yaml")
}

func TestRestoreRefusesABackupWithDamagedKeys(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	key := s.Read(s.Path("consumer.key"))
	for _, c := range []struct{ file, content, says string }{
		{"consumer.pub", string(storetest.Must(s.Root.Public().PEM())), "different keys"},
		{"consumer.key", "x", "consumer.key"},
		{"consumer.key", storetest.Swap(t, key, "END", "ENT"), "consumer.key"},
	} {
		path := filepath.Join(from.Backup, c.file)
		before := s.Read(path)
		s.Write(path, c.content)
		storetest.RequireError(t, unrestorable(t, s, from), storage.ErrDamaged, c.says)
		require.NotContains(t, unrestorable(t, s, from).Error(), strings.Split(key, "\n")[1])
		s.Write(path, before)
	}
	require.NoError(t, os.Mkdir(filepath.Join(from.Backup, "archive.link"), 0o700))
	require.ErrorContains(t, unrestorable(t, s, from), "archive.link")
	require.NoError(t, errors.Join(os.Remove(filepath.Join(from.Backup, "archive.link")), os.Remove(filepath.Join(from.Backup, "admin.token"))))
	storetest.RequireError(t, unrestorable(t, s, from), fs.ErrNotExist, "admin.token")
}

func TestRestoreRepairsAMessageThatWasTakenTwice(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	from := backUp(t, s)
	takeTwice(t, s)
	damaged := s.ArchiveText()
	for _, from.TrustExport = range []bool{true, false} {
		require.ErrorIs(t, unrestorable(t, s, from), archive.ErrOwnRecord)
	}
	requireFault(t, unrestorable(t, s, from), 7, forged, "duplicate")
	from.Repair, from.Checkpoint = true, s.NewCheckpoint()
	requireFault(t, unrestorable(t, s, from), 7, forged, "duplicate")
	from.Checkpoint = nil
	restored := restoreInFull(t, s, from)
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last(), Linked: path}, outline(restored), "what is restored")
	reported(t, *restored.Repaired, archive.Repaired{Records: 6, Resubmitted: 7}, "off-disk")
	require.Equal(t, damaged, s.Read(restored.Repaired.Kept[0]), "the archive that is kept")
	s.RequireSound()
	storetest.RequireRefusal(t, s.Claim(s.Compliant("e", 1, 0)[0]), dispatch.Duplicate, "done")
	storetest.RequireRefusal(t, s.Claim(s.Compliant("f", 1, 0)[0]), dispatch.Duplicate, "failed")
	require.False(t, storetest.Must(s.Store.Grants(t.Context())).Agents[0].Enabled, "the revocation is lost")
}

// This test alters the payload of the first record after the backup, which the chain does not show.
func TestRestoreGivesUpAnAlteredPayloadOnlyIfNoIntentRestsOnIt(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Install(s.Plan(s.Compliant("f", 1, 0)))
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	from := backUp(t, s)
	from.Repair = true
	require.NoError(t, s.Deliver(t.Context(), s, s.Compliant("f", 1, 0)[0]))
	s.Install(s.Grants(2))
	alter := func(text string) string {
		all := storetest.Lines(text)
		all[8] = storetest.Swap(t, all[8], `"payload":"`, `"payload":"AAAA`)
		return strings.Join(all, "")
	}
	early := alter(s.ArchiveText())
	require.NoError(t, s.Claim(s.Compliant("f", 1, 0)[0]))
	s.Install(s.Grants(3))
	s.Publish()
	from.Archive = s.Beside("altered")
	s.Write(from.Archive, alter(s.ArchiveText()))
	requireFault(t, unrestorable(t, s, from), 8, altered, "payload")
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 12 of "+from.Archive, "in "+from.Archive+", record 8")
	s.Write(from.Archive, early)
	restored := restoreInFull(t, s, from)
	require.Equal(t, s.Last(), restored.To)
	require.Len(t, restored.Repaired.Refused, 2)
	require.Equal(t, early, s.Read(from.Archive), "the archive that it came from")
}

func TestRestoreTakesARecordThatOnlyTheBackupHas(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	s.RewriteArchive(withLine(t, s, 3, `"payload":"`, `"payload":"AAAA`))
	from.Link = true
	require.Equal(t, archive.Restored{From: backedUpTo(t, from), To: s.Last(), Linked: storetest.Must(filepath.EvalSymlinks(from.Archive))}, restore(t, s, from), "what is restored")
	s.RequireSound()
}

// This test has the audit stop where the archive itself is damaged.
func TestRestoreRefusesAnArchiveThatHasLostLines(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Repair = true
	takeTwice(t, s)
	all := storetest.Lines(s.ArchiveText())
	for _, text := range []string{
		strings.Join(all[:9], "") + strings.Join(all[10:], ""),
		strings.Join(all[:3], "") + strings.Join(all[4:], ""),
		strings.Join(all[:6], "") + storetest.Swap(t, all[6], `"intent"`, `"imtent"`),
		"",
	} {
		s.RewriteArchive(text)
		require.ErrorIs(t, unrestorable(t, s, from), archive.ErrLoss)
	}
	require.NoError(t, os.Remove(s.File.Name()))
	require.ErrorIs(t, unrestorable(t, s, from), os.ErrNotExist)
}

// This test requires that a restored gateway has the latest of its signed policy and its backup's draft.
func TestRestoreGivesAGatewayItsLatestPolicy(t *testing.T) {
	s := storetest.OnDisk(t)
	sign := func(version int64, text string) {
		series := s.Series("mcp", 1)
		series.Version, series.PolicyDigest = version, wire.Sum([]byte(text))
		require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Root, series), []byte(text)))
	}
	sign(1, "first")
	s.Write(s.Path("policy.yaml"), "draft")
	from := backUp(t, s)
	for i, want := range []string{"draft", "draft", "third"} {
		switch i {
		case 1: // The log does not have this one's text.
			series := s.Series("mcp", 1)
			series.Version = 2
			s.Install(series)
		case 2:
			sign(3, want)
			require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
		}
		from.Archive = s.File.Name()
		restore(t, s, from)
		require.Equal(t, want, s.Read(s.Path("policy.yaml")), "the policy")
	}
	require.NoError(t, os.Remove(filepath.Join(from.Backup, "policy.yaml")))
	from.Archive = s.File.Name()
	restore(t, s, from)
	require.ErrorIs(t, storetest.Err(os.Stat(s.Path("policy.yaml"))), fs.ErrNotExist)
}
