package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
)

const (
	smallStore = 10_000 // messages
	openings   = 200    // of each store in a round
)

// stock is the stores and archives that the measures of scale read. Filling them takes far longer
// than measuring, so a folder given by the user keeps them for the next run.
type stock struct {
	dir               string
	large, smallAudit int
}

func (s stock) store(size int) string { return filepath.Join(s.dir, fmt.Sprint("store-", size)) }

func (s stock) archive(size int) string { return filepath.Join(s.dir, fmt.Sprint("archive-", size)) }

// peakFile holds the filling processes' peak memory, and marks the stock as complete.
func (s stock) peakFile() string { return filepath.Join(s.dir, "peak-mb") }

func (b *bench) stock(ctx context.Context) (s stock, peakMB float64, err error) {
	s = stock{large: 100_000, smallAudit: 10_000}
	if b.Full {
		s = stock{large: 1_000_000, smallAudit: 40_000}
	}
	s.dir = filepath.Join(b.Dir, fmt.Sprintf("tac-stock-%d-%.8s", s.large, world().Root.Public().Hex()))
	if text, err := os.ReadFile(s.peakFile()); err == nil {
		peakMB, err = strconv.ParseFloat(string(text), 64)
		return s, peakMB, err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return s, 0, err
	}
	store, err := world().Create(ctx, s.store(s.large))
	if err != nil {
		return s, 0, err
	}
	if err := store.Close(); err != nil {
		return s, 0, err
	}
	held := 0
	for _, size := range slices.Compact([]int{smallStore, s.smallAudit, 10 * s.smallAudit, s.large}) {
		b.Progress(fmt.Sprintf("filling a store to %d messages", size))
		w, err := b.work(ctx, "fill", s.store(s.large), (size-held)/2)
		if err == nil {
			err = s.keep(ctx, size)
		}
		if err != nil {
			return s, 0, err
		}
		held, peakMB = size, max(peakMB, w.PeakMB)
	}
	return s, peakMB, os.WriteFile(s.peakFile(), fmt.Append(nil, peakMB), 0o600)
}

// keep takes what is wanted of the growing store at this size.
func (s stock) keep(ctx context.Context, size int) error {
	if size == smallStore {
		if err := os.CopyFS(s.store(size), os.DirFS(s.store(s.large))); err != nil {
			return err
		}
	}
	if size != s.smallAudit && size != 10*s.smallAudit {
		return nil
	}
	store, err := consumer.Open(s.store(s.large))
	if err != nil {
		return err
	}
	return errors.Join(archive.Export(ctx, store, s.archive(size)), store.Close())
}

func (b *bench) scale(ctx context.Context) error {
	s, fillPeak, err := b.stock(ctx)
	if err != nil {
		return err
	}
	var small, large []worked
	var smallOpened, largeOpened []run
	if err := b.alternate("scale",
		func() error {
			opened, err := openInTurn(s.store(smallStore), s.store(s.large))
			smallOpened, largeOpened = append(smallOpened, opened[0]), append(largeOpened, opened[1])
			return err
		},
		collect(&small, func() (worked, error) { return b.pairsInCopy(ctx, s.store(smallStore)) }),
		collect(&large, func() (worked, error) { return b.work(ctx, "pairs", s.store(s.large), serialPairs) }),
	); err != nil {
		return err
	}
	name, against := fmt.Sprintf("in a store of %d messages", s.large), fmt.Sprintf("of %d", smallStore)
	b.compare("pair "+name, latency(runs(large)), against, latency(runs(small)), atMost(1.25))
	b.compare("opening "+name, latency(largeOpened), against, latency(smallOpened), atMost(1.05))
	b.compare("peak memory, filling and using it", figure{series{max(fillPeak, slices.Max(each(large, peak)))}, nil, "MB"},
		"limit", figure{series{200}, nil, "MB"}, atMost(1))
	return nil
}

// openInTurn times the opening of each store, one after the other, many times over.
func openInTurn(dirs ...string) ([]run, error) {
	opened := make([]run, len(dirs))
	for i := range openings * len(dirs) {
		r, start := &opened[i%len(dirs)], time.Now()
		store, err := consumer.Open(dirs[i%len(dirs)])
		if err == nil {
			r.samples = append(r.samples, time.Since(start))
			err = store.Close()
		}
		if err != nil {
			return opened, err
		}
	}
	return opened, nil
}

// pairsInCopy leaves the store at its size.
func (b *bench) pairsInCopy(ctx context.Context, store string) (worked, error) {
	dir, err := os.MkdirTemp(b.Dir, "run-")
	if err != nil {
		return worked{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS(store)); err != nil {
		return worked{}, err
	}
	syscall.Sync() // or writing the copy out would slow the commits
	return b.work(ctx, "pairs", dir, serialPairs)
}

func peak(w worked) float64 { return w.PeakMB }
