package spthy

import (
	"strings"
	"testing"
)

func TestShapesThatTamarinMishandles(t *testing.T) {
	spell := strings.NewReplacer("noA", "(All #i. A() @ i ==> F)", "noB", "(All #j. B() @ j ==> F)", "someA", "(Ex #i. A() @ i)", "someB", "(Ex #j. B() @ j)")
	for formula, ignored := range map[string]bool{
		"noA | noB": true, "((noA | noB))": true, "someA ==> noB": true, "not (someA & someB)": true, "noA & (noA | noB)": true, "F": true,
		"(∀ #i. (A( ) @ #i) ⇒ (⊥)) ∨ (¬(∃ #j. B( ) @ #j))": true,
		"noA": false, "noA & noB": false, "not (someA | someB)": false, "noA | someB": false, "noA <=> noB": false, "T": false,
		"All x #i. A(x) @ i ==> x = 'a' | x = 'b'": false, "not (Ex #i. A() @ i & someB)": false, "All": false,
	} {
		source, err := FromText("t.spthy", `theory t begin restriction r: "`+spell.Replace(formula)+`" end`)
		if err != nil {
			t.Fatal(err)
		}
		outline, err := source.Outline()
		if err != nil {
			t.Fatal(err)
		}
		if r := outline.Restrictions[0]; r.Ignored() != ignored || r.UsesLast() {
			t.Errorf("%s: ignored is %t, and the use of last %t", formula, r.Ignored(), r.UsesLast())
		}
	}
}
