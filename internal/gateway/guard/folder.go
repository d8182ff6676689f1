package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/child"
)

const (
	// cacheFile is the cache of a [book], in the store's folder.
	cacheFile = "calls.cache"
	// partialFile is the pattern for the name of a cache that is being written.
	partialFile = ".partial-*"
)

// lockPause is how long a gateway waits before it tries its folder's lock again.
const lockPause = 20 * time.Millisecond

// lockFolder lets one gateway at a time set the folder up. Closing the file lets the next one in.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for start := time.Now(); time.Since(start) < 2*child.DiscoveryTime && ctx.Err() == nil; time.Sleep(lockPause) {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return file, nil
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", dir, err), file.Close())
		}
	}
	return nil, errors.Join(fmt.Errorf("another gateway keeps %s to itself: %w", dir, cmp.Or(ctx.Err(), err)), file.Close())
}

// openStore opens the gateway's store. A first run makes it and the root's key in a folder of their own, and then
// moves them up, so that a run which is killed leaves nothing that the next cannot finish.
func openStore(dir string) (*consumer.Store, error) {
	s, err := consumer.Open(dir)
	if !errors.Is(err, consumer.ErrNoStore) {
		return s, err
	}
	building, built := filepath.Join(dir, ".building"), filepath.Join(dir, ".built")
	if !folder.Exists(built) {
		if err := errors.Join(os.RemoveAll(building), durable.Folder(dir, func() error { return build(building, built) })); err != nil {
			return nil, fmt.Errorf("the first run needs a new or empty folder (a policy of your own goes elsewhere, named by --policy): %w", err)
		}
	}
	entries, err := os.ReadDir(built)
	for _, entry := range entries {
		if entry.Name() != folder.Database {
			err = cmp.Or(err, os.Rename(filepath.Join(built, entry.Name()), filepath.Join(dir, entry.Name())))
		}
	}
	if err := cmp.Or(err, durable.Sync(dir)); err != nil {
		return nil, err
	}
	if err := os.Rename(filepath.Join(built, folder.Database), filepath.Join(dir, folder.Database)); err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(built), durable.Sync(dir)); err != nil {
		return nil, err
	}
	return consumer.Open(dir)
}

func build(building, built string) error {
	root, err := wire.GenerateKey(wire.MLDSA44)
	if err != nil {
		return err
	}
	s, err := consumer.Create(building, root.Public(), "")
	if err != nil {
		return err
	}
	if err := errors.Join(s.Close(), root.WriteFiles(filepath.Join(building, folder.RootKey))); err != nil {
		return err
	}
	return os.Rename(building, built)
}

func readKey(s *consumer.Store, name string) (*wire.PrivateKey, error) {
	return wire.ReadPrivateKey(filepath.Join(s.Dir(), name+".key"))
}

// ownKey reads one of the gateway's keys, or makes it.
func ownKey(s *consumer.Store, name string) (*wire.PrivateKey, error) {
	key, err := readKey(s, name)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = wire.GenerateKey(wire.MLDSA44); err == nil {
			name = filepath.Join(s.Dir(), name)
			_ = os.Remove(name + ".pub") // A run that was killed may have left it.
			err = key.WriteFiles(name)
		}
	}
	return key, err
}
