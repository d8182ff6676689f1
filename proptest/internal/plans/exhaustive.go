package plans

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/internal/recovery"
	"github.com/tac/tac/proptest/internal/check"
)

// The lengths of the true log in a quick check and in a long one.
const (
	Short = 5
	Long  = 7
)

// Enumerate checks every combination for a log of n records, and returns how many there are.
func Enumerate(ctx context.Context, n int) (count int, err error) {
	for _, layout := range []string{plain, sealer, node, witnessed, overwritten} {
		for _, s := range states(sealed + 1) {
			checked, err := enumerate(ctx, n, layout, s)
			if count += checked; err != nil {
				return count, err
			}
		}
	}
	return count, nil
}

// Cases are a few slices of the enumeration that are quick enough to run for each mutant.
func Cases() (cases []check.Case) {
	for i, layout := range []string{sealer, node, plain, witnessed, overwritten} {
		cases = append(cases, check.Case{Name: "all-" + layout, Run: func(ctx context.Context, _ string) error {
			_, err := enumerate(ctx, Short-1, layout, states(sealed + 1)[min(i, 1)])
			return err
		}})
	}
	return cases
}

func enumerate(ctx context.Context, n int, layout string, ofSegment state) (count int, err error) {
	w, all := &world{n: n, layout: layout}, states(n)
	w.states[segment] = ofSegment
	for _, w.states[archive] = range all {
		for _, w.states[database] = range all {
			for _, w.states[backup] = range all {
				w.survey()
				if err := w.check(); err != nil {
					return count, fmt.Errorf("%s: %w", w, err)
				}
				count++
			}
		}
	}
	return count, ctx.Err()
}

// check tries each consent. Then, if the plan submits records again, it tries them with all of those refused.
func (w *world) check() error {
	whole := w.holdsWholeLog()
	for _, refuse := range []bool{false, true} {
		var plan recovery.Plan
		for consent := recovery.Exact; consent <= recovery.AcceptLoss; consent++ {
			var refusal error
			plan, refusal = recovery.Decide(w.sources[:], w.floors, consent)
			err := w.checkProgress(plan, refusal, consent, whole)
			if refusal == nil {
				err = errors.Join(err, w.checkSafety(plan, consent))
			}
			if err != nil {
				return fmt.Errorf("with consent %d and refused=%t, the plan %+v (%v): %w", consent, refuse, plan, refusal, err) //nolint:errorlint // the refusal is only shown
			}
			if refusal == nil {
				break
			}
		}
		if len(plan.Redo) == 0 {
			break
		}
		for _, p := range plan.Redo {
			w.sources[p.Source].Records[p.Index].Refused = true
		}
	}
	return nil
}

// installed returns the IDs of the plan's log, and of all records that the new store has, as sets of bits.
func (w *world) installed(plan recovery.Plan) (log, kept uint64, err error) {
	parent, length := recovery.Start, int64(0)
	for _, span := range plan.Log {
		for _, r := range w.sources[span.Source].Records[span.Index:][:span.Count] {
			if r.Parent != parent || r.Unsound {
				return 0, 0, check.Violated("record %d of its log is not sound", length)
			}
			parent, length, log = r.ID, length+1, log|1<<r.ID
		}
	}
	if length != plan.Last+1 {
		return 0, 0, check.Violated("its log has %d records", length)
	}
	kept = log
	for _, p := range plan.Redo {
		if r := w.sources[p.Source].Records[p.Index]; !r.Refused {
			kept |= 1 << r.ID
		}
	}
	return log, kept, nil
}

// checkSafety requires that no intent and no withdrawal is forgotten of which any source shows a trace. A trace is the
// record itself, however damaged, or any later record of the same copy. The exception is a line that cannot be made
// out, where the log has a record of its number: nothing could tell that from a damaged copy of the log's own record.
func (w *world) checkSafety(plan recovery.Plan, consent recovery.Consent) error {
	_, kept, err := w.installed(plan)
	if err != nil {
		return err
	}
	blind, hasArchive := plan.Blind != "", len(w.sources[archive].Records) > 0 && w.sources[archive].Current
	switch {
	case blind && (consent < recovery.AcceptLoss || !plan.Withhold):
		return check.Violated("it accepts a loss by itself")
	case !blind && !hasArchive && len(w.sources[database].Records) == 0:
		return check.Violated("it takes a backup or a segment for the end of the log")
	case !blind && w.layout == overwritten && w.databaseIsBehind():
		return check.Violated("it takes an older database for the end of the log")
	case len(plan.Redo) > 0 && consent < recovery.Repair:
		return check.Violated("it repairs by itself")
	}
	// The witness is a trace of every record, unless a fork goes as far.
	if w.layout == witnessed && !w.forked() {
		for _, r := range history(w.n, false) {
			if r.kind >= recovery.Withdrawal && kept&(1<<r.id) == 0 && (!plan.Withhold || r.kind >= recovery.Intent && !blind) {
				return check.Violated("it forgets record %d, which was published", r.sequence)
			}
		}
	}
	for i, s := range w.sources {
		traced := int64(-1)
		for _, r := range s.Records {
			if r.ID != recovery.None || r.Sequence > plan.Last {
				traced = r.Sequence
			}
		}
		for _, r := range w.states[i].written[:traced+1] {
			if r.kind < recovery.Withdrawal || kept&(1<<r.id) != 0 {
				continue
			}
			// An intent that only a database has cannot have run, unless the archive is lost.
			mayHaveRun := r.kind >= recovery.Intent && (i != database || !hasArchive)
			if !plan.Withhold || mayHaveRun && !blind {
				return check.Violated("it forgets record %d of source %d", r.sequence, i)
			}
		}
	}
	return nil
}

// checkProgress requires that the whole log is recovered whenever the sources hold it. Unless a copy has forked, that
// needs no consent and withholds nothing, as long as the archive or the database shows where the log ends.
func (w *world) checkProgress(plan recovery.Plan, refusal error, consent recovery.Consent, whole bool) error {
	if damage := w.states[database].damage; !whole || w.layout == node && damage != "" {
		return nil
	}
	forked := w.forked()
	shown := slices.ContainsFunc(w.sources[:], func(s recovery.Source) bool {
		return s.Current && len(s.Records) > 0 && s.Records[len(s.Records)-1].Sequence == int64(w.n-1)
	})
	if !forked && shown && (refusal != nil || plan.Withhold) || consent == recovery.AcceptLoss && refusal != nil {
		return check.Violated("the sources hold the whole log")
	}
	log, _, err := w.installed(plan)
	for _, p := range plan.Redo {
		if forked {
			log |= 1 << w.sources[p.Source].Records[p.Index].ID
		}
	}
	for i := range w.n {
		if err == nil && log&(1<<trueID(i)) == 0 {
			return check.Violated("the sources hold record %d, and it is not recovered", i)
		}
	}
	return err
}
