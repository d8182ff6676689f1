package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
)

// worked is a worker process's answer. A process of its own is what gives a peak of memory a meaning.
type worked struct {
	Samples []time.Duration
	Elapsed time.Duration
	Count   int64
	PeakMB  float64 // 0 where the system does not say
}

func runs(all []worked) []run {
	var rs []run
	for _, w := range all {
		rs = append(rs, run{w.Samples, w.Elapsed})
	}
	return rs
}

// Work is the whole of a worker process. Its arguments are a task, a path and a count.
func Work(ctx context.Context, args []string, out io.Writer) error {
	if slices.Equal(args, []string{echoTask}) {
		return echo(os.Stdin, out)
	}
	if len(args) != 3 {
		return errors.New("a worker takes a task, a path and a count")
	}
	n, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	var w worked
	if args[0] == "audit" {
		w, err = auditFile(ctx, args[1])
	} else {
		w, err = workOnStore(ctx, args[0], args[1], n)
	}
	if err != nil {
		return err
	}
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		_, peak, _ := bytes.Cut(status, []byte("VmHWM:"))
		if _, err := fmt.Sscan(string(peak), &w.PeakMB); err == nil {
			w.PeakMB *= 1024 / 1e6
		}
	}
	return json.NewEncoder(out).Encode(w)
}

func workOnStore(ctx context.Context, task, dir string, n int) (worked, error) {
	positions, began := oneSlot(n), time.Now()
	store, err := consumer.Open(dir)
	if err != nil {
		return worked{}, err
	}
	var w worked
	switch task {
	case "fill":
		err = fill(ctx, store, n)
	case "deliver":
		err = world().Run(ctx, store, positions)
	case "claim":
		_, err = dispatch.New(store).Claim(ctx, positions[0].Command(), "bench")
		w.Elapsed = time.Since(began)
	default:
		var r run
		r, err = serial(ctx, store, rand.Text(), n)
		w.Samples, w.Elapsed = r.samples, r.elapsed
	}
	return w, errors.Join(err, store.Close())
}

func fill(ctx context.Context, store *consumer.Store, pairs int) error {
	for ; pairs > 0; pairs -= 25 * episodePairs {
		positions, err := usual(store).plan(ctx, rand.Text(), min(pairs, 25*episodePairs))
		if err != nil {
			return err
		}
		if _, err := timeEach(ctx, len(positions), submitters, func(i int) error { return world().Deliver(ctx, store, positions[i]) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) work(ctx context.Context, task, path string, n int) (worked, error) {
	command := exec.CommandContext(ctx, b.Worker[0], slices.Concat(b.Worker[1:], []string{task, path, strconv.Itoa(n)})...)
	var w worked
	err := readJSON(command, &w)
	return w, err
}

// readJSON runs a command that prints one JSON object.
func readJSON[T worked | baselineFigures](command *exec.Cmd, into *T) error {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w: %s", command, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
