package model

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestProvesRecordsAndTells(t *testing.T) {
	f := newFixture(t)
	report := f.holds(Options{Record: true})
	mustContain(t, printed(report, true),
		"2 lemmas verified (1 universal, 1 exists-trace), 1 theory mutant falsified: proved afresh (Tamarin 1.10.0, Maude 3.4)",
		"toy/signature: an attack on authentic\n  The lemma: Whatever is accepted was signed.\n"+
			"   1. observer gets key sk\n   2. d is accepted from observer (unsigned, from the attacker)\n",
		"is accepted from observer (with the signature of step 4)")
	if got := report.Theories[0].Lemmas[1].FallsTo; !slices.Equal(got, []string{"signature"}) {
		t.Errorf("authentic falls to %q", got)
	}
	mustContain(t, f.read(toyRecord), `"tamarin": "1.10.0"`, `"maude": "3.4"`, `"rule": "Accept"`)
	for _, call := range f.calls() {
		mustContain(t, call, "--quit-on-warning", "--derivcheck-timeout=", "-M6144m")
	}
}

func TestWithoutTamarin(t *testing.T) {
	f := recordedFixture(t)
	f.uninstall()
	report := f.holds(Options{})
	lines := strings.Split(strings.TrimSpace(printed(report, true)), "\n")
	mustContain(t, lines[len(lines)-1], "recorded, not re-proved", "brew install tamarin-prover/tap/tamarin-prover")
	mustContain(t, report.Summary(), "2 lemmas verified (1 universal, 1 exists-trace), 1 theory mutant falsified: recorded, not re-proved")
	f.holds(Options{Only: "authentic"})
	for _, options := range []Options{{RequireTamarin: true}, {Record: true}, {Fresh: true}} {
		f.fails(options, "not on PATH")
	}
}

func TestRecordsMustMatch(t *testing.T) {
	for name, test := range map[string]struct {
		cause  string
		damage func(fixture)
	}{
		"theory":    {"toy: the theory or patch differs", func(f fixture) { f.edit(toyTheory, "Ex p. d = h(p)", "Ex q. d = h(q)") }},
		"patch":     {"toy/signature: the theory or patch differs", func(f fixture) { f.edit(toyPatch, "Eq(key, key)", "Eq(key, key)[+]") }},
		"missing":   {"signature.json is missing", func(f fixture) { f.must(os.Remove(f.path(toyRecord))) }},
		"left over": {"old.json is left over", func(f fixture) { f.write("model/tamarin/records/old.json", "{}") }},
		"cut":       {"unreadable", func(f fixture) { f.write(toyRecord, f.read(toyRecord)[:90]) }},
		"verdict":   {"authentic is verified", func(f fixture) { f.edit(toyRecord, `"falsified"`, `"verified"`) }},
		"lemma":     {"none for the lemma authentic_run", func(f fixture) { f.edit(toyRecord, "authentic_run", "other") }},
		"trace":     {"does not show its verdict", func(f fixture) { f.edit(toyRecord, `"key": "pk(~sk)"`, `"key": "pk(~other)"`) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := recordedFixture(t)
			test.damage(f)
			f.fails(Options{Recorded: true}, test.cause)
			f.fails(Options{}, test.cause)
			f.holds(Options{Record: true})
			f.holds(Options{Recorded: true})
		})
	}
}

func TestCommentsAndLineEndsDoNotCount(t *testing.T) {
	f := recordedFixture(t)
	f.edit(toyTheory, "Whatever", "What")
	f.edit(toyPatch, "not checked", "ignored")
	for _, file := range []string{toyTheory, toyPatch, toyRecord} {
		f.edit(file, "\n", "\r\n")
	}
	f.holds(Options{Recorded: true})
}

func TestCache(t *testing.T) {
	f := recordedFixture(t)
	expect := func(what string, runs int, options Options) {
		t.Helper()
		f.holds(options)
		if calls := f.calls(); len(calls) != runs {
			t.Errorf("%s: the prover ran %d times, want %d", what, len(calls), runs)
		}
	}
	expect("unchanged", 0, Options{})
	mustContain(t, f.holds(Options{}).Summary(), "0 jobs run now, 2 unchanged since a run on this machine")
	expect("fresh", 2, Options{Fresh: true})
	f.edit("captured/version.stdout", "Maude version 3.4", "Maude version 3.5")
	expect("another Maude", 2, Options{})
	f.edit("captured/version.stdout", "version 1.10.0", "version 1.12.0")
	expect("another Tamarin", 2, Options{})
	f.edit(toyTheory, "Ex p. d = h(p)", "Ex q. d = h(q)")
	expect("another theory", 2, Options{Record: true})
	f.must(os.RemoveAll(f.path("home")))
	expect("records alone", 2, Options{})
}

