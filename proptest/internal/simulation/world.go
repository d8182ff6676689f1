package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// The two copies, by the names of their files. The archive lies outside the store's folder, which has a link to it.
const (
	database = "store.db"
	text     = "archive.jsonl"
)

// The mount points of the archive's disk, and of the folder that segments are pruned to.
const (
	archiveDisk = "disk"
	coldDisk    = "cold"
)

func consumerKey() *wire.PrivateKey { return target.NamedKey(wire.Ed25519, "consumer") }

// world is the store, its actors, and all that the outside has seen of them.
type world struct {
	*target.World
	ctx           context.Context
	root, dir     string
	folders       int
	memoryLog     storage.Log
	memoryArchive *storage.MemoryArchive
	disk          seam.Disk
	actors        [actors]*actor
	locker        *actor // holds the archive's lock
	failure       error  // the first that an operation has met

	damaged    string            // the copy that is not whole, or ""
	remembered map[string][]byte // each copy as it once was
	backup     string
	// prunes counts the starts and ends of prunes, and mends the repairs and restores.
	prunes, prunesBeforeBackup, mends int

	delivered          int
	version            int64
	acknowledged       map[string]bool
	revocation         *[]byte // the last snapshot, if it has disabled a key and was acknowledged
	actedOn            []byte  // the intent of the last effect
	effects, committed map[wire.Slot]bool
}

func newWorld(ctx context.Context, root string, memory bool) (*world, error) {
	w := &world{
		World: target.NamedWorld(wire.Ed25519, "a"), ctx: ctx, root: root, dir: root, version: 1,
		remembered: map[string][]byte{}, acknowledged: map[string]bool{},
		effects: map[wire.Slot]bool{}, committed: map[wire.Slot]bool{},
	}
	for i := range w.actors {
		w.actors[i] = &actor{world: w}
	}
	if memory {
		w.memoryLog = storage.NewMemoryLog(storage.Identity{Audience: w.Audience, Root: w.Root.Public()})
		w.memoryArchive = new(storage.MemoryArchive)
	} else if err := w.createFiles(); err != nil {
		return nil, err
	}
	return w, w.do(func(ctx context.Context, a *actor, _ int) error {
		_, err := a.submit(ctx, consumer.Message{Envelope: target.Sign(w.Root, w.Grants(1))})
		return errors.Join(err, a.dispatcher.Publish(ctx))
	})
}

func (w *world) createFiles() error {
	w.dir = w.newFolder()
	store, err := consumer.Create(w.dir, w.Root.Public(), w.Audience)
	if err != nil {
		return err
	}
	key := filepath.Join(w.dir, "consumer")
	return errors.Join(store.Close(), os.Remove(key+".key"), os.Remove(key+".pub"), consumerKey().WriteFiles(key),
		os.Mkdir(filepath.Join(w.root, archiveDisk), 0o700), os.Mkdir(filepath.Join(w.root, coldDisk), 0o700),
		os.WriteFile(w.path(text), nil, 0o600), os.Symlink(w.path(text), filepath.Join(w.dir, text)))
}

func (w *world) newFolder() string {
	w.folders++
	return filepath.Join(w.root, fmt.Sprint("folder-", w.folders))
}

func (w *world) path(name string) string {
	if name == text {
		return filepath.Join(w.root, archiveDisk, text)
	}
	return filepath.Join(w.dir, name)
}

func (w *world) archive() storage.Archive {
	if w.memoryArchive != nil {
		return w.memoryArchive
	}
	return storage.ArchiveFile(filepath.Join(w.dir, text))
}

func (w *world) step(step Step) error {
	if operation := operations[step.Do]; operation != nil {
		a := w.actors[step.Actor]
		if a.resume == nil {
			a.begin(operation, step.N)
		}
		a.advance(step.Calls, step.Fault)
		return cmp.Or(w.failure, w.ctx.Err(), w.keepsIntent())
	}
	if err := w.stop(); err != nil {
		return err
	}
	switch step.Do {
	case "cut":
		return w.rewrite(func() error { return seam.Write(w.archive(), w.disk.Cut(step.N, step.N%3*50)) })
	case "remember":
		return w.remember()
	case "unmount":
		return w.unmount(step.N)
	case "mend":
		return w.mend()
	case "restore":
		return w.restore()
	}
	return w.damage(damages[slices.IndexFunc(damages, func(d damage) bool { return d.name == step.Do })], step.N)
}

