package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Tool is an entry of a server's tools/list.
type Tool struct {
	Name        string `json:"name"`
	Annotations struct {
		ReadOnly    bool  `json:"readOnlyHint"`
		Destructive *bool `json:"destructiveHint"`
	} `json:"annotations"`
}

func (t Tool) suggestion() (level int, because string) {
	switch destructive := t.Annotations.Destructive; {
	case t.Annotations.ReadOnly:
		return 0, "the server says that it only reads"
	case destructive != nil && !*destructive:
		return 2, "the server says that it destroys nothing"
	}
	return topLevel, "it may destroy something"
}

// Template is a first policy for a server's tools.
func Template(tools []Tool) []byte {
	var levels strings.Builder
	for i, t := range tools {
		if !slices.ContainsFunc(tools[:i], func(other Tool) bool { return other.Name == t.Name }) {
			level, because := t.suggestion()
			fmt.Fprintf(&levels, "  %+q: %d  # %s\n", t.Name, level, because)
		}
	}
	return fmt.Appendf(nil, template, DefaultWindow, &levels)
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
# "when" is a CEL expression, in quotes, over tool and args. A rule fires if that is true or cannot be evaluated.
#   norm  blocks the call, and counts as a violation
#   veto  blocks the call
#   risk  defers the call
rules:
#  - name: no-secrets
#    kind: norm
#    when: 'has(args.path) && clean(args.path).endsWith(".env")'
#    message: Files of secrets are off limits.
#  - name: large-write
#    kind: risk
#    tools: [write_file]
#    when: 'size(args.content) > 100000'
`
