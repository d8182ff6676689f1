package spthy

import (
	"slices"
	"testing"
)

// A lemma that is out of a change's reach is said to hold without a prover, so a reach that is too short hides an attack.
func TestADroppedRestrictionReachesEveryRuleThatItHeldBack(t *testing.T) {
	const rules = `
		rule Login: [ In('password') ] --[ Admin() ]-> [ ]
		rule Tick: [ ] --[ Ticked() ]-> [ ]
		rule Idle: [ ] --[ Idled() ]-> [ ]`
	for formula, want := range map[string][]string{
		"All #i. Ticked() @ i ==> F":                                        {"Ticked/0"},
		"All #i. K('password') @ i ==> F":                                   {"Admin/0"},
		"(All #i. Ticked() @ i ==> F) & (All #i. KU('password') @ i ==> F)": {"Admin/0", "Ticked/0"},
		"(All #i. Ticked() @ i ==> F) & 'no run' = 'has this'":              nil,
		"All #i. Ticked() @ i ==> Ex #j. Idled() @ j & j < i":               nil,
	} {
		source, err := FromText("t.spthy", `theory t begin restriction r: "`+formula+`"`+rules+" end")
		if err != nil {
			t.Fatal(err)
		}
		theory, err := source.Parse()
		if err != nil {
			t.Fatal(err)
		}
		if theory.SurvivesRemoval() != (want != nil) {
			t.Errorf("%s: the reach should count only under a restriction that forbids patterns", formula)
		}
		outline, _ := source.Outline()
		reach := outline.Reach(Change{Operator: DropRestriction, Subject: "r"})
		if want != nil && !slices.Equal(reach, slices.Concat(attackerActions, want)) {
			t.Errorf("%s: the reach is %q", formula, reach)
		}
	}
}
