// Package crash watches a real process's system calls while it consumes a receipt or dispatches a
// command. It kills the process at each write and sync in turn, and checks the order of the calls.
package crash

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/archive"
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
	dispatchExternal      task = "dispatch to an external sink"
	dispatchTransactional task = "dispatch to a transactional sink"
)

var tasks = []task{consume, dispatchExternal, dispatchTransactional}

const role = "a"

func command(visit int) dispatch.Command {
	return dispatch.Command{Slot: wire.Slot{Episode: "e", Visit: visit, Role: role}, Operation: "add", Resource: role, Payload: target.Add(role, 7)}
}

// event is a system call between the child's start and its answer, or that answer.
type event struct {
	call string // "write", "sync" or "answer"
	file string
}

func (e event) String() string {
	if e.call == "answer" {
		return "the answer"
	}
	return fmt.Sprintf("a %s of %s", e.call, e.file)
}

// prepare makes a store of three visits: the first is applied, the second lacks its receipt, and the
// third waits behind it.
func prepare(ctx context.Context, dir string) error {
	w := target.NewWorld(wire.MLDSA44, role)
	store, err := w.Create(ctx, dir)
	if err != nil {
		return err
	}
	positions := w.Compliant("e", 3, 0)
	request, receipt := w.Pair(positions[1])
	if err := errors.Join(
		target.Submit(ctx, store, target.Sign(w.Root, w.Plan(positions)), nil),
		w.Deliver(ctx, store, positions[0], positions[2]),
		target.Submit(ctx, store, request, positions[1].Payload),
		os.WriteFile(filepath.Join(dir, receiptFile), receipt, 0o600),
		os.WriteFile(filepath.Join(dir, effectsFile), nil, 0o600),
		store.Close(),
	); err != nil {
		return err
	}
	s, err := open(dir)
	if err != nil {
		return err
	}
	return s.close()
}

// copier makes fresh copies of the prepared store.
type copier func() (string, error)

// eachTask calls examine with the events of each task when it runs undisturbed.
func eachTask(ctx context.Context, examine func(task, []event, copier) error) error {
	base, err := os.MkdirTemp("", "tac-crash-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(base)
	template := filepath.Join(base, "template")
	if err := prepare(ctx, template); err != nil {
		return err
	}
	fresh := func() (string, error) {
		dir, err := os.MkdirTemp(base, "")
		if err != nil {
			return "", err
		}
		return dir, os.CopyFS(dir, os.DirFS(template))
	}
	for _, t := range tasks {
		dir, err := fresh()
		if err != nil {
			return err
		}
		events, err := trace(t, dir, -1)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(events, func(e event) bool { return e.call == "write" }) || events[len(events)-1].call != "answer" {
			return fmt.Errorf("%s: the tracer saw no write and answer", t)
		}
		if err := examine(t, events, fresh); err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
	}
	return nil
}

// SyncsFirst checks that no answer is given, and no external effect starts, while a file has writes
// that are not synced. It returns how many system calls it saw.
func SyncsFirst(ctx context.Context) (calls int, err error) {
	err = eachTask(ctx, func(_ task, events []event, _ copier) error {
		dirty := map[string]bool{}
		for _, e := range events {
			calls++
			if (e.call == "answer" || e == event{"write", effectsFile}) && len(dirty) > 0 {
				return check.Violated("%s comes while %v has writes that are not synced", e, slices.Sorted(maps.Keys(dirty)))
			}
			if dirty[e.file] = true; e.call != "write" {
				delete(dirty, e.file)
			}
		}
		return nil
	})
	return calls, err
}

// Survives kills a process before each of its writes and syncs, and before its answer. Each time the
// store must be whole, and a second try must finish the work without repeating any of it.
func Survives(ctx context.Context) (kills int, err error) {
	err = eachTask(ctx, func(t task, events []event, fresh copier) error {
		for at, e := range events {
			dir, err := fresh()
			if err != nil {
				return err
			}
			if seen, err := trace(t, dir, at); err != nil || len(seen) != at+1 {
				return errors.Join(err, fmt.Errorf("the process was not killed at call %d", at+1))
			}
			kills++
			if err := checkRecovery(ctx, t, dir); err != nil {
				return fmt.Errorf("killed at call %d of %d, %s: %w", at+1, len(events), e, err)
			}
		}
		return ctx.Err()
	})
	return kills, err
}

func checkRecovery(ctx context.Context, t task, dir string) (err error) {
	s, err := open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if t == consume {
		err = s.checkConsumed(ctx)
	} else {
		err = s.checkDispatched(ctx, t)
	}
	if err != nil {
		return err
	}
	path, err := archive.Publish(ctx, s.Store)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := archive.Audit(ctx, bytes.NewReader(text), archive.Pins{Root: s.Root()}); err != nil {
		return check.Violated("the archive fails its audit: %v", err)
	}
	return nil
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
