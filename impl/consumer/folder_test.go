package consumer_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/target"
)

func contents(t *testing.T, dir string) map[string]wire.Digest {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]wire.Digest{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = wire.Sum(content)
	}
	return files
}

// tamper closes the store and runs SQL on its database.
func tamper(t *testing.T, store *consumer.Store, statement string) {
	require.NoError(t, store.Close())
	db, err := sqlitedb.Open(filepath.Join(store.Dir(), "store.db"), nil)
	require.NoError(t, err)
	_, err = db.Exec(statement)
	require.NoError(t, errors.Join(err, db.Close()))
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	store := newStore(t, target.NewWorld(wire.Ed25519, "a"))
	tamper(t, store, "PRAGMA user_version = 3")
	before := contents(t, store.Dir())
	if _, err := consumer.Open(store.Dir()); !errors.Is(err, consumer.ErrNewerStore) {
		t.Fatalf("got %v", err)
	}
	if !maps.Equal(before, contents(t, store.Dir())) {
		t.Error("the folder changed")
	}
}

func TestCreateOverwritesNothingAndOpenCreatesNothing(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	store := newStore(t, w)
	require.NoError(t, store.Close())
	if info, err := os.Stat(store.Dir()); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder: %v, %v", info, err)
	}
	before := contents(t, store.Dir())
	if _, err := consumer.Create(store.Dir(), w.Root.Public(), ""); !errors.Is(err, fs.ErrExist) || !maps.Equal(before, contents(t, store.Dir())) {
		t.Errorf("creating twice: %v", err)
	}
	empty := t.TempDir()
	if _, err := consumer.Create(empty, w.Root.Public(), "zürich"); err == nil || !strings.Contains(err.Error(), "audience") {
		t.Errorf("a bad audience: %v", err)
	}
	if _, err := consumer.Open(empty); !errors.Is(err, consumer.ErrNoStore) || len(contents(t, empty)) > 0 {
		t.Errorf("opening an empty folder: %v", err)
	}
	if _, err := store.Status(t.Context(), "e"); !errors.Is(err, consumer.ErrClosed) {
		t.Errorf("using a closed store: %v", err)
	}
}

func TestDamageThatSQLiteDoesNotNoticeIsAnErrorForItsEpisodeAlone(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	store, positions := newStore(t, w), w.Compliant("e", 1, 0)
	require.NoError(t, w.Run(t.Context(), store, positions))
	tamper(t, store, `UPDATE log SET body = CAST(replace(CAST(body AS TEXT), '"compliant":true', '"compliant":false') AS BLOB) WHERE kind = 'receipt'`)
	store = reopen(t, store)
	request, _ := w.Pair(positions[0])
	if answer, err := store.Submit(t.Context(), request, positions[0].Payload); err == nil || answer.Outcome != "" || !strings.Contains(err.Error(), "record 4 is damaged") {
		t.Errorf("got %s, %v", answer, err)
	}
	require.NoError(t, w.Run(t.Context(), store, w.Compliant("other", 1, 0)))
}

func TestACheckpointExposesARollback(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	store := newStore(t, w)
	require.NoError(t, w.Run(t.Context(), store, w.Compliant("e", 1, 0)))
	checkpoint, err := store.Checkpoint(t.Context())
	require.NoError(t, errors.Join(err, store.CheckCheckpoint(t.Context(), checkpoint)))
	if err := newStore(t, w).CheckCheckpoint(t.Context(), checkpoint); err == nil || errors.Is(err, consumer.ErrRolledBack) {
		t.Errorf("another store's checkpoint: %v", err)
	}
	tamper(t, store, "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	store = reopen(t, store)
	for _, episode := range []string{"f", "g"} { // first shorter than the checkpoint, then as long but different
		if err := store.CheckCheckpoint(t.Context(), checkpoint); !errors.Is(err, consumer.ErrRolledBack) {
			t.Errorf("got %v", err)
		}
		require.NoError(t, w.Run(t.Context(), store, w.Compliant(episode, 1, 0)))
	}
}
