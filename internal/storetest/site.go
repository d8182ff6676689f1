// Package storetest is the fixture for tests of a whole store. A [Site] has a store of one role in a scratch folder, and
// a seam before its log and archive, at which a test can make a call fail or let a rival act.
package storetest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/target"
)

// Site is a test's folder, with a store and a handle on it. Its methods fail the test at an error that they do not return.
type Site struct {
	*target.World
	*Handle

	Parent  string           // the test's folder
	Folder  string           // the store's folder
	Options consumer.Options // for the handles that are opened from now on; Log is nil unless the store is in memory
	URL     string           // empty unless the store is on PostgreSQL
	File    storage.Archive  // the archive, without the seam
	Disk    seam.Disk        // what a power cut would leave of its file

	t       *testing.T
	closers []func() error
}

// New returns a site that has no store yet. The test fails if it leaves a file open.
func New(t *testing.T) *Site {
	t.Helper()
	leaktest.Files(t)
	dir, err := scratch.Dir()
	require.NoError(t, err)
	s := &Site{World: target.NamedWorld(wire.Ed25519, "a"), Parent: dir, Folder: filepath.Join(dir, "store"), t: t}
	t.Cleanup(func() { require.NoError(t, errors.Join(s.close(), os.RemoveAll(dir))) })
	return s
}

// InMemory returns a site whose store is in memory, and has its grants.
func InMemory(t *testing.T) *Site {
	t.Helper()
	s := New(t)
	s.Folder, s.File = s.Parent, new(storage.MemoryArchive)
	s.Options = consumer.Options{Log: storage.NewMemoryLog(s.Identity()), Key: ConsumerKey()}
	s.start()
	return s
}

// OnDisk returns a site whose store is in its folder, and has its grants.
func OnDisk(t *testing.T) *Site {
	t.Helper()
	s := New(t)
	s.CreateStore()
	return s
}

// WithServer returns a site that has no store yet, and the URL of an empty schema. It skips the test if there is no server.
func WithServer(t *testing.T) (s *Site, url string) {
	t.Helper()
	s = New(t)
	url, drop, err := postgres.Schema(t.Context())
	if errors.Is(err, postgres.ErrNone) {
		t.Skip("not run:", err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(s.close(), drop())) })
	return s, url
}

// OnNode returns a site whose store is on PostgreSQL, and has its grants.
func OnNode(t *testing.T) *Site {
	t.Helper()
	s, url := WithServer(t)
	s.URL = url
	s.CreateStore()
	return s
}

// ConsumerKey returns the key with which every site's store signs.
func ConsumerKey() *wire.PrivateKey { return target.NamedKey(wire.Ed25519, "consumer") }

// CreateStore makes the store in its folder, opens it and installs its grants.
func (s *Site) CreateStore() {
	s.t.Helper()
	store, err := consumer.CreateOn(s.URL, s.Folder, s.Root.Public(), s.Audience)
	require.NoError(s.t, err)
	key := s.Path("consumer")
	require.NoError(s.t, errors.Join(store.Close(), os.Remove(key+".key"), os.Remove(key+".pub"), ConsumerKey().WriteFiles(key)))
	s.File = storage.ArchiveFile(s.Path("archive.jsonl"))
	s.start()
}

func (s *Site) start() {
	s.t.Helper()
	s.Options.SegmentBytes = 1
	s.Handle = s.Another()
	s.Install(s.Grants(1))
}

// Identity returns that of the store's log.
func (s *Site) Identity() storage.Identity {
	return storage.Identity{Audience: s.Audience, Root: s.Root.Public()}
}

// Pins returns the keys with which the store's archive is audited.
func (s *Site) Pins() archive.Pins {
	return archive.Pins{Root: s.Root.Public(), Consumer: ConsumerKey().Public()}
}

// OnStop has [Site.Stop], or else the end of the test, close something.
func (s *Site) OnStop(closer func() error) { s.closers = append(s.closers, closer) }

func (s *Site) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

// Stop closes every handle. What is not published stays unpublished.
func (s *Site) Stop() {
	s.t.Helper()
	require.NoError(s.t, s.close())
}

// Restart stops the site, and goes on with a new handle.
func (s *Site) Restart() {
	s.t.Helper()
	s.Stop()
	s.Handle = s.Another()
}
