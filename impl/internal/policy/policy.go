// Package policy reads the gateway's policy file, and judges a tools/call message by it.
package policy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/impl/wire"
)

const (
	// DefaultWindow makes one violation cost level 3 for the next seven calls.
	DefaultWindow = 7
	topLevel      = 3
	// rulesTime is what all rules together have for one call. A loop that is still running then is an error.
	rulesTime = 2 * time.Second
)

// The kinds of rule.
const (
	Norm = "norm"
	Veto = "veto"
	Risk = "risk"
)

// Policy is a policy file, with its rules compiled. It is safe for concurrent use.
type Policy struct {
	Window *Whole            `yaml:"window"`
	Shadow bool              `yaml:"shadow"`
	Tools  map[string]*Whole `yaml:"tools"`
	Rules  []Rule            `yaml:"rules"`

	Digest wire.Digest `yaml:"-"`
}

// Whole is an integer. A plain int would take 1.5 for 1.
type Whole int

// UnmarshalYAML refuses anything but an integer.
func (w *Whole) UnmarshalYAML(node *yaml.Node) error {
	if node.ShortTag() != "!!int" {
		return fmt.Errorf("line %d: %q is no whole number", node.Line, node.Value)
	}
	return node.Decode((*int)(w))
}

// Rule fires when its expression is true of a call.
type Rule struct {
	Name    string   `yaml:"name"`
	Kind    string   `yaml:"kind"`
	Tools   []string `yaml:"tools"`
	When    string   `yaml:"when"`
	Message string   `yaml:"message"`

	program cel.Program
}

// Read reads a policy file. Its error names the line, tool or rule at fault.
func Read(file string) (*Policy, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	p, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

// bareNot finds an expression that starts with an unquoted "!". YAML would drop it as a tag.
var bareNot = regexp.MustCompile(`(?m)^[^#\n]*\bwhen["']?\s*:\s*!`)

func parse(text []byte) (*Policy, error) {
	if at := bareNot.FindIndex(text); at != nil {
		return nil, fmt.Errorf("line %d: an expression that starts with ! must be in quotes", 1+bytes.Count(text[:at[1]], []byte("\n")))
	}
	p := &Policy{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(p); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New("it holds a second YAML document, whose rules would not count")
	}
	if p.Window == nil {
		p.Window = new(Whole(DefaultWindow))
	}
	if *p.Window < 0 || *p.Window > 1000 {
		return nil, fmt.Errorf("window: %d is outside 0 to 1000", *p.Window)
	}
	for tool, level := range p.Tools {
		if level == nil || *level < 0 || *level > topLevel {
			return nil, fmt.Errorf("tools: %q needs a level from 0 to 3", tool)
		}
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	for i := range p.Rules {
		if err := p.Rules[i].compile(env, p); err != nil {
			return nil, fmt.Errorf("rule %d (%s): %w", i+1, p.Rules[i].Name, err)
		}
	}
	// The digest is of what the file says, so that comments and layout do not count.
	canonical, err := yaml.Marshal(p)
	p.Digest = wire.Sum(canonical)
	return p, err
}

func environment() (*cel.Env, error) {
	clean := cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(path.Clean(string(v.(types.String)))) })
	return cel.NewEnv(
		cel.Variable("tool", cel.StringType), cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Function("clean", cel.Overload("clean_string", []*cel.Type{cel.StringType}, cel.StringType, clean)),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(),
	)
}

func (r *Rule) compile(env *cel.Env, p *Policy) error {
	if r.Name == "" || r.When == "" {
		return errors.New("it needs a name and a when")
	}
	if !slices.Contains([]string{Norm, Veto, Risk}, r.Kind) {
		return fmt.Errorf("kind: %q is not norm, veto or risk", r.Kind)
	}
	for _, tool := range r.Tools {
		if p.Tools[tool] == nil { // a mistyped name would switch the rule off
			return fmt.Errorf("tools: %q is not listed under the policy's tools", tool)
		}
	}
	ast, issues := env.Compile(r.When)
	if issues.Err() != nil {
		return issues.Err()
	}
	if t := ast.OutputType(); t != cel.BoolType && t != cel.DynType {
		return fmt.Errorf("when: it gives a %s, not true or false", t)
	}
	var err error
	r.program, err = env.Program(ast, cel.InterruptCheckFrequency(10), cel.EvalOptions(cel.OptOptimize))
	return err
}

// Level is the autonomy that a call of a tool asks for.
func (p *Policy) Level(tool string) int {
	if level := p.Tools[tool]; level != nil {
		return int(*level)
	}
	return topLevel
}

// Unknown lists the tools that a rule names and that are not among a server's.
func (p *Policy) Unknown(tools []Tool) (names []string) {
	for _, r := range p.Rules {
		for _, name := range r.Tools {
			if !slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name }) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Controller is the controller of the gateway's standing plan.
func (p *Policy) Controller() wire.Controller {
	if *p.Window == 0 {
		return wire.Controller{Rule: "tac"}
	}
	return wire.Controller{Rule: "tac", Window: new(int(*p.Window))}
}

// Finding is a rule that fired.
type Finding struct {
	Kind   string `json:"kind"`
	Rule   string `json:"rule"`
	Detail string `json:"detail,omitempty"`
}

// Assess judges a call. A rule that cannot be evaluated fires, and an ambiguous call breaks the norms.
func (p *Policy) Assess(call Call) (wire.Observation, []Finding) {
	ctx, cancel := context.WithTimeout(context.Background(), rulesTime)
	defer cancel()
	var findings []Finding
	if call.Fault != nil {
		findings = append(findings, Finding{Norm, "one reading", call.Fault.Error()})
	}
	for _, r := range p.Rules {
		if call.Fault != nil || len(r.Tools) > 0 && !slices.Contains(r.Tools, call.Tool) {
			continue
		}
		switch value, _, err := r.program.ContextEval(ctx, map[string]any{"tool": call.Tool, "args": call.arguments}); {
		case err != nil:
			findings = append(findings, Finding{r.Kind, r.Name, fmt.Sprintf("it could not be evaluated: %.200s", err)})
		case value == types.True:
			findings = append(findings, Finding{r.Kind, r.Name, r.Message})
		case value != types.False:
			findings = append(findings, Finding{r.Kind, r.Name, "it gave neither true nor false"})
		}
	}
	found := func(kind string) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == kind })
	}
	return wire.Observation{
		Compliant: !found(Norm), PropertyVeto: found(Veto), RiskBelowThreshold: !found(Risk), RequestedAutonomy: p.Level(call.Tool),
	}, findings
}
