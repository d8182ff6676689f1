package player

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
	"github.com/tac/tac/target"
)

// witness is a recorded run of a theory, which a test may edit before it is played.
type witness struct {
	name   string
	source *spthy.Source
	steps  []trace.Step
}

func recorded(t *testing.T, name, lemma string) witness {
	t.Helper()
	tree := os.DirFS("../../..")
	source, err := spthy.Load(tree, suite.Dir+"/"+name+".spthy")
	require.NoError(t, err)
	job := suite.NewJob(name, source)
	record, err := job.Recorded(tree)
	require.NoError(t, err)
	entry, ok := record.Lemma(lemma)
	if !ok {
		t.Fatalf("%s has no witness %s", name, lemma)
	}
	return witness{name, job.Source, entry.Trace}
}

// edited parses the theory with every old text replaced.
func (w witness) edited(t *testing.T, old, replacement string) *spthy.Theory {
	t.Helper()
	text := w.source.Files[w.source.Main]
	if !strings.Contains(text, old) {
		t.Fatalf("the theory has no %q", old)
	}
	source, err := w.source.With(map[string][]byte{w.source.Main: []byte(strings.ReplaceAll(text, old, replacement))})
	require.NoError(t, err)
	theory, err := source.Parse()
	require.NoError(t, err)
	return theory
}

// set gives a variable a value in every step of a rule, or of all rules if none is named.
func (w witness) set(rule, variable string, value *spthy.Term) {
	for _, step := range w.steps {
		if rule == "" || step.Rule == rule {
			step.With[variable] = value
		}
	}
}

func (w witness) play(t *testing.T, base, mutant *spthy.Theory) (Playback, error) {
	script, err := Read(w.name, base, mutant, w.steps)
	if err != nil {
		return Playback{}, err
	}
	return Play(t.Context(), script, target.OnDisk)
}

func wantInexpressible(t *testing.T, err error, what string) {
	t.Helper()
	if lacks, ok := errors.AsType[*Inexpressible](err); !ok || !strings.Contains(lacks.What, what) {
		t.Errorf("want the player to say that it cannot express %s, got %v", what, err)
	}
}

func TestAFieldThatNoRealMessageHasIsNamed(t *testing.T) {
	for _, c := range []struct{ theory, lemma, tuple string }{
		{Composed, "effect_can_happen", "'TAC-Grants-v1', 'agents',"},
		{Composed, "effect_can_happen", "'TAC-Grants-v1', 'observers',"},
		{Composed, "effect_can_happen", "'TAC-Plan-v1',"},
		{Composed, "effect_can_happen", "'TAC-Plan-v1', 'visits',"},
		{Composed, "effect_can_happen", "'TAC-Request-v1',"},
		{Composed, "effect_can_happen", "'TAC-Evidence-v1',"},
		{Series, "second_episode_takes_over", "'TAC-Series-v1',"},
		{Series, "second_episode_takes_over", "'TAC-Binding-v1',"},
	} {
		t.Run(c.tuple, func(t *testing.T) {
			w := recorded(t, c.theory, c.lemma)
			same := w.edited(t, c.tuple, c.tuple)
			if playback, err := w.play(t, same, same); err != nil || playback.Stop != nil {
				t.Fatalf("the witness itself gives %v and %v", playback.Stop, err)
			}

			w.set("", "purpose", spthy.Atom(spthy.Public, "purpose"))
			wider := w.edited(t, c.tuple, c.tuple+" $purpose,")
			_, err := w.play(t, wider, wider)
			wantInexpressible(t, err, "the field purpose")
			_, err = w.play(t, same, wider)
			wantInexpressible(t, err, "whose form the mutant changes")
		})
	}
}

func TestAValueThatNoRealMessageHasIsNamed(t *testing.T) {
	late := spthy.Atom(spthy.Constant, "0")
	for range maxVisit + 1 {
		late = spthy.Apply("succ", late)
	}
	other := spthy.Atom(spthy.Public, "other")
	for _, c := range []struct {
		theory, lemma, rule, variable string
		value                         *spthy.Term
		want                          string
	}{
		{Composed, "effect_can_happen", "Admit_Request", "visit", late, "which no plan has"},
		{Composed, "effect_can_happen", "Admit_Request", "aud", other, "which the trace has not started"},
		{Composed, "effect_can_happen", "Run_Sink", "act", other, "an action that changes"},
		{Series, "bound_slot_can_fill", "Admit_Request", "number", other, "the episode number $other"},
	} {
		w := recorded(t, c.theory, c.lemma)
		theory, err := w.source.Parse()
		require.NoError(t, err)
		w.set(c.rule, c.variable, c.value)
		_, err = w.play(t, theory, theory)
		wantInexpressible(t, err, c.want)
	}
}

func TestARuleWithoutAMeaningIsNamed(t *testing.T) {
	w := recorded(t, Composed, "effect_can_happen")
	base, err := w.source.Parse()
	require.NoError(t, err)
	renamed := w.edited(t, "rule Run_Sink", "rule Run_Tool")
	w.steps[slices.IndexFunc(w.steps, func(step trace.Step) bool { return step.Rule == "Run_Sink" })].Rule = "Run_Tool"

	_, err = w.play(t, renamed, renamed)
	wantInexpressible(t, err, "the rule Run_Tool of the theory composed")
	_, err = w.play(t, base, renamed)
	wantInexpressible(t, err, "the rule Run_Tool, which is the mutant's own")
}
