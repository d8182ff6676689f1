package archive_test

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// The problems that an audit names.
const (
	altered   = "altered"
	misplaced = "missing or reordered"
	forged    = "forged"
	cutOff    = "cut off"
)

func auditText(t *testing.T, text string, pins archive.Pins) (archive.Report, error) {
	t.Helper()
	return archive.Audit(t.Context(), strings.NewReader(text), pins)
}

func requireFault(t *testing.T, err error, sequence int64, problem, detail string) {
	t.Helper()
	var found *archive.Fault
	require.ErrorAs(t, err, &found)
	require.Equal(t, sequence, found.Sequence, "%v", err)
	require.Equal(t, problem, found.Problem, "%v", err)
	require.ErrorContains(t, found, detail)
}

// withLine returns the archive with one line edited, and its chain as it was.
func withLine(t *testing.T, s *storetest.Site, at int, old, with string) string {
	t.Helper()
	all := storetest.Lines(s.ArchiveText())
	all[at] = storetest.Swap(t, all[at], old, with)
	return strings.Join(all, "")
}

// unsound requires that the check, a backup and an export all name the damage, and leave nothing behind.
func unsound(t *testing.T, s *storetest.Site, damage string) {
	t.Helper()
	storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, damage)
	storetest.RequireError(t, archive.Backup(t.Context(), s.Store, s.Beside("backup")), storage.ErrDamaged, damage)
	storetest.RequireError(t, archive.Export(t.Context(), s.Store, s.Beside("backup/export")), storage.ErrDamaged, damage)
	require.Empty(t, s.List(s.Beside("backup")), "what is left")
}

// publishedUpTo returns the start of a file store.published.
func publishedUpTo(last uint64) string {
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, last), ^last))
}

// takeTwice runs an effect, and has the store forget its episode's name and install that plan again as record 7. Another
// episode, an intent that no effect follows, both results and a revocation come after it. All of it is published.
func takeTwice(t *testing.T, s *storetest.Site) {
	t.Helper()
	s.Episode("e", 1)
	require.NoError(t, s.Claim(s.Compliant("e", 1, 0)[0]))
	s.Tamper("DELETE FROM episodes")
	s.Install(s.Plan(s.Compliant("e", 1, 0)))
	s.Tamper("UPDATE episodes SET stream = 2")
	p := s.Episode("f", 1)[0]
	require.NoError(t, errors.Join(s.Intend(p), s.Dispatcher.Report(t.Context(), p.Slot, wire.Failed), s.Dispatcher.Report(t.Context(), s.Compliant("e", 1, 0)[0].Slot, wire.Done)))
	s.Revoke()
	s.Publish()
}

// repairFolder does what check --repair does.
func repairFolder(ctx context.Context, dir string, root *wire.PublicKey) (archive.Repaired, error) {
	restored, err := archive.Mend(ctx, archive.Sources{Root: root, Repair: true}, dir)
	if err != nil {
		return archive.Repaired{}, err
	}
	return *restored.Repaired, nil
}

// repair repairs the store and opens it again. It requires the report, of whose refusals want has only the starts, and
// returns the paths of the files that are kept.
func repair(t *testing.T, s *storetest.Site, root *wire.PublicKey, want archive.Repaired, kept string) []string {
	t.Helper()
	s.Stop()
	repaired, err := repairFolder(t.Context(), s.Folder, root)
	require.NoError(t, err)
	reported(t, repaired, want, kept)
	mended := s.ArchiveText()
	s.Restart()
	require.NoError(t, storetest.Err(archive.Check(t.Context(), s.Store)))
	require.True(t, strings.HasPrefix(mended, s.ArchiveText()), "the repair has left records to be published")
	require.Equal(t, strings.Contains(strings.Join(repaired.Refused, ""), " (it "), errors.Is(s.Withheld(t.Context()), consumer.ErrWithheld), "whether claims are withheld")
	return repaired.Kept
}

var keptSuffix = regexp.MustCompile(`\.damaged-.*|-[A-Z2-7]{8}-.*`)

