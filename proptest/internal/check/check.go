// Package check holds what all properties share: the failed assertion, and the named case.
package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Case is one small, deterministic run of a property. The mutation campaign remembers by its name
// which mutants it catches, and runs it once for each of them, so it should take milliseconds.
//
// Run returns a *[Violation] for a failed assertion. An error that it did not expect must be part of
// what it returns, because the campaign makes calls fail and looks for that failure there. Run closes
// all that it opens, and keeps its files in dir, which is empty and is removed afterwards.
type Case struct {
	Name string
	Run  func(ctx context.Context, dir string) error
}

// ErrUnavailable is wrapped by the error of a check that this system cannot run.
var ErrUnavailable = errors.New("this system cannot run it")

// Violation is a failed assertion. Any other error means that a run could not be judged.
type Violation struct {
	Step   int // of a scenario, counted from 1; 0 before the first step and after the last
	Detail string
	// Clauses are those of spec/protocol.md of which at least one is broken, if that is known.
	Clauses []string
}

func (v *Violation) Error() string {
	if len(v.Clauses) == 0 {
		return v.Detail
	}
	return v.Detail + " (clause " + strings.Join(v.Clauses, " or ") + ")"
}

// Violated makes a *[Violation].
func Violated(format string, args ...any) error {
	return &Violation{Detail: fmt.Sprintf(format, args...)}
}
