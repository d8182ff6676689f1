package verify

import (
	_ "embed"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/model"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/proptest"
)

//go:embed claims.yaml
var claimsYAML []byte

// claim is an entry of claims.yaml. Lemmas are Tamarin's, Theorems are the gate's, Worlds are the exploration's, and
// Checks are properties, stages, and Go tests that a mechanism names.
type claim struct {
	Claim    string   `yaml:"claim"`
	Lemmas   []string `yaml:"lemmas"`
	Theorems []string `yaml:"theorems"`
	Worlds   []string `yaml:"worlds"`
	Checks   []string `yaml:"checks"`
	// InModel and InCode say what this run showed.
	InModel, InCode string `yaml:"-"`
}

// What a run can show of the code, strongest first.
const (
	proved   = "proved"
	explored = "exhaustive within bounds"
	tested   = "tested"
	assumed  = "assumed"
	notShown = "not shown"
)

func (r *Report) claims() ([]claim, error) {
	var claims []claim
	if err := yaml.Unmarshal(claimsYAML, &claims); err != nil {
		return nil, err
	}
	for i, c := range claims {
		if len(c.Lemmas) > 0 {
			claims[i].InModel = r.proved(c.Lemmas)
		}
		claims[i].InCode = r.inCode(c)
	}
	return claims, nil
}

// inCode gives a claim its strongest label, and only if all that it rests on holds.
func (r *Report) inCode(c claim) string {
	switch {
	case slices.ContainsFunc(c.Theorems, func(name string) bool { return r.Gate == nil || !r.Gate.Proved(name) }),
		slices.ContainsFunc(c.Worlds, func(name string) bool { return r.Machine == nil || !r.Machine.Holds(name) }),
		slices.ContainsFunc(c.Checks, func(check string) bool { return !r.passed(check) }):
		return notShown
	case len(c.Theorems) > 0 && r.Gate.Recorded:
		return string(Recorded)
	case len(c.Theorems) > 0:
		return proved
	case len(c.Worlds) > 0:
		return explored
	case len(c.Checks) > 0:
		return tested
	}
	return assumed
}

// lemma finds THEORY/LEMMA, with the run that gave its verdict.
func (r *Report) lemma(name string) (model.Lemma, model.Theory) {
	if r.Proofs != nil {
		for _, theory := range r.Proofs.Theories {
			for _, lemma := range theory.Lemmas {
				if theory.Name+"/"+lemma.Name == name {
					return lemma, theory
				}
			}
		}
	}
	return model.Lemma{}, model.Theory{}
}

func (r *Report) proved(lemmas []string) string {
	label := proved
	for _, name := range lemmas {
		lemma, theory := r.lemma(name)
		if lemma.Verdict != "verified" || len(theory.Problems) > 0 {
			return notShown
		}
		if theory.Origin == model.Recorded {
			label = string(Recorded)
		}
	}
	return label
}

func (r *Report) passed(check string) bool {
	if r.Properties != nil && slices.Contains(r.Properties.With(proptest.Passed), check) {
		return true
	}
	// A test that has caught its mechanism's mutant has passed on the clean code.
	caught := func(m mutants.Result) bool { return m.Property == check && m.Verdict == mutants.Caught }
	if r.Mutants != nil && !slices.Contains(proptest.Names(), check) && slices.ContainsFunc(r.Mutants.Results, caught) {
		return true
	}
	return slices.ContainsFunc(r.Stages, func(s Stage) bool { return s.Name == check && s.Verdict == Passed })
}
