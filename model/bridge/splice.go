package bridge

import (
	"context"
	"fmt"

	"github.com/tac/tac/model/campaign"
	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/target"
)

// Splice is the attack on a mutant whose signatures leave a field out, played on the real code.
type Splice struct {
	// Mutant is the theory's name and the derived mutant's.
	Mutant string `json:"mutant"`
	// Refused names the real fields in which the attacker's change made the code refuse the signature.
	Refused []string `json:"refused,omitempty"`
	Problem string   `json:"problem,omitempty"`
}

// replaySplices plays the recorded attack on each mutant that leaves a field out of a signed message.
func (m *model) replaySplices(ctx context.Context, root string, start target.Start) ([]Splice, error) {
	changes, _ := m.Base.Outline.Changes()
	options, fields := campaign.Options{Theory: m.Name, Recorded: true}, map[string]string{}
	for _, change := range changes {
		if change.Operator == spthy.LeaveOut {
			options.Only, fields[change.Name] = append(options.Only, change.Name), change.Field
		}
	}
	report, err := campaign.Run(ctx, root, options)
	if err != nil {
		return nil, err
	}
	var splices []Splice
	if err := report.Err(); err != nil {
		splices = append(splices, Splice{Mutant: m.Name, Problem: err.Error()})
	}
	for _, mutant := range report.With(campaign.Caught) {
		splice := Splice{Mutant: m.Name + "/" + mutant.Name}
		splice.Refused, err = m.replaySplice(ctx, mutant, fields[mutant.Name], start)
		splice.Problem = problem(err)
		splices = append(splices, splice)
	}
	return splices, ctx.Err()
}

func (m *model) replaySplice(ctx context.Context, mutant campaign.Mutant, field string, start target.Start) ([]string, error) {
	script, err := player.Read(m.Name, m.parsed, m.parsed, mutant.Attacks[0].Steps)
	if err != nil {
		return nil, err
	}
	playback, err := player.Play(ctx, script.WithoutSignatureOn(m.parsed.Rule(mutant.Rule), field), start)
	switch {
	case err != nil:
		return nil, err
	case playback.Stop != nil:
		return playback.Refused, fmt.Errorf("the real code %w", playback.Stop)
	case len(playback.Refused) == 0:
		return nil, fmt.Errorf("no real field stands for %s", field)
	}
	return playback.Refused, nil
}
