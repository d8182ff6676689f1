package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kylelemons/godebug/diff"
	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// Draft is a policy file that an operator wants to check, try or put in force.
type Draft struct {
	store          *consumer.Store
	file           string
	draft, inForce *policy.Policy // inForce is nil without a store, or where its log lacks the text
	otherWindow    error
	offering       offering
	reach          *reach
}

// ReadDraft reads a policy, by default the one in the store's folder. The tools are those that a gateway on the store
// last saw or, if a server's command is given, those that it lists now. Either the store or the command may be nil.
func ReadDraft(ctx context.Context, s *consumer.Store, file string, server []string, diagnostics io.Writer) (d *Draft, err error) {
	d = &Draft{store: s, reach: &reach{Places: here(server)}}
	if s != nil {
		file = cmp.Or(file, filepath.Join(s.Dir(), policyFile))
	}
	if d.draft, err = policy.Read(file); err != nil {
		return nil, err
	}
	d.file = file
	switch {
	case len(server) > 0:
		d.offering = offering{Server: server, Digest: serverDigest(server)}
		d.offering.Tools, err = discover(ctx, server, diagnostics)
	case s != nil:
		if offered, unnoted := readOffering(s.Dir()); unnoted == nil { // Check says so if the tools are needed.
			d.offering, d.reach.Places = offered, offered.Places
		}
	}
	if err != nil || s == nil {
		return d, err
	}
	dir, dirErr := filepath.Abs(s.Dir())
	path, pathErr := filepath.Abs(file)
	series, _, err := s.Series(ctx, seriesName)
	if d.reach.own = ownFiles(dir, path); errors.Is(err, consumer.ErrUnknownSeries) {
		return d, nil
	}
	if err := errors.Join(dirErr, pathErr, err); err != nil {
		return nil, err
	}
	d.otherWindow = checkWindow(series, d.draft)
	if d.inForce, err = policyInForce(ctx, s, series); !supervised(series) {
		d.draft = d.draft.With(nil)
		return d, nil //nolint:nilerr // a store of format 1 has no text, and needs none
	}
	d.draft = d.draft.With(d.offering.pins(d.draft))
	return d, err
}

// ErrNoTools is the error for checking a policy without knowing the server's tools.
var ErrNoTools = errors.New("the server's tools are not known: start the gateway with a client, or give the server's command after --")

// Check holds the draft to the store's window and to the tools' schemas, and names each fault.
func (d *Draft) Check() ([]string, error) {
	if d.otherWindow != nil {
		return []string{d.otherWindow.Error()}, nil //nolint:nilerr // it is one of the faults
	}
	if d.offering.Digest == "" {
		return nil, ErrNoTools
	}
	return d.draft.Check(d.offering.Tools), nil
}

// Changes says, safely for a terminal, what [Draft.Apply] would change. Each definition that it would accept is shown whole.
func (d *Draft) Changes() (changes []string) {
	if d.inForce == nil {
		return []string{"the policy in force is not on record, so this one replaces it whole"}
	}
	lines := func(p *policy.Policy) []string { return strings.Split(string(p.With(nil).Text), "\n") }
	for _, chunk := range diff.DiffChunks(lines(d.inForce), lines(d.draft)) {
		for _, line := range chunk.Deleted {
			changes = append(changes, "- "+visible(line))
		}
		for _, line := range chunk.Added {
			changes = append(changes, "+ "+visible(line))
		}
	}
	if !d.draft.Supervised() {
		return changes
	}
	if d.draft.Pinned.Server != d.inForce.Pinned.Server {
		changes = append(changes, fmt.Sprintf("accepts another server: %q", d.offering.Server))
	}
	for _, tool := range d.offering.Tools {
		if pin := d.draft.Pinned.Tools[tool.Name]; pin != "" && pin != d.inForce.Pinned.Tools[tool.Name] {
			changes = append(changes, "accepts the tool "+visible(string(encode(tool))))
		}
	}
	return changes
}

// Apply signs the draft and puts it in force, also for the gateways that are running. A nil root stands for root.key in
// the store's folder.
func (d *Draft) Apply(ctx context.Context, root *wire.PrivateKey) (err error) {
	if d.draft.Supervised() && d.offering.Digest == "" {
		return ErrNoTools
	}
	plan, err := nextPlan(ctx, d.store, d.draft, nil)
	switch {
	case plan == nil:
		return err
	case plan.Version == 1:
		return errors.New("the store has had no call, so its gateway will take the file as it is")
	case root == nil:
		if root, err = readRoot(d.store); err != nil {
			return err
		}
	}
	if err := installPlan(ctx, d.store, root, plan, d.draft); err != nil {
		return err
	}
	return d.replaceOwnFile()
}

