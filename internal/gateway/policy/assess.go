package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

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

// Forbids reports whether a finding is one that no approval overrides.
func Forbids(findings []Finding) bool { return has(findings, Norm) || has(findings, Veto) }

func has(findings []Finding, kind string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == kind })
}

// OwnFiles is the name of the gateway's check that keeps calls away from its keys and its policy.
const OwnFiles = "own files"

// Secret reports whether the finding refuses a call for touching secrets.
func (f Finding) Secret() bool {
	return f.Kind != Risk && (f.Rule == OwnFiles || strings.Contains(strings.ToLower(f.Rule), "secret"))
}

const unevaluated = "it could not be evaluated: "

// Evaluated reports whether the rule was true, and did not only fail.
func (f Finding) Evaluated() bool { return !strings.HasPrefix(f.Detail, unevaluated) }

// Setting is what only the gateway can know of a call: its paths, and what the gateway's own checks have found.
type Setting struct {
	Paths    []string  `json:"paths,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Unearned says that the tool has not earned its level in this place.
	Unearned bool `json:"unearned,omitempty"`
	// Withheld says that the call was refused and has lost its content, so that Findings has all the rules that fired.
	Withheld bool `json:"withheld,omitempty"`
}

// Assess judges a call. A rule that cannot be evaluated fires, and an ambiguous call breaks the norms.
func (p *Policy) Assess(call Call, setting Setting) (wire.Observation, []Finding) {
	findings := slices.Clone(setting.Findings)
	switch {
	case call.Fault != nil:
		findings = []Finding{{Norm, "one reading", call.Fault.Error()}}
	case call.Method == Doubt, setting.Withheld && Forbids(findings):
	default:
		findings = append(findings, p.evaluate(call, setting.Paths)...)
	}
	return wire.Observation{
		Compliant: !has(findings, Norm), PropertyVeto: has(findings, Veto), RiskBelowThreshold: !has(findings, Risk) && !setting.Unearned,
		RequestedAutonomy: p.Level(call),
	}, findings
}

func (p *Policy) evaluate(call Call, paths []string) (findings []Finding) {
	ctx, cancel := context.WithTimeout(context.Background(), rulesTime)
	defer cancel()
	if len(paths) == 0 || call.crowded { // The empty path is on no list, so a rule that lists what is allowed fires.
		paths = append(slices.Clip(paths), "")
	}
	parts := call.parts
	if parts == nil {
		parts = []json.RawMessage{call.Arguments}
	}
	for _, arguments := range parts {
		variables := map[string]any{
			"tool": call.Tool, "level": p.Level(call), "length": len(call.Arguments) + len(call.Params[InputKey]), "paths": paths,
			"args": func() ref.Val { return lazy{}.NativeToValue(arguments) }, "input": lazy{}.NativeToValue(call.Params[InputKey]),
		}
		for _, r := range p.Rules {
			if !r.appliesTo(call.Tool) || slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == r.Name && f.Kind == r.Kind }) {
				continue
			}
			switch value, _, err := r.program.ContextEval(ctx, variables); {
			case err != nil:
				findings = append(findings, Finding{r.Kind, r.Name, fmt.Sprintf("%s%.200s", unevaluated, err)})
			case value == types.True:
				findings = append(findings, Finding{r.Kind, r.Name, r.Message})
			case value != types.False:
				findings = append(findings, Finding{r.Kind, r.Name, "it gave neither true nor false"})
			}
		}
	}
	if call.crowded && slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.readsPaths && r.appliesTo(call.Tool) }) {
		findings = append(findings, Finding{Risk, "many strings", "it has too many strings for the rules to read each as a path"})
	}
	if slices.Contains(p.Ask, call.Tool) {
		findings = append(findings, Finding{Risk, "ask", "the policy has a person decide every call of this tool"})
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
