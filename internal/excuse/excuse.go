// Package excuse reads the files that say why a mutant cannot be caught. Each line is
//
//	KIND: MUTANT -- REASON
//
// Blank lines, and lines that start with #, are skipped.
package excuse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Excuse is one line of such a file.
type Excuse struct {
	Kind   string `json:"kind"`
	Mutant string `json:"-"`
	Reason string `json:"reason"`
	Line   int    `json:"line"`
}

func (e Excuse) String() string { return e.Kind + ": " + e.Reason }

// Parse returns a file's excuses by mutant. The error names every line that is not of the right form,
// has none of the given kinds, or excuses a mutant again.
func Parse(file string, text []byte, kinds ...string) (map[string]Excuse, error) {
	excuses := map[string]Excuse{}
	var problems []error
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		e, err := parseLine(line, kinds)
		if earlier, twice := excuses[e.Mutant]; err == nil && twice {
			err = fmt.Errorf("line %d excuses this mutant already", earlier.Line)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", file, i+1, err))
			continue
		}
		e.Line = i + 1
		excuses[e.Mutant] = e
	}
	return excuses, errors.Join(problems...)
}

func parseLine(line string, kinds []string) (Excuse, error) {
	kind, rest, _ := strings.Cut(strings.Join(strings.Fields(line), " "), ": ")
	mutant, reason, _ := strings.Cut(rest, " -- ")
	if mutant == "" || reason == "" {
		return Excuse{}, errors.New(`an excuse has the form "KIND: MUTANT -- REASON"`)
	}
	if !slices.Contains(kinds, kind) {
		return Excuse{}, fmt.Errorf("the kind %q is not one of %s", kind, strings.Join(kinds, ", "))
	}
	return Excuse{Kind: kind, Mutant: mutant, Reason: reason}, nil
}
