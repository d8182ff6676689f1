package prover

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// The types below mirror what --output-json writes: one partial order of steps for each trace.

type graph struct {
	Label    string `json:"jgLabel"`
	Nodes    []node `json:"jgNodes"`
	Edges    []edge `json:"jgEdges"`
	Clusters []struct {
		Nodes []node `json:"jgcNodes"`
		Edges []edge `json:"jgcEdges"`
	} `json:"jgClusters"`
}

type node struct {
	ID    string `json:"jgnId"`
	Type  string `json:"jgnType"`
	Label string `json:"jgnLabel"`
	Facts struct {
		Premises    []fact `json:"jgnPrems"`
		Actions     []fact `json:"jgnActs"`
		Conclusions []fact `json:"jgnConcs"`
	} `json:"jgnMetadata"`
}

type edge struct {
	Source string `json:"jgeSource"`
	Target string `json:"jgeTarget"`
}

type fact struct {
	Name  string `json:"jgnFactName"`
	Terms []term `json:"jgnFactTerms"`
}

type term struct {
	Atom     string `json:"jgnConst"`
	Function string `json:"jgnFunct"`
	Args     []term `json:"jgnParams"`
}

// labelStart is what precedes the lemma's name in a graph's label. The path through the proof
// follows the name, not always with a separator.
var labelStart = regexp.MustCompile(`^trace_.*?_SL\d(-[A-Z]+\d*)*_`)

// attachTraces gives each verdict that rests on a trace its trace.
func (r *Result) attachTraces(data []byte) error {
	var file struct {
		Graphs []graph `json:"graphs"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("the prover's traces are unreadable: %w", err)
	}
	for _, g := range file.Graphs {
		var owner *Finding
		label := labelStart.ReplaceAllString(g.Label, "")
		for i, finding := range r.Lemmas {
			if finding.HasTrace() && strings.HasPrefix(label, finding.Name) && (owner == nil || len(finding.Name) > len(owner.Name)) {
				owner = &r.Lemmas[i]
			}
		}
		if owner == nil || owner.Trace != nil {
			continue
		}
		var err error
		if owner.Trace, err = g.linearise(); err != nil {
			return fmt.Errorf("the trace of %s: %w", owner.Name, err)
		}
	}
	for _, finding := range r.Lemmas {
		if finding.HasTrace() && finding.Trace == nil {
			return fmt.Errorf("the prover calls %s %s but gives no trace", finding.Name, finding.Verdict)
		}
	}
	return nil
}

// linearise lists the steps in an order that the graph allows. Each step comes right
// after the steps that it needs, which keeps a story's threads together.
func (g graph) linearise() ([]trace.Instance, error) {
	for _, cluster := range g.Clusters {
		g.Nodes, g.Edges = append(g.Nodes, cluster.Nodes...), append(g.Edges, cluster.Edges...)
	}
	steps := map[string][]trace.Instance{}
	for _, n := range g.Nodes { // A proof by induction marks its last step with a second node of the same id.
		steps[n.ID] = append(steps[n.ID], n.steps()...)
	}
	slices.SortStableFunc(g.Edges, func(a, b edge) int { return strings.Compare(a.Target, b.Target) })
	before := map[string][]string{}
	for _, e := range g.Edges {
		source, _, _ := strings.Cut(e.Source, ":")
		target, _, _ := strings.Cut(e.Target, ":")
		before[target] = append(before[target], source)
	}

	instances := []trace.Instance{}
	finished := map[string]bool{}
	var visit func(id string) error
	visit = func(id string) error {
		if done, started := finished[id]; done {
			return nil
		} else if started {
			return errors.New("its steps form a cycle")
		}
		finished[id] = false
		for _, earlier := range before[id] {
			if err := visit(earlier); err != nil {
				return err
			}
		}
		finished[id] = true
		instances = append(instances, steps[id]...)
		return nil
	}
	for _, n := range g.Nodes {
		if err := visit(n.ID); err != nil {
			return nil, err
		}
	}
	return instances, nil
}

// steps returns the node's instance of a rule, or else what its actions say that the attacker does.
func (n node) steps() (steps []trace.Instance) {
	actions := slices.DeleteFunc(convert(n.Facts.Actions), isMarker)
	if n.Type == "isProtocolRule" {
		return []trace.Instance{{Rule: n.Label, Premises: convert(n.Facts.Premises), Actions: actions, Conclusions: convert(n.Facts.Conclusions)}}
	}
	for _, action := range actions {
		if rule, ok := attackerActions[action.Name]; ok && len(action.Args) == 1 {
			steps = append(steps, trace.AttackerInstance(rule, action.Args[0]))
		}
	}
	return steps
}

var attackerActions = map[string]string{"K": trace.Sends, "!KU": trace.Builds}

func isMarker(f spthy.Fact) bool { return f.Name == spthy.Marker }

func convert(facts []fact) []spthy.Fact {
	converted := make([]spthy.Fact, len(facts))
	for i, f := range facts {
		converted[i] = spthy.Fact{Name: f.Name, Args: convertTerms(f.Terms)}
	}
	return converted
}

func convertTerms(terms []term) []*spthy.Term {
	converted := make([]*spthy.Term, len(terms))
	for i, t := range terms {
		switch name := strings.Trim(t.Atom, "~$%'"); {
		case t.Function != "":
			converted[i] = spthy.Apply(t.Function, convertTerms(t.Args)...)
		case strings.HasSuffix(t.Atom, "'"):
			converted[i] = spthy.Atom(spthy.Constant, name)
		case strings.HasPrefix(t.Atom, "~"):
			converted[i] = spthy.Atom(spthy.Fresh, name)
		case strings.HasPrefix(t.Atom, "$"):
			converted[i] = spthy.Atom(spthy.Public, name)
		case strings.HasPrefix(t.Atom, "%"):
			converted[i] = spthy.Atom(spthy.Natural, name)
		default:
			converted[i] = spthy.Atom(spthy.Message, name)
		}
	}
	return converted
}
