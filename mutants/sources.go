package mutants

import (
	"context"

	"github.com/tac/tac/mutants/internal/derive"
)

// Change is a generated mutant as an edit of the source, for a checker that reads code instead of running it.
type Change struct {
	Name string
	File string // relative to the root, with slashes
	// The bytes from Start to End read as Replacement, unless one of the flags says otherwise.
	Start, End  int
	Replacement string
	LeftOut     bool // they are a value, which becomes the zero of its type
	OneTurn     bool // they are a loop, which ends after its first turn
}

// Changes lists the generated mutants.
func (b *Builder) Changes(ctx context.Context) ([]Change, error) {
	program, err := b.derived(ctx, "", nil)
	if err != nil {
		return nil, err
	}
	var all []Change
	for _, m := range program.Mutants {
		if m.Operator != derive.Written {
			all = append(all, Change{m.Name, m.File, m.Start, m.End, m.Replacement, m.Operator == derive.Field, m.Operator == derive.Loop})
		}
	}
	return all, nil
}
