// Package codec holds the cases for impl/wire. It draws bodies field by field from spec/messages.yaml, and
// holds the codec to a naive twin that reads the same file, so a new field is covered with no change here.
package codec

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tac/tac/spec"
)

const maxRoles = 8

// twin judges the bodies of one kind by section W of the protocol. It leaves JSON's syntax to
// encoding/json, and shares no code with impl/wire or its generator.
type twin struct {
	spec.Object
	formats spec.Formats
}

// fault is why a body is malformed. A rejection must begin with the path and mention the cause.
// Text that is not JSON has neither.
type fault struct{ path, cause string }

func faultAt(path, format string, args ...any) *fault {
	return &fault{path, fmt.Sprintf(format, args...)}
}

// read returns the canonical form of a body in any layout, or its first fault.
func (t twin) read(text string) (string, *fault) {
	if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
		return "", &fault{}
	}
	canonical, found := t.value(spec.Field{Type: t.Name}, t.Kind, strings.TrimSpace(text))
	if found != nil {
		return "", found
	}
	return canonical, t.brokenRule(canonical)
}

// shape is what a field's type stands for. Exactly one of its members is set.
type shape struct {
	scalar          *spec.Scalar
	object          *spec.Object
	listOf, roleMap *spec.Field
}

func (t twin) shapeOf(field spec.Field) shape {
	if element, ok := strings.CutPrefix(field.Type, "[]"); ok {
		return shape{listOf: &spec.Field{Type: element}}
	}
	if element, ok := strings.CutPrefix(field.Type, "map["); ok {
		return shape{roleMap: &spec.Field{Type: strings.TrimSuffix(element, "]")}}
	}
	if scalar, ok := t.formats.Scalars[field.Type]; ok {
		return shape{scalar: &scalar}
	}
	at := slices.IndexFunc(t.formats.Objects, func(o spec.Object) bool { return o.Name == field.Type })
	return shape{object: &t.formats.Objects[at]}
}

func (t twin) value(field spec.Field, path, text string) (string, *fault) {
	switch s := t.shapeOf(field); {
	case s.scalar != nil:
		return readScalar(*s.scalar, path, text)
	case s.listOf != nil:
		return t.list(field, *s.listOf, path, text)
	case text[0] != '{':
		return "", faultAt(path, "an object")
	case s.roleMap != nil:
		return t.roleMap(*s.roleMap, path, text)
	default:
		return t.object(*s.object, path, text)
	}
}

func (t twin) list(field, element spec.Field, path, text string) (string, *fault) {
	var given []json.RawMessage
	if text[0] != '[' || json.Unmarshal([]byte(text), &given) != nil {
		return "", faultAt(path, "a list")
	}
	var elements []string
	for i, raw := range given {
		if field.Max > 0 && i >= field.Max {
			return "", faultAt(path, "more than %d", field.Max)
		}
		canonical, found := t.value(element, fmt.Sprintf("%s[%d]", path, i), string(raw))
		if found != nil {
			return "", found
		}
		elements = append(elements, canonical)
	}
	if len(given) < field.Min {
		return "", faultAt(path, "%d entries, and needs at least %d", len(given), field.Min)
	}
	return "[" + strings.Join(elements, ",") + "]", nil
}

func (t twin) object(object spec.Object, path, text string) (string, *fault) {
	values := map[string]string{}
	for _, m := range members(path, text) {
		at := slices.IndexFunc(object.Fields, func(f spec.Field) bool { return f.Name == m.name })
		if at < 0 {
			return "", faultAt(m.path, "no such field")
		}
		if values[m.name] != "" {
			return "", faultAt(m.path, "twice")
		}
		var found *fault
		if values[m.name], found = t.value(object.Fields[at], m.path, m.text); found != nil {
			return "", found
		}
	}
	for _, field := range object.Fields {
		if !field.Optional && values[field.Name] == "" {
			return "", faultAt(path+"."+field.Name, "missing")
		}
	}
	return sortedObject(values), nil
}

func (t twin) roleMap(element spec.Field, path, text string) (string, *fault) {
	values := map[string]string{}
	for i, m := range members(path, text) {
		if values[m.name] != "" {
			return "", faultAt(m.path, "twice")
		}
		if i >= maxRoles {
			return "", faultAt(m.path, "more than %d", maxRoles)
		}
		found := stringFault(t.formats.Scalars["role"], m.path, m.name)
		if found == nil {
			values[m.name], found = t.value(element, m.path, m.text)
		}
		if found != nil {
			return "", found
		}
	}
	return sortedObject(values), nil
}

type member struct{ name, path, text string }

// members lists those of a valid JSON object as they are written, repeated names included. A name is the
// sender's text, so its path shows it escaped and cut short.
func members(path, text string) []member {
	decoder := json.NewDecoder(strings.NewReader(text))
	_, _ = decoder.Token()
	var all []member
	for decoder.More() {
		token, _ := decoder.Token()
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		name := token.(string)
		shown := strconv.QuoteToASCII(name[:min(len(name), 40)])
		all = append(all, member{name, path + "." + shown[1:len(shown)-1], string(raw)})
	}
	return all
}

func sortedObject(values map[string]string) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, quote(name)+":"+values[name])
	}
	return "{" + strings.Join(all, ",") + "}"
}

// quote escapes what W1 escapes, and nothing else.
func quote(s string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `"`, `\"`) + `"`
}

func readScalar(scalar spec.Scalar, path, text string) (string, *fault) {
	switch scalar.Base {
	case "bool":
		if text != "true" && text != "false" {
			return "", faultAt(path, "true or false")
		}
		return text, nil
	case "integer":
		n, whole := new(big.Int).SetString(text, 10)
		if !whole || n.Cmp(big.NewInt(scalar.Min)) < 0 || n.Cmp(big.NewInt(scalar.Max)) > 0 {
			return "", faultAt(path, "from %d to %d", scalar.Min, scalar.Max)
		}
		return n.String(), nil
	}
	var s string
	if text[0] != '"' || json.Unmarshal([]byte(text), &s) != nil {
		return "", faultAt(path, "a string")
	}
	return quote(s), stringFault(scalar, path, s)
}

func stringFault(scalar spec.Scalar, path, s string) *fault {
	least := max(scalar.Min, 1)
	switch {
	case slices.Contains(scalar.Enum, s):
		return nil
	case scalar.Enum != nil:
		return faultAt(path, "%.40q is not one of %s", s, strings.Join(scalar.Enum, ", "))
	case scalar.Base != "hex" && strings.ContainsFunc(s, func(r rune) bool { return r < 0x20 || r > 0x7e }):
		return faultAt(path, "printable")
	case int64(len(s)) < least || int64(len(s)) > scalar.Max:
		return faultAt(path, "%d characters, outside %d to %d", len(s), least, scalar.Max)
	case scalar.Base == "hex" && !wholeBytesOfHex(s):
		return faultAt(path, "hex")
	case strings.ContainsAny(s, scalar.Without):
		return faultAt(path, "%q", scalar.Without)
	}
	return nil
}

func wholeBytesOfHex(s string) bool {
	return len(s)%2 == 0 && strings.Trim(s, "0123456789abcdef") == ""
}