func reported(t *testing.T, repaired, want archive.Repaired, kept string) {
	t.Helper()
	var originals []string
	for _, path := range repaired.Kept {
		originals = append(originals, keptSuffix.ReplaceAllString(filepath.Base(path), ""))
		require.NoError(t, storetest.Err(os.Stat(path)))
	}
	for i := range min(len(want.Refused), len(repaired.Refused)) {
		if strings.HasPrefix(repaired.Refused[i], want.Refused[i]) {
			want.Refused[i] = repaired.Refused[i]
		}
	}
	want.Kept = repaired.Kept
	require.Equal(t, want, repaired, "the report")
	require.Equal(t, kept, strings.Join(originals, " "), "the files that are kept")
}

// unheard commits a withdrawal that cannot be archived, and so gets no answer.
func unheard(t *testing.T, s *storetest.Site, commit func() error) {
	t.Helper()
	s.FailAt("Lock 1")
	require.ErrorIs(t, commit(), storetest.ErrFault)
}

func unheardGrants(t *testing.T, s *storetest.Site, version int64) {
	t.Helper()
	unheard(t, s, func() error { return target.Submit(t.Context(), s, target.Sign(s.Root, s.Grants(version)), nil) })
}

// irreparable returns the error of a repair that must change nothing.
func irreparable(ctx context.Context, t *testing.T, s *storetest.Site, root *wire.PublicKey) error {
	t.Helper()
	s.Stop()
	files, text := s.List(s.Folder), s.ArchiveText()
	_, err := repairFolder(ctx, s.Folder, root)
	require.Equal(t, files, s.List(s.Folder))
	require.Equal(t, text, s.ArchiveText())
	return err
}

// polled is a context that lets something happen whenever it is asked whether it has ended.
type polled struct {
	context.Context
	happen func()
}

func (p polled) Err() error {
	p.happen()
	return nil
}

func genesis(t *testing.T, s *storetest.Site) wire.Record {
	t.Helper()
	entry := s.Identity().Genesis()
	return entry.Record()
}

func backUp(t *testing.T, s *storetest.Site) archive.Sources {
	t.Helper()
	require.NoError(t, archive.Backup(t.Context(), s.Store, s.Beside("backup")))
	return archive.Sources{Backup: s.Beside("backup"), Archive: s.File.Name()}
}

// backedUpTo returns the number of a backup's last record.
func backedUpTo(t *testing.T, from archive.Sources) int64 {
	t.Helper()
	_, head, err := sqlitelog.Peek(access.Key{}, filepath.Join(from.Backup, "backup.db"))
	require.NoError(t, err)
	return head.Sequence
}

// restore is restoreInFull without the plan and the report.
func restore(t *testing.T, s *storetest.Site, from archive.Sources) archive.Restored {
	t.Helper()
	return outline(restoreInFull(t, s, from))
}

// restoreInFull goes on with a store that is restored into a new folder.
func restoreInFull(t *testing.T, s *storetest.Site, from archive.Sources) archive.Restored {
	t.Helper()
	s.Stop()
	s.Folder += "+"
	restored, err := archive.Restore(t.Context(), from, s.Folder)
	require.NoError(t, err)
	require.NoError(t, storetest.Err(os.Stat(s.Path("store.published"))))
	s.File = storage.ArchiveFile(s.Path("archive.jsonl"))
	s.Restart()
	return restored
}

// outline leaves out the plan and the report.
func outline(r archive.Restored) archive.Restored {
	r.Plan, r.Repaired = "", nil
	return r
}

// unrestorable returns the error of a restore that must leave its folder empty.
func unrestorable(t *testing.T, s *storetest.Site, from archive.Sources) error {
	t.Helper()
	_, err := archive.Restore(t.Context(), from, s.Beside("restored"))
	left, _ := os.ReadDir(s.Beside("restored")) // There may be no folder.
	require.Len(t, left, 0)
	return err
}

// neighbour is a store beside the site's own.
type neighbour struct {
	*target.Local
	t *testing.T
}

func (n neighbour) claim(p target.Position) error {
	return storetest.Err(n.Claim(n.t.Context(), p.Command(), "executor"))
}

func open(t *testing.T, s *storetest.Site, name string) neighbour {
	t.Helper()
	store := target.Over(storetest.Must(consumer.Open(s.Beside(name))))
	s.OnStop(func() error {
		_ = store.Dispatcher.Close() // A twin may have overtaken it.
		return store.Store.Close()
	})
	return neighbour{store, t}
}
