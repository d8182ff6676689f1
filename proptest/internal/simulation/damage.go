package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/proptest/internal/check"
)

// damage is one thing that a disk can do to a copy.
type damage struct {
	name, copy string
	do         func(w *world, path string, n int) error
}

const pageBytes = 2048

var damages = []damage{
	{"flip-database", database, edit(flip)},
	{"tear-page", database, edit(func(now, _ []byte, n int) []byte {
		clear(now[n%(len(now)/pageBytes)*pageBytes+pageBytes/2:][:pageBytes/2])
		return now
	})},
	{"stale-page", database, edit(stalePage)},
	{"stale-database", database, edit(stale)},
	{"lose-row", database, loseRow},
	{"lose-database", database, func(_ *world, path string, _ int) error { return os.Remove(path) }},
	{"flip-archive", text, edit(flip)},
	{"cut-archive", text, edit(func(now, _ []byte, n int) []byte { return now[:n%len(now)] })},
	{"stale-archive", text, edit(stale)},
	{"lose-line", text, edit(func(now, _ []byte, n int) []byte {
		lines := bytes.SplitAfter(now, []byte("\n"))
		return bytes.Join(slices.Delete(lines, n%len(lines), n%len(lines)+1), nil)
	})},
	// The operator has put an empty file at the end of the link, without which a repair takes the disk to be unmounted.
	{"lose-archive", text, func(_ *world, path string, _ int) error { return os.Truncate(path, 0) }},
	{"flip-segment", text, inSegment(edit(flip))},
	{"lose-pruned", text, losePruned},
	{"lose-segment", text, inSegment(func(_ *world, path string, _ int) error { return os.Remove(path) })},
}

// damage spoils one copy, unless one is spoiled already.
func (w *world) damage(d damage, n int) error {
	if w.damaged != "" {
		return nil
	}
	if d.copy == text {
		w.damaged = text
		return w.rewrite(func() error { return d.do(w, w.path(text), n) })
	}
	if err := w.loseDatabase(); err != nil {
		return err
	}
	return d.do(w, w.path(database), n)
}

func (w *world) remember() (err error) {
	for _, copy := range []string{database, text} {
		if w.remembered[copy], err = os.ReadFile(w.path(copy)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// edit makes a damage of a function from a file as it is, and as it was remembered, to its new content.
func edit(change func(now, then []byte, n int) []byte) func(*world, string, int) error {
	return func(w *world, path string, n int) error {
		now, err := os.ReadFile(path)
		if err != nil || len(now) == 0 {
			return err
		}
		return os.WriteFile(path, change(now, w.remembered[filepath.Base(path)], n), 0o600)
	}
}

func flip(now, _ []byte, n int) []byte {
	now[n/8%len(now)] ^= 1 << (n % 8)
	return now
}

func stale(now, then []byte, _ int) []byte {
	if then == nil {
		return now
	}
	return then
}

// stalePage undoes the writes to one of the pages that have changed.
func stalePage(now, then []byte, n int) []byte {
	var changed []int
	for at := 0; at < min(len(now), len(then)); at += pageBytes {
		if !bytes.Equal(now[at:][:pageBytes], then[at:][:pageBytes]) {
			changed = append(changed, at)
		}
	}
	if len(changed) > 0 {
		at := changed[n%len(changed)]
		copy(now[at:], then[at:][:pageBytes])
	}
	return now
}

// unmount hides the archive's disk or the folder of the pruned segments, has an operation run meanwhile, and mounts it
// again. That operation may fail, and must leave nothing in the mount point.
func (w *world) unmount(n int) error {
	mountPoint := filepath.Join(w.root, []string{archiveDisk, coldDisk}[n%2])
	if w.damaged != "" || mountPoint == filepath.Join(w.root, coldDisk) && !w.hasLinks() {
		return nil
	}
	if err := errors.Join(os.Rename(mountPoint, mountPoint+".away"), os.Mkdir(mountPoint, 0o700)); err != nil {
		return err
	}
	w.damaged = text
	err := w.do(func(ctx context.Context, a *actor, _ int) error {
		return operations[[]string{"dispatch", "revoke", "prune", "deliver"}[n/2%4]](ctx, a, n)
	})
	if w.damaged = ""; err == nil && os.Remove(mountPoint) != nil {
		return check.Violated("a file is written to %s while its disk is not mounted", filepath.Base(mountPoint))
	}
	return cmp.Or(err, os.Rename(mountPoint+".away", mountPoint))
}

// hasLinks reports whether the archive is known to need a segment that was pruned. A repair may have left such links unused.
func (w *world) hasLinks() bool {
	content, _ := os.ReadFile(w.path(text)) // A file that cannot be read needs none.
	first, _ := filepath.Glob(filepath.Join(w.path(text)+storage.SegmentsSuffix, "*.gz"))
	return !bytes.HasPrefix(content, []byte(`{"sequence":0,`)) && w.mends == 0 && slices.ContainsFunc(first, func(path string) bool {
		_, err := os.Readlink(path)
		return err == nil
	})
}

// loseRow deletes one of the latest rows of a kind.
func loseRow(_ *world, path string, n int) error {
	db, err := sqlitedb.Open(path, nil)
	if err != nil {
		return err
	}
	kind := []string{"intent", "intent", "grants", "grants", "result", "receipt", "plan"}[n%7]
	_, err = db.Exec(`DELETE FROM log WHERE sequence IN (SELECT sequence FROM log WHERE kind = ?1 OR ?1 = 'intent' AND kind = 'result'
		ORDER BY sequence DESC LIMIT 1 + (?1 = 'intent'))`, kind)
	return errors.Join(err, db.Close())
}

// inSegment damages a sealed segment, as long as the database has its records too.
func inSegment(do func(*world, string, int) error) func(*world, string, int) error {
	return func(w *world, path string, n int) error {
		segments, err := filepath.Glob(filepath.Join(path+storage.SegmentsSuffix, "*.gz"))
		if err != nil || len(segments) == 0 || w.prunes > 0 {
			return err
		}
		return do(w, segments[n%len(segments)], n)
	}
}

// losePruned loses the folder of the pruned segments, if the last backup has all their records.
func losePruned(w *world, _ string, _ int) error {
	if w.backup == "" || w.prunesBeforeBackup < w.prunes {
		return nil
	}
	return errors.Join(os.RemoveAll(filepath.Join(w.root, coldDisk)), os.Mkdir(filepath.Join(w.root, coldDisk), 0o700))
}
