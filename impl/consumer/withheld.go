package consumer

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/internal/folder"
	"github.com/tac/tac/impl/storage"
)

// Withheld returns an error that wraps [ErrWithheld], and says why, if the store gives out no claim because records
// may have been lost in a recovery or a failover.
func (s *Store) Withheld(ctx context.Context) error {
	if log, able := s.Log().(storage.Withholder); able {
		if err := log.Withheld(ctx); err != nil {
			return err
		}
	}
	return s.withheldHere()
}

// withheldHere is Withheld for the note in the store's folder. A log on a server refuses an intent by itself.
func (s *Store) withheldHere() error {
	reason, err := folder.ReadNote(filepath.Join(s.dir, folder.Archive), folder.Withheld)
	if reason == "" {
		return err
	}
	return fmt.Errorf("%w: %s", ErrWithheld, strings.TrimSpace(reason))
}

// Release records the operator's word that nothing is left to find, after which the store gives out claims again. It
// refuses a store that is behind its own archive.
func (s *Store) Release(ctx context.Context) error {
	if err := s.publish(ctx); err != nil {
		return err
	}
	if log, able := s.Log().(storage.Withholder); able {
		if err := log.Release(ctx); err != nil {
			return err
		}
	}
	return folder.RemoveNote(filepath.Join(s.dir, folder.Archive), folder.Withheld)
}
