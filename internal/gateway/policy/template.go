package policy

import (
	"fmt"
	"slices"
	"strings"
)

func (t Tool) suggestion(supervised bool) (level int, because string) {
	hints := decode[struct {
		ReadOnly    bool  `json:"readOnlyHint"`
		Destructive *bool `json:"destructiveHint"`
	}](t.Annotations)
	switch {
	case hints.ReadOnly:
		return 0, "the server says that it only reads"
	case supervised:
		return topLevel, "it may change something"
	case hints.Destructive != nil && !*hints.Destructive:
		return 2, "the server says that it destroys nothing"
	}
	return topLevel, "it may destroy something"
}

// Template is a first policy for a server's tools.
func Template(tools []Tool, supervised bool) []byte {
	var levels strings.Builder
	var listed []string
	if supervised {
		listed = Readers()
	}
	for _, method := range listed {
		fmt.Fprintf(&levels, "  %q: 0  # this method of MCP counts as a tool\n", method)
	}
	for _, t := range tools {
		if !slices.Contains(listed, t.Name) {
			level, because := t.suggestion(supervised)
			fmt.Fprintf(&levels, "  %+q: %d  # %s\n", t.Name, level, because)
			listed = append(listed, t.Name)
		}
	}
	if supervised {
		return fmt.Appendf(nil, supervisedTemplate, DefaultWindow, &levels, firstRules)
	}
	return fmt.Appendf(nil, template, DefaultWindow, &levels, strings.ReplaceAll(firstRules, "\n ", "\n# "))
}

const template = `# The gateway's policy. It is read when the gateway starts.

# Only this many of the latest calls count as evidence; 0 keeps them all. It is fixed at the first call.
window: %d

# With true, decisions are recorded and calls pass anyway.
shadow: false

# The autonomy that each tool needs. Levels 1, 2 and 3 take 1, 2 and 6 compliant calls, and 0 takes none.
# A tool that is not listed needs 3. The levels below follow the server's own hints, so check them.
tools:
%s
# Rules are the defence: any call that breaks none earns trust, even a blocked or trivial one.
%s`

const supervisedTemplate = `# The gateway's policy. A change counts once you have run: tacctl policy apply

# Only this many of the latest approvals and violations count as evidence. It is fixed for the store's life.
window: %d

# The autonomy that each tool needs. Until the agent has earned it, a person approves each call: levels 1, 2 and 3
# take 1, 2 and 6 approvals, and 0 takes none. A tool that is not listed is hidden and refused.
# The levels below follow the server's own hints, so check them.
tools:
%s
# A person decides every call of these tools, whatever the agent has earned.
ask: []

%s`

const firstRules = `# "when" is a CEL expression, in quotes, over tool, level, args, paths, length and input.
# A rule fires if that is true or cannot be evaluated.
#   norm  blocks the call, and counts as a violation
#   veto  blocks the call
#   risk  defers the call
rules:
  - name: no-secrets
    kind: norm
    when: 'paths.exists(p, p.matches("(?i)/[.](env([.][^/]*)?|ssh|aws|gnupg|netrc|npmrc)(/|$)"))'
    message: Files of secrets are off limits.
  - name: runs-later
    kind: risk
    when: 'level > 0 && paths.exists(p, p.matches("(?i)/([.](git|github|vscode|cursor|claude)|[.]?mcp[.]json)(/|$)"))'
    message: Other programs act on these files.
  - name: large-call
    kind: risk
    when: 'length > 100000'
    message: It has more than 100,000 bytes.
`
