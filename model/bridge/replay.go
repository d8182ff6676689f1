package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/target"
)

// Attack is one recorded attack, played on the real code and on the paired Go mutant.
type Attack struct {
	ID    string   `json:"id"`
	Lemma string   `json:"lemma,omitempty"`
	Story []string `json:"story,omitempty"`
	// StoppedAt is the line of Story that the real code did not take, and StoppedBy its reason code.
	StoppedAt int    `json:"stopped_at,omitempty"`
	StoppedBy string `json:"stopped_by,omitempty"`
	Detail    string `json:"detail,omitempty"`
	Expected  string `json:"expected,omitempty"`
	// BreaksMutant says that the Go mutant took every step, and that Lemma is false of what it did.
	BreaksMutant bool `json:"breaks_mutant"`
	// NotReplayed says what the player could not express. That is a Problem too.
	NotReplayed string `json:"not_replayed,omitempty"`
	Problem     string `json:"problem,omitempty"`
}

// Witness is one witness trace, played on the real code.
type Witness struct {
	Lemma   string `json:"lemma"`
	Steps   int    `json:"steps"`
	Problem string `json:"problem,omitempty"`
}

func (m *model) events(playback player.Playback) (abstract.Run, error) {
	switch m.Name {
	case player.Series:
		return abstract.Series(m.parsed, playback.Logs...)
	case player.Approval:
		return abstract.Approval(m.parsed, playback.Logs...)
	}
	return abstract.Composed(m.parsed, abstract.Roles(), playback.Logs...)
}

// playClean plays a script on the real code, whose doings must be a run of the unmutated theory.
func (m *model) playClean(ctx context.Context, s script) (player.Playback, abstract.Run, error) {
	playback, err := player.Play(ctx, s.Script, target.OnDisk)
	if err != nil {
		return player.Playback{}, abstract.Run{}, err
	}
	events, err := m.events(playback)
	if err != nil {
		return playback, events, err
	}
	if err := m.conforms(events.Steps); err != nil {
		return playback, events, fmt.Errorf("what the real code did is no run of the theory: %w", err)
	}
	return playback, events, nil
}

// replay fills in the result as far as the attack gets.
func (m mutant) replay(ctx context.Context, attack script, options Options, result *Attack) error {
	result.Lemma, result.Story = m.lemma(), attack.story
	clean, _, err := m.playClean(ctx, attack)
	if err != nil {
		return err
	}
	if clean.Stop == nil {
		// What the code did is a run of the theory, and the lemma is true of it. So it was not the attack.
		return &player.Inexpressible{
			Step: len(attack.Moves), What: "what breaks " + result.Lemma + ": the real messages differ from the trace's",
		}
	}
	result.StoppedAt, result.StoppedBy, result.Detail = clean.Stop.Step, clean.Stop.Code, clean.Stop.Detail
	if result.StoppedBy != result.Expected {
		return fmt.Errorf("the real code %w, but spec/mechanisms.yaml expects %q", clean.Stop, result.Expected)
	}

	output, err := options.Mutant(ctx, result.ID)
	if err != nil {
		return fmt.Errorf("the Go mutant did not run: %w", err)
	}
	var mutated player.Playback
	if err := json.Unmarshal(output, &mutated); err != nil {
		return fmt.Errorf("the Go mutant's output is unreadable: %w", err)
	}
	if mutated.Stop != nil {
		return fmt.Errorf("the Go mutant does not let the attack through: it %w", mutated.Stop)
	}
	events, err := m.events(mutated)
	if err != nil {
		return fmt.Errorf("the Go mutant's log: %w", err)
	}
	if lemma, _ := m.parsed.Lemma(result.Lemma); events.History.Satisfies(lemma.Formula) {
		return fmt.Errorf("the Go mutant refused nothing, yet %s is true of what it did", result.Lemma)
	}
	result.BreaksMutant = true
	return nil
}

// replayWitness returns the logs of the run too, for the negative controls.
func (m *model) replayWitness(ctx context.Context, result *Witness) ([]abstract.Log, error) {
	witness, err := m.script(m.Base, result.Lemma)
	if err != nil {
		return nil, err
	}
	result.Steps = len(witness.Moves)
	playback, events, err := m.playClean(ctx, witness)
	if err != nil {
		return nil, err
	}
	if playback.Stop != nil {
		return nil, fmt.Errorf("the real code %w", playback.Stop)
	}
	if lemma, _ := m.parsed.Lemma(result.Lemma); !events.History.Satisfies(lemma.Formula) {
		return nil, errors.New("the real code refused nothing, yet the witness is false of what it did")
	}
	return playback.Logs, nil
}
