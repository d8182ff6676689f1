package pglog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

func openLog(t *testing.T, s *storetest.Site, url string, identity storage.Identity) storage.Log {
	t.Helper()
	log, err := pglog.Open(url, identity)
	require.NoError(t, err)
	s.OnStop(log.Close)
	return log
}

// marked is the body of the entries that these cases write.
const marked = "a marked body"

// add appends one entry, and calls during before the commit.
func add(log storage.Log, during func()) error {
	return log.Update(func(tx storage.Tx) error {
		head, err := tx.Head()
		if err != nil {
			return err
		}
		during()
		next := head.Sequence + 1
		return tx.Append(storage.Entry{Sequence: next, Index: next, Kind: wire.KindGrants, Body: []byte(marked)})
	})
}

func nothing() {}

// trigger has the server run a statement for each entry.
func trigger(t *testing.T, url, statement string) {
	t.Helper()
	require.NoError(t, postgres.Execute(t.Context(), url, "CREATE OR REPLACE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+statement+
		"; RETURN NULL; END $$; CREATE OR REPLACE TRIGGER fault AFTER INSERT ON tac_log FOR EACH ROW EXECUTE FUNCTION fault()"))
}
