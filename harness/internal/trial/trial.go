// Package trial holds the parts of the experiments that run in a process of their own: because they
// are timed, exit hard, talk over a socket, or run under a mutant. harness/worker is that process.
package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/tac/tac/internal/scratch"
)

// Task is one kind of work. Its input and output travel as JSON.
type Task[In, Out any] struct {
	name   string
	folder func() (string, error)
}

var tasks = map[string]func(ctx context.Context, dir string, input []byte) ([]byte, error){}

// register takes work that is given an empty scratch folder.
func register[In, Out any](name string, do func(ctx context.Context, dir string, in In) (Out, error)) Task[In, Out] {
	tasks[name] = func(ctx context.Context, dir string, input []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return nil, err
		}
		out, err := do(ctx, dir, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
	return Task[In, Out]{name, scratch.Dir}
}

// onDisk gives the task its folder on a real disk, for work whose syncs are part of what is measured.
func (t Task[In, Out]) onDisk() Task[In, Out] {
	t.folder = func() (string, error) { return os.MkdirTemp("", "tac-trial-") }
	return t
}

// Work does the task that a worker's arguments name: the task, a scratch folder and the input.
func Work(ctx context.Context, args []string) ([]byte, error) {
	if len(args) != 3 || tasks[args[0]] == nil {
		return nil, errors.New("usage: worker TASK FOLDER JSON")
	}
	return tasks[args[0]](ctx, args[1], []byte(args[2]))
}

// Run does the task in a new process of a worker program.
func (t Task[In, Out]) Run(ctx context.Context, worker string, in In) (out Out, err error) {
	input, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	dir, err := t.folder()
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(dir)
	output, err := exec.CommandContext(ctx, worker, t.name, dir, string(input)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, fmt.Errorf("%s: %w: %.1000s", t.name, err, exit.Stderr)
	} else if err != nil {
		return out, err
	}
	err = json.Unmarshal(output, &out)
	return out, err
}

// hardExit is the status of a worker that ended on purpose, in the middle of its work.
const hardExit = 9

// crash runs the task in a child of this worker, which must end by its hard exit.
func (t Task[In, Out]) crash(ctx context.Context, in In) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_, err = t.Run(ctx, self, in)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == hardExit {
		return nil
	}
	return errors.Join(errors.New("the child did not reach its hard exit"), err)
}
