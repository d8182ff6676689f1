package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tac/tac/impl/internal/durable"
)

// SegmentsSuffix follows the real path of an archive's file in the name of the folder of its segments.
const SegmentsSuffix = ".segments"

// ArchiveFile returns the archive at path, which may be a symbolic link. It touches nothing yet.
func ArchiveFile(path string) Archive { return archiveFile(path) }

type archiveFile string

func (a archiveFile) Name() string { return string(a) }

func (a archiveFile) Open() (FileReader, error) {
	file, err := os.Open(a.Name())
	if err != nil {
		return nil, err
	}
	return diskFile{file}, nil
}

func (a archiveFile) Lock() (File, error) {
	file, err := os.OpenFile(a.Name(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	locked, lockedErr := file.Stat()
	current, currentErr := os.Stat(a.Name())
	if err = cmp.Or(err, lockedErr, currentErr); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if os.SameFile(locked, current) {
		return diskFile{file}, nil
	}
	// The writer that held the lock has replaced the file.
	if err := file.Close(); err != nil {
		return nil, err
	}
	return a.Lock()
}

func (a archiveFile) segmentFolder() (string, error) {
	path, err := filepath.EvalSymlinks(a.Name())
	return path + SegmentsSuffix, err
}

func (a archiveFile) Segments() (names []string, err error) {
	dir, err := a.segmentFolder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (a archiveFile) OpenSegment(name string) (io.ReadCloser, error) {
	dir, err := a.segmentFolder()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, name)
	file, err := os.Open(path)
	if moved, _ := os.Readlink(path); err != nil && moved != "" {
		return nil, fmt.Errorf("%w (it was pruned to %s, so first see whether that folder is mounted)", err, moved)
	}
	return file, err
}

func (a archiveFile) AddSegment(name string, fill func(io.Writer) error) error {
	dir, err := a.segmentFolder()
	if err != nil {
		return err
	}
	if err := durable.MakeFolder(dir); err != nil {
		return err
	}
	return durable.Replace(filepath.Join(dir, name), fill)
}

type diskFile struct{ *os.File }

func (f diskFile) Size() (int64, error) { return f.Seek(0, io.SeekEnd) }

func (f diskFile) SyncName() error {
	path, err := filepath.EvalSymlinks(f.Name())
	if err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(path))
}

func (f diskFile) Replace(fill func(io.Writer) error) error {
	path, err := filepath.EvalSymlinks(f.Name())
	if err != nil {
		return err
	}
	return durable.Replace(path, fill)
}