// stop kills every actor.
func (w *world) stop() (err error) {
	for _, a := range w.actors {
		err = errors.Join(err, a.die())
	}
	return cmp.Or(w.failure, err)
}

// do has a new process carry out one operation, while no other runs.
func (w *world) do(operation func(context.Context, *actor, int) error) error {
	w.actors[0].begin(operation, 0)
	w.actors[0].advance(0, "")
	return w.stop()
}

// rewrite lets change write to the archive past the seam, which leaves the file on disk.
func (w *world) rewrite(change func() error) error {
	if err := change(); err != nil {
		return err
	}
	content, err := seam.Read(w.archive())
	if w.disk.Reset(content); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *world) unlessDamaged(err error) error {
	if w.damaged != "" {
		return nil
	}
	return err
}

// mend does what an operator would: check the store, and repair it if that finds something.
func (w *world) mend() error {
	if w.damaged == "" {
		return nil
	}
	sound := false
	err := w.do(func(ctx context.Context, a *actor, _ int) error {
		_, err := archive.Check(ctx, a.store)
		sound = err == nil
		return err
	})
	if err == nil && !sound {
		err = w.rewrite(func() error {
			if _, err := archive.Mend(w.ctx, archive.Sources{Backup: w.backup, Root: w.Root.Public(), Repair: true}, w.dir); err != nil {
				return check.Violated("only %s is damaged, and the repair fails: %v", w.damaged, err)
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return w.recovered()
}

// restore gives the store's disk up for lost, and goes on from the last backup and the archive. Only a database that
// was damaged before can have published a bad record.
func (w *world) restore() error {
	if w.backup == "" || w.damaged == text {
		return nil
	}
	from := archive.Sources{Backup: w.backup, Archive: w.path(text), Repair: w.damaged == database}
	if err := w.loseDatabase(); err != nil {
		return err
	}
	w.dir = w.newFolder()
	if err := w.rewrite(func() error {
		if _, err := archive.Restore(w.ctx, from, w.dir); err != nil {
			return check.Violated("the archive is whole, and the restore fails: %v", err)
		}
		return nil
	}); err != nil {
		return err
	}
	return w.recovered()
}

// loseDatabase gives up what only the database knows. A revocation must not be among that.
func (w *world) loseDatabase() error {
	if w.revocation != nil && w.damaged == "" && !w.archived(*w.revocation) {
		return check.Violated("a revocation was acknowledged, and is not on disk in the archive")
	}
	maps.DeleteFunc(w.acknowledged, func(envelope string, _ bool) bool { return !w.archived([]byte(envelope)) })
	w.damaged = database
	return nil
}

// recovered demands that both copies are whole again, and hold all that was promised.
func (w *world) recovered() error {
	damaged := w.damaged
	w.damaged = ""
	clear(w.remembered)
	w.mends++
	return w.do(func(ctx context.Context, a *actor, _ int) error {
		// A damaged row that was never published may have been a revocation. Damage to the archive loses nothing.
		if withheld := a.store.Withheld(ctx); withheld != nil && damaged != database {
			return check.Violated("the database was whole, and %v", withheld)
		}
		if err := a.store.Release(ctx); err != nil {
			return err
		}
		missing := maps.Clone(w.acknowledged)
		_, err := archive.Read(ctx, a.store, func(r wire.Record) error {
			delete(missing, string(r.Data))
			if m, _ := r.Parse(); m != nil {
				if result, ok := m.Body.(*wire.Result); ok && result.Ending == wire.Failed &&
					w.effects[wire.Slot{Episode: result.Episode, Visit: result.Visit, Role: result.Role}] {
					return check.Violated("an effect that ran is recorded as failed: %s", r.Data)
				}
			}
			return nil
		})
		if err == nil && len(missing) > 0 {
			return check.Violated("the store has lost what it acknowledged: %.300s", slices.Min(slices.Collect(maps.Keys(missing))))
		}
		return err
	})
}

// conclude lets every operation end, mends the store, and tries each effect that has run once more.
func (w *world) conclude() error {
	for _, a := range w.actors {
		if a.resume != nil {
			a.advance(0, "")
		}
	}
	for _, last := range []func() error{w.stop, w.mend, w.recovered} {
		if err := last(); err != nil {
			return err
		}
	}
	return w.do(func(ctx context.Context, a *actor, _ int) error {
		for slot := range w.delivered {
			if !w.effects[w.positions(slot)[slot%episodeVisits].Slot] {
				continue
			}
			if err := a.judge(a.dispatch(ctx, slot, false)); err != nil {
				return err
			}
		}
		return nil
	})
}
