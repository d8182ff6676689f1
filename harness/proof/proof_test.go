package proof

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const (
	gateFile     = codeDir + "/gate.go"
	theoremsFile = specDir + "/theorems.go"
)

var loaded struct {
	sync.Once
	source
	err error
}

func clean(t *testing.T) source {
	t.Helper()
	loaded.Do(func() { loaded.source, loaded.err = load(t.Context(), "../..") })
	if loaded.err != nil {
		t.Fatal(loaded.err)
	}
	return loaded.source
}

func edited(t *testing.T, s source, file, old, with string) source {
	t.Helper()
	if !bytes.Contains(s.files[file], []byte(old)) {
		t.Fatalf("%s has no %q", file, old)
	}
	return s.with(file, bytes.Replace(s.files[file], []byte(old), []byte(with), 1))
}

func needZ3(t *testing.T) {
	t.Helper()
	if !SolverInstalled() {
		t.Skip("not run: z3 is not on PATH")
	}
}

// failure tries one theorem with z3, and returns what the report would say of it.
func failure(t *testing.T, s source, theorem string) string {
	t.Helper()
	code, err := s.check()
	if err != nil {
		t.Fatal(err)
	}
	p := &prover{source: s, code: code, z3: solver, progress: func(string) {}}
	result, err := p.theorem(t.Context(), code.Package.Func(theorem))
	if err != nil {
		t.Fatal(err)
	}
	return result.Problem + result.Counterexample.describe()
}

func TestTheRecordIsOfTheseVeryQueries(t *testing.T) {
	report, err := clean(t).prove(t.Context(), Options{Recorded: true})
	if err != nil || report.Err() != nil || !strings.Contains(report.Summary(), "not re-proved") {
		t.Fatalf("%v, %v", err, report.Err())
	}
	report, err = edited(t, clean(t), gateFile, "believed && certain", "believed && certain || r == 7").prove(t.Context(), Options{Recorded: true})
	if err != nil || report.Proved("Ceiling") || report.Proved("Incentive") || !report.Proved("Gain") {
		t.Errorf("changed code rests on the record, or a theorem on an unproved lemma: %v, %+v", err, report)
	}
}

func TestAFaultAtASingleValueFailsTheProof(t *testing.T) {
	needZ3(t)
	for _, c := range []struct{ theorem, old, with, want string }{
		{"Ceiling", "believed && certain", "believed && certain || r == 123456789 && s == 987654321 && g.prior.num == 77", `ceiling\(123456789, 987654321\)\s+returns 3`},
		{"Ceiling", "unit << 43", "unit << 43 + 1", `ceiling\(.*7388718138654720`},
		{"Ceiling", "unit * g.prior.num}", "unit * g.prior.num << 40}", `does not know << on uint64`},
		{"Ceiling", "o.disbelief + o.uncertainty", "o.disbelief*2 - o.disbelief + o.uncertainty + o.belief - o.belief", `an integer overflows`},
		{"Gain", "case k == 0:", "case k == 0 && m.compliant != 77:", `a division by zero(.|\n)*compliant: 77(.|\n)*panics: .*divide by zero`},
		{"Gain", "case k == 0:", "case k == 0 || m.violators == 173 && role == 5:", `violators: 173}, 5\)`},
		{"Update", "+r-lostR,", "+r-min(lostR, max(ledger.r[i], 4242)-min(ledger.r[i], 4242)),", `the evidence changes by the gains`},
		{"Window", "len(ledger.recent) > g.window", "len(ledger.recent) > g.window || g.window == 613 && len(ledger.recent) == 3", `window: 613`},
		{"Decision", "case seen.PropertyVeto:", "case seen.PropertyVeto && seen.RequestedAutonomy != -31337:", `RequestedAutonomy: -31337`},
		{"Thresholds", "rising && g.beta[topLevel].num <", "(rising || g.beta[1] == fraction{997, 998}) && g.beta[topLevel].num <", `num: 997, den: 998(.|\n)*returns true`},
	} {
		got := failure(t, edited(t, clean(t), gateFile, c.old, c.with), c.theorem)
		if !regexp.MustCompile(c.want).MatchString(got) || strings.Contains(got, "TRANSLATOR IS WRONG") {
			t.Errorf("%s: got %s", c.with, got)
		}
	}
}

func TestWhatTheTranslatorDoesNotKnowIsAnError(t *testing.T) {
	const at = "	k := uint64(bits.OnesCount8(m.violators))\n"
	for statement, want := range map[string]string{
		"r += uint64(float64(r))":                   "a conversion from uint64 to float64",
		"r += uint64(bits.Len8(m.violators))":       "this call of math/bits.Len8",
		"g.window++":                                "a write to memory that the caller can see",
		"func() { r++ }()":                          "the operation make closure",
		"defer evidence(r)":                         "the statement defer",
		"_ = append(g.roles, g.rule)":               "append without slices.Clip",
		"if fractionForm == nil { r++ }":            "the global or function value fractionForm",
		"r += uint64(map[int]int{}[role])":          "the operation make map",
		"assume(role != 3)":                         "a call from the code to its specification",
		"if role > 0 { r, _ = g.gain(m, role-1) }":  "recursion",
		"if g.rule+g.rule == \"tactac\" { r -= r }": "+ on string",
	} {
		got := failure(t, edited(t, clean(t), gateFile, at, statement+"\n"+at), "Gain")
		if !strings.Contains(got, "does not know "+want) || !strings.HasPrefix(got, gateFile+":") {
			t.Errorf("%s: got %s", statement, got)
		}
	}
}

func TestAnUnsoundArgumentProvesNothing(t *testing.T) {
	needZ3(t)
	for theorems, want := range map[string]string{
		`func A(n int) { assume(n < n); claim("all", false) }`:                                              "no input is known",
		`func A(g *Gate, m mark) { Gain(g, m, 0) }`:                                                         "it claims nothing",
		`func A(g *Gate, m mark) { r, _ := g.gain(m, 0); claim("small", r <= 840) }`:                        "does not prove that nothing overflows",
		`func A(n uint8) { k := 0; for range n { k++ }; claim("few", k < 20) }`:                             "a loop takes more than 8 turns",
		`func A(n int) { B(n); claim("big", n > 0) }; func B(n int) { assume(n > 5); claim("big", n > 0) }`: "does not prove that big",
	} {
		s := clean(t)
		if got := failure(t, s.with(theoremsFile, append(bytes.Clone(s.files[theoremsFile]), theorems...)), "A"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", theorems, got)
		}
	}
	circular := `package gate; func A(n int) { B(n); claim("big", n > 0) }; func B(n int) { A(n); claim("big", n > 0) }`
	report, err := clean(t).with(theoremsFile, []byte(circular)).prove(t.Context(), Options{})
	if err != nil || report.Proved("A") || report.Proved("B") || report.Err() == nil {
		t.Errorf("two theorems prove each other: %v, %+v", err, report)
	}
}
