package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Former is the policy in force in another store, whose server seems to be the same one under another command.
type Former struct {
	*Policy
	Store string
	// Offered holds the tools that its server listed.
	Offered []Tool
}

// hides reports whether the operator has left out a tool that was on offer. Without supervision, a method needs no listing.
func (f Former) hides(name string) bool {
	offered := f.Supervised() && slices.Contains(Readers(), name) || slices.ContainsFunc(f.Offered, func(t Tool) bool { return t.Name == name })
	return offered && f.Tools[name] == nil
}

var shippedRules = sync.OnceValue(func() []Rule {
	var p Policy
	_ = yaml.Unmarshal([]byte(firstRules), &p) // A test parses them.
	return p.Rules
})

// inherited writes what the former policies say of the listed tools: the entries of ask, and the rules that are not
// known already.
func inherited(follows []Former, listed []string, known []Rule) (ask, rules string) {
	unlisted := func(tool string) bool { return !slices.Contains(listed, tool) }
	var asked []string
	for _, former := range follows {
		for _, tool := range listed {
			if slices.Contains(former.Ask, tool) || former.hides(tool) {
				asked = append(asked, strconv.QuoteToASCII(tool))
			}
		}
		for _, r := range former.Rules {
			forAll := len(r.Tools) == 0
			if r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), unlisted); !forAll && len(r.Tools) == 0 || slices.ContainsFunc(known, r.same) {
				continue
			}
			known = append(known, r)
			text, _ := yaml.Marshal([]Rule{r}) // It holds only what YAML can say.
			rules += fmt.Sprintf("  # from %+q\n", former.Store)
			for line := range strings.Lines(string(text)) {
				rules += "  " + line
			}
		}
	}
	slices.Sort(asked)
	return strings.Join(slices.Compact(asked), ", "), rules
}

func (r Rule) same(other Rule) bool {
	return r.Name == other.Name && r.Kind == other.Kind && r.When == other.When && slices.Equal(r.Tools, other.Tools)
}
