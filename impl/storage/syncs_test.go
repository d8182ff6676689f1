package storage_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
)

// placed is how a file gets its content and its name.
const placed = "write /partial, sync /partial, rename /file, sync /"

// writes are ways to store something in an empty folder, each with a pattern of the system calls that it must make there.
var writes = map[string]struct {
	run   func(dir string) error
	calls string
}{
	"write":   {func(dir string) error { return durable.Write(dir+"/file", []byte("x")) }, "write /partial, sync /partial, link /file, sync /"},
	"empty":   {func(dir string) error { return durable.Create(dir+"/file", storetest.Filling("")) }, "sync /partial, link /file, sync /"},
	"replace": {func(dir string) error { return durable.Replace(dir+"/file", storetest.Filling("x")) }, placed},
	"link":    {func(dir string) error { return durable.Link(dir, "file", "far") }, "rename /file, sync /"},
	"folders": {
		func(dir string) error {
			return errors.Join(durable.MakeFolder(dir+"/a/b/"), durable.MakeFolder(dir+"/a/b"))
		},
		"sync /, sync /a, sync /a",
	},
	"note": {func(dir string) error { return folder.AddNote(dir+"/fi", "le", "x\n") }, placed + "(, " + placed + ")?"},
	"mark": {func(dir string) error { return folder.MarkPublished(dir, 1) }, "(write /partial, )+sync /partial, rename /store.published, sync /"},
	"archive": {
		func(dir string) error {
			if err := errors.Join(os.Mkdir(dir+"/far", 0o700), os.WriteFile(dir+"/far/file", nil, 0o600), os.Symlink("far/file", dir+"/link")); err != nil {
				return err
			}
			archive := storage.ArchiveFile(dir + "/link")
			file := storetest.Must(archive.Lock())
			return errors.Join(file.Sync(), file.SyncName(), file.Replace(storetest.Filling("")), file.Close(), archive.AddSegment("a", storetest.Filling("")))
		},
		"(write /far/file, )?sync /far/file, sync /far, sync /far/partial, rename /far/file, sync /far, " +
			"sync /far, sync /far/file.segments/partial, rename /far/file.segments/a, sync /far/file.segments",
	},
	"log": {
		func(dir string) error {
			if err := errors.Join(sqlitelog.Create(dir+"/db", identity("own"), nil), os.Symlink("db", dir+"/link")); err != nil {
				return err
			}
			log := storetest.Must(sqlitelog.Open(dir + "/link")) // It stays open, since closing it would sync as well.
			var d draft
			return errors.Join(commit(log, *d.add(wire.KindPlan, "e", 0)), commit(log, *d.add(wire.KindRequest, "e", 0)))
		},
		".*sync /partial, link /db, sync /, (write /db-shm, )*sync /db-wal, .*write /db-wal, sync /db-wal, (write /db-wal, )+sync /db-wal",
	},
}

// This test runs itself again under strace, since nothing else shows a sync.
func TestWhatIsStoredIsSyncedInTheRightOrder(t *testing.T) {
	const variable = "TAC_TRACED_FOLDER"
	if parent := os.Getenv(variable); parent != "" {
		for name, write := range writes {
			require.NoError(t, errors.Join(os.Mkdir(parent+"/"+name, 0o700), write.run(parent+"/"+name)))
		}
		return
	}
	if exec.Command("strace", "true").Run() != nil {
		t.Skip("not run: it needs strace")
	}
	parent := storetest.Must(filepath.EvalSymlinks(t.TempDir()))
	traced := exec.Command("strace", "-f", "-y", "-s", "0", "-e", "trace=/^(p?write(64)?|f(data)?sync|linkat|renameat2?)$", "-o", parent+"/trace",
		storetest.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
	traced.Env = append(os.Environ(), variable+"="+parent)
	output, err := traced.CombinedOutput()
	require.NoError(t, err, "%s", output)
	trace := regexp.MustCompile(`\.partial-\w+`).ReplaceAllString(string(storetest.Must(os.ReadFile(parent+"/trace"))), "partial")
	calls := map[string][]string{}
	for _, call := range regexp.MustCompile(`(write|sync|link|rename)\w*\(.*`+regexp.QuoteMeta(parent)+`/(\w+)/?([^">]*)`).FindAllStringSubmatch(trace, -1) {
		calls[call[2]] = append(calls[call[2]], call[1]+" /"+call[3])
	}
	for name, write := range writes {
		require.Regexp(t, "^"+write.calls+"$", strings.Join(calls[name], ", "), name)
	}
}
