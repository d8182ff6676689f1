package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/follow"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
)

// Pruned says what [Prune] has done.
type Pruned struct {
	Sealed   int64 `json:"sealed"`   // the last sealed record
	Segments int   `json:"segments"` // how many it has moved
	Episodes int   `json:"episodes"` // how many are finished, and packed by now
}

// Prune seals the store's archive, moves every segment into the folder to, and leaves a symbolic link in its
// place. Then the database drops the records of finished episodes. It keeps a compressed summary of each, so
// every answer stays as it was. The store stays in use, and needs that folder only to be audited or copied.
//
// Nothing is moved or dropped unless [Check] passes, since the segments are the only copy afterwards. It needs some
// room on the store's disk, which [MakeRoom] can make.
func Prune(ctx context.Context, s *consumer.Store, to string) (pruned Pruned, err error) {
	upkeep, ok := s.Log().(storage.Upkeep)
	if !ok {
		return pruned, fmt.Errorf("only a store on SQLite can be pruned: %w", errors.ErrUnsupported)
	}
	finished, err := finishedEpisodes(ctx, s)
	if err != nil {
		return pruned, err
	}
	if pruned.Sealed, err = seal(ctx, s); err != nil {
		return pruned, err
	}
	if _, err := Check(ctx, s); err != nil {
		return pruned, err
	}
	if pruned.Segments, err = moveSegments(s.Archive(), to); err != nil {
		return pruned, err
	}
	pruned.Episodes = len(finished)
	return pruned, upkeep.Prune(ctx, pruned.Sealed, finished)
}

// finishedEpisodes lists the episodes that take no more messages, and in which no dispatch is open.
func finishedEpisodes(ctx context.Context, s *consumer.Store) (names []string, err error) {
	episodes, err := s.Episodes(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range episodes {
		status, err := s.Status(ctx, e.Episode)
		if err != nil {
			return nil, err
		}
		if (status.Closed || status.Frontier == status.Visits) && status.Indeterminate == 0 {
			names = append(names, e.Episode)
		}
	}
	return names, nil
}

// seal seals all that the store holds, and returns the last record that is sealed now.
func seal(ctx context.Context, s *consumer.Store) (int64, error) {
	publisher := archivefile.NewPublisher(s.Log(), s.Archive())
	published, err := publisher.Publish(ctx)
	if err != nil {
		return 0, err
	}
	follower := follow.New(s)
	if err := errors.Join(follower.Seal(ctx, published.Head.Sequence, 0), follower.Close()); err != nil {
		return 0, err
	}
	published, err = publisher.Publish(ctx)
	return published.Base, err
}

func moveSegments(archive storage.Archive, to string) (moved int, err error) {
	segments, listErr := archivefile.Segments(archive)
	if err := errors.Join(listErr, durable.MakeFolder(to)); err != nil {
		return 0, err
	}
	from, to := folder.RealPath(archive.Name())+storage.SegmentsSuffix, folder.RealPath(to)
	if sameFolder(from, to) {
		return 0, fmt.Errorf("the segments are in %s already: name another folder", from)
	}
	for _, segment := range segments {
		if !isLink(filepath.Join(from, segment.Name)) {
			if err := move(from, segment.Name, filepath.Join(to, segment.Name)); err != nil {
				return 0, err
			}
			moved++
		}
	}
	return moved, nil
}

// sameFolder sees through links and mounts.
func sameFolder(a, b string) bool {
	first, _ := os.Stat(a) // One that is not there is the same as no other.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// move copies a file of dir, and then makes it a link to the copy. A crash leaves the file or the link.
func move(dir, name, to string) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := durable.Replace(to, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	}); err != nil {
		return err
	}
	return durable.Link(dir, name, to)
}
