package proof

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/harness/proof/internal/smt"
)

const (
	recordFile = specDir + "/record.txt"
	renewHint  = "install z3, and run `tacverify prove gate --record`"
)

// record is what a solver answered, by the SHA-256 of each query's text. Its file has the solver's name on the first
// line, and then a digest and an answer on each.
type record struct {
	solver  string
	answers map[string]smt.Answer
}

func readRecord(root string) (record, error) {
	text, err := os.ReadFile(filepath.Join(root, recordFile))
	solver, lines, _ := strings.Cut(string(text), "\n")
	r := record{strings.TrimSpace(solver), map[string]smt.Answer{}}
	for line := range strings.Lines(lines) {
		digest, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		r.answers[digest] = smt.Answer(answer)
	}
	if os.IsNotExist(err) {
		return r, nil
	}
	return r, err
}

func recordOf(report *Report) record {
	r := record{report.Solver, map[string]smt.Answer{}}
	for _, t := range report.Theorems {
		maps.Copy(r.answers, t.answers)
	}
	return r
}

func (r record) within(other record) bool {
	for digest, answer := range r.answers {
		if other.answers[digest] != answer {
			return false
		}
	}
	return true
}

func (r record) write(root string) error {
	text := fmt.Appendln(nil, r.solver)
	for _, digest := range slices.Sorted(maps.Keys(r.answers)) {
		text = fmt.Appendln(text, digest, r.answers[digest])
	}
	return os.WriteFile(filepath.Join(root, recordFile), text, 0o644)
}
