package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// policyFile reads a policy without compiling its rules.
func policyFile(t *testing.T, text string) (p *Policy) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &p), text)
	return p
}

func named(names string) (tools []Tool) {
	for _, name := range strings.Fields(names) {
		tools = append(tools, Tool{Name: name})
	}
	return tools
}

func TestAFirstPolicyKeepsHigherLevelsAndHiddenTools(t *testing.T) {
	tools := append([]Tool{toolOf(t, reader), readerWith(t, "read", "stat")}, named("write delete move new")...)
	first := Former{policyFile(t, "pinned: {}\ntools: {read: 1, stat: 0, write: 0, move: 3, resources/read: 2, resources/subscribe: 0}"),
		"/first", named("read delete move")}
	second := Former{policyFile(t, "tools: {read: 2, delete: 0, resources/read: 1, resources/subscribe: 0, prompts/get: 0}"), "/second\n", named("move")}
	require.Equal(t, `
  "resources/read": 2  # as in "/first"
  "resources/subscribe": 0  # this method of MCP counts as a tool
  # "prompts/get" is left out, as in "/first"
  "read": 2  # as in "/second\n"
  "stat": 0  # the server says that it only reads
  "write": 3  # it may change something
  # "delete" is left out, as in "/first"
  # "move" is left out, as in "/second\n"
  "new": 3  # it may change something`, toolLines(Template(tools, true, first, second)))
}

func TestAFirstPolicyKeepsAskingForTheToolsThatItLists(t *testing.T) {
	first := Former{Policy: policyFile(t, `ask: [write, gone, hidden, "a,b"]`)}
	second := Former{Policy: policyFile(t, "ask: [move, write]"), Offered: named("hidden")}
	text := Template(named("read write move hidden a,b"), true, first, second)
	require.Equal(t, []string{"a,b", "move", "write"}, policyFile(t, string(text)).Ask)
	require.Equal(t, []string{"write", "gone", "hidden", "a,b"}, first.Ask, "the former policy is left alone")
}

func TestAFirstPolicyKeepsTheRulesOfTheToolsThatItLists(t *testing.T) {
	former := Former{Store: "/former", Policy: policyFile(t, `rules:
  - {name: gone, kind: veto, tools: [gone], when: 'true'}
  - {name: all, kind: norm, when: "!has(args.a)\n&& true", message: "Needs: a"}
  - {name: some, kind: risk, tools: [gone, write], when: 'true'}
`)}
	text := Template(named("read write"), true, former)
	require.Contains(t, string(text), "\n  # from \"/former\"\n  - name: all\n")
	p := parse(t, text)
	require.Equal(t, []Finding{{Norm, "all", "Needs: a"}, {Risk, "some", ""}}, findingsOn(p, callOf(t, "write", `{}`)))
	require.Equal(t, `norm "no-secrets"`, fired(t, p, callOf(t, "read", `{"a":1,"path":".env"}`)))
	require.Equal(t, []string{"gone", "write"}, former.Rules[2].Tools, "the former policy is left alone")
}

func TestAFirstPolicyHasEachRuleOnce(t *testing.T) {
	tools := named("read write")
	shipped := policyFile(t, string(Template(tools, true)))
	own := policyFile(t, `rules:
  - {name: a, kind: veto, tools: [read], when: x}
  - {name: b, kind: veto, tools: [read], when: x}
  - {name: a, kind: norm, tools: [read], when: x}
  - {name: a, kind: veto, tools: [write], when: x}
  - {name: a, kind: veto, tools: [read], when: y}
  - {name: no-secrets, kind: norm, tools: [], when: edited}
`)
	reworded := policyFile(t, "rules: [{name: a, kind: veto, tools: [read, gone], when: x, message: Other words.}]")
	merged := policyFile(t, string(Template(tools, true, Former{Policy: shipped}, Former{Policy: own}, Former{Policy: reworded})))
	require.Equal(t, append(shipped.Rules, own.Rules...), merged.Rules)
}