func TestFailuresAreNamed(t *testing.T) {
	replay := func(variable, capture string) func(fixture) { return func(f fixture) { f.Setenv(variable, capture) } }
	edit := func(file, old, replacement string) func(fixture) {
		return func(f fixture) { f.edit(file, old, replacement) }
	}
	const lemmaHunk = "    ]->\n@@ -35,1 +35,1 @@\n-  \"All o d #i. Accepted(o, d) @ i ==> Ex #j. Signed(o, d) @ j & j < i\"\n+  \"F\"\n"
	for cause, damage := range map[string]func(fixture){
		"toy: wrong verdict: authentic is falsified":          replay("AS_THEORY", "falsified"),
		"toy/signature: wrong verdict: authentic is verified": replay("AS_MUTANT", "verified"),
		"the analysis of authentic is incomplete":             replay("AS_THEORY", "incomplete"),
		"unbound variables: unbound":                          replay("AS_MUTANT", "warning"),
		"toy: the prover warns":                               replay("AS_THEORY", "warning-exit-0"),
		`(line 14, column 3): unexpected "l"`:                 replay("AS_THEORY", "syntax"),
		"memory cap":                                          replay("AS_THEORY", "heap"),
		"summary lacks the lemma authentic_run":               edit("captured/verified.stdout", "authentic_run (exists", "# (exists"),
		"verdict on other":                                    edit("captured/verified.stdout", "authentic (all", "other (all"),
		"no whole summary":                                    edit("captured/verified.stdout", "summary of", "no"),
		"authentic falsified but gives no trace":              edit("captured/falsified.json", "_authentic-", "_x-"),
		"the action Sined/2, which no rule emits":             edit(toyTheory, "Ex #j. Signed(", "Ex #j. Sined("),
		"the action Signed/1, which no rule emits":            edit(toyTheory, "Ex #j. Signed(o, d)", "Ex #j. Signed(<o, d>)"),
		"does not apply to model/tamarin/toy.spthy":           edit(toyTheory, "key), true)", "key),  true)"),
		"is no part of the theory":                            edit(toyPatch, "toy.spthy", "other.spthy"),
		"the mutant edits the lemma authentic":                edit(toyPatch, "    ]->\n", lemmaHunk),
		"nothing but comments":                                edit(toyPatch, "Eq(key, key)", "Eq(verify(sig, digest, key), true) // same"),
		"lacks the header Honest":                             edit(toyPatch, "Honest:", "Honesty:"),
		"names helper_hashed, which is no universal lemma":    edit(toyPatch, "Falsifies: authentic", "Falsifies: helper_hashed"),
		"names authentic, which is no witness":                edit(toyPatch, "Honest: authentic_run", "Honest: authentic"),
		"the lemma authentic falls to no mutant":              func(f fixture) { f.must(os.Remove(f.path(toyPatch))) },
		"has no lemma":                                        func(f fixture) { f.write(toyTheory, "theory toy begin end") },
	} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t)
			damage(f)
			f.fails(Options{Record: true}, cause)
			f.fails(Options{}, cause)
			if f.prove(Options{Recorded: true}).Err() == nil {
				t.Error("the failure left records that pass")
			}
		})
	}
}

func TestUnexpectedAttackIsTold(t *testing.T) {
	f := newFixture(t)
	f.Setenv("AS_THEORY", "falsified")
	mustContain(t, printed(f.fails(Options{}, "wrong verdict"), false), "FALSIFIED", "toy: an attack on authentic")
}

func TestTimeoutEndsTheProcessGroup(t *testing.T) {
	f := newFixture(t)
	f.Setenv("AS_THEORY", "hang")
	f.write("calls.child", "")
	f.fails(Options{Timeout: 300 * time.Millisecond}, "toy: time-out")
	before := f.read("calls.child")
	time.Sleep(200 * time.Millisecond)
	if f.read("calls.child") != before {
		t.Error("the prover's child is still running")
	}
}

func TestNothingIsAssumedUnproved(t *testing.T) {
	f := newFixture(t)
	call := func(only string) string {
		t.Helper()
		f.prove(Options{Only: only, Fresh: true})
		return strings.Join(f.calls(), "\n")
	}
	mustContain(t, call("toy/authentic"), "--prove=helper_hashed --prove=authentic toy.spthy")
	mustContain(t, call("signature"), "reuse=0", " --prove=authentic --prove=authentic_run toy.spthy")
	f.edit(toyPatch, "Honest:", "Helpers: helper_hashed\nHonest:")
	mustContain(t, call("signature"), "reuse=1", "--prove=helper_hashed")
	f.edit(toyPatch, "Helpers: helper_hashed\n", "")
	f.edit(toyTheory, "[reuse]", "[sources]")
	mustContain(t, call("signature"), "--prove=helper_hashed")
}

