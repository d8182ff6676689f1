package mcp

import "sync/atomic"

// maxQueued bounds the bytes that wait for a reader.
const maxQueued = 64 << 20

// lane does writes one after another, and holds up nobody who adds one.
type lane struct {
	queued atomic.Int64
	last   atomic.Pointer[chan struct{}] // is closed once the last write that was added is done
}

func (l *lane) add(size int, write func()) {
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

// behind reports whether the reader has fallen so far behind that nothing more should be added.
func (l *lane) behind() bool { return l.queued.Load() > maxQueued }
