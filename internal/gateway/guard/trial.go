package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// Trial is a call with two outcomes: "violation", "veto" or "ask" with the rules that fire, or else "level N".
type Trial struct {
	// Call is safe for a terminal. Before is what the call got, or for an example what the policy in force would give it.
	Call, Before, After string
	// Expected is the outcome, without its rules, that an example asks for.
	Expected string
}

// Failed reports whether an example does not get the outcome that it asks for.
func (t Trial) Failed() bool {
	return t.Expected != "" && t.After != t.Expected && !strings.HasPrefix(t.After, t.Expected+" ")
}

func outcome(level int, findings []policy.Finding) string {
	for _, kind := range []struct{ kind, word string }{{policy.Norm, "violation"}, {policy.Veto, "veto"}, {policy.Risk, "ask"}} {
		if slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Kind == kind.kind }) {
			return fmt.Sprintf("%s (%s)", kind.word, policy.Summarize(findings))
		}
	}
	return fmt.Sprint("level ", level)
}

// judge takes a past call's paths from its facts, and resolves those of an example, which has none.
func (d *Draft) judge(p *policy.Policy, call policy.Call, logged calls.Facts) string {
	tool := d.offering.tool(call.Tool)
	_, _, findings := d.site.examine(p, inquiry{call, tool, p.Unaccepted(d.offering.Digest, call.Method, call.Tool, tool), logged})
	return outcome(p.Level(call), findings)
}

// TryPast runs the store's calls through the draft.
func (d *Draft) TryPast(ctx context.Context, each func(Trial) error) error {
	return Calls(ctx, d.store, time.Time{}, false, func(c Call) error {
		if c.Doubts != "" || c.Withheld { // The log lacks their arguments.
			return nil
		}
		var fired []policy.Finding
		for _, rule := range c.Rules {
			fired = append(fired, policy.Finding{Kind: rule.Kind, Rule: rule.Name})
		}
		return each(Trial{
			Call:   visible(fmt.Sprintf("%s %.80q %.200s", c.ID, c.Tool, c.Arguments)),
			Before: outcome(c.Level, fired), After: d.judge(d.draft, policy.ParseCall(calls.Line(c.payload)), calls.Read(c.payload)),
		})
	})
}

// TryExamples runs a YAML list of calls through the draft. Each has a tool, arguments, and perhaps an outcome to expect.
func (d *Draft) TryExamples(file string, each func(Trial) error) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var examples []struct {
		Tool, Expect string
		Arguments    yaml.Node
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&examples); err != nil {
		return fmt.Errorf("%s is no list of calls: %w", file, err)
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return errors.Join(fmt.Errorf("%s holds a second YAML document, whose calls would not be tried", file), err)
	}
	for i, example := range examples {
		arguments, err := asJSON(&example.Arguments)
		if err == nil && !expectation.MatchString(example.Expect) {
			err = fmt.Errorf("expect: %q is not violation, veto, ask or level N", example.Expect)
		}
		if err != nil {
			return fmt.Errorf("%s: call %d: %w", file, i+1, err)
		}
		method, params := operation, jsonobject.Members{"name": rpc.Encode(example.Tool), "arguments": arguments}.Encode()
		if slices.Contains(policy.Readers(), example.Tool) {
			method, params = example.Tool, arguments
		}
		call := policy.ParseCall(rpc.Request([]byte("1"), method, params))
		if call.Fault != nil {
			return fmt.Errorf("%s: call %d: %w", file, i+1, call.Fault)
		}
		trial := Trial{Call: visible(fmt.Sprintf("%q %s", call.Tool, call.Arguments)), After: d.judge(d.draft, call, calls.Facts{}), Expected: example.Expect}
		if d.inForce != nil {
			trial.Before = d.judge(d.inForce, call, calls.Facts{})
		}
		if err := each(trial); err != nil {
			return err
		}
	}
	return nil
}

var expectation = regexp.MustCompile(`^(|level [0-3]|(violation|veto|ask)( .*)?)$`)

// asJSON converts an example's arguments. Keys and dates stay the text that they are.
func asJSON(arguments *yaml.Node) (json.RawMessage, error) {
	var asText func(node *yaml.Node, isKey bool)
	asText = func(node *yaml.Node, isKey bool) {
		if isKey && node.ShortTag() != "!!merge" || node.ShortTag() == "!!timestamp" {
			node.Tag = "!!str"
		}
		for i, child := range node.Content {
			asText(child, node.Kind == yaml.MappingNode && i%2 == 0)
		}
	}
	asText(arguments, false)
	var value map[string]any
	if err := arguments.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
