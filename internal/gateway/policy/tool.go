package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/internal/jsonobject"
)

// Tool is an entry of a server's tools/list.
type Tool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"inputSchema,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`

	definition json.RawMessage // the whole entry, as the server wrote it
}

// UnmarshalJSON takes keys as they are spelt, as a client does.
func (t *Tool) UnmarshalJSON(text []byte) error {
	m := decode[jsonobject.Members](text)
	*t = Tool{m.Text("name"), m.Text("title"), m.Text("description"), m["inputSchema"], m["annotations"], slices.Clone(text)}
	return nil
}

// MarshalJSON gives the whole entry.
func (t Tool) MarshalJSON() ([]byte, error) {
	type fields Tool
	if t.definition == nil {
		return json.Marshal(fields(t))
	}
	return t.definition, nil
}

func (t Tool) hint(name string) string {
	return string(decode[jsonobject.Members](t.Annotations)[name])
}

// pathKey matches the keys that leave no doubt that their values are paths.
var pathKey = regexp.MustCompile(`(?i)^((abs(olute)?|rel(ative)?|full|root|base|repo|project|source|src|target|input)[_-]?)?` +
	`(path|(file|dir|directory|directorie|folder)([_-]?path)?)([_-]?name)?s?$`)

// onlyReadsPaths reports whether the server says that the tool only reads, and the rules can see what it reads.
func (t Tool) onlyReadsPaths() bool {
	keys := slices.Collect(maps.Keys(t.parameters().Properties))
	return t.hint("readOnlyHint") == "true" && slices.ContainsFunc(keys, pathKey.MatchString)
}

// schema is the part of a JSON Schema that gives types.
type schema struct {
	Type       json.RawMessage            `json:"type"`
	Properties map[string]json.RawMessage `json:"properties"`
	Items      json.RawMessage            `json:"items"`
	AnyOf      []json.RawMessage          `json:"anyOf"`
	OneOf      []json.RawMessage          `json:"oneOf"`
	Ref        string                     `json:"$ref"`
}

// parameters returns the schema of the arguments as a whole.
func (t Tool) parameters() schema { return t.alternatives(t.Schema)[0] }

// alternatives returns the schemas of which a value must fit one, with references into the tool's own schema followed.
func (t Tool) alternatives(text json.RawMessage) []schema {
	const mostSteps = 5 // References can form a cycle.
	return t.unfold(text, mostSteps)
}

func (t Tool) unfold(text json.RawMessage, steps int) (all []schema) {
	s := decode[schema](text)
	options := slices.Concat(s.AnyOf, s.OneOf)
	if pointer, local := strings.CutPrefix(s.Ref, "#"); local {
		options = []json.RawMessage{t.Schema}
		for _, key := range strings.Split(pointer, "/")[1:] {
			options[0] = decode[map[string]json.RawMessage](options[0])[key]
		}
	}
	if len(options) == 0 || s.Type != nil || steps == 0 {
		return []schema{s}
	}
	for _, option := range options {
		all = append(all, t.unfold(option, steps-1)...)
	}
	return all
}

// mistyped says where a value has another type than its schema, or returns nil.
func (t Tool) mistyped(value, text json.RawMessage, where string) (problem error) {
	for _, s := range t.alternatives(text) {
		if problem = t.mistypedFor(value, s, where); problem == nil {
			return nil
		}
	}
	return problem
}

func (t Tool) mistypedFor(value json.RawMessage, s schema, where string) error {
	allowed, found := append(decode[[]string](s.Type), decode[string](s.Type)), jsonType(value)
	whole := found == "number" && slices.Contains(allowed, "integer") && math.Mod(decode[float64](value), 1) == 0
	if s.Type != nil && !whole && !slices.Contains(allowed, found) {
		return fmt.Errorf("%.80s is of the type %s, and the tool takes %.80s", where, found, s.Type)
	}
	// Only an array has elements, and only an object has members.
	if s.Items != nil {
		for _, element := range decode[[]json.RawMessage](value) {
			if err := t.mistyped(element, s.Items, where+"[]"); err != nil {
				return err
			}
		}
	}
	return t.mistypedMembers(decode[map[string]json.RawMessage](value), s, where, func(string) bool { return true })
}

func (t Tool) mistypedMembers(members map[string]json.RawMessage, s schema, where string, read func(key string) bool) error {
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if value, given := members[key]; given && read(key) {
			if err := t.mistyped(value, s.Properties[key], where+"."+key); err != nil {
				return err
			}
		}
	}
	return nil
}

// has reports whether the schema leaves room for a way into the arguments.
func (t Tool) has(text json.RawMessage, way []string) bool {
	return len(way) == 0 || slices.ContainsFunc(t.alternatives(text), func(s schema) bool {
		if way[0] == anyElement {
			return t.has(s.Items, way[1:])
		}
		if member, listed := s.Properties[way[0]]; listed {
			return t.has(member, way[1:])
		}
		return s.Properties == nil && (s.Type == nil || strings.Contains(string(s.Type), "object"))
	})
}
