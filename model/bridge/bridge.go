// Package bridge ties the composed theory to the code, in both directions and without Tamarin.
//
// From model to code, each recorded attack and witness is carried out with real keys and messages.
// From code to model, a real store's log is checked to be a run of the theory. Both are tests of
// particular runs, not a proof that the code refines the model.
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
)

// composed is the theory that the code is tied to.
const composed = "composed"

// model is a theory with its mutants and records.
type model struct {
	*suite.Theory
	tree   fs.FS
	parsed *spthy.Theory
	// others holds the rest of the suite.
	others []*suite.Theory
}

func load(root string) (*model, error) {
	m := &model{tree: os.DirFS(root)}
	theories, err := suite.Load(m.tree)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(theories, func(t *suite.Theory) bool { return t.Name == composed })
	if at < 0 {
		return nil, fmt.Errorf("%s has no theory %s", suite.Dir, composed)
	}
	m.Theory = theories[at]
	m.others = slices.Delete(theories, at, at+1)
	m.parsed, err = m.Base.Source.Parse()
	return m, err
}

// script is a recorded trace, ready to play.
type script struct {
	moves []player.Move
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
	s.moves, err = player.Script(m.parsed, theory, entry.Trace)
	return s, err
}

func (m *model) attack(mutant *suite.Job) (script, error) {
	if mutant.Err != nil {
		return script{}, mutant.Err
	}
	return m.script(mutant, mutant.Goals[0].Name)
}

// Play carries out the recorded attack of the mutant id, from the source tree at root, on the code
// that this program was built with. It returns what happened, in the form that [Options.Mutant] must.
func Play(ctx context.Context, root, id string) ([]byte, error) {
	m, err := load(root)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(m.Mutants, func(job *suite.Job) bool { return job.Mutant == id })
	if at < 0 {
		return nil, fmt.Errorf("the theory %s has no mutant %s", composed, id)
	}
	attack, err := m.attack(m.Mutants[at])
	if err != nil {
		return nil, err
	}
	playback, err := player.Play(ctx, m.parsed, attack.moves)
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