func TestOwnFiles(t *testing.T) {
	f := newFixture(t)
	f.write("mine.spthy", f.read(toyTheory))
	f.write("mine.patch", f.read(toyPatch))
	mustContain(t, f.holds(Options{Only: f.path("mine.spthy")}).Summary(), "2 lemmas verified")
	mustContain(t, f.holds(Options{Only: f.path("mine.spthy"), Lemma: "authentic"}).Summary(), "1 lemma verified")
	mustContain(t, f.holds(Options{Only: f.path("mine.patch")}).Summary(), "1 theory mutant falsified")
	f.edit("mine.spthy", "Ex #j. Signed(", "Ex #j. Sined(")
	f.fails(Options{Only: f.path("mine.spthy")}, "which no rule emits")
}

func TestWrongUse(t *testing.T) {
	f := newFixture(t)
	f.write("mine.spthy", f.read(toyTheory))
	for cause, options := range map[string]Options{
		"tyo is no theory, lemma or mutant": {Only: "tyo"},
		"has no lemma typo":                 {Only: f.path("mine.spthy"), Lemma: "typo"},
		"no such file":                      {Only: f.path("absent.spthy")},
		"not one lemma":                     {Only: "authentic", Record: true},
		"not a file":                        {Only: f.path("mine.spthy"), Record: true},
		"excludes":                          {Recorded: true, RequireTamarin: true},
		"negative":                          {Jobs: -1},
	} {
		if _, err := Prove(t.Context(), f.root, options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %v", cause, err)
		}
	}
	f.edit("captured/version.stderr", "3.4. OK.", "WARNING:\n\n 'maude --version' returned unsupported version '2.6'")
	if _, err := Prove(t.Context(), f.root, Options{}); err == nil || !strings.Contains(err.Error(), "unsupported version") {
		t.Errorf("an unsupported Maude gives %v", err)
	}
}

func TestRealTamarin(t *testing.T) {
	if _, err := exec.LookPath("tamarin-prover"); err != nil {
		t.Skip("tamarin-prover is not on PATH")
	}
	path := os.Getenv("PATH")
	f := newFixture(t)
	f.Setenv("PATH", path)
	mustContain(t, f.holds(Options{Record: true}).Summary(), "2 lemmas verified (1 universal, 1 exists-trace), 1 theory mutant falsified: proved afresh")

	// In the mutant this helper is false, and assuming it would "prove" authentic.
	f.edit(toyTheory, `Signed(o, d) @ i ==> Ex p. d = h(p)`, `Accepted(o, d) @ i ==> Ex #j. Signed(o, d) @ j & j < i`)
	f.holds(Options{Only: "signature", Record: true})
	f.edit(toyPatch, "Honest:", "Helpers: helper_hashed\nHonest:")
	f.fails(Options{Only: "signature"}, "helper_hashed is falsified")

	f.write("beyond.spthy", strings.NewReplacer("signing,", "signing, diffie-hellman,", "lemma authentic_run",
		"#ifdef UNSET\nlemma hidden: \"F\"\n#endif\nlemma authentic_run").Replace(f.read(toyTheory)))
	mustContain(t, printed(f.holds(Options{Only: f.path("beyond.spthy")}), true), "2 lemmas verified", "Accept: Accepted(")

	// Tamarin adds a lemma of its own to each of these.
	f.write("hidden.spthy", `theory Hidden begin builtins: symmetric-encryption
		rule Send: [ Fr(~k), Fr(~a), Fr(~b) ] --> [ Out(senc(diff(~a, ~b), ~k)), Out(~a) ] end`)
	hidden := Options{Only: f.path("hidden.spthy"), Reading: Reading{Diff: true}}
	mustContain(t, f.holds(hidden).Summary(), "1 lemma verified")
	f.edit("hidden.spthy", "Out(~a)", "Out(~a), Out(~k)")
	f.fails(hidden, "Observational_equivalence is falsified")
	f.write("echo.spthy", `theory Echo begin builtins: symmetric-encryption
		rule Key: [ Fr(~k) ] --> [ !Key(~k) ]
		rule Ask: [ !Key(k), Fr(~n) ] --[ Asked(~n) ]-> [ Out(senc(<'ask', ~n>, k)) ]
		rule Echo: [ !Key(k), In(senc(<'ask', x>, k)) ] --> [ Out(senc(<'echo', x>, k)) ]
		lemma secret: "All n #i #j. Asked(n) @ i & K(n) @ j ==> F" end`)
	mustContain(t, f.holds(Options{Only: f.path("echo.spthy"), Reading: Reading{AutoSources: true}}).Summary(), "2 lemmas verified")
}
