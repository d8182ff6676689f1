package bridge

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
)

// Checker checks real logs against the composed theory, and keeps the tally. It is safe for
// concurrent use.
type Checker struct {
	model *model

	mu     sync.Mutex
	result Conformance
}

// Conformance is what a [Checker] found.
type Conformance struct {
	// Runs counts the logs with a message in an episode of the theory's shape, and Steps their steps.
	Runs  int `json:"runs"`
	Steps int `json:"steps"`
	// Skipped counts the other logs.
	Skipped  int       `json:"skipped"`
	Controls []Control `json:"controls"`
	Problems []string  `json:"problems,omitempty"`
}

// maxProblems keeps one fault that shows in every run from flooding the report.
const maxProblems = 5

// NewChecker reads the theory from the source tree at root.
func NewChecker(root string) (*Checker, error) {
	models, err := load(os.DirFS(root))
	if err != nil {
		return nil, err
	}
	return newChecker(models[0]), nil
}

func newChecker(composed *model) *Checker {
	c := &Checker{model: composed}
	for _, corruption := range corruptions {
		c.result.Controls = append(c.result.Controls, Control{Name: corruption.name})
	}
	return c
}

// Add checks the whole log of one store, whose root key is given, and adds it to the tally.
func (c *Checker) Add(root *wire.PublicKey, records []wire.Record) {
	log := abstract.Log{Root: abstract.KeyOf(root), Records: records}
	steps, err := c.model.check(log)
	if err == nil && steps > 0 {
		c.control(log)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && steps == 0 {
		c.result.Skipped++
		return
	}
	c.result.Runs++
	c.result.Steps += steps
	if err != nil && len(c.result.Problems) < maxProblems {
		c.result.Problems = append(c.result.Problems, fmt.Sprintf("a log of %d records is no run of the theory: %v", len(records), err))
	}
}

// check returns how many steps a log has as a run of the theory, or 0 if none of them takes a message.
// Episodes with different lists of roles are checked apart, since the theory's roles are constants.
func (m *model) check(log abstract.Log) (int, error) {
	entries, err := log.Parse()
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(entries, func(e abstract.Entry) bool { return e.Body.Kind() == wire.KindApproval }) {
		return 0, nil // The composed theory has no approvals.
	}
	steps := 0
	for _, roles := range abstract.RoleLists(entries) {
		run, err := abstract.Composed(m.parsed, roles, log)
		if err != nil {
			return 0, err
		}
		if err := m.conforms(run.Steps); err != nil {
			return 0, err
		}
		for _, step := range run.Steps {
			if step.Rule == "Admit_Request" {
				steps += len(run.Steps)
				break
			}
		}
	}
	return steps, nil
}

// Result returns the tally so far. Its Problems include having checked no run, and any negative
// control that was not rejected.
func (c *Checker) Result() Conformance {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := c.result
	result.Controls, result.Problems = slices.Clone(result.Controls), slices.Clone(result.Problems)
	if result.Runs == 0 {
		result.Problems = append(result.Problems, fmt.Sprintf("no run was checked: none of %d logs has the theory's shape", result.Skipped))
	}
	for _, control := range result.Controls {
		switch {
		case control.Tried == 0:
			result.Problems = append(result.Problems, fmt.Sprintf("the control %q fitted no log, so it was not run", control.Name))
		case control.Rejected < control.Tried:
			result.Problems = append(result.Problems, fmt.Sprintf("the checker passed a corrupted log: %s", control.Name))
		}
	}
	return result
}
