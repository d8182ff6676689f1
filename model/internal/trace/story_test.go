package trace

import (
	"slices"
	"testing"

	"github.com/tac/tac/model/internal/spthy"
)

func TestAPlainStoryShowsWhatTheAttackerBuilt(t *testing.T) {
	n, sk, a := spthy.Atom(spthy.Fresh, "n"), spthy.Atom(spthy.Fresh, "sk"), spthy.Atom(spthy.Public, "A")
	fact := func(name string, args ...*spthy.Term) []spthy.Fact { return []spthy.Fact{{Name: name, Args: args}} }
	pk, power := spthy.Apply("pk", sk), spthy.Apply("exp", spthy.Apply("g"), spthy.Apply("Mult", n, sk))
	got := PlainStory([]Instance{
		{Rule: "Key", Conclusions: fact("Out", pk)},
		{Rule: "Leak", Conclusions: fact("Out", spthy.Tuple(n, power))},
		{Rule: "Take", Premises: fact("In", spthy.Apply("aenc", spthy.Tuple(a, n), pk)), Actions: append(fact("Eq", n, n), fact("Accept", a, a)...)},
	})
	want := []string{"Leak: sends <~n, g^(~n*~sk)>", "Take: Accept($A, $A) (the attacker builds aenc(<$A, ~n>, pk(~sk)) from ~n of step 1)"}
	if !slices.Equal(got, want) {
		t.Errorf("the story is %q, and should be %q", got, want)
	}
}
