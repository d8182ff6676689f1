package recovery

import (
	"cmp"
	"fmt"
	"slices"
)

// Decide returns the plan for these sources, or a *[Refusal]. Where sources disagree, it prefers a server, then the
// floors, and then the sources in their order.
//
// The caller rehearses the plan. If a record fails there, it marks that record as Unsound or Refused, and asks again.
// A refusal comes with the plan that more consent would allow, if there is one, so that this can be rehearsed too.
func Decide(sources []Source, floors []Floor, consent Consent) (Plan, error) {
	t, err := grow(sources)
	if err != nil {
		return Plan{}, err
	}
	firm := slices.DeleteFunc(slices.Clone(floors), func(f Floor) bool { return f.Soft })
	log := slices.MaxFunc(t.branches, func(a, b branch) int { return slices.Compare(t.merit(a, firm), t.merit(b, firm)) })
	for _, s := range sources {
		if s.Role == Server && !log.beginsWith(s.Records) {
			return Plan{}, refuse(BadServer, "%s has a damaged record, which cannot be replaced while the store is in it", s.Name)
		}
	}
	plan := Plan{Log: t.spans(log), Last: int64(len(log) - 1)}
	t.placeStrays(&plan, log)
	blind := cmp.Or(t.missingFloor(firm, plan.Last), t.missingIntent(plan.Lost, floors), t.staleness(sources, floors))
	switch {
	case blind != nil && consent < AcceptLoss:
		return plan, blind
	case blind != nil:
		plan.Blind = blind.Detail
	case len(plan.Astray) > 0 && consent < Repair:
		return plan, refuse(NeedsRepair, "%s has records that do not go on from record %d of the log", sources[plan.Astray[0]].Name, plan.Last)
	}
	plan.Withhold = blind != nil || slices.ContainsFunc(plan.Lost, func(l Loss) bool { return l.Kind >= Withdrawal })
	return plan, nil //nolint:nilerr // the operator has accepted the loss
}

func refuse(cause Cause, format string, args ...any) *Refusal {
	return &Refusal{cause, fmt.Sprintf(format, args...)}
}

// placeStrays decides what becomes of the records that are not in the log.
func (t tree) placeStrays(plan *Plan, log branch) {
	for i, s := range t.sources {
		previous, astray := int64(-1), false
		for j, r := range s.Records {
			afterGap := r.Sequence > previous+1
			if r.ID != None {
				previous = r.Sequence
			}
			// A line that cannot be made out stands for the log's record of its number, unless its source has left the log.
			if log.has(r.Sequence, r.ID) && (r.ID != None || !astray) {
				continue
			}
			astray = true
			if r.Kind != Event && r.Kind != Unknown {
				plan.Redo = append(plan.Redo, Place{i, j})
			}
			if kind, lost := t.loss(r, afterGap); lost {
				plan.Lost = append(plan.Lost, Loss{Place{i, j}, kind})
			}
		}
		if astray {
			plan.Astray = append(plan.Astray, i)
		}
	}
	slices.SortStableFunc(plan.Redo, func(a, b Place) int { return cmp.Compare(t.at(a).Sequence, t.at(b).Sequence) })
}

// loss says what is lost with a record that is not in the log. If its source lacks the records before it, and no branch
// has them either, then those are lost too. If no copy of it fits the chain, it is damaged.
func (t tree) loss(r Record, afterGap bool) (kind Kind, lost bool) {
	switch n := t.nodes[r.ID]; {
	case afterGap && !t.nodes[n.parent].rooted:
		return max(r.Kind, Unknown), true
	case n.parent != None:
		return n.kind, !n.redone
	}
	return r.Kind, r.Refused || r.Kind >= Withdrawal
}

// missingFloor refuses a floor to which no branch leads.
func (t tree) missingFloor(floors []Floor, last int64) *Refusal {
	for _, f := range floors {
		if !slices.ContainsFunc(t.branches, func(b branch) bool { return b.has(f.Sequence, f.ID) }) {
			return refuse(Missing, "the copies give the log up to record %d, and not record %d as %s has it", last, f.Sequence, f.Name)
		}
	}
	return nil
}

// missingIntent refuses a loss that may be of an intent which has run. An effect waits until its intent is in an
// archive, so none is expected of an intent that only a database has, as long as a current archive is at hand.
func (t tree) missingIntent(lost []Loss, floors []Floor) *Refusal {
	archives := slices.DeleteFunc(slices.Clone(t.sources), func(s Source) bool { return s.Role != Archive })
	archived := t.staleness(archives, floors) == nil
	for _, l := range lost {
		s := t.sources[l.Source]
		if l.Kind == Effect || l.Kind >= Intent && (s.Role != Database || !archived) {
			return refuse(Missing, "an effect may have run that the log would not know of: record %d of %s is damaged in every copy, "+
				"or the records that lead to it are", t.at(l.Place).Sequence, s.Name)
		}
	}
	return nil
}

// staleness refuses unless one of these sources shows where the log ends, for each of the floors. A source that is
// behind what any archive has published is an older copy, and shows nothing.
func (t tree) staleness(sources []Source, floors []Floor) *Refusal {
	for _, f := range append(slices.Clip(floors), Floor{Name: "the log", Sequence: t.published(), Soft: true}) {
		if !slices.ContainsFunc(sources, func(s Source) bool { return t.reaches(s, f) }) {
			return refuse(Stale, "no archive or database at hand goes on from record %d of %s, so later effects would be unknown", f.Sequence, f.Name)
		}
	}
	return nil
}

// published returns the highest number of a record that is in an archive and fits its chain.
func (t tree) published() (last int64) {
	for _, s := range t.sources {
		for _, r := range s.Records {
			if s.Role == Archive && r.Parent != None {
				last = max(last, r.Sequence)
			}
		}
	}
	return last
}

// reaches reports whether a source is current, is at least as long as the floor, and has not forked from it.
func (t tree) reaches(s Source, f Floor) bool {
	if !s.Current || len(s.Records) == 0 || s.Records[len(s.Records)-1].Sequence < f.Sequence {
		return false
	}
	for _, r := range slices.Backward(s.Records) {
		if t.nodes[r.ID].rooted {
			return slices.ContainsFunc(t.branches, func(b branch) bool { return b.has(r.Sequence, r.ID) && (f.Soft || b.has(f.Sequence, f.ID)) })
		}
	}
	return false
}
