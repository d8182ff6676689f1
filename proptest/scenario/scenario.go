// Package scenario generates, runs and shrinks schedules of messages. Every step goes to a
// [target.Target], with real signatures, and to the oracle, and the two must agree.
package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/casefile"
)

// Scenario is a deployment and what happens to it. It starts with every key granted, and with the
// plan of episode 0 or the standing plan installed.
type Scenario struct {
	Algorithm  wire.Algorithm `yaml:"algorithm"`
	Roles      []string       `yaml:"roles,flow"`
	Autonomy   []int          `yaml:"autonomy,flow"` // what every role asks for, visit by visit
	Controller Controller     `yaml:"controller,flow"`
	Admission  bool           `yaml:"admission"`
	Series     bool           `yaml:"series,omitempty"`
	Shadow     bool           `yaml:"shadow,omitempty"`
	Approvers  bool           `yaml:"approvers,omitempty"` // every snapshot grants the approver's keys too
	// Wide adds the deployment's names, and near misses of a list's own, to each list of every grant. No grant's scope then
	// hides a later check.
	Wide bool `yaml:"wide,omitempty"`
	// Memory keeps the store of [Scenario.Run] in memory, and not in SQLite. Cache bounds the slots that it holds
	// ready: with 1, every episode is read back from the log each time that it is used.
	Memory bool   `yaml:"memory,omitempty"`
	Cache  int    `yaml:"cache,omitempty"`
	Steps  []Step `yaml:"steps"`
}

// Named is a scenario with a name.
type Named struct {
	Name string
	Scenario
}

// Controller is a plan's controller.
type Controller struct {
	Rule        string   `yaml:"rule"`
	PriorWeight string   `yaml:"prior_weight,omitempty"`
	Beta        []string `yaml:"beta,omitempty"`
	Nu          []string `yaml:"nu,omitempty"`
	Window      int      `yaml:"window,omitempty"`
	Earn        string   `yaml:"earn,omitempty"`
}

func (c Controller) wire() wire.Controller {
	w := wire.Controller{Rule: c.Rule, PriorWeight: c.PriorWeight, Beta: c.Beta, Nu: c.Nu, Earn: c.Earn}
	if c.Window != 0 {
		w.Window = &c.Window
	}
	return w
}

// Action is what a step does.
type Action string

// The actions.
const (
	Grants   Action = "grants"
	Plan     Action = "plan"
	Series   Action = "series"
	Bind     Action = "bind"
	Request  Action = "request"
	Receipt  Action = "receipt"
	Approval Action = "approval"
	Close    Action = "close"
	Restart  Action = "restart"
	Dispatch Action = "dispatch"
	Report   Action = "report"
	Resolve  Action = "resolve"
	Audit    Action = "audit"
)

var actions = []Action{Grants, Plan, Series, Bind, Request, Receipt, Approval, Close, Restart, Dispatch, Report, Resolve, Audit}

// Step is one event. Fields that its action has no use for are ignored.
type Step struct {
	Do      Action `yaml:"do"`
	Episode int    `yaml:"episode,omitempty"`
	Visit   int    `yaml:"visit,omitempty"`
	Role    string `yaml:"role,omitempty"`
	// Key chooses between the two keys of an agent, the observer, the approver or the ingress.
	Key int `yaml:"key,omitempty"`
	// Fault names what is wrong with the message, the dispatch or the archive.
	Fault string `yaml:"fault,omitempty"`
	// Change is what a snapshot does to a key of Role's agent or, with no Role, of the observer or the Approver.
	Change   string `yaml:"change,omitempty"`
	Approver bool   `yaml:"approver,omitempty"`
	// Set changes fields of the message before it is signed. A dispatch, report or resolution takes its
	// command from the request, and so has the request's fields. A closure has an episode.
	Set Fields `yaml:"set,omitempty"`
	// Payload takes the place of the true bytes of a request, a receipt or a dispatch.
	Payload string `yaml:"payload,omitempty"`
	// Abort makes the message's transaction fail after its last write.
	Abort bool `yaml:"abort,omitempty"`

	Violation bool `yaml:"violation,omitempty"`
	Veto      bool `yaml:"veto,omitempty"`
	Risky     bool `yaml:"risky,omitempty"`
	Deny      bool `yaml:"deny,omitempty"`

	// Sink chooses between two names, each of which an external and a transactional sink bear.
	Sink          int  `yaml:"sink,omitempty"`
	Transactional bool `yaml:"transactional,omitempty"`
	// SinkName gives the sink another name.
	SinkName string `yaml:"sink_name,omitempty"`
	// Failed is the ending of a report or a resolution, which is otherwise "done".
	Failed bool `yaml:"failed,omitempty"`
	// Handle chooses between two open handles of the store, which share nothing but its files.
	Handle int `yaml:"handle,omitempty"`
}

