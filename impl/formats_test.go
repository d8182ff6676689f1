package impl_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

// The files of testdata/format1 hold every kind of record, and must never be written again: each
// later release has to open them whole.
func TestStoresAndArchivesOfFormat1Open(t *testing.T) {
	dir := t.TempDir()
	copyErr := os.CopyFS(dir, os.DirFS("testdata/format1"))
	root, rootErr := wire.ReadPublicKey(filepath.Join(dir, "root.pub"))
	key, keyErr := wire.ReadPublicKey(filepath.Join(dir, "consumer.pub"))
	export, exportErr := os.ReadFile(filepath.Join(dir, "export.jsonl"))
	store, storeErr := consumer.Open(dir)
	if err := errors.Join(copyErr, rootErr, keyErr, exportErr, storeErr); err != nil {
		t.Fatal(err)
	}
	defer store.Close()

	report, err := archive.Audit(t.Context(), bytes.NewReader(export), archive.Pins{Root: root, Consumer: key})
	if err != nil || report.Covered != 36 || report.Transitions != 8 || report.Indeterminate != 1 {
		t.Errorf("the audit: %+v, %v", report, err)
	}
	path, err := archive.Publish(t.Context(), store)
	if published, _ := os.ReadFile(path); err != nil || bytes.Count(published, []byte("\n")) != 37 || !bytes.HasPrefix(export, published) {
		t.Errorf("the store publishes another archive: %v", err)
	}
	for episode, want := range map[string]consumer.Standing{
		"plain": {R: "2", S: "0", Ceiling: 2}, "s#0": {R: "1", S: "0", Ceiling: 1}, "s#1": {R: "2", S: "1", Ceiling: 1},
	} {
		if status, err := store.Status(t.Context(), episode); err != nil || status.Ledger["a"] != want {
			t.Errorf("%s: %+v, %v", episode, status.Ledger, err)
		}
	}
}

// The same holds for testdata/format2, a supervised gateway's store that is sealed and pruned.
func TestStoresAndArchivesOfFormat2Open(t *testing.T) {
	dir := t.TempDir()
	copyErr := os.CopyFS(dir, os.DirFS("testdata/format2"))
	store, err := consumer.Open(dir)
	if err := errors.Join(copyErr, err); err != nil {
		t.Fatal(err)
	}
	defer store.Close()

	if last, err := archive.Check(t.Context(), store); err != nil || last != 66 {
		t.Errorf("the check ends at record %d: %v", last, err)
	}
	status, err := store.Status(t.Context(), "mcp#0")
	if err != nil || len(status.Approvals) != 6 || status.Ledger["agent"] != (consumer.Standing{R: "6", S: "1", Ceiling: 2}) {
		t.Errorf("%+v, %v", status, err)
	}
}
