package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
)

// The files of a backup, beside the store's keys and tokens.
const (
	// backupFile is not the name that a store's database has, so a backup cannot be opened as a store
	// and repeat what has happened since.
	backupFile = "backup.db"
	// linkFile holds the path of the store's archive, if the store had only a link to it.
	linkFile = "archive.link"
)

// ofOneNode is why a store that is restored from a node's backup or archive withholds its claims.
const ofOneNode = "it was recovered from a node, and other nodes may have later records or may still be running\n"

// Backup copies a store that may be in use, with its keys, its tokens and a gateway's policy, into a new or empty folder.
// It makes every check of [Check] as it goes, so a backup that succeeds can be restored with the store's archive.
func Backup(ctx context.Context, s *consumer.Store, dir string) error {
	return durable.Folder(dir, func() error {
		if err := copySecrets(s.Dir(), dir); err != nil {
			return err
		}
		if err := noteLink(s.Archive().Name(), dir); err != nil {
			return err
		}
		if err := noteWithheld(ctx, s, filepath.Join(dir, folder.Archive)); err != nil {
			return err
		}
		if folder.IsNode(s.Dir()) {
			if err := folder.AddNote(filepath.Join(dir, folder.Archive), folder.Withheld, ofOneNode); err != nil {
				return err
			}
		}
		// The database comes last, so that a backup which is cut short cannot be restored.
		return sqlitelog.Create(filepath.Join(dir, backupFile), s.Log().Identity(), func(tx storage.Tx) error {
			return check(ctx, s, appendTo(tx), func(*auditor) error { return nil })
		})
	})
}

// noteLink writes down in dir where the archive is, if the store has only a link to it.
func noteLink(archive, dir string) error {
	if !isLink(archive) {
		return nil
	}
	return durable.Write(filepath.Join(dir, linkFile), []byte(folder.RealPath(archive)))
}

// noteWithheld writes down beside a copy of the store's log why its claims are withheld, if they are.
func noteWithheld(ctx context.Context, s *consumer.Store, copied string) error {
	err := s.Withheld(ctx)
	if !errors.Is(err, consumer.ErrWithheld) {
		return err
	}
	return folder.AddNote(copied, folder.Withheld, "when this copy was made, "+err.Error()+"\n")
}

// appendTo returns a function that appends entries to a new log, which has its genesis entry already.
func appendTo(tx storage.Tx) func(storage.Entry) error {
	return func(entry storage.Entry) error {
		if entry.Sequence == 0 {
			return nil
		}
		return tx.Append(entry)
	}
}

func copySecrets(from, to string) error {
	gatewayFiles := folder.GatewayFiles()
	for _, name := range append([]string{folder.PrivateKey, folder.PublicKey, folder.AdminToken, folder.ExecutorToken}, gatewayFiles...) {
		content, err := os.ReadFile(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) && slices.Contains(gatewayFiles, name) {
			continue
		} else if err != nil {
			return err
		}
		if err := durable.Write(filepath.Join(to, name), content); err != nil {
			return err
		}
	}
	return checkKeyPair(to)
}

// checkKeyPair requires that the consumer's key files in dir are readable and belong together.
func checkKeyPair(dir string) error {
	private, privateErr := wire.ReadPrivateKey(filepath.Join(dir, folder.PrivateKey))
	public, err := wire.ReadPublicKey(filepath.Join(dir, folder.PublicKey))
	if err = errors.Join(privateErr, err); err == nil && private.Public().Digest() != public.Digest() {
		err = errors.New("its two files hold different keys")
	}
	if err != nil {
		return fmt.Errorf("the consumer's key is %w: %w", storage.ErrDamaged, err)
	}
	return nil
}

func isLink(path string) bool {
	target, _ := os.Readlink(path) // Anything else has none.
	return target != ""
}
