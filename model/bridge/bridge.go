// Package bridge ties the theories to the code, in both directions and without Tamarin.
//
// From model to code, each recorded attack and witness is carried out with real keys and messages.
// From code to model, a real store's log is checked to be a run of the composed theory. Both are
// tests of particular runs, not a proof that the code refines the model.
package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
	"github.com/tac/tac/target"
)

// model is a theory with its mutants and records.
type model struct {
	*suite.Theory
	tree   fs.FS
	parsed *spthy.Theory
}

// load reads the theories that are tied to the code, composed first.
func load(tree fs.FS) ([]*model, error) {
	theories, err := suite.Load(tree)
	if err != nil {
		return nil, err
	}
	var models []*model
	for _, name := range []string{player.Composed, player.Series, player.Approval} {
		at := slices.IndexFunc(theories, func(t *suite.Theory) bool { return t.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("%s has no theory %s", suite.Dir, name)
		}
		parsed, err := theories[at].Base.Source.Parse()
		if err != nil {
			return nil, err
		}
		models = append(models, &model{theories[at], tree, parsed})
	}
	return models, nil
}

// mutant is a theory mutant whose attack is played.
type mutant struct {
	*model
	suite.Patch
}

// mutantsOf lists one mutant for each mechanism. Where two theories have one, the first counts.
func mutantsOf(models []*model) []mutant {
	var mutants []mutant
	for _, m := range models {
		for _, patch := range m.Patches {
			if _, err := find(mutants, patch.ID); err != nil {
				mutants = append(mutants, mutant{m, patch})
			}
		}
	}
	return mutants
}

func find(mutants []mutant, id string) (mutant, error) {
	at := slices.IndexFunc(mutants, func(m mutant) bool { return m.ID == id })
	if at < 0 {
		return mutant{}, fmt.Errorf("no theory has a mutant %s", id)
	}
	return mutants[at], nil
}

// script is a recorded trace, ready to play.
type script struct {
	player.Script
	story []string
}

// script reads the trace that a job's record has for a lemma, and makes sure that it shows its verdict.
func (m *model) script(job *suite.Job, lemma string) (script, error) {
	record, err := job.Recorded(m.tree)
	if err != nil {
		return script{}, err
	}
	theory, err := job.Source.Parse()
	if err != nil {
		return script{}, err
	}
	entry, _ := record.Lemma(lemma) // a lemma without an entry has an empty trace, which shows nothing
	if err := trace.Shows(theory, entry.Trace, lemma); err != nil {
		return script{}, fmt.Errorf("the recorded trace of %s does not show its verdict: %w", lemma, err)
	}
	var s script
	if s.story, err = trace.Story(theory, entry.Trace); err != nil {
		return script{}, err
	}
	s.Script, err = player.Read(m.Name, m.parsed, theory, entry.Trace)
	return s, err
}

// lemma names the lemma that the mutant's attack breaks.
func (m mutant) lemma() string { return m.Job().Goals[0].Name }

func (m mutant) attack() (script, error) {
	if m.Job().Err != nil {
		return script{}, m.Job().Err
	}
	return m.script(m.Job(), m.lemma())
}

// Play carries out the recorded attack of the mutant id, from the source tree at root, on the code
// that this program was built with. It returns what happened, in the form that [Options.Mutant] must.
func Play(ctx context.Context, root, id string) ([]byte, error) {
	models, err := load(os.DirFS(root))
	if err != nil {
		return nil, err
	}
	m, err := find(mutantsOf(models), id)
	if err != nil {
		return nil, err
	}
	attack, err := m.attack()
	if err != nil {
		return nil, err
	}
	playback, err := player.Play(ctx, attack.Script, target.OnDisk)
	if err != nil {
		return nil, err
	}
	return json.Marshal(playback)
}

// conforms checks that the steps are a run of the theory, and that every universal lemma is true of it.
func (m *model) conforms(steps []trace.Step) error {
	history, err := trace.Run(m.parsed, steps)
	if err != nil {
		return err
	}
	for _, lemma := range m.parsed.Lemmas {
		if !lemma.Witness && !history.Satisfies(lemma.Formula) {
			return fmt.Errorf("the lemma %s is false", lemma.Name)
		}
	}
	return nil
}
