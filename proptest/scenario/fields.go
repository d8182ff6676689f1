package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/spec"
)

// Fields gives new values to fields of a body, by paths such as "subject", "controller.rule" or
// "visits.0.a.agent". A grant goes by its key id, as in "agents.a/0.roles". A value is a scalar or a list
// of scalars, and nil leaves the field out.
type Fields map[string]any

// A public key or a digest is written as one of these, followed by a key's name or by any text. A digest may also be in hex.
const (
	keyOf    = "key of "
	digestOf = "digest of "
)

// object is a body, or a part of one, as encoding/json reads it.
type object = map[string]any

var formats = sync.OnceValue(func() spec.Formats { return must(spec.Messages()) })

// place is a field of a body that holds a scalar or a list of scalars, or could hold one.
type place struct {
	spec.Field
	path string
	in   object
}

// places lists the places of a body, as spec/messages.yaml describes it.
func places(kind wire.Kind, body object) []place {
	objects := formats().Objects
	return placesIn(objects[slices.IndexFunc(objects, func(o spec.Object) bool { return o.Kind == string(kind) })].Name, body, "")
}

func placesIn(typ string, value any, prefix string) (all []place) {
	if element, isList := strings.CutPrefix(typ, "[]"); isList {
		for i, member := range value.([]any) {
			name, hasID := member.(object)["key_id"].(string)
			if !hasID {
				name = strconv.Itoa(i)
			}
			all = append(all, placesIn(element, member, prefix+name+".")...)
		}
		return all
	}
	members, objects := value.(object), formats().Objects
	if element, isMap := strings.CutPrefix(typ, "map["); isMap {
		for _, role := range slices.Sorted(maps.Keys(members)) {
			all = append(all, placesIn(strings.TrimSuffix(element, "]"), members[role], prefix+role+".")...)
		}
		return all
	}
	for _, field := range objects[slices.IndexFunc(objects, func(o spec.Object) bool { return o.Name == typ })].Fields {
		if p := (place{field, prefix + field.Name, members}); p.scalar().Base != "" {
			all = append(all, p)
		} else if members[field.Name] != nil {
			all = append(all, placesIn(field.Type, members[field.Name], p.path+".")...)
		}
	}
	return all
}

func (p place) scalar() spec.Scalar { return formats().Scalars[strings.TrimPrefix(p.Type, "[]")] }

// allows reports whether a value is within the bounds of the field.
func (p place) allows(value any) bool {
	if value == nil {
		return p.Optional
	}
	list, isList := value.([]any)
	if isList != strings.HasPrefix(p.Type, "[]") {
		return false
	}
	if !isList {
		return within(p.scalar(), value)
	}
	outside := func(member any) bool { return !within(p.scalar(), member) }
	return len(list) >= p.Min && (p.Max == 0 || len(list) <= p.Max) && !slices.ContainsFunc(list, outside)
}

func within(s spec.Scalar, value any) bool {
	switch v := value.(type) {
	case bool:
		return s.Base == "bool"
	case int:
		return s.Base == "integer" && int64(v) >= s.Min && int64(v) <= s.Max
	case string:
		unfit := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(s.Without, r) }
		text := s.Base == "string" && v != "" && int64(len(v)) <= s.Max && !strings.ContainsFunc(v, unfit)
		return text || slices.Contains(s.Enum, v) || s.Base == "hex" && (strings.HasPrefix(v, hexForm(s)) || hexForm(s) == digestOf && isDigest(v))
	}
	return false
}

func hexForm(s spec.Scalar) string {
	if s.Min == s.Max {
		return digestOf
	}
	return keyOf
}

// alternatives lists other values for a place: plausible ones, those at and beyond its bounds, and those
// that its namesakes among the relatives have.
func (p place) alternatives(relatives []place) []any {
	own, s := plain(p.in[p.Name]), p.scalar()
	var values []any
	switch {
	case s.Enum != nil:
		for _, word := range append(slices.Clone(s.Enum), other) {
			values = append(values, word)
		}
	case s.Base == "bool":
		values = []any{true, false}
	case s.Base == "integer":
		n, _ := own.(int)
		own = n
		values = []any{n + 1, n - 1, int(s.Min), int(min(s.Max, 1000)), int(s.Min - 1), int(s.Max + 1)}
	case s.Base == "hex" && hexForm(s) == keyOf:
		values = []any{keyOf + "stranger", keyOf + "root"}
	case s.Base == "hex":
		values = []any{digestOf + other}
	case strings.HasSuffix(p.Type, "fraction"):
		values = []any{"0", "1", "1/3", other}
	default:
		values = []any{other, ""}
	}
	if strings.HasPrefix(p.Type, "[]") {
		for i, value := range values {
			values[i] = slices.Repeat([]any{value}, max(p.Min, 1))
		}
		list, _ := own.([]any)
		values = append(values, []any{}, slices.Concat([]any{other}, list), slices.Concat([]any{}, list, list))
	}
	for _, relative := range relatives {
		if text, isText := relative.in[relative.Name].(string); isText && relative.Name == p.Name && within(s, text) {
			values = append(values, text)
		}
	}
	return distinct(own, append(values, nil))
}

// checkFields names a path that the step's body lacks, or a value that the scenario cannot stand for.
func (s Scenario) checkFields(step Step) error {
	if len(step.Set) == 0 {
		return nil
	}
	known := s.places(Step{Do: step.Do, Role: step.Role})
	for _, path := range slices.Sorted(maps.Keys(step.Set)) {
		at := slices.IndexFunc(known, func(p place) bool { return p.path == path })
		if at < 0 {
			return fmt.Errorf("set: the step has no field %q", path)
		}
		value, scalar := step.Set[path], known[at].scalar()
		if _, isFloat := value.(float64); isFloat {
			return fmt.Errorf("set: %s: a number must be an integer", path)
		}
		if scalar.Base == "hex" && value != nil && !within(scalar, value) {
			return fmt.Errorf("set: %s must start with %q", path, hexForm(scalar))
		}
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
