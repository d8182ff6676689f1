package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
)

// Each run of the prover first loads the theory, so it gets several lemmas: few at first, since one of the
// likeliest mostly falls.
const (
	firstBatch   = 2
	batchGrowth  = 3
	largestBatch = 18
	// patience is how many lemmas may meet a cap before the others are given up.
	patience = 3
)

// unasked is the verdict on a question that needs the prover, when there is none. It is never stored.
const unasked prover.Verdict = "unasked"

const (
	gaveUp     = "not tried, since other searches did not end"
	notCovered = "the records do not cover this mutant"
)

// lookUp returns an earlier answer, unless that was no verdict and another try may give one: under higher caps, or
// after an edit to anything that steers the search.
func (t *trial) lookUp(key string) (finding, bool) {
	f, ok := t.known.find(key)
	if ok && f.Verdict != prover.Verified && f.Verdict != prover.Falsified && t.prover != nil {
		higher := t.prover.Timeout.Seconds() > f.Seconds || t.prover.MemoryMB > f.MemoryMB
		if f.Text != t.textHash() || f.Verdict == prover.Incomplete && higher {
			return finding{}, false
		}
	}
	if ok {
		t.used.add(f)
	}
	return f, ok
}

// note keeps the prover's answers, in the journal too, so that a run that is cut short loses none.
func (t *trial) note(findings ...finding) error {
	news := entry{Mutant: t.Name, Versions: t.prover.Versions}
	for _, f := range findings {
		news.add(f)
	}
	t.known.merge(news)
	t.used.merge(news)
	return t.ledger.append(news)
}

func (t *trial) unanswered(lemma string) finding {
	return finding{Lemma: lemma, Verdict: unasked, Reason: notCovered}
}

func (t *trial) incomplete(key, lemma, reason string) finding {
	return finding{Key: key, Lemma: lemma, Verdict: prover.Incomplete, Reason: reason, Text: t.textHash(),
		Seconds: t.prover.Timeout.Seconds(), MemoryMB: t.prover.MemoryMB}
}

// checkForm asks Tamarin whether the mutant is well-formed, since an attack may be found without Tamarin. A derived
// mutant is spared the derivation check: a pattern that accepts anything under a MAC fails it, and that is the very
// mistake that the mutant stands for.
func (t *trial) checkForm(ctx context.Context) (finding, error) {
	if vacuous := t.job.Vacuous(); len(vacuous) > 0 {
		return finding{Verdict: illFormed, Reason: vacuous[0]}, nil
	}
	derivations := t.job.Patch != nil
	key := t.key(spthy.Heading{Statement: fmt.Sprint("well-formed but for ", t.warnings, derivations)})
	if f, ok := t.lookUp(key); ok {
		return f, nil
	}
	if t.prover == nil {
		return t.unanswered(""), nil
	}
	defer t.timed(time.Now())
	f := finding{Key: key, Verdict: prover.Verified}
	warnings, err := t.prover.Check(ctx, t.job.Input, derivations)
	switch reason := t.newWarning(warnings); {
	case reason != "":
		f.Verdict, f.Reason, f.Text = illFormed, reason, t.textHash()
	case isCap(err):
		f = t.incomplete(key, "", err.Error())
	case err != nil:
		return t.failed("", err), ctx.Err()
	}
	return f, t.note(f)
}

// failed is the finding of a prover that broke down. It is not kept, since the cause may lie with the machine.
func (t *trial) failed(lemma string, err error) finding {
	if errors.Is(err, prover.ErrDisagree) {
		t.fault(err.Error())
	}
	return finding{Lemma: lemma, Verdict: unasked, Reason: err.Error()}
}

func isCap(err error) bool {
	return errors.Is(err, prover.ErrTimeout) || errors.Is(err, prover.ErrMemory)
}

func (t *trial) timed(start time.Time) { t.seconds += time.Since(start).Seconds() }

