package model

import (
	"os"
	"strings"
	"testing"
)

// withSecond installs a second prover that replays the given captures, for the theory and for its mutant.
func (f fixture) withSecond(asTheory, asMutant string) {
	script := "#!/bin/sh\n[ \"$1\" = --version ] && exec echo tamarin-rs 1.13.0\n" +
		"AS_THEORY=" + asTheory + " AS_MUTANT=" + asMutant + " CALLS=/dev/null exec tamarin-prover \"$@\"\n"
	f.must(os.WriteFile(f.path("bin/tamarin-rs"), []byte(script), 0o700))
}

func TestTheSecondProverSparesTamarinOnlyWhatTheCheckerAccepts(t *testing.T) {
	f := newFixture(t)
	f.withSecond("verified", "falsified")
	mustContain(t, printed(f.holds(Options{Record: true}), false), "fresh, by both provers", "tamarin-rs 1.13.0")
	if calls := f.calls(); len(calls) != 1 || !strings.HasPrefix(calls[0], "verified") || strings.Contains(calls[0], "--prove=authentic_run") {
		t.Errorf("Tamarin should only check the theory's proofs, and was called so: %q", calls)
	}
}

func TestTheSecondProverIsNotTrusted(t *testing.T) {
	f := newFixture(t)
	f.withSecond("verified", "verified")
	f.fails(Options{Record: true}, "the provers disagree: tamarin-rs calls authentic verified, and Tamarin calls it falsified")
	f.withSecond("falsified", "falsified")
	f.fails(Options{Record: true, Fresh: true}, "the provers disagree: tamarin-rs calls authentic falsified, and Tamarin calls it verified")
}

func TestTamarinDoesWhatTheSecondProverCannot(t *testing.T) {
	f := newFixture(t)
	f.withSecond("syntax", "heap")
	if text := printed(f.holds(Options{Record: true}), false); strings.Contains(text, "by both") {
		t.Errorf("only Tamarin gave verdicts:\n%s", text)
	}
}
