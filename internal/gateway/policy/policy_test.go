package policy

import (
	"strings"
	"testing"
)

func TestAFaultyPolicyNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"rule: []":            "field rule not found",
		"# only a comment\n":  "it is empty",
		"tools: {a: 4}":       `"a" needs a level`,
		"tools: {a: }":        `"a" needs a level`,
		"tools: {a: 1.5}":     "1.5",
		"tools: {a: 1, a: 0}": "already defined",
		"rules:\n- name: r\n  kind: norm\n  when: ! has(args.x)": "line 4: an expression that starts with !",
		"window: -1":                                                   "window",
		"shadow: false\n---\nrules: []":                                "second YAML document",
		"rules: [{name: r, kind: ban, when: 'true'}]":                  `rule 1 (r): kind: "ban"`,
		"rules: [{name: r, kind: norm}]":                               "needs a name and a when",
		"rules: [{name: r, kind: norm, when: 'arg.x'}]":                "undeclared reference to 'arg'",
		"rules: [{name: r, kind: norm, when: 'tool'}]":                 "not true or false",
		"rules: [{name: r, kind: norm, when: 'true', tools: [wirte]}]": `"wirte" is not listed`,
		"rules: [{name: r, kind: norm, when: 'tool.matches(\"(\")'}]":  "missing closing )",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", text, err, cause)
		}
	}
}

func TestOnlyWhatAPolicySaysChangesItsDigest(t *testing.T) {
	digests := map[string]int{}
	for _, text := range []string{"tools: {a: 1, b: 0}", "# note\r\ntools:\r\n  b: 0\r\n\r\n  a: 1\r\nwindow: 7\r\n", "tools: {a: 1, b: 1}"} {
		p, err := Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		digests[string(p.Digest)]++
	}
	if len(digests) != 2 {
		t.Errorf("digests: %v", digests)
	}
}

func TestAToolsNameCannotWriteThePolicy(t *testing.T) {
	name := "x\": 0\nshadow: true #\u2028é😀"
	p, err := Parse(Template([]Tool{{Name: name}, {Name: name}}, false))
	if err != nil || p.Shadow || len(p.Tools) != 1 || p.Tools[name] == nil {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestARuleThatRunsAwayFires(t *testing.T) {
	p, err := Parse([]byte("rules: [{name: r, kind: veto, when: 'args.t.split(\"\").exists(c, args.t.matches(c + \"y\"))'}]"))
	if err != nil {
		t.Fatal(err)
	}
	seen, findings := p.Assess(ParseCall([]byte(`{"params":{"name":"t","arguments":{"t":"`+strings.Repeat("x", 1<<20)+`"}}}`)), Setting{})
	if !seen.PropertyVeto || !strings.Contains(findings[0].Detail, "could not be evaluated") {
		t.Errorf("got %+v, %v", seen, findings)
	}
}