func TestAFirstPolicyFollowsTheStrictestFormerOneWhereverThatStands(t *testing.T) {
	tools := []Tool{toolOf(t, reader), {Name: "write"}, {Name: "delete"}}
	strict := Former{Offered: tools, Policy: policyFile(t, `{pinned: {}, tools: {read: 3, write: 3}, ask: [write, read], rules: [
		{name: one, kind: veto, when: x}, {name: two, kind: norm, tools: [write, delete, read], when: x}, {name: three, kind: risk, when: x}]}`)}
	lax := Former{Offered: tools, Policy: policyFile(t, "{shadow: true, window: 0, tools: {read: 1, write: 0, delete: 0}}")}
	for _, follows := range among(strict, lax, lax) {
		p := policyFile(t, string(Template(tools, true, follows...)))
		require.Equal(t, map[string]Whole{"read": 3, "write": 3}, levelsOf(p))
		require.Equal(t, []string{"read", "write"}, p.Ask)
		require.False(t, p.Shadow)
		require.Equal(t, Whole(DefaultWindow), *p.Window)
		require.Equal(t, []Rule{
			{Name: "one", Kind: Veto, Tools: []string{}, When: "x"}, {Name: "two", Kind: Norm, Tools: []string{"write", "read"}, When: "x"},
			{Name: "three", Kind: Risk, Tools: []string{}, When: "x"},
		}, p.Rules[len(shippedRules()):])
	}
}

func TestRulesThatDifferSlightlyAreAllInheritedEveryTime(t *testing.T) {
	former := Former{Policy: policyFile(t, `rules:
  - {name: a, kind: veto, tools: [read], when: '"x" in args'}
  - {name: a, kind: veto, tools: [read], when: '"X" in args'}
  - {name: a, kind: veto, tools: [read], when: '"x " in args'}
  - {name: a, kind: veto, tools: [read], when: '"x" in args || true'}
  - {name: a, kind: veto, tools: [read, write], when: '"x" in args'}
  - {name: a, kind: veto, tools: [read, move], when: '"x" in args'}
  - {name: a, kind: veto, tools: [], when: '"x" in args'}
`)}
	for range 3 {
		p := policyFile(t, string(Template(named("read write move"), true, former, former)))
		require.Equal(t, former.Rules, p.Rules[3:])
	}
}

func TestAnUnsupervisedFirstPolicyIsNoWeakerThanTheFormerOne(t *testing.T) {
	former := Former{Store: "/former", Offered: named("read write hidden"), Policy: policyFile(t, `{pinned: {}, ask: [write],
		tools: {read: 1, write: 3, gone: 1, resources/read: 2, resources/subscribe: 0, files/read: 1},
		rules: [{name: mine, kind: veto, tools: [read, files/read], when: 'true'}]}`)}
	former.Rules = append(former.Rules, shippedRules()[0])
	text := Template([]Tool{toolOf(t, reader), {Name: "write"}, readerWith(t, "read", "hidden")}, false, former, former)
	require.Equal(t, `
  "read": 1  # as in "/former"
  "write": 3  # it may destroy something
  "hidden": 3  # it is left out in "/former", so ask refuses it here
  "resources/read": 2  # as in "/former"
  "resources/subscribe": 0  # this method of MCP counts as a tool
  "prompts/get": 3  # it is left out in "/former", so ask refuses it here
  "files/read": 1  # as in "/former"`, toolLines(text))
	p := parse(t, text)
	require.Equal(t, []string{"hidden", "prompts/get", "write"}, p.Ask)
	require.Equal(t, `veto "mine", norm "no-secrets"`, fired(t, p, callOf(t, "read", `{"path":".env"}`)))
}

func TestAnUnsupervisedPolicyHidesNoMethodByLeavingItOut(t *testing.T) {
	former := Former{Policy: policyFile(t, "tools: {files/read: 0}")}
	want := map[string]Whole{ResourceRead: 0, ResourceSubscribe: 0, PromptGet: 0}
	require.Equal(t, want, levelsOf(policyFile(t, string(Template(nil, true, former)))))
	want["files/read"] = 0
	require.Equal(t, want, levelsOf(policyFile(t, string(Template(nil, false, Former{Policy: new(Policy)}, former)))))
}

func TestAFirstPolicyOfEitherModeFollowsAFormerOneOfAnyMode(t *testing.T) {
	tools := []Tool{readerWith(t, "read", "t"), toolOf(t, reader)}
	const rules = "rules: [{name: n, kind: norm, when: 'true'}, {name: v, kind: veto, when: 'true'}, {name: r, kind: risk, when: 'true'}]"
	inEveryMode(t, rules, func(former *Policy) {
		for _, supervised := range []bool{false, true} {
			p := policyFile(t, string(Template(tools, supervised, Former{Policy: former, Offered: tools})))
			require.Equal(t, former.Tools["t"], p.Tools["t"], "%s", former.Text)
			require.Equal(t, former.Ask != nil, slices.Contains(p.Ask, "t"), "%s", former.Text)
			require.Equal(t, supervised, p.Tools["read"] == nil, "%s", former.Text)
			require.Equal(t, !supervised, slices.Contains(p.Ask, "read"), "%s", former.Text)
			for _, r := range former.Rules {
				require.True(t, slices.ContainsFunc(p.Rules, r.same), "%s of %s", r.Name, former.Text)
			}
		}
	})
}
