package campaign

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/model/internal/prover"
)

// scout has the second prover search for attacks. Tamarin has to check its proofs only if no lemma falls.
func (t *trial) scout(ctx context.Context, lemmas []string, all bool) error {
	if err := t.gatherLeads(ctx, lemmas, all); err != nil || len(t.attacks) > 0 && !all {
		return err
	}
	// One run of Tamarin checks all of the proofs, and those of their helpers.
	proved := slices.DeleteFunc(slices.Clone(lemmas), func(name string) bool { return t.leads[name].Verdict != prover.Verified })
	helpers := slices.DeleteFunc(t.assumedBy(proved), func(name string) bool { return slices.Contains(proved, name) })
	if err := t.gatherLeads(ctx, helpers, true); err != nil {
		return err
	}
	helpers = slices.DeleteFunc(helpers, func(name string) bool { return t.leads[name].Verdict != prover.Verified })
	_, err := t.ask(ctx, append(proved, helpers...))
	return err
}

// gatherLeads asks the second prover about lemmas in growing batches, and about each of a batch alone if that meets a cap.
func (t *trial) gatherLeads(ctx context.Context, lemmas []string, all bool) error {
	lemmas = slices.DeleteFunc(slices.Clone(lemmas), func(name string) bool {
		lemma, _ := t.job.Outline.Lemma(name)
		_, answered := t.lookUp(t.key(lemma))
		return answered || t.outOfReach(name) || t.leads[name].Name != ""
	})
	for size, alone, timeouts := firstBatch, 0, 0; len(lemmas) > 0 && (all || len(t.attacks) == 0) && timeouts < 2*patience; {
		batch := lemmas[:min(size, len(lemmas))]
		if alone > 0 {
			batch, alone = lemmas[:1], alone-1
		}
		start := time.Now()
		leads, err := t.prover.Scout(ctx, t.task(batch))
		if t.timed(start); isCap(err) && len(batch) > 1 {
			alone = len(batch)
			continue
		} else if isCap(err) {
			timeouts++
		}
		maps.Copy(t.leads, leads)
		attacked := slices.DeleteFunc(slices.Clone(batch), func(name string) bool { return !leads[name].HasTrace() })
		if _, err := t.try(ctx, attacked, all); err != nil {
			return err
		}
		lemmas, size = lemmas[len(batch):], min(size*batchGrowth, largestBatch)
	}
	return ctx.Err()
}
