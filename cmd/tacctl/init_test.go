package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/target"
)

func TestKeygenWritesAPairThatOnlyItsOwnerCanRead(t *testing.T) {
	enter(t)
	cases, seen := map[string]wire.Algorithm{"": wire.MLDSA44}, map[string]bool{}
	for _, algorithm := range wire.Algorithms() {
		cases[" --algorithm "+string(algorithm)] = algorithm
	}
	for flags, algorithm := range cases {
		name := fmt.Sprint("key", len(seen))
		prints(t, "keygen --out "+name+flags)
		private, privateErr := wire.ReadPrivateKey(name + ".key")
		public, publicErr := wire.ReadPublicKey(name + ".pub")
		info, err := os.Stat(name + ".key")
		require.NoError(t, errors.Join(privateErr, publicErr, err))
		require.Equal(t, algorithm, private.Algorithm())
		require.Equal(t, public.Hex(), private.Public().Hex())
		require.Equal(t, os.FileMode(0o600), info.Mode())
		require.False(t, seen[public.Hex()], "a key is made twice")
		seen[public.Hex()] = true
	}
}

func TestKeygenOverwritesNothing(t *testing.T) {
	enter(t)
	write(t, "a.key", "mine")
	write(t, "b.pub", "mine")
	refuses(t, 2, "keygen --algorithm Ed25519 --out a", "a.key")
	refuses(t, 2, "keygen --algorithm Ed25519 --out b", "b.pub")
	require.Equal(t, "minemine", read(t, "a.key")+read(t, "b.pub"))
	refuses(t, 2, "keygen --algorithm ed25519 --out c", "ed25519")
	require.Equal(t, []string{"a.key", "b.pub"}, namesIn(t, "."))
	writeRoot(t)
	before := filesUnder(t, ".")
	refuses(t, 2, "keygen --algorithm Ed25519 --out root", "root.")
	require.Equal(t, before, filesUnder(t, "."))
}

func writeRoot(t *testing.T) {
	require.NoError(t, target.NamedKey(wire.Ed25519, "root").WriteFiles("root"))
}

func TestInitMakesAStoreThatTrustsTheRoot(t *testing.T) {
	enter(t)
	writeRoot(t)
	prints(t, "init --store store --root root.pub --audience consumer-1", "consumer-1")
	for _, name := range []string{"consumer.key", "consumer.pub", "admin.token", "executor.token", "archive.jsonl"} {
		require.NotEmpty(t, read(t, "store/"+name))
	}
	w := target.NamedWorld(wire.Ed25519, "a")
	write(t, "grants", target.Sign(w.Root, w.Grants(1)))
	prints(t, "submit --store store grants", `{"outcome":"installed"}`)
}

func TestInitDrawsAnAudienceIfNoneIsGiven(t *testing.T) {
	enter(t)
	writeRoot(t)
	t.Setenv(postgres.Variable, "no-url")
	audience := output(t, "init --store a --root root.pub")
	require.FileExists(t, "a/store.db")
	require.NotEqual(t, audience, output(t, "init --store b --root root.pub"))
	prints(t, "status --store a", "audience "+strings.TrimSpace(audience)+", episodes: 0")
	noticesLostOutput(t, "init --store c --root root.pub")
}

func TestInitLeavesNothingIfItRefuses(t *testing.T) {
	enter(t)
	writeRoot(t)
	write(t, "used/file", "mine")
	refuses(t, 2, "init --store used --root root.pub", "not empty")
	refuses(t, 2, "init --store store --root root.key", `"PUBLIC KEY" is needed`)
	refuses(t, 2, "init --store store --root root.pub --audience é", "is not usable")
	refuses(t, 2, "init --store store --root root.pub --database no-url")
	require.NoFileExists(t, "used/store.db")
	require.NoFileExists(t, "store/store.db")
	require.NoFileExists(t, "store/database.json")
}

// newSchema returns the URL of an empty schema on the given server.
func newSchema(t *testing.T) string {
	url, drop, err := postgres.Schema(t.Context())
	if errors.Is(err, postgres.ErrNone) {
		t.Skip("not run:", err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop()) })
	return url
}

func TestInitKeepsTheLogOnPostgreSQL(t *testing.T) {
	url := newSchema(t)
	enterForServers(t)
	writeRoot(t)
	prints(t, "init --store node --root root.pub --audience demo --database "+url, "demo")
	require.NoFileExists(t, "node/store.db")
	require.NotEmpty(t, read(t, "node/archive.jsonl"))
	prints(t, "status --store node", "audience demo, episodes: 0")
	require.NotEqual(t, output(t, "init --store a/node --root root.pub --database "+newSchema(t)),
		output(t, "init --store b/node --root root.pub --database "+newSchema(t)))
}

func TestMigrateMovesAStoreToPostgreSQL(t *testing.T) {
	url := newSchema(t)
	enterForServers(t)
	createStore(t, "a")
	prints(t, "migrate --store store --database "+url, "moved to record 1; store.db.migrated is no longer used, and can be deleted")
	require.NoError(t, os.Remove("store/store.db.migrated"))
	prints(t, "check --store store", "the database and the archive agree on 1 records")
	refuses(t, 2, "migrate --store store --database "+url, "on PostgreSQL already")
}

func TestMigrateChecksTheStoreFirst(t *testing.T) {
	newRolledBackStore(t)
	refuses(t, 1, "migrate --store store --database no-url", "rolled back", "tacctl check --repair")
	require.FileExists(t, "store/store.db")
	refuses(t, 2, "migrate --store absent --database no-url")
	inUse, err := consumer.Open("copy")
	require.NoError(t, err)
	defer inUse.Close()
	refuses(t, 2, "migrate --store copy --database no-url", "in use")
}

func TestKeygenKeepsTheWholeName(t *testing.T) {
	enter(t)
	for _, name := range []string{"agent", "agent.2027", "a.b.c", "b.key", "c.pub", ".hidden", "d.", "Upper"} {
		prints(t, "keygen --algorithm Ed25519 --out "+name)
		require.FileExists(t, name+".key")
		require.FileExists(t, name+".pub")
	}
}

func TestInitTakesAnEmptyFolderButNeverAStore(t *testing.T) {
	enter(t)
	writeRoot(t)
	require.NoError(t, os.Mkdir("store", 0o700))
	const command = "init --store store --root root.pub"
	audience := strings.TrimSpace(output(t, command))
	before := copiesOf(t, "store")
	refuses(t, 2, command)
	refuses(t, 2, command+" --audience "+audience)
	require.True(t, slices.Equal(before, copiesOf(t, "store")))
	require.NoError(t, os.RemoveAll("store"))
	require.NotEqual(t, joined(audience), output(t, command))
}

func TestInitAndMigrateRefuseAPassword(t *testing.T) {
	url := newSchema(t) + "&password=hidden"
	enterForServers(t)
	createStore(t, "a")
	for _, command := range []string{"init --store node --root root.pub", "migrate --store store"} {
		got := invoke(t, command+" --database "+url)
		got.failed(t, 2, "password")
		require.NotContains(t, got.stderr, "hidden")
	}
	require.NoFileExists(t, "node/database.json")
	require.NoFileExists(t, "store/database.json")
}
