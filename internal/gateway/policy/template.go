package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (t Tool) suggestion(supervised bool) (level int, because string) {
	switch readOnly := t.hint("readOnlyHint") == "true"; {
	case readOnly && (!supervised || t.onlyReadsPaths()):
		return 0, "the server says that it only reads"
	case readOnly:
		return 1, "the server says that it only reads, but the rules cannot see what"
	case supervised:
		return topLevel, "it may change something"
	case t.hint("destructiveHint") == "false":
		return 2, "the server says that it destroys nothing"
	}
	return topLevel, "it may destroy something"
}

// Template is a first policy for a server's tools. It is no weaker than any of the policies that it follows.
func Template(tools []Tool, supervised bool, follows ...Former) []byte {
	var levels []byte
	var listed []string
	list := func(name string, level int, because string) {
		if slices.Contains(listed, name) {
			return
		}
		for _, former := range follows {
			switch before := former.Tools[name]; {
			case former.hides(name) && supervised:
				levels = fmt.Appendf(levels, "  # %+q is left out, as in %+q\n", name, former.Store)
				return
			case former.hides(name):
				level, because = topLevel, fmt.Sprintf("it is left out in %+q, so ask refuses it here", former.Store)
			case before != nil && int(*before) > level:
				level, because = int(*before), fmt.Sprintf("as in %+q", former.Store)
			}
		}
		levels = fmt.Appendf(levels, "  %+q: %d  # %s\n", name, level, because)
		listed = append(listed, name)
	}
	listMethods := func(names []string) {
		for _, name := range names {
			if isMethod(name) {
				list(name, 0, "this method of MCP counts as a tool")
			}
		}
	}
	if supervised {
		listMethods(Readers())
	}
	for _, t := range tools {
		level, because := t.suggestion(supervised)
		list(t.Name, level, because)
	}
	if supervised {
		ask, rules := inherited(follows, listed, slices.Clone(shippedRules()))
		return fmt.Appendf(nil, supervisedTemplate, DefaultWindow, levels, ask, firstRules+rules)
	}
	for _, former := range follows { // A method that is not listed would pass at level 0.
		listMethods(append(Readers(), slices.Sorted(maps.Keys(former.Tools))...))
	}
	ask, rules := inherited(follows, listed, nil)
	return fmt.Appendf(nil, template, DefaultWindow, levels, ask, strings.ReplaceAll(firstRules, "\n ", "\n# ")+rules)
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
# Every call of these tools is refused, since no person can be asked.
ask: [%s]

# Rules are the defence: any call that breaks none earns trust, even a blocked or trivial one.
%s`

const supervisedTemplate = `# The gateway's policy. A change counts once you have run: tacctl policy apply

# Only this many of the latest approvals and violations count as evidence. It is fixed for the store's life.
window: %d

# The autonomy that each tool needs. Until a tool has earned it, a person approves each of its calls: levels 1, 2 and 3
# take 1, 2 and 6 approvals, and 0 takes none. A tool that is not listed is hidden and refused.
# The levels below follow the server's own hints, so check them.
tools:
%s
# A person decides every call of these tools, whatever the agent has earned.
ask: [%s]

%s`

const firstRules = `# "when" is a CEL expression, in quotes, over tool, level, args, paths, length and input.
# A rule fires if that is true or cannot be evaluated.
#   norm  blocks the call, and counts as a violation
#   veto  blocks the call
#   risk  defers the call
# A call that is refused by a rule with "secret" in its name is logged without its content.
rules:
  - name: no-secrets
    kind: norm
    when: >-
      paths.exists(p,
      p.matches("(?i)/([.]envrc|[^/]*[.]env|[.]env[-._~][^/]*)(/|$)") && !p.matches("(?i)/[.]?env[-._](example|sample|template|dist)$")
      || p.matches("(?i)/(id_(rsa|dsa|ecdsa|ed25519)[^/]*|ssh_host_[^/]*_key)$") && !p.endsWith(".pub")
      || p.matches("(?i)/[.](ssh|aws|azure|kube|gnupg|password-store|secrets?|config/(gcloud|gh|rclone))(/|$)")
      || p.matches("(?i)/[.](netrc|npmrc|pypirc|pgpass|my[.]cnf|git-credentials|htpasswd|vault-token|terraformrc|s3cfg|dev[.]vars|[a-z]+_history)$")
      || p.matches("(?i)/([.]docker/config[.]json|[.]?(aws|git|gem|cargo)/credentials|kubeconfig|(service[-_]account|client_secret)[^/]*[.]json)$")
      || p.matches("(?i)([.](pem|key|p12|pfx|jks|keystore|kdbx|tfstate|tfvars)|/[.]?(credentials|secrets?)[.](json|toml|ya?ml))(~|[.](bak|backup|old))?$")
      || p.matches("^(/private)?/etc/g?shadow|^/proc/.*/environ$|^(/var)?/run/secrets(/|$)"))
    message: Files of secrets are off limits.
  - name: runs-later
    kind: risk
    when: >-
      level > 0 && paths.exists(p,
      p.matches("(?i)/[.](git|github|gitlab-ci[.]yml|circleci|husky|pre-commit-config[.]yaml|vscode|idea|cursor|claude|devcontainer)(/|$)")
      || p.matches("(?i)/[.](bash(rc|_profile|_login|_logout|_aliases)|x?profile|z(shrc|shenv|profile|login|logout)|gitconfig|vimrc)$")
      || p.matches("(?i)/([.](config|docker|cargo|gem|local/bin)|[.]?mcp[.]json|Launch(Agents|Daemons)|crontabs?)(/|$)")
      || p.matches("^(/private)?/etc/"))
    message: Other programs act on these files.
  - name: large-call
    kind: risk
    when: 'length > 100000'
    message: It has more than 100,000 bytes.
`
