package policy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAToolTakesItsKeysAsSpeltAndKeepsItsWholeEntry(t *testing.T) {
	const entry = `{"name":"n","Name":"x","title":"t","description":"d","inputSchema":{"a":1},"annotations":{"b":2},"outputSchema":{}}`
	text := []byte(entry)
	var tool Tool
	require.NoError(t, json.Unmarshal(text, &tool))
	clear(text)
	require.Equal(t, []string{"n", "t", "d", `{"a":1}`, `{"b":2}`}, []string{tool.Name, tool.Title, tool.Description, string(tool.Schema), string(tool.Annotations)})
	for want, tool := range map[string]Tool{entry: tool, `{"name":"n","annotations":{}}`: {Name: "n", Annotations: []byte("{}")}} {
		written, err := json.Marshal(tool)
		require.NoError(t, err)
		require.Equal(t, want, string(written))
	}
}

// mistyping returns what is wrong with the arguments of a tool that has this schema, or "".
func mistyping(t *testing.T, p *Policy, schema, arguments string) string {
	t.Helper()
	if err := p.Mistyped(callWith(t, arguments), Tool{Name: "t", Schema: []byte(schema)}); err != nil {
		return err.Error()
	}
	return ""
}

// requireFits requires that, of values of every type, just the given ones fit an argument's schema.
func requireFits(t *testing.T, fitting map[string]string) {
	t.Helper()
	p := vetoing(t, "has(args.a)")
	for schema, want := range fitting {
		var fits, problems []string
		for _, value := range strings.Fields(`"1" 1 2.0 1.5 true false null [] {}`) {
			problem := mistyping(t, p, `{"properties":{"a":`+schema+`},"$defs":{"text":{"type":"string"}}}`, `{"a":`+value+`}`)
			if problems = append(problems, problem); problem == "" {
				fits = append(fits, value)
			}
		}
		require.Equal(t, want, strings.Join(fits, " "), "%s: %q", schema, problems)
	}
}

const anyValue = `"1" 1 2.0 1.5 true false null [] {}`

func TestAnArgumentMustHaveItsSchemasType(t *testing.T) {
	requireFits(t, map[string]string{
		`{"type":"string"}`: `"1"`, `{"type":"integer"}`: `1 2.0`, `{"type":"number"}`: `1 2.0 1.5`, `{"type":"boolean"}`: `true false`,
		`{"type":"null"}`: `null`, `{"type":"array"}`: `[]`, `{"type":"object"}`: `{}`, `{"type":["string","integer"]}`: `"1" 1 2.0`,
		`{}`: anyValue, `true`: anyValue,
	})
}

func TestAnArgumentMustFitOneOfItsSchemasAlternatives(t *testing.T) {
	requireFits(t, map[string]string{
		`{"anyOf":[{"type":"string"},{"type":"null"}]}`:        `"1" null`,
		`{"oneOf":[{"type":"array"},{"$ref":"#/$defs/text"}]}`: `"1" []`,
		`{"type":"string","anyOf":[{"format":"uri"}]}`:         `"1"`,
		`{"$ref":"#/$defs/text"}`:                              `"1"`,
		`{"$ref":"other.json#/$defs/text"}`:                    anyValue,
		`{"$ref":"#/$defs/absent"}`:                            anyValue,
	})
}

func TestASchemaIsFollowedForFiveStepsSoThatACycleEnds(t *testing.T) {
	nested := func(steps int) string {
		return strings.Repeat(`{"anyOf":[`, steps) + `{"type":"null"}` + strings.Repeat(`]}`, steps)
	}
	requireFits(t, map[string]string{nested(5): `null`, nested(6): anyValue})
	requireFits(t, map[string]string{`{"$ref":"#/properties/a"}`: anyValue})
}