// newWarning returns a warning that says more than any that the theory has without the mutant, or "".
func (t *trial) newWarning(warnings []prover.Warning) string {
	for _, warning := range warnings {
		if !slices.ContainsFunc(t.warnings, warning.Within) {
			return warning.Error()
		}
	}
	return ""
}

// ask returns a finding for each lemma, from the ledger or else from the prover.
func (t *trial) ask(ctx context.Context, lemmas []string) ([]finding, error) {
	var findings []finding
	var missing []string
	for _, name := range lemmas {
		lemma, _ := t.job.Outline.Lemma(name)
		f, ok := t.lookUp(t.key(lemma))
		switch f.Lemma = name; {
		case ok:
			findings = append(findings, f)
		case t.offline || t.prover == nil:
			findings = append(findings, t.unanswered(name))
		default:
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return findings, nil
	}
	proved, err := t.prove(ctx, missing)
	return append(findings, proved...), err
}

// prove runs the prover. If a batch meets a cap, each of its lemmas gets a run of its own.
func (t *trial) prove(ctx context.Context, lemmas []string) ([]finding, error) {
	answers, err := t.launch(ctx, lemmas)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var findings []finding
	var warning prover.Warning
	for _, name := range lemmas {
		lemma, _ := t.job.Outline.Lemma(name)
		switch key := t.key(lemma); {
		case isCap(err) && len(lemmas) > 1:
			alone, err := t.prove(ctx, []string{name})
			if err != nil {
				return nil, err
			}
			if findings = append(findings, alone...); alone[0].Verdict == prover.Falsified && slices.Contains(t.targets, name) && !t.All {
				return findings, nil
			}
		case errors.Is(err, errGaveUp):
			findings = append(findings, t.incomplete(key, name, gaveUp))
		case isCap(err):
			t.timeouts++
			findings = append(findings, t.incomplete(key, name, err.Error()))
		case errors.As(err, &warning):
			findings = append(findings, finding{Key: key, Lemma: name, Verdict: illFormed, Reason: err.Error(), Text: t.textHash()})
		case err != nil:
			findings = append(findings, t.failed(name, err))
		default:
			findings = append(findings, answers[name])
		}
	}
	if isCap(err) && len(lemmas) > 1 || findings[0].Verdict == unasked {
		return findings, nil
	}
	return findings, t.note(findings...)
}

var errGaveUp = errors.New(gaveUp)

func (t *trial) task(lemmas []string) prover.Task {
	task := t.job.Asking(lemmas).Task()
	task.Checked, task.Leads = true, t.leads
	return task
}

func (t *trial) launch(ctx context.Context, lemmas []string) (map[string]finding, error) {
	if t.timeouts >= patience {
		return nil, errGaveUp
	}
	defer t.timed(time.Now())
	job := t.job.Asking(lemmas)
	result, err := t.prover.Prove(ctx, t.task(lemmas))
	if err != nil {
		return nil, err
	}
	for _, warning := range result.Warnings {
		if !slices.ContainsFunc(t.warnings, warning.Within) {
			return nil, warning
		}
	}
	record, err := job.Record(result)
	if err != nil {
		return nil, err
	}
	answers := map[string]finding{}
	for _, goal := range job.Goals {
		got, _ := record.Lemma(goal.Name)
		f := finding{Key: t.key(goal.Heading), Lemma: goal.Name, Verdict: got.Verdict}
		if err := job.CheckTrace(goal, got); err != nil {
			f = t.incomplete(f.Key, goal.Name, err.Error())
		} else if got.Verdict == prover.Incomplete {
			f = t.incomplete(f.Key, goal.Name, "the analysis is incomplete")
		} else if got.Verdict == prover.Verified && goal.Witness {
			t.runs = append(t.runs, got.Trace)
		} else if got.Verdict == prover.Falsified && !goal.Witness {
			t.lessons.add(t.Change, goal.Name)
			if f.Story = got.Story; len(got.Story) == 0 && t.theory != nil {
				f.Trace = t.trimmed(got.Trace)
			}
		}
		answers[goal.Name] = f
	}
	return answers, nil
}
