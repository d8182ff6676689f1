package mutants

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/mutants/internal/derive"
	"github.com/tac/tac/proptest"
)

// setting says under which mutant a case runs. The zero value is the clean code.
type setting struct {
	on    []*derive.Mutant
	patch string // the path of a patch, which has a build of its own and no switches
	// expected says that the mutant has failed this case before, so that a Go test need not fail twice.
	expected bool
	// watching takes note of the mutants that the run would change.
	watching bool
	// deaf lets every check of wording pass, except those in failing, which fail on the clean code too.
	deaf    bool
	failing []int
}

func (s setting) board(path string) (*schemata.Board, error) {
	board, err := schemata.NewBoard(path)
	if err != nil {
		return nil, err
	}
	board.Watching, board.Limited = s.watching, len(s.on) > 0
	for _, m := range s.on {
		board.On[m.Switch] = true
	}
	for id := derive.FirstCheck; s.deaf && id < schemata.Switches; id++ {
		board.On[id] = !slices.Contains(s.failing, id)
	}
	return board, nil
}

// ending is how a trial ended. Its verdict is [Survived] if the case passed. The cache stores the exported fields.
type ending struct {
	Verdict                Verdict
	Detail, Counterexample string
	// Unreached says that the call which was to fail was never made.
	Unreached bool
	Turns     int64
	Took      time.Duration

	// Entered holds the functions that ran, and Changed the mutants that a watching run would have changed.
	// Both number them by their places in the [derive.Program].
	Entered, Changed set
	// Missed lists the checks of wording that failed.
	Missed []int
	// Inputs describes the files and variables that a test read.
	Inputs map[string]string

	cached bool
}

// runner makes trials, and reuses those that this machine has made before. Each process that it starts has a
// single setting, so that no mutant leaves anything behind for the next.
type runner struct {
	*Builder
	program *derive.Program
	graph   *graph
	cache   *cache
	fresh   bool
	calls   map[int]string // the names of the calls that can be made to fail, by their switches
}

