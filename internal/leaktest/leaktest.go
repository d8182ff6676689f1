// Package leaktest notices a file that was left open.
package leaktest

import (
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// T is the part of [testing.T] that [Files] needs.
type T interface {
	Cleanup(func())
	Errorf(format string, args ...any)
}

// recounts allows for a file that another goroutine is just closing, such as the pipe of a process that has ended.
const recounts = 100

// Files fails a test that has more files open at its end than now. The test must not be parallel, and should call this first.
func Files(t T) {
	// The collector would close a file that was left open, so it runs only when memory is short.
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(256<<20)
	before, beforeErr := Count()
	t.Cleanup(func() {
		after, afterErr := Count()
		for try := 0; after > before && try < recounts; try++ {
			time.Sleep(time.Millisecond)
			after, afterErr = Count()
		}
		if err := errors.Join(beforeErr, afterErr); err != nil || after > before {
			t.Errorf("%d files were left open (%v)", after-before, err)
		}
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	})
}

// startPoller has Go open its poller's descriptors, which stay open.
var startPoller = sync.OnceValue(func() error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	return errors.Join(reader.Close(), writer.Close())
})

// Count counts this process's descriptors. It reads only their names: on macOS, os.ReadDir fails on the
// poller's descriptor (golang/go#80143).
func Count() (int, error) {
	if err := startPoller(); err != nil {
		return 0, err
	}
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	return len(names), err
}
