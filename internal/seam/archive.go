package seam

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tac/tac/impl/storage"
)

// Archive calls its hook with the names of its methods, and of its files' methods that change something. "Unlock"
// stands for the closing of a locked file, and cannot fail. A write that fails leaves half of its bytes.
type Archive struct {
	storage.Archive
	Hook Hook
	Disk *Disk
}

// Disk is what a power cut would leave of an archive's file.
type Disk struct {
	// Synced is the file as it is on disk. Former holds the files that it has replaced.
	Synced, Former []byte
	pending        []func([]byte) []byte
}

// Reset takes note of a file that is on disk as it stands.
func (d *Disk) Reset(content []byte) {
	d.Synced, d.Former, d.pending = content, append(d.Former, d.Synced...), nil
}

// Cut returns the file after a power cut that came when the disk had taken some of the unsynced changes. Of the
// bytes that those have added, the last torn are missing.
func (d *Disk) Cut(changes, torn int) []byte {
	content := slices.Clone(d.Synced)
	for _, change := range d.pending[:changes%(len(d.pending)+1)] {
		content = change(content)
	}
	return content[:max(len(content)-torn, min(len(content), len(d.Synced)))]
}

// Read returns the whole file of an archive.
func Read(archive storage.Archive) ([]byte, error) {
	file, err := archive.Open()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	return content, errors.Join(err, file.Close())
}

// Write gives the file of an archive another content, in place.
func Write(archive storage.Archive, content []byte) error {
	file, err := archive.Lock()
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}

// Open is part of [storage.Archive].
func (a Archive) Open() (storage.FileReader, error) {
	if err := a.Hook("Open"); err != nil {
		return nil, err
	}
	return a.Archive.Open()
}

// AddSegment is part of [storage.Archive].
func (a Archive) AddSegment(name string, fill func(io.Writer) error) error {
	if err := a.Hook("AddSegment"); err != nil {
		return err
	}
	return a.Archive.AddSegment(name, fill)
}

// Lock is part of [storage.Archive].
func (a Archive) Lock() (storage.File, error) {
	if err := a.Hook("Lock"); err != nil {
		return nil, err
	}
	locked, err := a.Archive.Lock()
	if err != nil {
		return nil, errors.Join(err, a.Hook("Unlock"))
	}
	return file{locked, a}, nil
}

type file struct {
	storage.File
	of Archive
}

func (f file) Close() error { return errors.Join(f.File.Close(), f.of.Hook("Unlock")) }

func (f file) WriteAt(b []byte, offset int64) (int, error) {
	failure := f.of.Hook("WriteAt")
	if b = slices.Clone(b); failure != nil {
		b = b[:len(b)/2]
	}
	f.of.Disk.pending = append(f.of.Disk.pending, func(content []byte) []byte {
		content = append(content, make([]byte, max(int(offset)+len(b)-len(content), 0))...)
		copy(content[offset:], b)
		return content
	})
	n, err := f.File.WriteAt(b, offset)
	return n, errors.Join(failure, err)
}

func (f file) Truncate(size int64) error {
	if err := f.of.Hook("Truncate"); err != nil {
		return err
	}
	f.of.Disk.pending = append(f.of.Disk.pending, func(content []byte) []byte { return content[:min(int(size), len(content))] })
	return f.File.Truncate(size)
}

// ErrSyncLost is for a hook to fail a sync with, so that the system gives the unsynced changes up.
var ErrSyncLost = errors.New("the disk has lost a write")

func (f file) Sync() error {
	disk := f.of.Disk
	if err := f.of.Hook("Sync"); err != nil {
		if errors.Is(err, ErrSyncLost) {
			disk.pending = nil
		}
		return err
	}
	disk.Synced, disk.pending = disk.Cut(len(disk.pending), 0), nil
	return f.File.Sync()
}

func (f file) SyncName() error {
	if err := f.of.Hook("SyncName"); err != nil {
		return err
	}
	return f.File.SyncName()
}

func (f file) Replace(fill func(io.Writer) error) error {
	if err := f.of.Hook("Replace"); err != nil {
		return err
	}
	if err := f.File.Replace(fill); err != nil {
		return err
	}
	content, err := Read(f.of.Archive)
	f.of.Disk.Reset(content)
	return err
}
