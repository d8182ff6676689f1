// Package crash watches a real process's system calls while it consumes a receipt, dispatches a command, or
// migrates, prunes, repairs or restores a store. It kills the process at each write and sync in turn, and checks the
// order of the calls.
package crash

import (
	"bytes"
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
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// ErrUnavailable is wrapped by the error where system calls cannot be traced.
var ErrUnavailable = fmt.Errorf("%w: it needs Linux 5.3 or later, with ptrace allowed", check.ErrUnavailable)

type task string

const (
	consume               task = "consume"
	dispatchExternal      task = "external-sink"
	dispatchTransactional task = "transactional-sink"
	migrate               task = "migrate"
	prune                 task = "prune" // which seals too
	repair                task = "repair"
	repairUnpublished     task = "repair-unpublished" // whose archive is sound, and lacks the last grants
	repairViolation       task = "repair-violation"   // which gives up a violation
	repairLastLine        task = "repair-last-line"
	restoreLastLine       task = "restore-last-line"
)

var recoveries = []task{repair, repairUnpublished, repairViolation, repairLastLine, restoreLastLine}

// recovers reports whether the task makes a new database from the archive.
func (t task) recovers() bool { return slices.Contains(recoveries, t) }

var tasks = append([]task{consume, dispatchExternal, dispatchTransactional, migrate, prune}, recoveries...)

const role = "a"

func command(visit int) dispatch.Command {
	return dispatch.Command{Slot: wire.Slot{Episode: "e", Visit: visit, Role: role}, Operation: "add", Resource: role, Payload: target.Add(role, 7)}
}

func world() *target.World { return target.NamedWorld(wire.MLDSA44, role) }

func root() *wire.PublicKey { return world().Root.Public() }

// event is a system call between the child's start and its answer, or that answer.
type event struct {
	call string // "write", "sync", "name" or "answer"
	file string
	from string // the earlier name of a file that gets one
}

func (e event) String() string {
	if e.call == "answer" {
		return "the answer"
	}
	return fmt.Sprintf("a %s of %s", e.call, filepath.Base(e.file))
}

// examine makes a case for each task, which is given the task's events when it runs undisturbed, and a way to get
// another copy of the store that it started from.
func examine(look func(ctx context.Context, t task, events []event, fresh func() (string, error)) error) (cases []check.Case) {
	for _, t := range tasks {
		cases = append(cases, check.Case{Name: string(t), Run: func(ctx context.Context, base string) error {
			base, err := filepath.EvalSymlinks(base)
			template := filepath.Join(base, "template")
			if err := cmp.Or(err, prepare(ctx, t, template)); err != nil {
				return err
			}
			fresh := func() (string, error) {
				dir, err := os.MkdirTemp(base, "")
				return dir, cmp.Or(err, os.CopyFS(dir, os.DirFS(template)))
			}
			dir, err := fresh()
			if err != nil {
				return err
			}
			events, err := trace(t, dir, -1)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(events, func(e event) bool { return e.call == "write" }) || events[len(events)-1].call != "answer" {
				return errors.New("the tracer saw no write and answer")
			}
			return look(ctx, t, events, fresh)
		}})
	}
	return cases
}

// SyncsFirst demands that no answer is given, and no external effect starts, while a file has writes or a folder has
// names that are not synced, and that no file gets its name before its content is on disk.
func SyncsFirst() []check.Case {
	return examine(func(_ context.Context, _ task, events []event, _ func() (string, error)) error {
		dirty := map[string]bool{}
		for _, e := range events {
			switch {
			case (e.call == "answer" || e.call == "write" && filepath.Base(e.file) == effectsFile) && len(dirty) > 0:
				return check.Violated("%s comes while %s has changes that are not synced", e, filepath.Base(slices.Max(slices.Collect(maps.Keys(dirty)))))
			case e.call == "name" && dirty[e.from]:
				return check.Violated("%s comes before its content is synced", e)
			case e.call == "name":
				dirty[filepath.Dir(e.file)] = true
			case e.call == "write":
				// The archive is new, so its name is not on disk either.
				dirty[filepath.Dir(e.file)] = dirty[filepath.Dir(e.file)] || e == events[0] && filepath.Base(e.file) == archiveFile
				dirty[e.file] = true
			case e.call == "sync":
				dirty[e.file] = false
			}
			maps.DeleteFunc(dirty, func(_ string, is bool) bool { return !is })
		}
		return nil
	})
}

// Survives kills a process before its writes, syncs and names, and before its answer. Each time the store must be
// whole, and a second try must finish the work without repeating any of it.
func Survives() []check.Case {
	return examine(func(ctx context.Context, t task, events []event, fresh func() (string, error)) error {
		for at, e := range events {
			wholeDatabase := (t == prune || t.recovers()) && filepath.Base(e.file) != archiveFile
			if e.call == "write" && wholeDatabase && at%32 != 0 {
				continue
			}
			dir, err := fresh()
			if err != nil {
				return err
			}
			if seen, err := trace(t, dir, at); err != nil || len(seen) != at+1 {
				return errors.Join(err, fmt.Errorf("the process was not killed at call %d", at+1))
			}
			if err := cmp.Or(checkRecovery(ctx, t, dir), os.RemoveAll(dir), ctx.Err()); err != nil {
				return fmt.Errorf("killed at call %d of %d, %s: %w", at+1, len(events), e, err)
			}
		}
		return nil
	})
}

func checkRecovery(ctx context.Context, t task, dir string) (err error) {
	if t == restoreLastLine {
		if err := restore(ctx, dir); err != nil && !errors.Is(err, fs.ErrExist) { // It may have ended.
			return check.Violated("the restore after it fails: %v", err)
		}
		restored, err := consumer.Open(filepath.Join(dir, restoredFolder))
		if err != nil {
			return check.Violated("the restored store does not open: %v", err)
		}
		if err := restored.Close(); err != nil {
			return err
		}
	}
	if t.recovers() {
		if err := mend(ctx, dir); err != nil {
			return check.Violated("the repair after it fails: %v", err)
		}
	}
	s, err := open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	switch t {
	case consume, migrate:
		err = s.checkConsumed(ctx)
	case prune:
		_, err = s.perform(ctx, prune)
		err = cmp.Or(err, s.checkDispatched(ctx, dispatchExternal))
	case repair, repairLastLine, restoreLastLine:
		err = s.checkDispatched(ctx, dispatchExternal)
	case repairUnpublished:
		err = s.checkLastGrants(ctx)
	case repairViolation:
		err = s.checkWithheld(ctx)
	default:
		err = s.checkDispatched(ctx, t)
	}
	if err != nil {
		return err
	}
	if _, err := archive.Check(ctx, s.Store); err != nil {
		return check.Violated("the store fails its check: %v", err)
	}
	return nil
}

func (s *site) checkWithheld(ctx context.Context) error {
	list, _ := os.ReadFile(filepath.Join(s.Dir(), archiveFile+".refused")) // A list that is missing names nothing.
	if !errors.Is(s.Withheld(ctx), consumer.ErrWithheld) || !bytes.Contains(list, []byte(`the receipt of "f:0:a"`)) {
		return check.Violated("a violation is lost, and claims are not withheld or the list of refused records is %q", list)
	}
	return nil
}

func (s *site) checkLastGrants(ctx context.Context) error {
	grants, err := s.Grants(ctx)
	if err == nil && grants.Version != 2 {
		return check.Violated("the grants that were acknowledged last are lost, and version %d is in force", grants.Version)
	}
	return err
}

func (s *site) checkConsumed(ctx context.Context) error {
	before, err := s.Status(ctx, "e")
	if err != nil {
		return err
	}
	want := map[[2]int]wire.Outcome{{2, 1}: wire.Accepted, {3, 3}: wire.Duplicate}[[2]int{before.Receipts, before.Frontier}]
	if want == "" {
		return check.Violated("the commit is torn: %d receipts, and the frontier at %d", before.Receipts, before.Frontier)
	}
	answer, err := s.perform(ctx, consume)
	if err != nil {
		return err
	}
	after, err := s.Status(ctx, "e")
	if err == nil && (answer != string(want) || after.Frontier != 3 || after.Ledger[role].R != "3") {
		return check.Violated("the second try is %s, and leaves the frontier at %d and r at %s", answer, after.Frontier, after.Ledger[role].R)
	}
	return err
}

func (s *site) checkDispatched(ctx context.Context, t task) error {
	answer, err := s.perform(ctx, t)
	if err != nil {
		return err
	}
	value, valueErr := s.integers.Value(ctx, role)
	marks, marksErr := os.ReadFile(filepath.Join(s.Dir(), effectsFile))
	if err := errors.Join(valueErr, marksErr); err != nil {
		return err
	}
	effects := int(value)/7 + len(marks)
	settled := effects == 1 && (answer == "done" || answer == string(dispatch.Duplicate))
	open := effects <= 1 && answer == string(dispatch.Indeterminate) && t == dispatchExternal
	if !settled && !open {
		return check.Violated("the second try is %s, after which there have been %d effects", answer, effects)
	}
	return nil
}
