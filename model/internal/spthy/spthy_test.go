package spthy

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func parse(items string) (*Theory, error) {
	source, err := FromText("t.spthy", "theory t begin\nbuiltins: signing, hashing\n"+items+"\nend")
	if err != nil {
		return nil, err
	}
	return source.Parse()
}

func value(t *testing.T, text string) *Term {
	t.Helper()
	var term Term
	if err := term.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return &term
}

func TestTermsReduceAndPrint(t *testing.T) {
	theory, err := parse(`builtins: asymmetric-encryption
		functions: blind/2, unblind/2
		equations: unblind(sign(blind(m, r), k), r) = sign(m, k)`)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"<a, <$b.1, ~c>>":                     "<a, $b.1, ~c>",
		"<<a, 'b c'>, h(x)>":                  "<<a, 'b c'>, h(x)>",
		"verify(sign(m, ~k), m, pk(~k))":      "true()",
		"verify(sign(m, ~k), n, pk(~k))":      "verify(sign(m, ~k), n, pk(~k))",
		"verify(sign(m, ~k), m, pk(~other))":  "verify(sign(m, ~k), m, pk(~other))",
		"<fst(<a, b>), snd(<a, b>), fst(~c)>": "<a, b, fst(~c)>",
		"adec(aenc{a, b}pk(~k), ~k)":          "<a, b>",
		"adec(aenc(a, pk(~k)), ~j)":           "adec(aenc(a, pk(~k)), ~j)",
		"unblind(sign(blind(m, ~r), ~k), ~r)": "sign(m, ~k)",
		"b + (a ++ fst(<c + a, d>))":          "Union(a, a, b, c)",
		"%1 %+ 1:nat":                         "NatPlus(tone(), tone())",
	} {
		if got := theory.Normal(value(t, text)).String(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "<>", "pair(a)", "f(a", "a b"} {
		if new(Term).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was read as a term", text)
		}
	}
}

func TestFormulas(t *testing.T) {
	var history History
	history.Append([]Fact{{"A", []*Term{value(t, "'x'")}}})
	history.Append([]Fact{{"B", []*Term{value(t, "<'x', h('y')>")}}, {"A", []*Term{value(t, "'y'")}}})
	history.Append([]Fact{{"Bag", []*Term{value(t, "'a' + 'b' + 'b'")}}, {"Count", []*Term{value(t, "%1 %+ %1")}}})
	for formula, want := range map[string]bool{
		"Ex x y #i. Bag(x + x + y) @ i & y = 'a'":                  true,
		"Ex x #i. Bag(x + x) @ i":                                  false,
		"Ex x y #i. Bag(x + y) @ i & x = 'b' + 'a'":                true,
		"Ex x #i. Bag('a' + 'b' + 'b' + x) @ i":                    false,
		"All m #i. Bag(m) @ i ==> ('b' + 'b') (<) m":               true,
		"All m #i. Bag(m) @ i ==> m (<) m":                         false,
		"All m #i. Bag(m) @ i ==> 'a' + 'b' << m":                  true,
		"All m #i. B(m) @ i ==> 'y' ⊏ m & not (m ⊏ m)":             true,
		"All %n #i. Count(%n) @ i ==> Ex %m. %n = %m %+ %1":        true,
		"All %n #i. Count(%n) @ i ==> %n ⊏ %1":                     false,
		"Ex %n #i. Bag(%n) @ i":                                    false,
		"∀ x. ∀ #i. (A( x ) @ #i) ⇒ ¬(x = 'z') ∨ ⊥":                true,
		"Ex #i. A('y') @ i & Before('x', #i)":                      true,
		"Ex #i. A('x') @ i & Before('y', #i)":                      false,
		"Ex #i. B(<'x', twice('y')>) @ i":                          false,
		"Ex x #i. A(x) @ i & twice(x) = h(h('x'))":                 true,
		"Ex x #i. A(x) @ i":                                        true,
		"Ex #i. A('z') @ #i":                                       false,
		"Ex ~x #i. A(~x) @ i":                                      false,
		"Ex x #i. B(<x, x>) @ i":                                   false,
		"All x #i. C(x) @ i ==> F":                                 true,
		"All x #i. not A(x) @ i":                                   false,
		"All x y #i #j. A(x) @ i & A(y) @ j ==> #i = #j":           false,
		"All x #i #j. A(x) @ i & A(x) @ j ==> #i = #j":             true,
		"All x y #i. B(<x, y>) @ i ==> Ex #j. A(x) @ j & j < i":    true,
		"All x y #i. B(<x, h(y)>) @ i ==> Ex #j. A(y) @ j & j < i": false,
		"All x y #i. B(<x, h(y)>) @ i ==> A(y) @ i":                true,
		"All m #i. B(m) @ i ==> Ex x y. m = <x, h(y)> & y = 'y'":   true,
		"All m #i. B(m) @ i ==> Ex x. h(x) = m":                    false,
		"Ex x #i. B(x) @ i & (Ex x #i. A(x) @ i)":                  true,
		"Ex #i #j. j < i & A('x') @ i & A('y') @ j":                false,
		"T | F & F":       true,
		"T | F ==> F":     false,
		"F ==> F ==> F":   true,
		"not F & F":       false,
		"F <=> F":         true,
		"F ==> T <=> F":   false,
		"not (T & not T)": true,
	} {
		theory, err := parse(`builtins: multiset, natural-numbers
			macros: twice(x) = h(h(x))
			predicates: Before(x, #i) <=> Ex #j. A(x) @ j & j < i
			lemma l: "` + formula + `"`)
		if err != nil {
			t.Errorf("%s: %v", formula, err)
		} else if got := history.Satisfies(theory.Lemmas[0].Formula); got != want {
			t.Errorf("%s is %t", formula, got)
		}
	}
}

