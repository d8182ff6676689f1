package spthy

import (
	"slices"
	"strings"
	"testing"
)

const exchange = `theory exchange begin
builtins: signing, symmetric-encryption, hashing
functions: mac/2, lock/2, unlock/2
equations: unlock(lock(m, k), k) = m
predicates: Compared(x, y) <=> Ex #i. Eq(x, y) @ i, Noted(x) <=> Ex #i. Note(x) @ i
restriction equal: "All x y #i. Eq(x, y) @ i ==> x = y"
restriction noted: "All x #i. Note(x) @ i ==> not (x = 'a') & (Ex #j. Sent(x) @ j & j < i)"
rule Keys: [ Fr(~k) ] --> [ !Key($A, $B, ~k), !Sk(~k) ]
rule Reveal: [ !Key(A, B, k) ] --[ Revealed(A) ]-> [ Out(k) ]
rule Send: let m = <'pay', $A, ~n> in [ !Key($A, $B, ~k), !Sk(~s), Fr(~n) ] --[ Sent(~n), Note(~n) ]->
  [ Out(senc{'one', $A, ~n}~k), Out(<m, sign(m, ~s)>), Out(mac(<~n, 'two'>, ~s)), Out(lock(~n, ~k)), Out(h(~n)) ]
rule Take: [ !Key(A, B, k), !Sk(s), In(senc(<'one', A, n>, k)), In(sig), In(mac(<o, 'two'>, s)), In(box) ]
  --[ Eq(verify(sig, <'pay', A, n>, pk(s)), true), Eq(unlock(box, k), n), Note(o) ]-> [ Taken(n) ]
rule Claim: [ Taken(n) ] --[ Taken(n) ]-> [ ]
lemma l: "All n #i. Taken(n) @ i ==> Noted(h(n))"
end`

func TestChanges(t *testing.T) {
	source, err := FromText("exchange.spthy", exchange)
	if err != nil {
		t.Fatal(err)
	}
	outline, err := source.Outline()
	if err != nil {
		t.Fatal(err)
	}
	changes, spared := outline.Changes()
	for name, want := range map[string][]string{
		"Send: $A in sign => left out":             {"Out(<<'pay', $A, ~n>, sign(<'pay', ~n>, ~s)>)", "verify(sig, <'pay', n>, pk(s))"},
		"Send: 'pay' in sign => left out":          {"sign(<$A, ~n>, ~s)", "verify(sig, <A, n>, pk(s))"},
		"Send: $A in senc => left out":             {"Out(<$A, senc(<'one', ~n>, ~k)>)", "In(<A, senc(<'one', n>, k)>)"},
		"Send: ~n in mac => left out":              {"Out(mac('two', ~s))", "In(mac('two', s)), In(o)"},
		"Send: ~s in mac => left out":              {"Out(mac(<~n, 'two'>, 'left out'))", "In(mac(<o, 'two'>, 'left out'))"},
		"Send: senc(<'one', $A, ~n>, ~k) => plain": {"Out(<'one', $A, ~n>)", "In(<'one', A, n>)"},
		"Send: $A in senc => $B":                   {"senc(<'one', $B, ~n>, ~k)", "senc(<'one', B, n>, k)"},
		"Send: key ~k of senc => ~s":               {"senc(<'one', $A, ~n>, ~s)", "senc(<'one', A, n>, s)"},
		"Keys: ~k => public":                       {"Out(~k), !Sk(~k)"},
		"Send: ~n => constant":                     {"!Sk(~s), !Constant_n_of_Send(~n)", "rule Constant_n_of_Send: [ Fr(~n) ] --> [ !Constant_n_of_Send(~n) ]"},
		"Send: !Key => dropped":                    {"[ In(~k)"},
		"Take: Eq(unlock(box, k), n) => dropped":   {"true), Note(o)"},
		"restriction noted: conjunct 1 => dropped": {"==> T & (Ex"},
		"restriction noted: conjunct 3 => dropped": {"Sent(x) @ j & T )"},
		"Reveal: !Key => dropped":                  {"In(A), In(k)"},
		"fact Taken => persistent":                 {"[ !Taken_kept(n) ] --[ Taken(n)"},
	} {
		at := slices.IndexFunc(changes, func(c Change) bool { return c.Name == name })
		if at < 0 {
			t.Errorf("there is no mutant %s", name)
			continue
		}
		mutant, err := source.Changed(changes[at])
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range want {
			if text := strings.Join(strings.Fields(mutant.Flat()), " "); !strings.Contains(text, part) {
				t.Errorf("%s lacks %s:\n%s", name, part, text)
			}
		}
	}
	for _, change := range changes {
		mutant, err := source.Changed(change)
		if err == nil {
			_, err = mutant.Parse()
		}
		want := map[string]Side{"Reveal": Attacker, "Claim": Claims, "fact Taken => persistent": Claims}[strings.Split(change.Name, ":")[0]]
		if err != nil || change.Side != want && (want != "" || change.Side != Protocol) {
			t.Errorf("%s is of the side %s: %v", change.Name, change.Side, err)
		}
	}
	want := []Spared{
		{"Send: ~s in !Sk", "the rule signs with this key, which the attacker cannot supply"},
		{"Send: Note(~n)", "the lemma l reads this action too"},
		{"Take: Note(o)", "the lemma l reads this action too"},
		{"Send: lock(~n, ~k)", "the rule Take takes such terms apart with unlock"},
		{"Send: h(~n)", "a formula or a macro has this term too"},
	}
	if !slices.Equal(spared, want) {
		t.Errorf("the checks without a mutant are %q", spared)
	}
}
