package child

import "sync/atomic"

// MaxQueued bounds the bytes that wait for a reader.
const MaxQueued = 64 << 20

// Lane does writes one after another, and holds up nobody who adds one.
type Lane struct {
	queued atomic.Int64
	last   atomic.Pointer[chan struct{}] // is closed once the last write that was added is done
}

// Add queues a write of that many bytes.
func (l *Lane) Add(size int, write func()) {
	l.queued.Add(int64(size))
	done := make(chan struct{})
	before := l.last.Swap(&done)
	go func() {
		if before != nil {
			<-*before
		}
		write()
		l.queued.Add(-int64(size))
		close(done)
	}()
}

// Behind reports whether the reader has fallen so far behind that nothing more should be added.
func (l *Lane) Behind() bool { return l.queued.Load() > MaxQueued }
