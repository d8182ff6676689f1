package storage

import (
	"bytes"
	"sync"
)

// MemoryArchive is an [Archive] in memory that knows which of its bytes a power cut would leave. The zero
// value is an empty archive.
type MemoryArchive struct {
	writer sync.Mutex // held from Lock to Close

	mu          sync.Mutex
	shown, disk []byte
	clean       int // the next sync writes out shown from here on
	faults      ArchiveFaults
}

// ArchiveFaults makes a [MemoryArchive] fail. Each function that is set is called at its moment, and the
// operation fails with its error.
type ArchiveFaults struct {
	// Write is called before each write, which stops half way if it fails.
	Write func() error
	// Sync is called before each sync. If it fails, the changes stay readable and never reach the disk.
	Sync func() error
}

// Inject replaces the archive's faults.
func (a *MemoryArchive) Inject(faults ArchiveFaults) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.faults = faults
}

// Synced returns a copy of what a power cut would leave.
func (a *MemoryArchive) Synced() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return bytes.Clone(a.disk)
}

// Name is part of [Archive].
func (a *MemoryArchive) Name() string { return "the archive in memory" }

// Open is part of [Archive].
func (a *MemoryArchive) Open() (FileReader, error) { return memoryFile{a, func() {}}, nil }

// Lock is part of [Archive].
func (a *MemoryArchive) Lock() (File, error) {
	a.writer.Lock()
	return memoryFile{a, a.writer.Unlock}, nil
}

type memoryFile struct {
	*MemoryArchive
	release func()
}

func (f memoryFile) Close() error {
	f.release()
	return nil
}

func (f memoryFile) Size() (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return int64(len(f.shown)), nil
}

func (f memoryFile) ReadAt(b []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return bytes.NewReader(f.shown).ReadAt(b, offset)
}

func (f memoryFile) WriteAt(b []byte, offset int64) (int, error) {
	err := strike(f.injected().Write)
	if err != nil {
		b = b[:len(b)/2]
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.shown = resize(f.shown, max(len(f.shown), int(offset)+len(b)))
	f.clean = min(f.clean, int(offset))
	return copy(f.shown[offset:], b), err
}

func (f memoryFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.shown, f.clean = f.shown[:size], min(f.clean, int(size))
	return nil
}

func (f memoryFile) Sync() error {
	err := strike(f.injected().Sync)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.disk = resize(f.disk, len(f.shown))
		copy(f.disk[f.clean:], f.shown[f.clean:])
	}
	f.clean = len(f.shown)
	return err
}

func (a *MemoryArchive) injected() ArchiveFaults {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.faults
}

// resize cuts b, or fills it up with zeros.
func resize(b []byte, size int) []byte {
	return append(b, make([]byte, max(size-len(b), 0))...)[:size]
}

// strike calls a fault that may not be set.
func strike(fault func() error) error {
	if fault == nil {
		return nil
	}
	return fault()
}
