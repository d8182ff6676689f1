package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/tac/tac/impl/internal/durable"
)

// Archive is the file to which a log is published. It is safe for concurrent use.
type Archive interface {
	// Name says where the archive is. That of a real file is its path.
	Name() string

	// Open returns the file for reading, and waits for no writer.
	Open() (FileReader, error)

	// Lock returns the file for writing, once nobody else in any process has it. Closing it lets the next
	// writer in. A file that does not exist is made, and its name is on disk before Lock returns.
	Lock() (File, error)
}

// FileReader is an archive that is open for reading.
type FileReader interface {
	io.ReaderAt
	io.Closer
	Size() (int64, error)
}

// File is an archive that is open for writing. Readers see a change at once, and a power cut may undo
// it until the next Sync.
type File interface {
	FileReader
	// WriteAt may leave part of its bytes behind when it fails.
	io.WriterAt
	// Truncate shortens the file.
	Truncate(size int64) error
	// Sync puts on disk what any writer has changed. If it fails, those changes may stay readable and yet
	// never reach the disk, even through a later Sync, unless they are written again.
	Sync() error
}

// ArchiveFile returns the archive at path, which may be a symbolic link. It touches nothing yet.
func ArchiveFile(path string) Archive { return &archiveFile{path: path} }

type archiveFile struct {
	path  string
	named atomic.Pointer[fs.FileInfo] // the last file whose name was synced
}

func (a *archiveFile) Name() string { return a.path }

func (a *archiveFile) Open() (FileReader, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	return diskFile{file}, nil
}

func (a *archiveFile) Lock() (File, error) {
	file, err := os.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		err = a.syncName(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return diskFile{file}, nil
}

// syncName syncs the folder that really holds the file, unless that was done for this very file. An empty
// file counts as another, since a new one can get the inode of one that was removed.
func (a *archiveFile) syncName(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if named := a.named.Load(); named != nil && os.SameFile(*named, info) && info.Size() > 0 {
		return nil
	}
	path, err := filepath.EvalSymlinks(a.path)
	if err != nil {
		return err
	}
	if err := durable.Sync(filepath.Dir(path)); err != nil {
		return err
	}
	a.named.Store(&info)
	return nil
}

type diskFile struct{ *os.File }

func (f diskFile) Size() (int64, error) { return f.Seek(0, io.SeekEnd) }