// MarshalYAML puts a step on one line.
func (s Step) MarshalYAML() (any, error) {
	type plain Step
	var node yaml.Node
	err := node.Encode(plain(s))
	node.Style = yaml.FlowStyle
	return &node, err
}

func (s Step) String() string { return string(bytes.TrimSpace(encode(s))) }

func (s Scenario) String() string { return string(encode(s)) }

func encode[T Step | Scenario](value T) []byte {
	text, _ := yaml.Marshal(value) // Both hold only what YAML can say.
	return text
}

// Parse reads a scenario file.
func Parse(text []byte) (Scenario, error) {
	s, err := casefile.Decode[Scenario](text)
	if err != nil {
		return s, fmt.Errorf("it is no scenario: %w", err)
	}
	return s, s.Check()
}

// Extensions lists the extensions of the protocol that the scenario needs, as [spec.Clause] names them.
func (s Scenario) Extensions() (needed []string) {
	text := s.String()
	for _, signs := range [][]string{
		{"Standing plans", "series", "do: bind"}, {"Window", "window"}, {"Shadow", "shadow"},
		{"Approval", "approv", "earn"}, {"Client and findings", "client", "findings"}, {"Policy text", "with-policy", "with-other-policy"},
	} {
		if slices.ContainsFunc(signs[1:], func(sign string) bool { return strings.Contains(text, sign) }) {
			needed = append(needed, signs[0])
		}
	}
	return needed
}

// Check names what keeps the scenario from running.
func (s Scenario) Check() error {
	if !slices.Contains(wire.Algorithms(), s.Algorithm) {
		return fmt.Errorf("algorithm: %q is not one of %v", s.Algorithm, wire.Algorithms())
	}
	if _, err := gate.New(s.Controller.wire(), s.Roles); err != nil {
		return err
	}
	if len(s.Steps) == 0 || len(s.Autonomy) == 0 {
		return errors.New("it needs steps, and an autonomy for each visit")
	}
	if s.Series && !s.Admission {
		return errors.New("admission: a series always has it")
	}
	for i, step := range s.Steps {
		if err := s.checkStep(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (s Scenario) checkStep(step Step) error {
	needsRole := slices.Contains([]Action{Bind, Request, Receipt, Approval, Dispatch, Report, Resolve}, step.Do)
	switch {
	case !slices.Contains(actions, step.Do):
		return fmt.Errorf("do: %q is not one of %v", step.Do, actions)
	case (needsRole || step.Role != "") && !slices.Contains(s.Roles, step.Role):
		return fmt.Errorf("role: %q is not one of %v", step.Role, s.Roles)
	case step.Episode < 0 || step.Visit < 0 || step.Visit >= len(s.Autonomy):
		return errors.New("the scenario has no such episode or visit")
	case (step.Key|step.Sink|step.Handle)&^1 != 0:
		return errors.New("key, sink and handle are 0 or 1")
	case step.Fault != "" && !slices.Contains(faultsOf(step.Do), step.Fault):
		return fmt.Errorf("fault: %q is not one of %v", step.Fault, faultsOf(step.Do))
	case step.Change != "" && !slices.Contains(changes, step.Change):
		return fmt.Errorf("change: %q is not one of %v", step.Change, changes)
	}
	return s.checkFields(step)
}
