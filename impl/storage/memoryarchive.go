package storage

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// MemoryArchive is an [Archive] in memory.
type MemoryArchive struct {
	writer sync.Mutex // held from Lock to Close

	mu       sync.Mutex
	file     *[]byte
	segments map[string][]byte
}

// held calls work under the archive's mutex.
func (a *MemoryArchive) held(work func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.file == nil {
		a.file, a.segments = new([]byte), map[string][]byte{}
	}
	work()
}

// Name is part of [Archive].
func (a *MemoryArchive) Name() string { return "the archive in memory" }

// Open is part of [Archive].
func (a *MemoryArchive) Open() (FileReader, error) { return a.open(func() {}), nil }

// Lock is part of [Archive].
func (a *MemoryArchive) Lock() (File, error) {
	a.writer.Lock()
	return a.open(a.writer.Unlock), nil
}

func (a *MemoryArchive) open(release func()) (file memoryFile) {
	a.held(func() { file = memoryFile{a, a.file, release} })
	return file
}

// Segments is part of [Archive].
func (a *MemoryArchive) Segments() (names []string, _ error) {
	a.held(func() { names = slices.Sorted(maps.Keys(a.segments)) })
	return names, nil
}

// OpenSegment is part of [Archive].
func (a *MemoryArchive) OpenSegment(name string) (io.ReadCloser, error) {
	var content []byte
	var exists bool
	if a.held(func() { content, exists = a.segments[name] }); !exists {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

// AddSegment is part of [Archive].
func (a *MemoryArchive) AddSegment(name string, fill func(io.Writer) error) error {
	return a.store(fill, func(content []byte) { a.segments[name] = content })
}

// store gives keep what fill writes, unless that fails.
func (a *MemoryArchive) store(fill func(io.Writer) error, keep func([]byte)) error {
	var content bytes.Buffer
	err := fill(&content)
	if err == nil {
		a.held(func() { keep(content.Bytes()) })
	}
	return err
}

type memoryFile struct {
	archive *MemoryArchive
	content *[]byte
	release func()
}

func (f memoryFile) Close() error {
	f.release()
	return nil
}

func (f memoryFile) Size() (size int64, _ error) {
	f.archive.held(func() { size = int64(len(*f.content)) })
	return size, nil
}

func (f memoryFile) ReadAt(b []byte, offset int64) (n int, err error) {
	f.archive.held(func() { n, err = bytes.NewReader(*f.content).ReadAt(b, offset) })
	return n, err
}

func (f memoryFile) WriteAt(b []byte, offset int64) (int, error) {
	f.archive.held(func() {
		*f.content = append(*f.content, make([]byte, max(int(offset)+len(b)-len(*f.content), 0))...)
		copy((*f.content)[offset:], b)
	})
	return len(b), nil
}

func (f memoryFile) Truncate(size int64) error {
	f.archive.held(func() { *f.content = (*f.content)[:size] })
	return nil
}

func (memoryFile) Sync() error { return nil }

func (memoryFile) SyncName() error { return nil }

func (f memoryFile) Replace(fill func(io.Writer) error) error {
	return f.archive.store(fill, func(content []byte) { f.archive.file = &content })
}
