package scenario

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Violation is the error of a run in which an assertion failed.
type Violation = check.Violation

// Result is what a run left behind, up to its failure if it had one.
type Result struct {
	Root    *wire.PublicKey
	Records []wire.Record // of a target that gives out its log
	Steps   []Played
	Reached Coverage
	// NotRun gives, for a clause, the ability whose lack kept a step or a check of it from running.
	NotRun map[string]string
}

// Played is what became of a step.
type Played struct {
	// Answer is an outcome, a reason or a code, or "not run". Detail is the target's explanation.
	Answer, Detail string
	// Clauses are those of spec/protocol.md that the step exercised.
	Clauses []string
}

// Answers lists the answer to each step.
func (r Result) Answers() (answers []string) {
	for _, step := range r.Steps {
		answers = append(answers, step.Answer)
	}
	return answers
}

type run struct {
	Scenario
	result      Result
	dir         string
	own         bool         // the target is this repository's store, as the scenario describes it
	dropSchema  func() error // is set if it is on PostgreSQL
	handles     [2]target.Target
	model       *oracle.Consumer
	due         []wire.Record // the log that the oracle calls for, without its chain
	provisioned provisioned
	integers    [2]*dispatch.Integers
	effects     map[wire.Slot]int

	// These describe the step under way.
	now    Played
	handle target.Target
	sent   message
}

// Run is [Scenario.RunOn] for this repository's store.
func (s Scenario) Run(ctx context.Context) (Result, error) { return s.RunOn(ctx, nil) }

type onPostgres struct{}

// OnPostgres returns a context under which this repository's store keeps its log in PostgreSQL.
func OnPostgres(ctx context.Context) context.Context {
	return context.WithValue(ctx, onPostgres{}, true)
}

func (r *run) start(ctx context.Context, dir string, root *wire.PublicKey, audience string) (_ target.Target, err error) {
	options, url := consumer.Options{CachedSlots: r.Cache, Key: r.key("consumer")}, ""
	if ctx.Value(onPostgres{}) != nil {
		if url, r.dropSchema, err = postgres.Schema(ctx); err != nil {
			return nil, err
		}
	} else if r.Memory {
		options.Log, options.Archive = &seam.Faulty{Log: storage.NewMemoryLog(storage.Identity{Audience: audience, Root: root})}, new(storage.MemoryArchive)
		return target.With(options, filepath.Dir(dir))
	}
	store, err := consumer.CreateOn(url, dir, root, audience)
	if err == nil {
		err = store.Close()
	}
	if err != nil {
		return nil, err
	}
	return target.With(options, dir)
}

// RunOn plays the scenario on a new target and on the oracle. After each step their answers, states and
// logs must be equal, and at the end the log must bear out the paper's propositions. A step that needs an
// ability which the target lacks is left out for both. A nil start stands for this repository's store.
func (s Scenario) RunOn(ctx context.Context, start target.Start) (Result, error) {
	return s.with(ctx, start, func(r *run) error {
		for i, step := range s.Steps {
			if err := r.step(ctx, step); err != nil {
				if violation, ok := errors.AsType[*Violation](err); ok {
					violation.Step = i + 1
				}
				return fmt.Errorf("step %d %s: %w", i+1, step, err)
			}
			r.result.Steps = append(r.result.Steps, r.now)
		}
		r.now = Played{}
		return cmp.Or(r.compareAll(ctx), r.compareCheckpoint(ctx), r.checkEffects(ctx), r.checkLog())
	})
}

// with starts a target, provisions it, and calls play.
func (s Scenario) with(ctx context.Context, start target.Start, play func(*run) error) (_ Result, err error) {
	root := s.key("root").Public()
	r := &run{Scenario: s, model: oracle.NewConsumer(audience, root.Hex()), effects: map[wire.Slot]int{}}
	if r.own = start == nil; r.own {
		start = r.start
	}
	r.result = Result{Root: root, Reached: Coverage{}, NotRun: map[string]string{}}
	if r.dir, err = scratch.Dir(); err != nil {
		return r.result, err
	}
	defer func() {
		if err = errors.Join(err, r.end()); r.dropSchema != nil {
			err = errors.Join(err, r.dropSchema())
		}
	}()
	if r.handles[0], err = start(ctx, filepath.Join(r.dir, "target"), root, audience); err != nil {
		return r.result, err
	}
	if err := r.begin(ctx); err != nil {
		return r.result, err
	}
	for _, step := range s.opening() {
		if err := r.step(ctx, step); err != nil {
			return r.result, fmt.Errorf("the first %s: %w", step.Do, err)
		}
	}
	r.result.Reached.note(algorithms, string(s.Algorithm))
	r.result.Reached.note(rules, s.Controller.Rule)
	r.result.Reached.count(roleCounts, len(s.Roles))
	err = play(r)
	return r.result, err
}

// begin sets the genesis record that is due. A log may be of format 1 or 2, which a checkpoint of it tells apart.
func (r *run) begin(ctx context.Context) error {
	genesis := func(format int) []wire.Record {
		const text = `{"genesis":{"audience":%q,"format":%d,"root_digest":%q}}`
		return forge.Rechain([]wire.Record{{Data: fmt.Appendf(nil, text, audience, format, r.result.Root.Digest())}})
	}
	r.due = genesis(2)
	if r.own {
		return nil
	}
	r.handle = r.handles[0]
	checkpoint, err := r.checkpoint(ctx)
	records, recordsErr := target.Records(ctx, r.handle, 0)
	if old := genesis(1); bytes.Contains(checkpoint, []byte(old[0].Chain.Digest())) || len(records) > 0 && records[0].Chain == old[0].Chain {
		r.due = old
	}
	return errors.Join(slices.DeleteFunc([]error{err, recordsErr}, func(err error) bool { return r.lacks(err) })...)
}

