package policy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"

	"github.com/tac/tac/impl/wire"
)

// rulesTime is what all rules together have for one call. A loop that is still running then is an error.
const rulesTime = 2 * time.Second

// Finding is a rule that fired.
type Finding struct {
	Kind   string `json:"kind"`
	Rule   string `json:"rule"`
	Detail string `json:"detail,omitempty"`
}

// Setting is what only the gateway can know of a call: its paths, and what the gateway's own checks have found.
type Setting struct {
	Paths    []string  `json:"paths,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Assess judges a call. A rule that cannot be evaluated fires, and an ambiguous call breaks the norms.
func (p *Policy) Assess(call Call, setting Setting) (wire.Observation, []Finding) {
	findings := []Finding{}
	if call.Fault != nil {
		findings = append(findings, Finding{Norm, "one reading", call.Fault.Error()})
	} else {
		findings = slices.Concat(setting.Findings, p.evaluate(call, setting.Paths))
	}
	if slices.Contains(p.Ask, call.Tool) {
		findings = append(findings, Finding{Risk, "ask", "the policy has a person decide every call of this tool"})
	}
	found := func(kind string) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == kind })
	}
	return wire.Observation{
		Compliant: !found(Norm), PropertyVeto: found(Veto), RiskBelowThreshold: !found(Risk), RequestedAutonomy: p.Level(call.Tool),
	}, findings
}

func (p *Policy) evaluate(call Call, paths []string) (findings []Finding) {
	if len(p.Rules) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), rulesTime)
	defer cancel()
	variables := map[string]any{
		"tool": call.Tool, "level": p.Level(call.Tool), "length": len(call.Arguments) + len(call.Params[InputKey]), "paths": paths,
		"args": lazy{}.NativeToValue(call.Arguments), "input": lazy{}.NativeToValue(call.Params[InputKey]),
	}
	for _, r := range p.Rules {
		if !r.appliesTo(call.Tool) {
			continue
		}
		switch value, _, err := r.program.ContextEval(ctx, variables); {
		case err != nil:
			findings = append(findings, Finding{r.Kind, r.Name, fmt.Sprintf("it could not be evaluated: %.200s", err)})
		case value == types.True:
			findings = append(findings, Finding{r.Kind, r.Name, r.Message})
		case value != types.False:
			findings = append(findings, Finding{r.Kind, r.Name, "it gave neither true nor false"})
		}
	}
	return findings
}

// Summarize writes findings as a receipt holds them: the kind and quoted name of each, as far as there is room.
func Summarize(findings []Finding) string {
	const room = 2000
	var text string
	for _, f := range findings {
		if next := fmt.Sprintf("%s, %s %+q", text, f.Kind, f.Rule); len(next) <= room {
			text = next
		}
	}
	return strings.TrimPrefix(text, ", ")
}

var summarized = regexp.MustCompile(`(\w+) ("(?:[^"\\]|\\.)*")`)

// Recall reads back what Summarize wrote.
func Recall(summary string) (findings []Finding) {
	for _, match := range summarized.FindAllStringSubmatch(summary, -1) {
		name, _ := strconv.Unquote(match[2]) // Another observer's words may name no rule.
		findings = append(findings, Finding{Kind: match[1], Rule: name})
	}
	return findings
}
