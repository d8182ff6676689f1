package archive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
)

// workFolders is the pattern of the folders in which [MakeRoom] works.
const workFolders = ".partial-*"

// MakeRoom is the part of [Prune] that works on a full disk, where the store in dir may not even open. If every segment
// is at hand and has its checksum, it moves them into the folder to. Then it publishes and seals a copy of the archive's
// file there, and puts the few lines that are left in the file's place. It drops nothing from the database, and holds the
// archive's lock throughout, so that nobody takes the room first.
func MakeRoom(ctx context.Context, dir, to string) (int, error) {
	key, err := wire.ReadPrivateKey(filepath.Join(dir, folder.PrivateKey))
	if err != nil {
		return 0, err
	}
	shared, err := folder.Share(dir)
	if err != nil {
		return 0, err
	}
	defer shared.Close()
	archive := storage.ArchiveFile(filepath.Join(dir, folder.Archive))
	if _, err := os.Stat(archive.Name()); err != nil {
		return 0, err
	}
	file, err := archive.Lock()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := readSegments(archive); err != nil {
		return 0, err
	}
	folder.FreeReserve(dir)
	moved, err := moveSegments(archive, to)
	if err != nil {
		return 0, err
	}
	work, err := os.MkdirTemp(to, workFolders)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(work)
	copied := &detour{Archive: archive, file: storage.ArchiveFile(filepath.Join(work, scratchCopy)), to: folder.RealPath(to)}
	err = inTurn(
		func() error { return durable.Create(copied.file.Name(), copyOf(file)) },
		func() error { return sealElsewhere(ctx, dir, work, consumer.Options{Archive: copied, Key: key}) },
		func() error { return replaceWith(file, copied) },
		file.Close, // Only this frees the room of the file that was replaced.
		func() error { return folder.MarkPublished(dir, folder.LastPublished(dir)) },
	)
	return moved + copied.added, err
}

// readSegments reads each segment to its end, where gzip has a checksum.
func readSegments(archive storage.Archive) error {
	segments, err := archivefile.Segments(archive)
	for _, segment := range segments {
		err = cmp.Or(err, segment.Read(archive, func(lines io.Reader) error {
			_, err := io.Copy(io.Discard, lines)
			return err
		}))
	}
	return err
}

func copyOf(file io.ReaderAt) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, math.MaxInt64))
		return err
	}
}

func replaceWith(file storage.File, other storage.Archive) error {
	content, err := other.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return file.Replace(copyOf(content))
}

// sealElsewhere seals the store in dir, and keeps its scratch file in work.
func sealElsewhere(ctx context.Context, dir, work string, options consumer.Options) (err error) {
	if options.Log, err = sqlitelog.Open(filepath.Join(dir, folder.Database)); err != nil {
		return err
	}
	s, err := consumer.OpenWith(work, options)
	if err != nil {
		return err
	}
	_, err = seal(ctx, s)
	return errors.Join(err, s.Close())
}

// detour is an archive with another file, which keeps each new segment in the folder to, and a link to it.
type detour struct {
	storage.Archive
	file  storage.Archive
	to    string
	added int
}

func (d *detour) Open() (storage.FileReader, error) { return d.file.Open() }

func (d *detour) Lock() (storage.File, error) { return d.file.Lock() }

func (d *detour) AddSegment(name string, fill func(io.Writer) error) error {
	d.added++
	links, segment := folder.RealPath(d.Name())+storage.SegmentsSuffix, filepath.Join(d.to, name)
	if err := cmp.Or(durable.MakeFolder(links), durable.Replace(segment, fill)); err != nil {
		return err
	}
	return durable.Link(links, name, segment)
}