func (b *Builder) runner(ctx context.Context, fresh bool) (*runner, error) {
	program, err := b.derived(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	g, err := b.graph(ctx)
	if err != nil {
		return nil, err
	}
	r := &runner{Builder: b, program: program, graph: g, fresh: fresh, calls: map[int]string{}}
	for _, m := range program.Mutants {
		if m.Operator == derive.Failure {
			r.calls[m.Switch] = m.Name
		}
	}
	r.cache, err = b.caches.get("", func() (*cache, error) { return b.openCache(ctx, program, g) })
	return r, err
}

// key names a trial in the cache, or is "" for one that is not kept.
func (r *runner) key(s setting, trial schemata.Trial) string {
	if s.patch != "" || trial.Shrink || filepath.IsAbs(trial.Case) {
		return ""
	}
	key := fmt.Sprintf("%s\n%d %d %t %t %s", trial.Case, trial.Seed, trial.Runs, s.watching, s.deaf, r.calls[trial.Failure])
	for _, m := range s.on {
		key += "\n" + m.Name
	}
	return key
}

// run makes one trial.
func (r *runner) run(ctx context.Context, s setting, trial schemata.Trial) (ending, error) {
	_, end, err := r.first(ctx, s, []schemata.Trial{trial})
	return end, err
}

// first makes the trials in turn, and returns the first that does not pass, or else the last.
func (r *runner) first(ctx context.Context, s setting, trials []schemata.Trial) (at int, end ending, err error) {
	allCached := true
	for at = 0; at < len(trials); at++ {
		var known bool
		if end, known = r.cache.get(r.key(s, trials[at]), r.fresh); !known {
			passed := 0
			if passed, end, err = r.together(ctx, s, r.batch(s, trials[at:])); err != nil {
				return 0, ending{}, err
			}
			at += passed
		}
		allCached = allCached && end.cached
		if end.Verdict != Survived {
			return at, end, nil
		}
	}
	end.cached = allCached
	return len(trials) - 1, end, nil
}

// batch returns the leading trials that can share a process: the probe's cases that are not in the cache.
func (r *runner) batch(s setting, trials []schemata.Trial) []schemata.Trial {
	n := slices.IndexFunc(trials, func(trial schemata.Trial) bool {
		_, known := r.cache.get(r.key(s, trial), r.fresh)
		return known || programOf(trial.Case) != Probe
	})
	if n < 0 {
		return trials
	}
	return trials[:max(n, 1)]
}

// together is [runner.first] for one batch.
func (r *runner) together(ctx context.Context, s setting, trials []schemata.Trial) (int, ending, error) {
	at, end, err := r.process(ctx, s, trials)
	if err != nil {
		return 0, ending{}, err
	}
	for _, passed := range trials[:at] {
		r.cache.put(r.key(s, passed), passed.Case, ending{Verdict: Survived, Entered: end.Entered})
	}
	// A case must fail alone, as the cases before it in its process might be the cause. A Go test must fail
	// twice, as it may depend on timing.
	mutated := len(s.on) > 0 || s.patch != ""
	if end.noticed() && (at > 0 || mutated && !s.expected && programOf(trials[at].Case) != Probe) {
		if _, end, err = r.process(ctx, s, trials[at:at+1]); err != nil {
			return 0, ending{}, err
		}
	}
	r.cache.put(r.key(s, trials[at]), trials[at].Case, end)
	return at, end, nil
}

func (end ending) noticed() bool { return end.Verdict != Survived && end.Verdict != NotRun }

// classify turns the verdict [Caught] into [Wording] if the case passes once its checks of wording do.
func (r *runner) classify(ctx context.Context, s setting, trial schemata.Trial, end, clean ending) (ending, error) {
	if end.Verdict != Caught || !slices.ContainsFunc(end.Missed, func(id int) bool { return !slices.Contains(clean.Missed, id) }) {
		return end, nil
	}
	s.deaf, s.failing = true, clean.Missed
	deaf, err := r.run(ctx, s, trial)
	if deaf.Verdict == Caught {
		return deaf, err
	}
	end.Verdict = Wording
	return end, err
}

// place is what one process gets: a folder, and the board in it.
type place struct {
	dir   string
	board *schemata.Board
}

func (p place) boardFile() string { return filepath.Join(p.dir, schemata.BoardSuffix) }

// environment gives the process a home of its own, where a mutant that falls back on a default store does no harm.
func (p place) environment() []string {
	return append(os.Environ(), scratch.Variable+"="+p.dir, "PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+p.boardFile(),
		"HOME="+p.dir, "XDG_STATE_HOME=", "PGPASSFILE="+cmp.Or(os.Getenv("PGPASSFILE"), filepath.Join(os.Getenv("HOME"), ".pgpass")))
}

// process starts one process for the trials, and reads its notes.
func (r *runner) process(ctx context.Context, s setting, trials []schemata.Trial) (at int, end ending, err error) {
	name, program := programOf(trials[0].Case), ""
	if s.patch != "" {
		program, err = r.Build(ctx, s.patch, name)
	} else {
		program, err = r.instrumented(ctx, name)
	}
	if err != nil {
		return 0, ending{}, err
	}
	var p place
	if p.dir, err = scratch.Dir(); err != nil {
		return 0, ending{}, err
	}
	defer func() { err = errors.Join(err, removeAll(p.dir)) }()
	if p.board, err = s.board(p.boardFile()); err != nil {
		return 0, ending{}, err
	}
	defer p.board.Close()
	if name == Probe {
		at, end, err = probe(ctx, program, p, trials)
	} else {
		end, err = r.test(ctx, program, p, trials[0])
	}
	if ctx.Err() != nil {
		return 0, ending{}, ctx.Err()
	}
	r.readNotes(p.board, &end)
	return at, end, err
}

func (r *runner) readNotes(board *schemata.Board, end *ending) {
	for i, function := range r.program.Functions {
		if board.Noted[function.Switch] {
			end.Entered.add(i)
		}
	}
	for i := 0; board.Watching && i < len(r.program.Mutants); i++ {
		if board.Noted[r.program.Mutants[i].Switch] {
			end.Changed.add(i)
		}
	}
	for id := derive.FirstCheck; id < schemata.Switches; id++ {
		if board.Noted[id] {
			end.Missed = append(end.Missed, id)
		}
	}
}

// verdicts says what it means for a mutant that a case ended so.
var verdicts = map[proptest.Verdict]Verdict{
	proptest.Passed: Survived, proptest.Failed: Caught, proptest.Broken: Crashed, proptest.NotRun: NotRun,
}

func probe(ctx context.Context, program string, p place, trials []schemata.Trial) (int, ending, error) {
	input, err := json.Marshal(trials)
	if err != nil {
		return 0, ending{}, err
	}
	command := grouped(ctx, program, "trials")
	command.Env = p.environment()
	if trials[0].Runs == 0 {
		// One thread makes a case repeatable. Without a collector, no finalizer closes a file that was left open.
		command.Env = append(command.Env, "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=256MiB", "TMPDIR="+p.dir)
	}
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr, command.Dir = bytes.NewReader(input), &stdout, &stderr, p.dir
	exit := command.Run()
	at, end, err := readProbe(stdout.Bytes(), stderr.String(), exit)
	return min(at, len(trials)-1), end, err
}

func readProbe(stdout []byte, stderr string, exit error) (at int, end ending, err error) {
	for line := range bytes.Lines(stdout) {
		var reply schemata.Reply
		if err := json.Unmarshal(line, &reply); err != nil {
			return 0, ending{}, fmt.Errorf("the probe's answer is unreadable: %w", err)
		}
		at, end = at+1, ending{
			Verdict: verdicts[proptest.Verdict(reply.Verdict)], Detail: reply.Detail, Counterexample: reply.Counterexample,
			Unreached: reply.Unreached, Turns: reply.Turns, Took: reply.Took,
		}
	}
	exited, ok := errors.AsType[*exec.ExitError](exit)
	switch {
	case exit == nil && end.Verdict != "":
		return at - 1, end, nil
	case !ok || exited.ExitCode() == schemata.Misused || !exited.Exited():
		// A signal comes from outside, since Go turns a fault of its own into an exit status.
		return 0, ending{}, fmt.Errorf("the probe could not run (%v): %.500s", exit, stderr) //nolint:errorlint // exit may be nil
	}
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	if exited.ExitCode() == schemata.OutOfTime {
		return at, ending{Verdict: TimedOut, Detail: first}, nil
	}
	return at, ending{Verdict: Crashed, Detail: first}, nil
}
