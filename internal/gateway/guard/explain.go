package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

// explain says why a call was not executed, and what would change that.
func explain(t wire.Transition, call policy.Call, p *policy.Policy, findings []policy.Finding) string {
	text := fmt.Sprintf("the decision is %s (%s).", t.Decision, t.Reason)
	if level := p.Level(call); level > t.Ceiling && !p.Supervised() {
		text += fmt.Sprintf(" The tool %.80q needs autonomy level %d, and the ceiling is %d, with r = %s compliant calls and s = %s violations counted. %s",
			call.Tool, level, t.Ceiling, t.R, t.S, howToEarn(calls.Needs(level), int(*p.Window)))
	}
	return text + explainRules(findings)
}

func explainRules(findings []policy.Finding) (text string) {
	for _, f := range findings {
		text += fmt.Sprintf(" It breaks the %s rule %q", f.Kind, f.Rule)
		if f.Detail != "" {
			text += fmt.Sprintf(" (%s)", clause(f.Detail))
		}
		if f.Kind == policy.Norm {
			text += ", which counts as a violation"
		}
		text += "."
	}
	if len(findings) > 0 {
		text += " Sending it again will not help: it needs other arguments, or the operator's change of the policy."
	}
	return text
}

// clause takes the ending off a rule's message, so that it fits into another sentence.
func clause(message string) string { return strings.TrimRight(message, ". \n") }

// howToEarn describes the warm-up for a level that needs so many compliant calls.
func howToEarn(needs, window int) string {
	advice := fmt.Sprintf("Compliant calls raise the ceiling: that level takes %d of them when no violation counts", needs)
	switch {
	case window == 0:
		return advice + "."
	case window < needs:
		return "The policy's window is too short for that level, so only the operator can change this."
	}
	return fmt.Sprintf("%s, and only the last %d calls count.", advice, window)
}

func explainWait(id string, findings []policy.Finding) string {
	return fmt.Sprintf("it waits for a person's approval, under the ID %s.%s Tell the user. Once they have approved it, "+
		"send the same call again; until then that changes nothing.", id, reasons(findings))
}

// explainReturn is for a call that comes back from a dialog without an approval that it could use.
func explainReturn(id string, waits bool, findings []policy.Finding) string {
	if waits && !policy.Forbids(findings) {
		return explainWait(id, findings)
	}
	return fmt.Sprintf("it waited under the ID %s, which has been used or no longer applies. It may have run as another request.", id) +
		explainRules(slices.DeleteFunc(findings, func(f policy.Finding) bool { return f.Kind == policy.Risk }))
}

func reasons(findings []policy.Finding) (text string) {
	for _, f := range findings {
		text += fmt.Sprintf(" The rule %q applies: %s.", f.Rule, clause(f.Detail))
	}
	return text
}

// askAbout returns the text of a dialog, or "" for a call that is too long for a dialog to be trusted to show it whole.
func askAbout(visit *relay.Permit) string {
	const longest = 4000
	shown := exactly(visit.Call, visit.Facts.Files)
	if len(shown) > longest {
		return ""
	}
	return fmt.Sprintf("TAC asks whether this call (%s) may run, once.%s To deny or decline it is final.\n\n%s",
		visit.ID, visible(reasons(visit.Findings)), shown)
}

// stoppedBy refuses a call on account of earlier ones that are denied or open.
func stoppedBy(earlier []*calls.Call) (ruling relay.Ruling) {
	for _, c := range slices.Backward(earlier) {
		if c.State == calls.Denied {
			ruling.Refusal = fmt.Sprintf("a person has denied it, under the ID %s, and that is final.", c.ID())
			continue
		}
		ruling.Open = append(ruling.Open, c.Slot)
		ruling.Refusal = "the same call was sent before and never answered, so it may have run. It can run again once the operator has " +
			"looked and run: " + relay.ResolveCommand(c.Slot)
	}
	return ruling
}
