package verify

import (
	_ "embed"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/model"
	"github.com/tac/tac/proptest"
)

//go:embed claims.yaml
var claimsYAML []byte

// claim is an entry of claims.yaml. Checks are properties and stages.
type claim struct {
	Claim  string   `yaml:"claim"`
	Lemmas []string `yaml:"lemmas"`
	Checks []string `yaml:"checks"`
	// InModel and InCode say what this run showed.
	InModel, InCode string `yaml:"-"`
}

const notShown = "not shown"

func (r *Report) claims() ([]claim, error) {
	var claims []claim
	if err := yaml.Unmarshal(claimsYAML, &claims); err != nil {
		return nil, err
	}
	for i, c := range claims {
		if len(c.Lemmas) > 0 {
			claims[i].InModel = r.proved(c.Lemmas)
		}
		switch {
		case len(c.Checks) == 0:
			claims[i].InCode = "assumed"
		case slices.ContainsFunc(c.Checks, func(check string) bool { return !r.passed(check) }):
			claims[i].InCode = notShown
		default:
			claims[i].InCode = "tested"
		}
	}
	return claims, nil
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
	label := "proved"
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
	return slices.ContainsFunc(r.Stages, func(s Stage) bool { return s.Name == check && s.Verdict == Passed })
}