func TestTypesAreCheckedInsideAnArgument(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"type":"number"},"self":{"$ref":"#"},"tags":{"items":{"type":"string"}},
		"edits":{"type":"array","items":{"type":"object","properties":{"line":{"type":"integer"},"text":{"type":"string"}}}}}}`
	p := vetoing(t, "has(args.edits) || has(args.self) || has(args.tags)")
	for arguments, want := range map[string]string{
		`{}`: "",
		`{"edits":[{"line":1,"text":"a","extra":1},{}]}`: "",
		`{"tags":["a",1]}`:   `args.tags[] is of the type number, and the tool takes "string"`,
		`{"edits":"[]"}`:     `args.edits is of the type string, and the tool takes "array"`,
		`{"edits":[{},"x"]}`: `args.edits[] is of the type string, and the tool takes "object"`,
		`{"edits":[{"line":1},{"line":1,"text":["a"]}]}`: `args.edits[].text is of the type array, and the tool takes "string"`,
		`{"n":"unread","self":{"self":{"n":"checked"}}}`: `args.self.self.n is of the type string, and the tool takes "number"`,
	} {
		require.Equal(t, want, mistyping(t, p, schema, arguments), arguments)
	}
}

func TestTheArgumentsSchemaMayBeAReference(t *testing.T) {
	const schema = `{"$ref":"#/definitions/arguments","definitions":{"arguments":{"properties":{"a":{"type":"string"}}}}}`
	p := vetoing(t, "has(args.a)")
	require.Equal(t, `args.a is of the type number, and the tool takes "string"`, mistyping(t, p, schema, `{"a":1}`))
	require.NoError(t, p.Mistyped(callWith(t, `{"a":1}`), Tool{}), "a tool that is not known yet has no schema")
}

func TestNestedListsAreNotReadBelowTheirSchema(t *testing.T) {
	p, tool := vetoing(t, "has(args.a)"), Tool{Schema: []byte(`{"properties":{"a":{"type":"array"}}}`)}
	call := callWith(t, fmt.Sprintf(`{"a":%s"%s"%s}`, strings.Repeat("[", 100), strings.Repeat("x", 20_000), strings.Repeat("]", 100)))
	require.Less(t, allocated(func() { require.NoError(t, p.Mistyped(call, tool)) }), uint64(1_000_000))
}

func TestAWrongTypeIsFoundWhereverItStands(t *testing.T) {
	const whole = `{"type":"integer"}`
	const schema = `{"properties":{"a":` + whole + `,"b":` + whole + `,"c":` + whole + `,"list":{"items":` + whole + `},"self":{"$ref":"#"}}}`
	p := parse(t, `rules: [{name: a, kind: risk, when: has(args.a)}, {name: b, kind: veto, when: has(args.b) || has(args.list)},
		{name: c, kind: norm, when: has(args.c) || has(args.self)}]`)
	for odd, fits := range map[string]bool{`"1"`: false, `-1.5`: false, `null`: false, `-3`: true, `1e3`: true} {
		for _, v := range among(odd, "1", "2") {
			object := fmt.Sprintf(`{"a":%s,"b":%s,"c":%s}`, v[0], v[1], v[2])
			for _, arguments := range []string{object, `{"self":` + object + `}`, `{"list":[` + strings.Join(v, ",") + `]}`} {
				require.Equal(t, fits, mistyping(t, p, schema, arguments) == "", arguments)
			}
		}
	}
}

func TestEachOfThreeAlternativesFits(t *testing.T) {
	const three = `[{"type":"string"},{"type":"array"},{"type":"null"}]}`
	requireFits(t, map[string]string{`{"anyOf":` + three: `"1" null []`, `{"oneOf":` + three: `"1" null []`, `{"type":["string","array","null"]}`: `"1" null []`})
}

func TestAnyOneKeyShowsWhatAToolReads(t *testing.T) {
	tool := toolOf(t, `{"name":"read","annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"head":{},"path":{},"tail":{}}}}`)
	for range 20 { // The keys are read in any order.
		require.Contains(t, toolLines(Template([]Tool{tool}, true)), `"read": 0`)
	}
}

func TestNoOtherKeywordOfASchemaWidensItsType(t *testing.T) {
	for _, keyword := range []string{
		`"nullable":true`, `"default":null`, `"enum":["1",1]`, `"format":"int64"`, `"additionalProperties":true`, `"deprecated":true`, `"$ref":"#/absent"`,
	} {
		requireFits(t, map[string]string{`{"type":"string",` + keyword + `}`: `"1"`})
	}
	requireFits(t, map[string]string{
		`{"anyOf":[{"type":"null"}],"oneOf":[{"type":"null"}]}`:                 "null",
		`{"anyOf":[{"$ref":"#/$defs/text"},{"$ref":"#/$defs/text"}]}`:           `"1"`,
		`{"$ref":"#/properties/a/x/Y.z","x":{"Y.z":{"type":"array"},"y.z":{}}}`: "[]",
	})
}

func TestOnlyAWholeNumberIsAnInteger(t *testing.T) {
	p := vetoing(t, "has(args.a)")
	for value, fits := range map[string]bool{"1e30": true, "18446744073709551615": true, "-0": true, "1.0000000001": false, "1e-30": false, "16777217.5": false, `""`: false} {
		require.Equal(t, fits, mistyping(t, p, `{"properties":{"a":{"type":"integer"}}}`, `{"a":`+value+`}`) == "", value)
	}
}
