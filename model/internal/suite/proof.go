package suite

import (
	"context"
	"time"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/trace"
)

// Proof is what the prover made of a job.
type Proof struct {
	Record
	// Cached says that the prover ran earlier on this machine, and Seconds how long it took.
	Cached  bool
	Seconds float64
}

// Task is what the job asks of the prover.
func (j *Job) Task() prover.Task {
	return prover.Task{Input: j.Input, Lemmas: j.Lemmas(), Search: j.Search, Shows: func(finding prover.Finding) bool {
		theory, err := j.Checker()
		if err != nil {
			return false
		}
		steps, err := trace.Steps(theory, finding.Trace)
		return err == nil && trace.Shows(theory, steps, finding.Name) == nil
	}}
}

// Prove gets the job's verdicts from this machine's cache, unless they are to be fresh, or else from the prover.
func (j *Job) Prove(ctx context.Context, p *prover.Prover, fresh bool, progress func(string)) (Proof, error) {
	task := j.Task()
	entry := p.Entry(task)
	result, cached := entry.Load()
	proof := Proof{Cached: cached && !fresh}
	var err error
	if !proof.Cached {
		progress(j.Name())
		start := time.Now()
		if result, err = p.Prove(ctx, task); err != nil {
			return Proof{Seconds: time.Since(start).Round(time.Second).Seconds()}, err
		}
	}
	proof.Seconds = result.Seconds
	if proof.Record, err = j.Record(result); err != nil {
		return proof, err
	}
	if !proof.Cached && len(j.Judge(proof.Record)) == 0 {
		if err := entry.Store(result); err != nil {
			progress("the result is not cached: " + err.Error())
		}
	}
	return proof, nil
}
