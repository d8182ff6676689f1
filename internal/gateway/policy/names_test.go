package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/jsonobject"
)

// nearNames holds names that would be taken for one another if they were trimmed, cut, folded or read as patterns.
var nearNames = []string{
	"a", "A", " a", "a ", "aa", "a.b", "b.a", "a/b", "b/a", "a_b", "a-b", "a,b", "a#b", "a: b", "b__a", "a*", "*", "a?", "%61", "$a", `"a"`, `a\`,
	"! a", "null", "1", "\u00e9", "e\u0301", "😀", strings.Repeat("a", 200) + "1", strings.Repeat("a", 200) + "2",
}

func TestAPolicyTellsEachToolFromThoseWithNearNames(t *testing.T) {
	for _, name := range nearNames {
		text := fmt.Sprintf("{tools: {%s: 1}, ask: [%[1]s], rules: [{name: %[1]s, kind: veto, tools: [%[1]s], when: %s}]}",
			quoted(name), quoted("level == 1 && tool == "+quoted(name)))
		tool := readerWith(t, `"read"`, quoted(name))
		p := parse(t, parse(t, text).Pin(wire.Digest(name), []Tool{tool}, true).Text)
		require.Equal(t, []string{name}, p.Pinned.Reading)
		for _, other := range nearNames {
			call, otherTool, same := request(t, ToolCall, `{"name":`+quoted(other)+`}`), readerWith(t, `"read"`, quoted(other)), other == name
			level, findings := 3, []Finding(nil)
			if same {
				level, findings = 1, []Finding{{Veto, name, ""}, {Risk, "ask", ""}}
			}
			require.Equal(t, level, p.Level(call), "%q %q", name, other)
			require.Equal(t, findings, Recall(fired(t, p, call)), "%q %q", name, other)
			require.Equal(t, same, p.Unaccepted(wire.Digest(name), ToolCall, other, otherTool) == nil, "%q %q", name, other)
			require.Equal(t, same, p.Unaccepted(wire.Digest(other), ToolCall, name, tool) == nil, "%q %q", name, other)
			require.Equal(t, same || strings.Contains(name, "/"), len(p.Check([]Tool{otherTool})) == 0, "%q %q", name, other)
			require.Equal(t, other, ParseCall(call.With(jsonobject.Members{})).Tool)
		}
		require.NotNil(t, p.Unaccepted("", ToolCall, name, tool), name)
		require.NotNil(t, p.Unaccepted(wire.Digest(name), ToolCall, name, Tool{Name: name}), name)
	}
}

func TestAFirstPolicyInheritsForEachToolAndNotForThoseWithNearNames(t *testing.T) {
	names := nearNames[:len(nearNames)-2]
	var tools []Tool
	for _, name := range names {
		tools = append(tools, readerWith(t, `"read"`, quoted(name)))
	}
	for i, name := range names {
		hidden := (i + 1) % len(names)
		rule := Rule{Name: name, Kind: Risk, Tools: []string{name}, When: "// " + name + "\n\n  true\n", Message: name}
		former := Former{Store: name, Offered: []Tool{tools[i], tools[hidden]}, Policy: &Policy{
			Pinned: new(Pins), Shadow: true, Tools: map[string]*Whole{name: new(Whole(2))}, Ask: []string{name}, Rules: []Rule{rule},
		}}
		want := map[string]Whole{}
		for _, other := range names {
			want[other] = 0
		}
		want[name] = 2
		delete(want, names[hidden])
		p := policyFile(t, string(Template(tools, true, former)))
		require.Equal(t, want, levelsOf(p), name)
		require.Equal(t, []string{name}, p.Ask)
		require.Equal(t, []Rule{rule}, p.Rules[3:])
	}
}

func TestRulesWithNearNamesAllFireAndAreAllInherited(t *testing.T) {
	var former Policy
	var want []Finding
	for _, name := range nearNames {
		former.Rules, want = append(former.Rules, Rule{Name: name, Kind: Veto, When: "true", Message: name}), append(want, Finding{Veto, name, name})
	}
	require.Equal(t, want, findingsOn(parse(t, Template(named("t"), true, Former{Policy: &former})), callWith(t, `{}`)))
}

func TestARuleTellsEachKeyAndValueFromNearOnes(t *testing.T) {
	for _, name := range nearNames {
		q := quoted(name)
		p := vetoing(t, "args["+q+"] == "+q)
		require.Equal(t, `veto "r"`, fired(t, p, callWith(t, "{"+q+":"+q+"}")), name)
		for _, other := range nearNames {
			schema := `{"properties":{` + quoted(other) + `:{"type":"string"}}}`
			require.Equal(t, other == name, mistyping(t, p, schema, "{"+quoted(other)+":1}") != "", "%q %q", name, other)
			require.Equal(t, other == name, len(p.Check([]Tool{{Name: "t", Schema: []byte(schema)}})) == 0, "%q %q", name, other)
		}
	}
}

func TestLinksWithNearNamesEachLeadToTheirOwnTarget(t *testing.T) {
	names := append(slices.Clone(nearNames), "...", "..a", "a..", ".a", "a.", "-a", "~a")
	var links, values, want []string
	for _, name := range names {
		name = strings.ReplaceAll(name, "/", "+")
		links, values = append(links, "/d/"+name+" -> ../to/"+name), append(values, quoted("/d/"+name))
		want = append(want, "/d/"+name, "/to/"+name)
	}
	call := callWith(t, `{"paths":[`+strings.Join(values, ",")+`]}`)
	require.Len(t, call.Texts, len(names))
	require.ElementsMatch(t, want, placesWith(links...).Resolve(call).Paths)
}

func TestAnyNameIsJoinedToAFolderAndFoundInTheWorkingOne(t *testing.T) {
	for _, name := range append(slices.Clone(nearNames), ".env", "..a", "a/.b", "~a") {
		for _, key := range []string{"name", "NAME", "file"} {
			call := callWith(t, `{"dir":"/d",`+quoted(key)+`:`+quoted(name)+`}`)
			require.Contains(t, placesWith().Resolve(call).Paths, "/d/"+name, key)
		}
		require.Subset(t, placesWith("/cwd/"+name).Resolve(callOn(t, name+"/x")).Paths, []string{"/cwd/" + name + "/x", "/w/" + name + "/x"})
		require.Equal(t, []string{"/r/" + name}, placesWith().Root("/r/"+name))
	}
}
