package folder_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
)

const (
	remoteFile = "store/database.json"
	database   = "postgres://tac@db.invalid/tac"
)

// node returns an identity, and the file database.json that names it.
func node(t *testing.T) (storage.Identity, string) {
	t.Helper()
	key, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	root, err := key.Public().PEM()
	require.NoError(t, err)
	return storage.Identity{Audience: "shop", Root: key.Public(), Format: 2}, fmt.Sprintf(`{
  "format": 1,
  "url": %q,
  "audience": "shop",
  "log_format": 2,
  "root": %q
}
`, database, root)
}

func TestWriteRemoteMakesAFolderANode(t *testing.T) {
	enter(t)
	identity, text := node(t)
	write(t, "store/store.db", "") // A migration that is killed leaves it.
	require.False(t, folder.IsNode("store"))
	require.NoError(t, folder.WriteRemote("store", database, identity))
	require.ErrorIs(t, folder.WriteRemote("store", database+"2", identity), fs.ErrExist)
	require.Equal(t, text, read(t, remoteFile))
	require.True(t, folder.IsNode("store"))
}

func TestReadRemoteGivesTheURLAndTheWholeIdentity(t *testing.T) {
	enter(t)
	want, text := node(t)
	write(t, remoteFile, text)
	url, identity, err := folder.ReadRemote("store")
	require.NoError(t, err)
	require.Equal(t, database, url)
	require.Equal(t, want.Genesis(), identity.Genesis())
	require.Equal(t, want.Format, identity.Format)
}

func TestReadRemoteNamesAFileThatItCannotUse(t *testing.T) {
	enter(t)
	_, text := node(t)
	refusal := func() error {
		url, identity, err := folder.ReadRemote("store")
		require.Empty(t, url)
		require.Zero(t, identity)
		require.ErrorContains(t, err, remoteFile)
		require.NotContains(t, err.Error(), "tac@", "the URL may have a password")
		return err
	}
	require.ErrorIs(t, refusal(), fs.ErrNotExist)
	write(t, remoteFile, text[1:])
	require.ErrorContains(t, refusal(), "invalid character")
	write(t, remoteFile, strings.Replace(text, "BEGIN", "", 1))
	require.ErrorContains(t, refusal(), ": root: ")
	write(t, remoteFile, strings.Replace(text, `"format": 1`, `"format": 2`, 1))
	require.ErrorIs(t, refusal(), storage.ErrNewer)
	write(t, remoteFile, `{"format": 10, "root": "of a new kind", "new": true}`)
	require.ErrorIs(t, refusal(), storage.ErrNewer)
}

func TestANodesFileKeepsEveryPrintableCharacterAndAnOldLogsFormat(t *testing.T) {
	enter(t)
	want, _ := node(t)
	want.Format, want.Audience = 1, ""
	for c := ' '; c <= '~'; c++ {
		want.Audience += string(c)
	}
	require.NoError(t, folder.WriteRemote("store", database+"?a=%2F+"+want.Audience, want))
	url, identity, err := folder.ReadRemote("store")
	require.NoError(t, err)
	require.Equal(t, database+"?a=%2F+"+want.Audience, url)
	require.Equal(t, want.Genesis(), identity.Genesis())
}