func TestRefusesWhatItDoesNotRead(t *testing.T) {
	for items, want := range map[string]string{
		"builtins: diffie-hellman":                                        "t.spthy:3: the builtin diffie-hellman is outside the subset",
		"equations: h(x) = h(h(x))":                                       "does not make its term smaller",
		"functions: f/1 [destructor]":                                     `"destructor"`,
		"rule R: [ In(a ^ b) ] --> []":                                    `"^"`,
		"rule R: [ K(a) ] --> []":                                         "the fact K in a rule",
		`lemma l: "All x #i. A(fst(x)) @ i ==> F"`:                        "a term that an equation can change",
		`lemma l: "All x #i. A(h(x)) @ i ==> F" equations: h(<x, y>) = x`: "after a formula",
		"rule R: [ In(f(a)) ] --> []":                                     "f/1 is not declared",
		"rule R: [ In(a), Fr(~a) ] --> []":                                "both a and ~a",
		"rule R: [ In() ] --> []":                                         "In takes one argument",
		`lemma l: "All x #i. KD(x) @ i ==> F"`:                            "KD() is outside",
		`lemma l: "All x #i. A(x) @ i ==> last(#i)"`:                      "last() is outside",
		`lemma l: "All x #i. A(x) @ i ==> P(x)"`:                          "the predicate P",
		`lemma l: "All x y. x = y"`:                                       "no action guards",
		`lemma l: "Ex x #i. A(x) @ i | B(x) @ i"`:                         "no action guards",
		`lemma l: "All #i. A(x) @ i ==> F"`:                               "no quantifier binds x",
		`lemma l: "All x y #i. A(x, y) @ i ==> x < y"`:                    "a message in place of a time point",
		"/* open /* nested */":                                            "never ends",
	} {
		if _, err := parse(items); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want an error with %q, got %v", items, want, err)
		}
	}
}

const outlined = `theory t begin
#include "rules.inc"
text{* lemma in_a_comment: "F" *}
tactic: first
presort: s
prio:
  regex "lemma \(" | regex "x"
// Far above.

// What it
// means.
lemma a [reuse, use_induction]: "All x #i. A(x, <x, x>) @ i ==> not (Ex #j. B() @ j)" // not this
lemma b [use_induction, reuse]: exists-trace "Ex x #i. Gone(x) @ i"
lemma c [reuse]: "T"
lemma d [sources]: "T"
end`

