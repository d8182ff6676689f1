package suite

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/prover"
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

// Unwaived names each warning that the user has not waived.
func (j *Job) Unwaived(record Record) []string {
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

// Doubt says why a lemma does not count as verified although Tamarin calls it so, or returns "".
func (j *Job) Doubt(record Record, goal Goal) string {
	entry, _ := record.Lemma(goal.Name)
	if entry.Verdict != prover.Verified {
		return ""
	}
	if pitfalls := j.pitfalls(); len(pitfalls) > 0 {
		return "the theory has a shape on which Tamarin is unsound: " + pitfalls[0].Name
	}
	if j.CheckTrace(goal, entry) != nil {
		return "its trace does not show it"
	}
	for _, helper := range j.Outline.Assumed(goal.Name) {
		if assumed, _ := record.Lemma(helper.Name); assumed.Verdict != prover.Verified && !goal.Witness {
			return "its proof assumes " + helper.Name + ", which is not verified"
		}
	}
	return ""
}
