package suite

import (
	"context"
	"time"

	"github.com/tac/tac/model/internal/prover"
)

// Proof is what the prover made of a job.
type Proof struct {
	Record
	// Cached says that the prover ran earlier on this machine, and Seconds how long it took.
	Cached  bool
	Seconds float64
}

// Prove gets the job's verdicts from this machine's cache, unless they are to be fresh, or else from the prover.
func (j *Job) Prove(ctx context.Context, p *prover.Prover, fresh bool, progress func(string)) (Proof, error) {
	task := prover.Task{Input: j.Input, Lemmas: j.Lemmas(), Search: j.Search}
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