func TestOutline(t *testing.T) {
	source, err := Load(fstest.MapFS{
		"dir/t.spthy":   {Data: []byte(outlined)},
		"dir/rules.inc": {Data: []byte("rule R: [ Gone(x) ] --[ A(h(x), <x, y>), B() /* , Gone(x) */ ]-> []")},
	}, "dir/t.spthy")
	if err != nil {
		t.Fatal(err)
	}
	outline, err := source.Outline()
	if err != nil || len(outline.Lemmas) != 4 {
		t.Fatalf("got %v, %v", outline.Lemmas, err)
	}
	if a, b := outline.Lemmas[0], outline.Lemmas[1]; a.Meaning != "What it means." || a.Witness || !a.Reuse || b.Meaning != "" || !b.Witness {
		t.Errorf("got %v and %v", a, b)
	}
	if got := outline.Vacuous(); len(got) != 1 || !strings.Contains(got[0], "lemma b is about the action Gone/1") {
		t.Errorf("vacuous: %q", got)
	}

	stripped, err := source.Unassuming(func(l Heading) bool { return l.Reuse })
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(stripped.Files["dir/t.spthy"]), "")
	for _, want := range []string{"lemmaa[use_induction]:", "lemmab[use_induction]:", "lemmac:", "lemmad[sources]:"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

// No prefix of a theory may crash or hang the reader, or pass for a whole theory.
func TestCutTheories(t *testing.T) {
	whole := strings.Replace(outlined, `#include "rules.inc"`, "functions: f/0\nrule R: let y = <f, $x> in [] --[ A(y, y) ]-> []", 1)
	for size := range len(whole) + 1 {
		source, err := FromText("t.spthy", whole[:size])
		if err != nil {
			continue
		}
		outline, _ := source.Outline() // a cut lemma may be refused or left out
		theory, err := source.Parse()
		if (err == nil) != (size == len(whole)) {
			t.Fatalf("%d of %d bytes: %v", size, len(whole), err)
		}
		if err == nil && !slices.EqualFunc(theory.Lemmas, outline.Lemmas, func(c Claim, h Heading) bool { return c.Name == h.Name }) {
			t.Errorf("the parser and the outline disagree: %v, %v", theory.Lemmas, outline.Lemmas)
		}
	}
}

func TestALetNameHidesNoVariableOfAnotherSort(t *testing.T) {
	theory, err := parse("rule R: let k = h(~k) in [\u00a0Fr(~k) ] --> [ Out(k) ]")
	if err != nil {
		t.Fatal(err)
	}
	if rule := theory.Rules[0]; rule.Premises[0].String() != "Fr(~k)" || rule.Conclusions[0].String() != "Out(h(~k))" {
		t.Errorf("the rule is %v --> %v", rule.Premises, rule.Conclusions)
	}
}

func TestOnlyProofScriptsAreTakenFromAProver(t *testing.T) {
	source, err := FromText("t.spthy", `theory t begin rule R: [] --[ A() ]-> [] lemma l: "All #i. A() @ i ==> F" end`)
	if err != nil {
		t.Fatal(err)
	}
	scripts := Proofs("theory t begin lemma l: \"T\"\nsimplify\nby solve( A( ) @ #i )\nrestriction r: \"F\" end")
	if scripted, err := source.WithProofs(scripts); err != nil || !strings.HasSuffix(scripted.Flat(), "F\"\nsimplify\nby solve( A( ) @ #i )\n end") {
		t.Errorf("the scripts %q give %v", scripts, err)
	}
	for _, script := range []string{`by sorry restriction r: "F"`, "by sorry equations: h(x) = x", "by sorry end", "by sorry /*", "#ifdef NEVER"} {
		if _, err := source.WithProofs(map[string]string{"l": script}); err == nil {
			t.Errorf("%q passes for a proof script", script)
		}
	}
}

func TestPrintedMacrosGetTheirCommas(t *testing.T) {
	source, err := FromPrint("t.spthy", "theory t begin macros:\n a( ) = 'a'\n b( x ) = <x, a>\n c( ) = b(a)\nrule R: [] --> [ Out(c) ] end")
	if err != nil {
		t.Fatal(err)
	}
	if theory, err := source.Parse(); err != nil || theory.Rules[0].Conclusions[0].String() != "Out(<'a', 'a'>)" {
		t.Errorf("got %v, %v", theory, err)
	}
}
