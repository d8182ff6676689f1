package mcp

import (
	"fmt"
	"strings"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// explain says why a call was not executed, and what would change that.
func explain(t wire.Transition, tool string, p *policy.Policy, findings []policy.Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "the decision is %s (%s).", t.Decision, t.Reason)
	if level := p.Level(tool); level > t.Ceiling && !p.Supervised() {
		fmt.Fprintf(&text, " The tool %.80q needs autonomy level %d, and the ceiling is %d, with r = %s compliant calls and s = %s violations counted. %s",
			tool, level, t.Ceiling, t.R, t.S, howToEarn(level, p))
	}
	return text.String() + explainRules(findings)
}

func explainRules(findings []policy.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, " It breaks the %s rule %q", f.Kind, f.Rule)
		if f.Detail != "" {
			fmt.Fprintf(&text, " (%s)", strings.TrimRight(f.Detail, ". \n"))
		}
		if f.Kind == policy.Norm {
			text.WriteString(", which counts as a violation")
		}
		text.WriteString(".")
	}
	if len(findings) > 0 {
		text.WriteString(" Sending it again will not help: it needs other arguments, or the operator's change of the policy.")
	}
	return text.String()
}

// howToEarn asks the gate itself how long the warm-up is.
func howToEarn(level int, p *policy.Policy) string {
	controller, err := gate.New(p.Controller(), []string{role})
	var ledger gate.Ledger
	for calls := 1; err == nil && calls <= episodeVisits; calls++ {
		_, ledger = controller.Apply(ledger, seriesName, 0, []wire.Observation{{Compliant: true}})
		if _, ceiling := controller.Standing(ledger, 0); ceiling < level {
			continue
		}
		advice := fmt.Sprintf("Compliant calls raise the ceiling: that level takes %d of them when no violation counts", calls)
		if *p.Window > 0 {
			advice += fmt.Sprintf(", and only the last %d calls count", *p.Window)
		}
		return advice + "."
	}
	return "The policy's window is too short for that level, so only the operator can change this."
}
