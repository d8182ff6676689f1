package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/folder"
)

// Withheld returns an error that wraps [ErrWithheld], and says why, if the store gives out no claim because records
// may have been lost in a recovery or a failover, or because another store was restored from its archive.
func (s *Store) Withheld(ctx context.Context) (err error) {
	if log, able := s.Log().(storage.Withholder); able {
		err = log.Withheld(ctx)
	}
	reason, noteErr := folder.ReadNote(filepath.Join(s.dir, folder.Archive), folder.Withheld)
	owner, ownerErr := folder.OwnsArchive(s.dir)
	if !owner {
		reason += "a store that was restored from this one's archive has taken that over"
	}
	if reason != "" {
		err = errors.Join(err, fmt.Errorf("%w: %s", ErrWithheld, strings.TrimSpace(reason)))
	}
	return cmp.Or(noteErr, ownerErr, err)
}

// Release records the operator's word that nothing is left to find, after which the store gives out claims again. It
// refuses a store that is behind its own archive, and one that still grants an observer's key which a recovery has named.
func (s *Store) Release(ctx context.Context) error {
	if _, err := s.publisher.Publish(ctx); err != nil {
		return err
	}
	if err := s.checkKeysReplaced(ctx); err != nil {
		return err
	}
	if log, able := s.Log().(storage.Withholder); able {
		if err := log.Release(ctx); err != nil {
			return err
		}
	}
	if err := folder.TakeArchive(s.dir); err != nil {
		return err
	}
	return folder.RemoveNote(filepath.Join(s.dir, folder.Archive), folder.Withheld)
}

func (s *Store) checkKeysReplaced(ctx context.Context) error {
	withheld := s.Withheld(ctx)
	if !errors.Is(withheld, ErrWithheld) {
		return withheld
	}
	grants, err := s.Grants(ctx)
	if err != nil {
		return err
	}
	for _, observer := range grants.Observers {
		if observer.Enabled && strings.Contains(withheld.Error(), store.ReplaceKey(observer)) {
			return fmt.Errorf("%w: the observer's key %q may have signed receipts that are lost, and would count again: "+
				"install grants with a new key in its place", ErrWithheld, observer.KeyID)
		}
	}
	return nil
}
