package storage

import "io"

// Archive is the file to which a log is published, and the sealed segments that hold the records which
// have left that file. It is safe for concurrent use.
type Archive interface {
	// Name says where the archive is. That of a real file is its path.
	Name() string

	// Open returns the file for reading, and waits for no writer. A later Replace does not change it.
	Open() (FileReader, error)

	// Lock returns the file for writing, once nobody else in any process has it. Closing it lets the next
	// writer in. A file that does not exist is made. If it gives up waiting, the error wraps [ErrBusy].
	Lock() (File, error)

	// Segments returns the names of the segments, sorted. It may return other names too.
	Segments() ([]string, error)

	// OpenSegment returns a segment for reading.
	OpenSegment(name string) (io.ReadCloser, error)

	// AddSegment stores what fill writes, whole and on disk or not at all. It replaces a segment of that name.
	AddSegment(name string, fill func(io.Writer) error) error
}

// FileReader is an archive's file that is open for reading.
type FileReader interface {
	io.ReaderAt
	io.Closer
	Size() (int64, error)
}

// File is an archive's file that is open for writing. Readers see a change at once, and a power cut may
// undo it until the next Sync.
type File interface {
	FileReader
	// WriteAt may leave part of its bytes behind when it fails.
	io.WriterAt
	// Truncate shortens the file.
	Truncate(size int64) error
	// Sync puts on disk what any writer has changed. If it fails, those changes may stay readable and yet
	// never reach the disk, even through a later Sync, unless they are written again.
	Sync() error
	// SyncName puts on disk that the archive is this file, which any writer may have made.
	SyncName() error
	// Replace makes the archive a new file with what fill writes, whole and on disk or not at all. This
	// file is then only to be closed.
	Replace(fill func(io.Writer) error) error
}
