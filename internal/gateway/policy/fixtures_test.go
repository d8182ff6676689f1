package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func parse[T string | []byte](t *testing.T, text T) *Policy {
	t.Helper()
	p, err := Parse([]byte(text))
	require.NoError(t, err, "%s", text)
	return p
}

// vetoing returns a policy whose only rule is the veto "r", for all tools.
func vetoing(t *testing.T, when string) *Policy {
	t.Helper()
	return parse(t, fmt.Sprintf("rules: [{name: r, kind: veto, when: %q}]", when))
}

func message(method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

// request returns a call that is not ambiguous.
func request(t *testing.T, method, params string) Call {
	t.Helper()
	call := ParseCall(message(method, params))
	require.NoError(t, call.Fault, "%.200s", params)
	return call
}

func callOf(t *testing.T, tool, arguments string) Call {
	t.Helper()
	return request(t, ToolCall, fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// callWith returns a call of the tool "t".
func callWith(t *testing.T, arguments string) Call {
	t.Helper()
	return callOf(t, "t", arguments)
}

// laterRound returns a call of the tool "t" to which the client has added an input.
func laterRound(t *testing.T, arguments, input string) Call {
	t.Helper()
	return request(t, ToolCall, fmt.Sprintf(`{"name":"t","arguments":%s,"inputResponses":%s,"requestState":"/state"}`, arguments, input))
}

func callOn(t *testing.T, path string) Call {
	t.Helper()
	return callWith(t, `{"path":`+quoted(path)+`}`)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return string(encoded)
}

// repeated returns a JSON list that has one element n times.
func repeated(element string, n int) string {
	return "[" + strings.Repeat(element+",", n-1) + element + "]"
}

// pairs writes each text as key=value.
func pairs(texts []Text) (all []string) {
	for _, text := range texts {
		all = append(all, text.Key+"="+text.Value)
	}
	return all
}

func toolOf(t *testing.T, definition string) (tool Tool) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(definition), &tool))
	return tool
}

// findingsOn judges a call for a server that was given the folder /w.
func findingsOn(p *Policy, call Call) []Finding {
	_, findings := p.Assess(call, Setting{Paths: placesWith().Resolve(call).Paths})
	return findings
}

// fired names the rules that fire on a call, each of which must have been evaluated.
func fired(t *testing.T, p *Policy, call Call) string {
	t.Helper()
	findings := findingsOn(p, call)
	for _, f := range findings {
		require.True(t, f.Evaluated(), "%v", f)
	}
	return Summarize(findings)
}

// memory is a file system in memory.
type memory struct {
	targets         map[string]string // by path, and empty for what is no link
	ignoresCase     bool
	looks, listings int
}

// memoryWith makes each entry and the folders above it. A link is written as "path -> target".
func memoryWith(entries ...string) *memory {
	m := &memory{targets: map[string]string{"/": ""}}
	for _, entry := range entries {
		path, target, _ := strings.Cut(entry, " -> ")
		for ; path != "/"; path, target = filepath.Dir(path), "" {
			m.targets[path] = target
		}
	}
	return m
}

func (m *memory) look(path string) (string, bool) {
	m.looks++
	path = filepath.Clean(path)
	for known, target := range m.targets {
		if known == path || m.ignoresCase && strings.EqualFold(known, path) {
			return target, true
		}
	}
	return "", false
}

func (m *memory) list(folder string) (names []string) {
	m.listings++
	for _, path := range slices.Sorted(maps.Keys(m.targets)) {
		if path != "/" && filepath.Dir(path) == folder {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

// placesWith returns the places of a server that was given /w, and that runs in /cwd.
func placesWith(entries ...string) Places {
	return Places{Arguments: []string{"/w"}, Working: "/cwd", Home: "/home", files: memoryWith(append(entries, "/w", "/cwd", "/home")...)}
}

// requireReadings requires that the rules see each path as exactly the given readings, which are separated by spaces.
func requireReadings(t *testing.T, places Places, readings map[string]string) {
	t.Helper()
	for path, want := range readings {
		require.ElementsMatch(t, strings.Fields(want), places.Resolve(callOn(t, path)).Paths, "%.200q", path)
	}
}

// among returns three lists of three, which have the odd element first, in the middle and last.
func among[T any](odd, a, b T) [][]T { return [][]T{{odd, a, b}, {a, odd, b}, {a, b, odd}} }

// inEveryMode tests the rules at each level, with and without shadow, ask and supervision. The policy lists the tool "t",
// the name "x/y" and the methods that read.
func inEveryMode(t *testing.T, rules string, test func(*Policy)) {
	t.Helper()
	base, names := parse(t, rules), append(Readers(), "t", "x/y")
	for level := range Whole(4) {
		p := *base
		p.Tools = map[string]*Whole{}
		for _, name := range names {
			p.Tools[name] = &level
		}
		for _, p.Shadow = range []bool{false, true} {
			for _, p.Ask = range [][]string{nil, names} {
				test(p.With(nil))
				test(p.With(&Pins{}))
			}
		}
	}
}
