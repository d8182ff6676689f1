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
	"time"

	"github.com/tac/tac/internal/durable"
)

// SegmentsSuffix follows the real path of an archive's file in the name of the folder of its segments.
const SegmentsSuffix = ".segments"

// ArchiveFile returns the archive at path, which may be a symbolic link. It touches nothing yet. Its Lock waits for 10 s.
func ArchiveFile(path string) Archive { return PatientArchiveFile(path, 10*time.Second) }

// PatientArchiveFile is [ArchiveFile] with a Lock that waits for that long.
func PatientArchiveFile(path string, patience time.Duration) Archive {
	return archiveFile{path, patience}
}

type archiveFile struct {
	path     string
	patience time.Duration
}

func (a archiveFile) Name() string { return a.path }

// realPath follows the archive's link, if it is one. A link that leads nowhere is an error, and not an archive that is
// still to be made: a file made there would be hidden once the disk is mounted again.
func (a archiveFile) realPath() (string, error) {
	target, _ := os.Readlink(a.path) // Anything else has none.
	if target == "" {
		return a.path, nil
	}
	path, err := filepath.EvalSymlinks(a.path)
	if err != nil {
		return "", fmt.Errorf("the archive is a link to %s: mount that disk or, if it is lost for good, remove the link: %w", target, err)
	}
	return path, nil
}

func (a archiveFile) Open() (FileReader, error) {
	file, err := os.Open(a.Name())
	if err != nil {
		return nil, err
	}
	return diskFile{file}, nil
}

func (a archiveFile) Lock() (File, error) {
	path, err := a.realPath()
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = a.await(file)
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

// await takes a file's lock. It polls, because a call that waits cannot be given up.
func (a archiveFile) await(file *os.File) error {
	for start := time.Now(); time.Since(start) < a.patience; time.Sleep(time.Millisecond) {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
	}
	return fmt.Errorf("%w: it has held the archive's lock for %s", ErrBusy, a.patience)
}

func (a archiveFile) segmentFolder() (string, error) {
	path, err := a.realPath()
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

func (f diskFile) SyncName() error { return durable.Sync(filepath.Dir(f.Name())) }

func (f diskFile) Replace(fill func(io.Writer) error) error { return durable.Replace(f.Name(), fill) }
