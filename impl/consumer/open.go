package consumer

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
)

// Options says how a store is opened. Whatever it leaves out is found in the store's folder, so a store
// that is given a Log, an Archive and a Key needs no file:
//
//	consumer.OpenWith(dir, consumer.Options{
//		Log:     storage.NewMemoryLog(storage.Identity{Audience: "test", Root: root}),
//		Archive: new(storage.MemoryArchive),
//		Key:     key,
//	})
type Options struct {
	// Log takes the place of store.db or database.json. The store closes it, even if it fails to open.
	Log storage.Log
	// Archive takes the place of archive.jsonl.
	Archive storage.Archive
	// Key takes the place of consumer.key and consumer.pub.
	Key *wire.PrivateKey
	// CachedSlots bounds how many slots of the most recently used episodes stay in memory, at about 1 KB
	// each. A dispatcher keeps half as many again. Zero means 32,768.
	CachedSlots int
	// SegmentBytes is the size from which a dispatcher seals the archive's file, and so about the most that it
	// has to read at its start. Zero means 4 MiB.
	SegmentBytes int64
}

const (
	defaultCachedSlots  = 32 << 10
	defaultSegmentBytes = 4 << 20
)

// Create makes and opens a store that trusts root. The folder must be empty or not exist. An empty
// audience gets a random one; never reuse an audience, as a new store would accept every old message.
func Create(dir string, root *wire.PublicKey, audience string) (*Store, error) {
	return CreateOn("", dir, root, audience)
}

// CreateOn is [Create] for a store whose log is in the PostgreSQL database at url, or in its folder if url is
// empty. Each copy of the folder is then another node of the same store. The URL must hold no password.
func CreateOn(url, dir string, root *wire.PublicKey, audience string) (*Store, error) {
	identity := storage.Identity{Audience: cmp.Or(audience, "consumer-"+strings.ToLower(rand.Text())), Root: root}
	if _, err := wire.Decode(wire.KindGenesis, identity.Genesis().Body); err != nil {
		return nil, fmt.Errorf("the audience %q is not usable: %w", audience, err)
	}
	if err := durable.Folder(dir, func() error { return furnish(dir, url, identity) }); err != nil {
		return nil, err
	}
	return Open(dir)
}

// furnish writes a new store's files. The database comes last, since it is what makes the folder a store.
func furnish(dir, url string, identity storage.Identity) error {
	key, err := wire.GenerateKey(identity.Root.Algorithm())
	if err != nil {
		return err
	}
	if err := key.WriteFiles(filepath.Join(dir, folder.KeyPair)); err != nil {
		return err
	}
	for _, name := range []string{folder.AdminToken, folder.ExecutorToken} {
		if err := durable.Write(filepath.Join(dir, name), []byte(rand.Text()+"\n")); err != nil {
			return err
		}
	}
	if url == "" {
		return sqlitelog.Create(filepath.Join(dir, folder.Database), identity, nil)
	}
	if err := pglog.Create(url, identity, nil); err != nil {
		return err
	}
	return folder.WriteRemote(dir, url, identity)
}

// Open opens the store in dir.
func Open(dir string) (*Store, error) { return OpenWith(dir, Options{}) }

// OpenWith is [Open] with options. Beyond the files that they leave to it, dir is used only for the
// nameless scratch file of a dispatcher whose archive has outgrown its memory.
func OpenWith(dir string, options Options) (_ *Store, err error) {
	release := func() error { return nil }
	switch {
	case options.Log != nil:
	case folder.IsNode(dir):
		options.Log, err = openRemote(dir)
	default:
		options.Log, release, err = openDatabase(dir)
	}
	if err != nil {
		return nil, err
	}
	if options.Archive == nil {
		options.Archive = folder.OwnArchive(dir)
	}
	if options.CachedSlots <= 0 {
		options.CachedSlots = defaultCachedSlots
	}
	if options.SegmentBytes <= 0 {
		options.SegmentBytes = defaultSegmentBytes
	}
	core, err := store.Open(options.Log, options.CachedSlots)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store in %s: %w", dir, err), release())
	}
	return &Store{dir, options, core, archivefile.NewPublisher(options.Log, options.Archive), release}, nil
}

func openRemote(dir string) (storage.Log, error) {
	url, identity, err := folder.ReadRemote(dir)
	if err != nil {
		return nil, err
	}
	return pglog.Open(url, identity)
}

func openDatabase(dir string) (_ storage.Log, release func() error, err error) {
	path := filepath.Join(dir, folder.Database)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%w in %s: it has no %s", ErrNoStore, dir, folder.Database)
	}
	lock, err := folder.Share(dir)
	if err != nil {
		return nil, nil, err
	}
	log, err := sqlitelog.Open(path)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), lock.Close())
	}
	return log, sync.OnceValue(lock.Close), nil
}
