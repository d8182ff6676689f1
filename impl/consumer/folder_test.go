package consumer_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/target"
)

// tamper closes the store and runs SQL on its database.
func tamper(t *testing.T, store *consumer.Store, statement string) {
	require.NoError(t, store.Close())
	db, err := sqlitedb.Open(filepath.Join(store.Dir(), "store.db"), nil)
	require.NoError(t, err)
	_, err = db.Exec(statement)
	require.NoError(t, errors.Join(err, db.Close()))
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
