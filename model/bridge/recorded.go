package bridge

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/spec"
	"github.com/tac/tac/target"
)

// Recorded is one of Tamarin's attacks, ready to play on any target.
type Recorded struct {
	// Mechanism is the row of the table whose theory mutant the attack breaks.
	spec.Mechanism
	// Extensions names what a target needs beyond the paper's protocol, as [spec.Clause] names it.
	Extensions []string
	// Story has one line for each step.
	Story []string

	script player.Script
}

// RecordedAttacks reads every attack from the records of a source tree. It needs no Tamarin.
func RecordedAttacks(tree fs.FS) ([]Recorded, error) {
	models, err := load(tree)
	if err != nil {
		return nil, err
	}
	table, err := spec.Mechanisms(tree)
	if err != nil {
		return nil, err
	}
	var attacks []Recorded
	for _, m := range mutantsOf(models) {
		row := slices.IndexFunc(table, func(row spec.Mechanism) bool { return row.ID == m.ID })
		if row < 0 {
			return nil, fmt.Errorf("the theory mutant %s has no row in the table of mechanisms", m.Job().Name())
		}
		attack, err := m.attack()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Job().Name(), err)
		}
		recorded := Recorded{Mechanism: table[row], Story: attack.story, script: attack.Script}
		recorded.Extensions = map[string][]string{player.Series: {"Standing plans"}, player.Approval: {"Approval"}}[m.Name]
		if recorded.Clause == "D8" {
			recorded.Extensions = append(recorded.Extensions, "Shadow")
		}
		if attack.NeedsWindow() {
			recorded.Extensions = append(recorded.Extensions, "Window")
		}
		attacks = append(attacks, recorded)
	}
	return attacks, nil
}

// Breach is the error for a target that lets an attack through, or stops it for the wrong reason.
type Breach struct {
	// StoppedAt is the line of the story that the target did not take, or 0 if it took them all.
	StoppedAt         int
	StoppedBy, Detail string
	Expected          string
}

func (b *Breach) Error() string {
	if b.StoppedAt == 0 {
		return "the target took every step, and had to stop with " + b.Expected
	}
	return fmt.Sprintf("the target stopped step %d with %s (%s), and not with %s", b.StoppedAt, b.StoppedBy, b.Detail, b.Expected)
}

// Play carries out the attack on fresh targets, and returns nil if they stop it as the table says. Otherwise it
// returns a *[Breach], an error that wraps [target.ErrUnable], or one that kept the attack from being played.
func (r Recorded) Play(ctx context.Context, start target.Start) error {
	playback, err := player.Play(ctx, r.script, start)
	switch stop := playback.Stop; {
	case err != nil:
		return err
	case stop == nil:
		return &Breach{Expected: r.StoppedBy}
	case stop.Code != r.StoppedBy:
		return &Breach{stop.Step, stop.Code, stop.Detail, r.StoppedBy}
	}
	return nil
}
