package suite

import (
	"strings"
	"testing"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

func TestReview(t *testing.T) {
	const theory = `theory t begin
		rule Go: [ ] --[ Went() ]-> [ ]
		lemma never [reuse]: "All #i. Went() @ i ==> F"
		lemma later: "All #i #j. Went() @ i & Went() @ j ==> #i = #j"
		lemma goes: exists-trace "Ex #i. Went() @ i"
		end`
	once := []trace.Step{{Rule: "Go"}}
	proved := func(name string) Entry { return Entry{Name: name, Verdict: prover.Verified} }
	attacked, witnessed := Entry{Name: "never", Verdict: prover.Falsified, Trace: once}, Entry{Name: "goes", Verdict: prover.Verified, Trace: once}
	expected := strings.NewReplacer("lemma never", "// expect: falsified\nlemma never")
	for _, test := range []struct {
		theory  string
		entries []Entry
		want    string
	}{
		{theory, []Entry{proved("never"), proved("later"), witnessed}, "the prover calls never verified, but the trace of goes refutes that; " +
			"later is unproved: its proof assumes never, which is not verified"},
		{expected.Replace(theory), []Entry{attacked, proved("later"), witnessed}, "later is unproved: its proof assumes never, which is not verified"},
		{expected.Replace(strings.Replace(theory, " [reuse]", "", 1)), []Entry{attacked, proved("later"), witnessed}, ""},
		{strings.NewReplacer(" [reuse]", "", "lemma never", "// expect: falsified\nlemma never", "lemma goes", "// expect: falsified\nlemma goes").Replace(theory),
			[]Entry{attacked, proved("later"), {Name: "goes", Verdict: prover.Falsified}}, "the prover calls goes falsified, but the trace of never refutes that"},
	} {
		source, err := spthy.FromText("t.spthy", test.theory)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(NewJob("t", source).Review(Record{Lemmas: test.entries}).Problems, "; "); got != test.want {
			t.Errorf("the problems are %q, and should be %q", got, test.want)
		}
	}
}
