package suite

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/trace"
)

// pitfalls names the shapes in the theory on which Tamarin is known to give wrong verdicts without a warning.
func (j *Job) pitfalls() []prover.Warning {
	restrictions := j.Outline.Restrictions
	if j.Expanded != nil { // There the predicates are spelt out, and each _restrict is a restriction.
		expanded, _ := j.Expanded.Outline() // reconcile reports a failure.
		restrictions = expanded.Restrictions
	}
	var found []prover.Warning
	for _, r := range restrictions {
		if r.UsesLast() {
			found = append(found, prover.Warning{Name: "last-in-restriction", Text: fmt.Sprintf(
				"the restriction %s uses last(), which makes Tamarin's induction unsound (its issue 917)", r.Name)})
		}
		if r.Ignored() {
			found = append(found, prover.Warning{Name: "ignored-restriction", Text: fmt.Sprintf(
				"Tamarin ignores the restriction %s unless each of its conjuncts starts with All (its pull request 948)", r.Name)})
		}
	}
	return slices.DeleteFunc(found, func(w prover.Warning) bool { return slices.Contains(j.waived, w.Name) })
}

// unwaived names each warning that the user has not waived.
func (j *Job) unwaived(record Record) []string {
	var problems []string
	for _, warning := range record.Warnings {
		if !slices.Contains(j.waived, warning.Name) {
			problems = append(problems, fmt.Sprintf("%v (to accept that, add --waive %s)", warning, warning.Name))
		}
	}
	for _, pitfall := range j.pitfalls() {
		problems = append(problems, fmt.Sprintf("%s (to accept that, add --waive %s)", pitfall.Text, pitfall.Name))
	}
	return problems
}

// Review is what is wrong with a record.
type Review struct {
	// Problems is empty only if the job holds.
	Problems []string
	// Doubts says, by lemma, why the prover's verdict does not count.
	Doubts map[string]string
	// Notes says what could not be checked.
	Notes []string
}

// Review checks a record's verdicts against the goals, against its own traces, and against each other.
func (j *Job) Review(record Record) Review {
	r := Review{Problems: append(j.Judge(record), j.unwaived(record)...), Doubts: j.refuted(record)}
	_, unreadable := j.Checker()
	if unreadable != nil {
		r.Notes = append(r.Notes, "the traces are not checked: "+unreadable.Error())
	}
	pitfalls := j.pitfalls()
	for _, goal := range j.Goals {
		entry, _ := record.Lemma(goal.Name)
		switch err := j.CheckTrace(goal, entry); {
		case r.Doubts[goal.Name] != "":
			r.Problems = append(r.Problems, fmt.Sprintf("the prover calls %s %s, but %s", goal.Name, entry.Verdict, r.Doubts[goal.Name]))
		case err != nil:
			if r.Problems = append(r.Problems, err.Error()); entry.Verdict == goal.Want {
				r.Doubts[goal.Name] = "its trace does not show it"
			}
		case len(pitfalls) > 0 && entry.Verdict == prover.Verified:
			r.Doubts[goal.Name] = "the theory has a shape on which Tamarin is unsound: " + pitfalls[0].Name
		case unreadable == nil && len(entry.Story) > 0:
			r.Notes = append(r.Notes, "the trace of "+goal.Name+" is not checked: the trace checker cannot complete it")
		}
	}
	for _, goal := range j.Goals {
		if helper := j.unprovedHelper(record, goal, r.Doubts); helper != "" {
			r.Doubts[goal.Name] = "its proof assumes " + helper + ", which is not verified"
			r.Problems = append(r.Problems, goal.Name+" is unproved: "+r.Doubts[goal.Name])
		}
	}
	return r
}

// unprovedHelper names a lemma that the goal's proof assumes and that does not hold, or returns "".
func (j *Job) unprovedHelper(record Record, goal Goal, doubts map[string]string) string {
	if entry, _ := record.Lemma(goal.Name); !entry.isProof(goal) || doubts[goal.Name] != "" {
		return ""
	}
	for _, helper := range j.Outline.Assumed(goal.Name) {
		if assumed, _ := record.Lemma(helper.Name); assumed.Verdict != prover.Verified || doubts[helper.Name] != "" {
			return helper.Name
		}
	}
	return ""
}

// isProof reports whether the verdict speaks of all runs.
func (e Entry) isProof(goal Goal) bool {
	return e.Verdict == prover.Verified && !goal.Witness || e.Verdict == prover.Falsified && goal.Witness
}

// refuted evaluates every proved lemma on every trace of the record, and says which trace contradicts which proof.
// That finds a fault of the prover whatever its cause.
func (j *Job) refuted(record Record) map[string]string {
	refuted := map[string]string{}
	theory, unreadable := j.Checker()
	for _, source := range record.Lemmas {
		if unreadable != nil || len(source.Trace) == 0 {
			continue
		}
		history, notARun := trace.Run(theory, source.Trace)
		for _, goal := range j.Goals {
			entry, _ := record.Lemma(goal.Name)
			claim, ok := theory.Lemma(goal.Name)
			if notARun == nil && ok && entry.isProof(goal) && history.Satisfies(claim.Formula) == goal.Witness {
				refuted[goal.Name] = "the trace of " + source.Name + " refutes that"
			}
		}
	}
	return refuted
}
