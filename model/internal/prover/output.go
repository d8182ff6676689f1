package prover

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/trace"
)

// Verdict is what Tamarin concluded about a lemma.
type Verdict string

// A lemma that was not asked for is Incomplete too.
const (
	Verified   Verdict = "verified"
	Falsified  Verdict = "falsified"
	Incomplete Verdict = "incomplete"
)

// Result is what a run found.
type Result struct {
	Versions
	Seconds float64 `json:"seconds"`
	// Lemmas holds every lemma of Tamarin's summary, in the theory's order.
	Lemmas   []Finding `json:"lemmas"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// Finding is the result for one lemma.
type Finding struct {
	Name    string  `json:"name"`
	Witness bool    `json:"witness"`
	Verdict Verdict `json:"verdict"`
	By      Support `json:"by,omitempty"`
	// Trace is the attack on a universal lemma, or the run that a witness asks for.
	Trace []trace.Instance `json:"trace,omitempty"`
}

// HasTrace reports whether the verdict rests on a trace.
func (f Finding) HasTrace() bool {
	return f.Witness && f.Verdict == Verified || !f.Witness && f.Verdict == Falsified
}

// output is what one Tamarin process left behind.
type output struct {
	stdout, stderr string
	exit           error
}

var (
	otherWarning = regexp.MustCompile(`(?s)(WARNING|Warning):.*`)
	deprecation  = regexp.MustCompile(`(?mi)^.*deprecat.*$`)
	chatter      = regexp.MustCompile(`(?m)^(maude tool:.*| checking \w+: .*OK\.|\[(Theory|Saturating|Open Chains).*|=+)$`)
	summaryLine  = regexp.MustCompile(`(?m)^\s*(?:[LR]HS :|DiffLemma:)? *(\w+) (?:\((all-traces|exists-trace)\))?:\s+(.*\(\d+ steps\))\s*$`)
	verdictText  = regexp.MustCompile(`^(verified|falsified)( - found trace| - no trace found)? \(\d+ steps\)\s*$`)
)

// failure says why no verdict of this run can be trusted. Tamarin exits 0 on most of these.
func (o output) failure() error {
	if strings.Contains(o.stderr, "Heap exhausted") {
		return fmt.Errorf("%w: the prover's heap outgrew it (raise --memory)", ErrMemory)
	}
	if warning := otherWarning.FindString(deprecation.ReplaceAllString(o.stderr, "")); warning != "" {
		return fmt.Errorf("the prover warns: %s", excerpt(warning))
	}
	if o.exit != nil {
		return fmt.Errorf("the prover failed (%w): %s", o.exit, excerpt(o.stderr))
	}
	return nil
}

// verdicts reads the summary. The theory is printed before it, so the last summary is the real one.
func (o output) verdicts() ([]Finding, error) {
	if err := o.failure(); err != nil {
		return nil, err
	}
	start := strings.LastIndex(o.stdout, "\nsummary of summaries:")
	if start < 0 || !strings.HasSuffix(strings.TrimSpace(o.stdout), "=====") {
		return nil, errors.New("missing verdicts: the prover's output has no whole summary")
	}
	var findings []Finding
	for _, line := range summaryLine.FindAllStringSubmatch(o.stdout[start:], -1) {
		finding := Finding{Name: line[1], Witness: line[2] == "exists-trace", Verdict: Incomplete}
		if match := verdictText.FindStringSubmatch(line[3]); match != nil {
			finding.Verdict = Verdict(match[1])
		}
		// A diff theory has each lemma once for each side, and the worse verdict stands for both.
		switch at := slices.IndexFunc(findings, func(f Finding) bool { return f.Name == finding.Name }); {
		case at < 0 || !strings.Contains(line[0], "HS :"):
			findings = append(findings, finding)
		case findings[at].Verdict == Verified || finding.Verdict == Falsified:
			findings[at] = finding
		}
	}
	return findings, nil
}

// excerpt is the start of a message from Tamarin, on one line and without its progress notes.
func excerpt(text string) string {
	const limit = 500
	text, _, _ = strings.Cut(chatter.ReplaceAllString(text, ""), "*/")
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return strings.Join(strings.Fields(text), " ")
}
