package storetest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/seam"
)

// ErrFault is what a test makes a call fail with.
var ErrFault = errors.New("the test's own fault")

// Handle is an open store and its dispatcher, behind a seam. A moment is the name that package seam gives a call, and
// that call's count since the last trap was set, as in "Lock 2".
type Handle struct {
	*consumer.Store
	Dispatcher *dispatch.Dispatcher

	counts map[string]int
	traps  map[string]func() error
	broken []string
}

// Another opens one more handle, as another process would.
func (s *Site) Another() *Handle {
	s.t.Helper()
	h, options := &Handle{counts: map[string]int{}, traps: map[string]func() error{}}, s.Options
	var err error
	if s.URL != "" {
		options.Log, err = pglog.Open(s.URL, s.Identity())
	} else if options.Log == nil {
		options.Log, err = sqlitelog.Open(s.Path("store.db"))
	}
	require.NoError(s.t, err)
	options.Log, options.Archive = seam.Log{Log: options.Log, Hook: h.hook}, seam.Archive{Archive: s.File, Hook: h.hook, Disk: &s.Disk}
	h.Store, err = consumer.OpenWith(s.Folder, options)
	require.NoError(s.t, err)
	h.Dispatcher = dispatch.New(h.Store)
	s.OnStop(func() error {
		h.Without(func() { _ = h.Dispatcher.Close() }, "Lock") // It fails, and so publishes nothing.
		return h.Close()
	})
	return h
}

func (h *Handle) hook(call string) error {
	if slices.Contains(h.broken, call) {
		return fmt.Errorf("%s: %w", call, ErrFault)
	}
	h.counts[call]++
	moment := fmt.Sprint(call, " ", h.counts[call])
	trap := h.traps[moment]
	if trap == nil {
		return nil
	}
	delete(h.traps, moment)
	return trap()
}

// Trap has trap run just before a moment, once. If it returns an error, the call fails with that.
func (h *Handle) Trap(moment string, trap func() error) {
	clear(h.counts)
	h.traps[moment] = trap
}

// At lets something happen just before a moment.
func (h *Handle) At(moment string, happen func()) {
	h.Trap(moment, func() error {
		happen()
		return nil
	})
}

// FailAt makes the call at a moment fail with [ErrFault].
func (h *Handle) FailAt(moment string) { h.Trap(moment, func() error { return ErrFault }) }

// Without runs work while every call with one of these names fails with [ErrFault].
func (h *Handle) Without(work func(), calls ...string) {
	h.broken = calls
	defer func() { h.broken = nil }()
	work()
}
