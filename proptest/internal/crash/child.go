package crash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
)

// The child is this very program, so that under a mutant it runs the mutant's code. It does all its
// work on the first thread, the only one that is traced.
const (
	taskVariable = "TAC_CRASH_TASK"
	dirVariable  = "TAC_CRASH_DIR"
)

func init() {
	name := os.Getenv(taskVariable)
	if name == "" {
		return
	}
	runtime.LockOSThread()
	if err := child(task(name), os.Getenv(dirVariable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// child marks the start and the answer of its task by a line each on standard output.
func child(t task, dir string) error {
	if t == migrate || t.recovers() {
		fmt.Println("start")
		defer fmt.Println("done")
	}
	if t == restoreLastLine {
		return restore(context.Background(), dir)
	}
	if t.recovers() {
		return mend(context.Background(), dir)
	}
	s, err := open(dir)
	if err != nil || t == migrate {
		return err
	}
	fmt.Println("start")
	answer, err := s.perform(context.Background(), t)
	fmt.Println(answer)
	return err
}

func mend(ctx context.Context, dir string) error {
	_, err := archive.Mend(ctx, archive.Sources{Root: root(), Repair: true}, dir)
	return err
}

func restore(ctx context.Context, dir string) error {
	from := archive.Sources{Backup: filepath.Join(dir, backupFolder), Archive: filepath.Join(dir, archiveFile), Link: true}
	_, err := archive.Restore(ctx, from, filepath.Join(dir, restoredFolder))
	return err
}

// site is a store with its sinks and the message that it still awaits.
type site struct {
	*consumer.Store
	dispatcher *dispatch.Dispatcher
	integers   *dispatch.Integers
}

const (
	archiveFile    = "archive.jsonl"
	backupFolder   = "backup"
	restoredFolder = "restored"
	receiptFile    = "receipt.json"
	effectsFile    = "effects.txt" // the external sink adds a byte for each effect
)

func open(dir string) (*site, error) {
	store, err := consumer.Open(dir)
	if err != nil {
		return nil, err
	}
	integers, err := dispatch.OpenIntegers(filepath.Join(dir, "integers.db"), map[string]int64{role: 0})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &site{store, dispatch.New(store), integers}, nil
}

func (s *site) close() error { return errors.Join(s.dispatcher.Close(), s.integers.Close(), s.Close()) }

// perform returns an outcome, a refusal's code or "done".
func (s *site) perform(ctx context.Context, t task) (string, error) {
	if t == consume {
		envelope, err := os.ReadFile(filepath.Join(s.Dir(), receiptFile))
		if err != nil {
			return "", err
		}
		answer, err := s.Submit(ctx, envelope, command(1).Payload)
		return string(answer.Outcome), err
	}
	if t == prune {
		_, err := archive.Prune(ctx, s.Store, filepath.Join(s.Dir(), "far", "cold"))
		return "done", err
	}
	var sink dispatch.Sink = s.integers
	if t == dispatchExternal {
		sink = dispatch.Func("external", s.externalEffect)
	}
	_, err := s.dispatcher.Dispatch(ctx, command(0), sink)
	if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused {
		return string(refusal.Code), nil
	}
	return "done", err
}

func (s *site) externalEffect(context.Context, dispatch.Effect) error {
	file, err := os.OpenFile(filepath.Join(s.Dir(), effectsFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString("x")
	return errors.Join(err, file.Sync(), file.Close())
}
