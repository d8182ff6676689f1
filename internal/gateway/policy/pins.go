package policy

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
)

// Pins is what the operator of a supervised gateway has accepted: digests of the server's command and of its tools.
type Pins struct {
	Server wire.Digest       `yaml:"server"`
	Tools  map[string]string `yaml:"tools"`
	// Whole says that a tool's digest covers all of its definition. In format 2 it covers the five fields of [Tool].
	Whole bool `yaml:"whole,omitempty"`
	// Reading lists the tools whose own word suggests level 0.
	Reading []string `yaml:"reading,omitempty"`
}

// Pin accepts a server, and those of its tools that the policy lists. With whole, it pins all of their definitions.
func (p *Policy) Pin(server wire.Digest, tools []Tool, whole bool) *Policy {
	pins := &Pins{Server: server, Tools: map[string]string{}, Whole: whole}
	for _, tool := range tools {
		if p.Tools[tool.Name] == nil || slices.Contains(Readers(), tool.Name) {
			continue
		}
		if pins.Tools[tool.Name] = pins.digest(tool); whole && tool.onlyReadsPaths() {
			pins.Reading = append(pins.Reading, tool.Name)
		}
	}
	slices.Sort(pins.Reading)
	return p.With(pins)
}

// Accepts reports whether this is the definition that was pinned.
func (pins *Pins) Accepts(tool Tool) bool { return pins.digest(tool) == pins.Tools[tool.Name] }

// digest stands for a tool's definition, in whatever layout.
func (pins *Pins) digest(t Tool) string {
	if !pins.Whole {
		t.definition = nil
	}
	text, _ := json.Marshal(t) // It was read from JSON.
	s := scanner{number: asWritten, text: func(Text) bool { return false }}
	sum, err := s.scan(text)
	if err != nil { // Keys that some would take for one are compared as they are written.
		sum, _ = s.scan(fmt.Appendf(nil, `"%x"`, text))
	}
	return hex.EncodeToString(sum[:16])
}

// Unaccepted says why a supervised gateway does not offer a tool or a method, or returns nil. The tool is the server's
// definition of that name, which is zero if it has none.
func (p *Policy) Unaccepted(server wire.Digest, method, name string, tool Tool) *Finding {
	const cure = ", and waits for the operator to run: tacctl policy apply"
	switch unlisted := p.Unlisted(method, name); {
	case !p.Supervised():
		return nil
	case server != p.Pinned.Server:
		return &Finding{Veto, "other server", "this is not the server that was accepted" + cure}
	case unlisted != nil:
		return unlisted
	case method == ToolCall && (tool.Name != name || !p.Pinned.Accepts(tool)):
		return &Finding{Veto, "changed tool", "its definition is not the one that was accepted" + cure}
	}
	return nil
}

// Unlisted is the part of [Policy.Unaccepted] that is the same for every server.
func (p *Policy) Unlisted(method, name string) *Finding {
	if p.Tools[name] == nil || method != ToolCall && !isMethod(name) {
		return &Finding{Veto, "unlisted tool", "the policy does not list it"}
	}
	return nil
}

// isMethod reports whether a name among the policy's tools can be that of a method.
func isMethod(name string) bool { return strings.Contains(name, "/") }

// Demoted names each tool that keeps level 0 in the draft, although the word that earned it that level no longer holds.
func (p *Policy) Demoted(draft *Policy) (problems []string) {
	if !p.Supervised() || !draft.Supervised() {
		return nil
	}
	for _, name := range p.Pinned.Reading {
		if level := draft.Tools[name]; level != nil && *level == 0 && !slices.Contains(draft.Pinned.Reading, name) {
			problems = append(problems, fmt.Sprintf("the tool %q has level 0, and no longer says that it only reads its paths: raise its level", name))
		}
	}
	return problems
}
