// Package policy reads the gateway's policy file, and judges calls by it.
//
// [ParseCall] reads a client's message, [Places.Resolve] finds where its paths lead, and [Policy.Assess] runs the rules.
package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tac/tac/impl/wire"
)

const (
	// DefaultWindow makes one violation cost level 3 for the next seven calls.
	DefaultWindow = 7
	topLevel      = 3
	// turnsPerCheck is how many turns a rule's loop takes between checks of its time limit.
	turnsPerCheck = 10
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

	Ask    []string `yaml:"ask,omitempty"`
	Pinned *Pins    `yaml:"pinned,omitempty"`

	// Text is what the file says, without its comments and layout, and Digest is that text's.
	Text   []byte      `yaml:"-"`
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

	program    cel.Program
	reads      []way
	readsPaths bool
}

// Read reads a policy file. Its error names the line, tool or rule at fault.
func Read(file string) (*Policy, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	p, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

// checkTags refuses an expression that starts with an unquoted "!", which YAML would drop as a tag. A lone one leaves
// no trace in what is parsed, so each is given a name first.
func checkTags(text []byte) error {
	var check func(*yaml.Node) error
	check = func(node *yaml.Node) (err error) {
		if node.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!bool"}, node.Tag) {
			return fmt.Errorf("line %d: an expression that starts with ! must be in quotes", node.Line)
		}
		for _, child := range node.Content {
			err = cmp.Or(err, check(child))
		}
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(loneMark.ReplaceAll(text, []byte("!not$1")), &document); err != nil {
		return err
	}
	return check(&document)
}

var loneMark = regexp.MustCompile(`!([\s\x{85}\x{2028}\x{2029}])`)

// Parse reads a policy's text.
func Parse(text []byte) (*Policy, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err := cmp.Or(err, checkTags(text)); err != nil {
		return nil, err
	}
	var p *Policy
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&p); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if p == nil { // A failed save must not drop every rule.
		return nil, errors.New("it is empty (a policy that has no rules can say so, with: rules: [])")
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
	for _, tool := range p.Ask {
		if p.Tools[tool] == nil {
			return nil, fmt.Errorf("ask: %q is not listed under the policy's tools", tool)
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
	return p.With(p.Pinned), nil
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	clean := cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(path.Clean(string(v.(types.String)))) })
	return cel.NewEnv(
		cel.Variable("tool", cel.StringType), cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("level", cel.IntType), cel.Variable("length", cel.IntType), cel.Variable("paths", cel.ListType(cel.StringType)),
		cel.Variable("input", cel.MapType(cel.StringType, cel.DynType)),
		cel.Function("clean", cel.Overload("clean_string", []*cel.Type{cel.StringType}, cel.StringType, clean)),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(),
	)
})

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
	checked, issues := env.Compile(r.When)
	if err := issues.Err(); err != nil {
		return err
	}
	if t := checked.OutputType(); t != cel.BoolType && t != cel.DynType {
		return fmt.Errorf("when: it gives a %s, not true or false", t)
	}
	tree := ast.NavigateAST(checked.NativeRep())
	r.reads, r.readsPaths = waysIn(tree, map[string]way{"args": nil}), len(waysIn(tree, map[string]way{"paths": nil})) > 0
	var err error
	r.program, err = env.Program(checked, cel.InterruptCheckFrequency(turnsPerCheck), cel.EvalOptions(cel.OptOptimize))
	return err
}

// Level is the autonomy that a call asks for. Without supervision, a method that is not listed needs none.
func (p *Policy) Level(call Call) int {
	switch level := p.Tools[call.Tool]; {
	case call.Method == Doubt:
		return 0
	case level != nil:
		return int(*level)
	case call.Method != ToolCall && !p.Supervised():
		return 0
	}
	return topLevel
}

// Controller is the controller of the gateway's standing plan.
func (p *Policy) Controller() wire.Controller {
	controller := wire.Controller{Rule: "tac"}
	if *p.Window > 0 {
		controller.Window = new(int(*p.Window))
	}
	if p.Supervised() {
		controller.Earn = "approved"
	}
	return controller
}

// Supervised reports whether only approved work earns trust, and only what is pinned may be used.
func (p *Policy) Supervised() bool { return p.Pinned != nil }

// With returns the policy with other pins, or with nil an unsupervised one.
func (p *Policy) With(pins *Pins) *Policy {
	other := *p
	other.Pinned = pins
	other.Text, _ = yaml.Marshal(&other) // It holds only what YAML can say.
	other.Digest = wire.Sum(other.Text)
	return &other
}
