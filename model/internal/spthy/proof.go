package spthy

import (
	"errors"
	"strings"
)

// skipProof skips the proof script that may follow a lemma.
func (p *parser) skipProof() {
	for {
		switch p.peek() {
		case "simplify", "induction", "contradiction", "sorry", "by", "next", "qed", "SOLVED", "UNFINISHABLE":
			p.at++
		case "case":
			p.at += 2
		case "solve":
			size, _ := measureArguments(p.tokens[p.at+1:])
			p.at += 1 + size
		default:
			return
		}
	}
}

// Proofs returns the proof script of each lemma in a prover's output, by the lemma's name.
func Proofs(printed string) map[string]string {
	scripts := map[string]string{}
	output, err := FromText("output", printed)
	if err != nil {
		return scripts
	}
	outline, _ := output.Outline() // Output that cannot be read has no lemmas.
	for _, lemma := range outline.Lemmas {
		if len(lemma.proof) > 0 {
			last := lemma.proof[len(lemma.proof)-1]
			scripts[lemma.Name] = output.Files["output"][lemma.proof[0].offset : last.offset+len(last.text)]
		}
	}
	return scripts
}

// WithProofs returns the source with a proof script after each of the named lemmas. It fails if a script is anything
// more than that, so a prover that checks the scripts proves this very theory.
func (s *Source) WithProofs(scripts map[string]string) (*Source, error) {
	outline, err := s.Outline()
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, lemma := range outline.Lemmas {
		if script := scripts[lemma.Name]; strings.Contains(script, `"`) {
			return nil, errNoScript
		} else if script != "" && len(lemma.proof) == 0 && len(lemma.formula) > 0 {
			edits = append(edits, edit{lemma.formula[len(lemma.formula)-1], "\"\n" + script + "\n"})
		}
	}
	scripted, err := s.edited(edits)
	if err != nil {
		return nil, err
	}
	after, err := scripted.Outline()
	if err != nil || after.ModelFingerprint() != outline.ModelFingerprint() || len(after.Lemmas) != len(outline.Lemmas) {
		return nil, errNoScript
	}
	return scripted, nil
}

var errNoScript = errors.New("a proof script changes the theory")