func (r *run) end() (err error) {
	for i := range 2 {
		if r.handles[i] != nil {
			err = errors.Join(err, r.handles[i].Close())
		}
		if r.integers[i] != nil {
			err = errors.Join(err, r.integers[i].Close())
		}
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}

// cite notes clauses that the step under way exercises.
func (r *run) cite(clauses ...string) {
	for _, clause := range clauses {
		if !slices.Contains(r.now.Clauses, clause) {
			r.now.Clauses = append(r.now.Clauses, clause)
		}
	}
}

// lacks reports whether err says that the target lacks an ability, and notes the clauses that needed it.
func (r *run) lacks(err error, clauses ...string) bool {
	if !errors.Is(err, target.ErrUnable) {
		return false
	}
	for _, clause := range clauses {
		r.result.NotRun[clause] = err.Error()
	}
	return true
}

// violated makes the *[Violation] of one of the clauses.
func violated(clauses []string, format string, args ...any) error {
	return &Violation{Clauses: clauses, Detail: fmt.Sprintf(format, args...)}
}

// choose makes a handle the one in use. A target that cannot be shared has only its first.
func (r *run) choose(ctx context.Context, number int) error {
	if r.handles[number] == nil {
		sharer, err := target.Able[target.Sharer](r.handles[0])
		if err == nil {
			r.handles[number], err = sharer.Share(ctx)
		}
		if r.lacks(err, "F6") {
			return nil
		} else if err != nil {
			return err
		}
	}
	if r.handle != nil && r.handle != r.handles[number] {
		r.cite("F6")
	}
	r.handle = r.handles[number]
	return nil
}

func (r *run) step(ctx context.Context, step Step) error {
	r.now = Played{Answer: "ok"}
	err := r.choose(ctx, step.Handle)
	if err != nil {
		return err
	}
	switch step.Do {
	case Restart:
		err = r.restart(ctx)
	case Close:
		err = r.close(ctx, r.closed(step))
	case Dispatch:
		err = r.dispatch(ctx, step)
	case Report, Resolve:
		err = r.settle(ctx, step)
	case Audit:
		err = r.audit(ctx, step)
	default:
		err = r.submit(ctx, step)
	}
	if r.lacks(err, r.now.Clauses...) {
		r.now = Played{Answer: "not run", Detail: err.Error()}
		return nil
	}
	if err == nil {
		err = r.compare(ctx, step)
	}
	if err == nil {
		r.result.Reached.note(Clauses, r.now.Clauses...)
	}
	return err
}

func (r *run) restart(ctx context.Context) error {
	r.cite("F5")
	restarter, err := target.Able[target.Restarter](r.handle)
	if err != nil {
		return err
	}
	return restarter.Restart(ctx)
}

func (r *run) close(ctx context.Context, episode string) error {
	err := r.handle.CloseEpisode(ctx, episode)
	if err != nil && !errors.Is(err, consumer.ErrUnknownEpisode) {
		return err
	}
	r.cite("F4")
	return r.same("whether the episode to close exists", err == nil, r.model.Close(episode), "F4")
}

func (r *run) submit(ctx context.Context, step Step) error {
	next := r.provisioned.after(step)
	m := r.message(step, next)
	if step.Abort {
		return r.abort(ctx, m)
	}
	answer, err := r.handle.Submit(ctx, m.envelope, m.payload)
	if err != nil {
		return err
	}
	got, want := oracle.Answer{Outcome: string(answer.Outcome), Reason: string(answer.Reason)}, m.predict(r.model)
	r.sent, r.now.Answer, r.now.Detail = m, word(got), answer.Detail
	if got != want {
		return violated(r.blame(word(got)), "the target answers %s, and the oracle %s", answer, word(want))
	}
	r.cite(r.model.Clauses()...)
	r.result.Reached.note(outcomes, got.Outcome)
	r.result.Reached.note(reasons, got.Reason)
	if answer.Outcome == wire.Installed {
		r.provisioned = provisionedIn(r.model, next.changed)
	}
	return nil
}

func word(a oracle.Answer) string { return cmp.Or(a.Reason, a.Outcome) }

// blame names the clauses that a wrong answer breaks: those that gave it although the step met them, or else
// those that should have decided.
func (r *run) blame(answer string) []string {
	clauses := slices.Compact(r.model.Passed(answer))
	if len(clauses) == 0 {
		clauses = r.model.Clauses()
	}
	return append(clauses, r.now.Clauses...)
}

// abort submits a message while the last record that it writes cannot be committed. The oracle is not
// told, so the target must stay as it was.
func (r *run) abort(ctx context.Context, m message) error {
	r.cite("F5")
	aborter, err := target.Able[target.Aborter](r.handle)
	if err != nil {
		return err
	}
	trial := r.model.Clone()
	want, last := m.predict(trial).Outcome, ""
	if log := trial.Log(); len(log) > len(r.model.Log()) {
		want, last = "error", log[len(log)-1].Kind
	}
	mend, err := aborter.Abort(wire.Kind(last))
	if err != nil {
		return err
	}
	answer, failure := r.handle.Submit(ctx, m.envelope, m.payload)
	if r.now.Answer = "error"; failure == nil {
		r.now.Answer = string(answer.Outcome)
	}
	return errors.Join(mend(), r.same("the answer while the commit fails", r.now.Answer, want, "F5"))
}
