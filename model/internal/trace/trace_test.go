package trace

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tac/tac/model/internal/spthy"
)

const tokens = `theory tokens begin
builtins: signing
functions: seal/1 [private]
rule Key: [ Fr(~k) ] --> [ !Key(~k), Token(~k), Out(<'key', pk(~k)>) ]
rule Sign: [ !Key(~k) ] --[ Signed($m) ]-> [ Out(sign($m, ~k)) ]
rule Leak: [ !Key(~k) ] --> [ Out(~k) ]
rule Take: [ Token(~k), In(<m, sig>) ] --[ Eq(verify(sig, m, pk(~k)), true), Taken(m) ]-> [ ]
restriction equality: "All x y #i. Eq(x, y) @ i ==> x = y"
lemma signed: "All m #i. Taken(m) @ i ==> Ex #j. Signed(m) @ j & j < i"
end`

func TestRuns(t *testing.T) {
	source, err := spthy.FromText("tokens.spthy", tokens)
	if err != nil {
		t.Fatal(err)
	}
	theory, err := source.Parse()
	if err != nil {
		t.Fatal(err)
	}
	const (
		key  = `{"rule": "Key", "with": {"k": "~k"}}`
		sign = `{"rule": "Sign", "with": {"k": "~k", "m": "'go'"}}`
		leak = `{"rule": "Leak", "with": {"k": "~k"}}`
		take = `{"rule": "Take", "with": {"k": "~k", "m": "'go'", "sig": "sign('go', ~k)"}}`
	)
	with := func(step, old, replacement string) string { return strings.ReplaceAll(step, old, replacement) }
	for _, test := range []struct {
		want  string // "" for an attack
		steps []string
	}{
		{"", []string{key, leak, take}},
		{"the lemma signed is true", []string{key, sign, take}},
		{"step 2 (Take): nobody sent", []string{key, take}},
		{"step 2 (Take): nobody sent", []string{key, take, sign}},
		{"nobody sent", []string{key, leak, with(take, "'go'", "seal('go')")}},
		{"step 4 (Take): the premise Token(~k) does not hold", []string{key, sign, take, take}},
		{"step 1 (Sign): the premise !Key(~k)", []string{sign, key}},
		{"step 2 (Key): ~k is not fresh", []string{key, key}},
		{"step 4 (Key): ~n is not fresh", []string{key, leak, with(take, "'go'", "~n"), with(key, "~k", "~n")}},
		{"the restriction equality is false", []string{key, with(take, "'go', ~k", "'go', ~own")}},
		{"$m has no value of its sort", []string{key, with(sign, "'go'", "~k")}},
		{"~k has no value", []string{with(key, `"k"`, `"j"`)}},
		{"no rule Make", []string{with(key, "Key", "Make")}},
	} {
		var steps []Step
		if err := json.Unmarshal([]byte("["+strings.Join(test.steps, ",")+"]"), &steps); err != nil {
			t.Fatal(err)
		}
		err := Shows(theory, steps, "signed")
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: want %q, got %v", test.steps, test.want, err)
		}
	}
}

const vault = `theory vault begin
builtins: symmetric-encryption, multiset
functions: wrap/2, unwrap/2 [private]
equations: unwrap(wrap(m, k), k) = m
rule Seal: [ Fr(~m), Fr(~k), Fr(~j) ] --[ Secret(~m) ]-> [ !Keys(~m, ~k, ~j), Out(senc(~m + 'pad', ~k)), Out(wrap(~m, 'open')) ]
rule Inner: [ !Keys(~m, ~k, ~j) ] --> [ Out(senc(~k, ~j)) ]
rule Outer: [ !Keys(~m, ~k, ~j) ] --[ _restrict(Ex #i. Asked() @ i & i < #NOW) ]-> [ Out(~j) ]
rule Ask: [ ] --[ Asked() ]-> [ ]
rule Echo: [ In(x) ] --[ Echoed(x) ]-> [ ]
lemma secret: "All m #i. Secret(m) @ i ==> not Ex #j. K(m) @ j"
lemma unbuilt: "All m #i. Secret(m) @ i ==> not Ex #j. KU(m) @ j"
end`

func TestTheAttackerOpensOnlyWhatItHasTheKeysTo(t *testing.T) {
	source, err := spthy.FromText("vault.spthy", vault)
	if err != nil {
		t.Fatal(err)
	}
	theory, err := source.Parse()
	if err != nil {
		t.Fatal(err)
	}
	secret := spthy.Atom(spthy.Fresh, "m")
	for rules, want := range map[string]string{
		"Seal,Ask,Outer,Inner,attacker sends": "",
		"Seal,Inner,Ask,Outer,Echo":           "",
		"Seal,Inner,Ask,Outer":                "is true of this run",
		"Seal,Inner,attacker sends":           "nobody sent ~m",
		"Seal,Ask,Outer,Echo":                 "nobody sent ~m",
		"Seal,Inner,Outer,Ask,Echo":           "step 3 (Outer): a _restrict is false",
		"attacker sends,Seal":                 "~m is not fresh",
	} {
		var sketch []Step
		for rule := range strings.SplitSeq(rules, ",") {
			sketch = append(sketch, Step{Rule: rule, With: spthy.Binding{Message: secret, "x": secret}})
		}
		for _, lemma := range []string{"secret", "unbuilt"} {
			err := Shows(theory, Fill(theory, sketch), lemma)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s on %s: want %q, got %v", rules, lemma, want, err)
			}
		}
	}
}