// replaceOwnFile copies the draft over the store's policy file, so that nobody signs the former policy again by
// mistake. A file that has edits of its own is left alone.
func (d *Draft) replaceOwnFile() error {
	own := filepath.Join(d.store.Dir(), policyFile)
	former, _ := policy.Read(own) // One that cannot be read is not the former policy.
	if former == nil || d.inForce == nil || former.With(nil).Digest != d.inForce.With(nil).Digest {
		return nil
	}
	text, err := os.ReadFile(d.file)
	if err != nil {
		return err
	}
	return durable.Replace(own, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// PolicyInForce returns the text that the root has signed, from the store's log.
func PolicyInForce(ctx context.Context, s *consumer.Store) ([]byte, error) {
	series, _, err := s.Series(ctx, seriesName)
	if err != nil {
		return nil, err
	}
	p, err := policyInForce(ctx, s, series)
	if err != nil {
		return nil, err
	}
	return p.Text, nil
}

// Trial is a call with two outcomes: "violation", "veto" or "ask" with the rules that fire, or else "level N".
type Trial struct {
	// Call is safe for a terminal. Before is what the call got, or for an example what the policy in force would give it.
	Call, Before, After string
	// Expected is the outcome, without its rules, that an example asks for.
	Expected string
}

// Failed reports whether an example does not get the outcome that it asks for.
func (t Trial) Failed() bool {
	return t.Expected != "" && !strings.HasPrefix(t.After+" ", t.Expected+" ")
}

func outcome(level int, findings []policy.Finding) string {
	for _, kind := range []struct{ kind, word string }{{policy.Norm, "violation"}, {policy.Veto, "veto"}, {policy.Risk, "ask"}} {
		if slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Kind == kind.kind }) {
			return fmt.Sprintf("%s (%s)", kind.word, policy.Summarize(findings))
		}
	}
	return fmt.Sprint("level ", level)
}

// judge resolves paths as the file system is now.
func (d *Draft) judge(p *policy.Policy, call policy.Call) string {
	var tool policy.Tool
	if at := slices.IndexFunc(d.offering.Tools, func(t policy.Tool) bool { return t.Name == call.Tool }); at >= 0 {
		tool = d.offering.Tools[at]
	}
	_, findings := p.Assess(call, d.reach.setting(p, call, tool, unaccepted(p, d.offering.Digest, call.Method, call.Tool, tool)))
	return outcome(p.Level(call.Tool), findings)
}

// TryPast runs the store's calls through the draft.
func (d *Draft) TryPast(ctx context.Context, each func(Trial) error) error {
	return Calls(ctx, d.store, time.Time{}, false, func(c Call) error {
		var fired []policy.Finding
		for _, rule := range c.Rules {
			fired = append(fired, policy.Finding{Kind: rule.Kind, Rule: rule.Name})
		}
		return each(Trial{
			Call:   fmt.Sprintf("%s %.80q %.200s", c.ID, c.Tool, visible(string(c.Arguments))),
			Before: outcome(c.Level, fired), After: d.judge(d.draft, policy.ParseCall(c.payload)),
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
		Arguments    map[string]any
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&examples); err != nil {
		return fmt.Errorf("%s is no list of calls: %w", file, err)
	}
	if decoder.Decode(new(yaml.Node)) == nil {
		return fmt.Errorf("%s holds a second YAML document, whose calls would not be tried", file)
	}
	for i, example := range examples {
		method, params := operation, encode(map[string]any{"name": example.Tool, "arguments": example.Arguments})
		if slices.Contains(policy.Readers(), example.Tool) {
			method, params = example.Tool, encode(example.Arguments)
		}
		call := policy.ParseCall(requestLine([]byte("1"), method, params))
		if call.Fault != nil {
			return fmt.Errorf("%s: call %d: %w", file, i+1, call.Fault)
		}
		trial := Trial{Call: fmt.Sprintf("%q %s", call.Tool, visible(string(call.Arguments))), After: d.judge(d.draft, call), Expected: example.Expect}
		if d.inForce != nil {
			trial.Before = d.judge(d.inForce, call)
		}
		if err := each(trial); err != nil {
			return err
		}
	}
	return nil
}
