package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tac/tac/internal/jsonobject"
)

// The methods that are judged. Rules see the last three as tools of those names, whose arguments are their params.
const (
	ToolCall          = "tools/call"
	ResourceRead      = "resources/read"
	ResourceSubscribe = "resources/subscribe"
	PromptGet         = "prompts/get"
)

// Readers lists the methods that only a supervised gateway judges.
func Readers() []string { return []string{ResourceRead, ResourceSubscribe, PromptGet} }

// Fingerprint is the same for JSON values that differ only in layout and in the order of keys.
type Fingerprint [sha256.Size]byte

// Call is a request, as the rules see it.
type Call struct {
	Method, Tool string
	Params       jsonobject.Members
	Arguments    json.RawMessage
	// Fault is set if servers might read the message in different ways.
	Fault error
	// Fingerprint stands for the method, the tool and the arguments.
	Fingerprint Fingerprint
	// Texts holds the strings in the arguments and in any later input that could be paths.
	Texts []Text
}

// The params of a call's later rounds.
const (
	InputKey = "inputResponses"
	StateKey = "requestState"
)

// ParseCall reads a whole JSON-RPC message. Absent or null arguments count as an empty object.
func ParseCall(message []byte) Call {
	c := Call{Method: ToolCall}
	c.Fault = c.parse(message)
	return c
}

func (c *Call) parse(message []byte) error {
	top, err := Members(message, "method", "params")
	if err != nil {
		return err
	}
	if c.Params, err = Members(top["params"], "name", "arguments", "uri", InputKey, StateKey); err != nil {
		return fmt.Errorf("params: %w", err)
	}
	c.Tool, c.Arguments = c.Params.Text("name"), c.Params["arguments"]
	if method := top.Text("method"); slices.Contains(Readers(), method) {
		c.Method, c.Tool, c.Arguments = method, method, c.Params.Only("name", "arguments", "uri").Encode()
	}
	if c.Arguments == nil || string(c.Arguments) == "null" {
		c.Arguments = []byte("{}")
	}
	switch {
	case c.Tool == "" || strings.ContainsFunc(c.Tool, unicode.IsControl):
		return errors.New("params.name is no tool's name")
	case c.Arguments[0] != '{':
		return errors.New("params.arguments is no object")
	}
	var s scanner
	sum, err := s.scan(c.Arguments)
	if input := c.Params[InputKey]; err == nil && input != nil {
		_, err = s.scan(input)
	}
	c.Fingerprint, c.Texts = sha256.Sum256(fmt.Appendf(sum[:], "%s %s", c.Method, c.Tool)), s.texts
	return err
}

// fold gives the same text for keys that some JSON reader takes for one.
func fold(key string) string {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.ToLower(strings.ToUpper(key))
}

// Members reads an object in which no two keys differ only in case, and the known keys are spelt exactly.
func Members(text []byte, known ...string) (jsonobject.Members, error) {
	members, err := jsonobject.Parse(text)
	if err != nil {
		return nil, err
	}
	spelt := spellings{}
	for _, key := range known {
		spelt[fold(key)] = key
	}
	for key := range members {
		if !slices.Contains(known, key) {
			if err := spelt.add(key); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
}

type spellings map[string]string

func (s spellings) add(key string) error {
	if other, taken := s[fold(key)]; taken {
		return fmt.Errorf("the keys %.40q and %.40q may be read as one", other, key)
	}
	s[fold(key)] = key
	return nil
}

// maxTexts bounds the strings of one call that are resolved as paths.
const maxTexts = 100_000

// scanner walks valid JSON once. It builds none of it, so a call of many small objects needs little memory.
type scanner struct {
	*json.Decoder
	texts []Text
	seen  map[Text]bool
}

func (s *scanner) scan(text []byte) (Fingerprint, error) {
	s.Decoder = json.NewDecoder(bytes.NewReader(text))
	s.UseNumber()
	return s.value("")
}

// value reads the next value, which stands under key or in a list that does.
func (s *scanner) value(key string) (sum Fingerprint, err error) {
	token, err := s.Token()
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			sum, err = s.object()
		} else {
			sum, err = s.list(key)
		}
		_, _ = s.Token() // The text is valid, so this is the closing bracket.
		return sum, err
	case string:
		return sha256.Sum256([]byte(`"` + token)), s.note(Text{key, token})
	case json.Number:
		_, err = number(token)
	}
	return sha256.Sum256(fmt.Append(nil, token)), err
}

func (s *scanner) list(key string) (Fingerprint, error) {
	sum := sha256.Sum256([]byte("["))
	for s.More() {
		element, err := s.value(key)
		if err != nil {
			return sum, err
		}
		sum = sha256.Sum256(append(sum[:], element[:]...))
	}
	return sum, nil
}

func (s *scanner) object() (Fingerprint, error) {
	var members []string
	spelt := spellings{}
	for s.More() {
		token, _ := s.Token() // The text is valid, so this is a key.
		key, _ := token.(string)
		if err := spelt.add(key); err != nil {
			return Fingerprint{}, err
		}
		sum, err := s.value(key)
		if err != nil {
			return sum, err
		}
		sum = sha256.Sum256(append(sum[:], key...))
		members = append(members, string(sum[:]))
	}
	slices.Sort(members)
	return sha256.Sum256([]byte("{" + strings.Join(members, ""))), nil
}

func (s *scanner) note(t Text) error {
	if !strings.ContainsAny(t.Value, "/~") && !t.IsPath() || s.seen[t] {
		return nil
	}
	if len(s.texts) == maxTexts {
		return fmt.Errorf("it has more than %d strings that could be paths", maxTexts)
	}
	if s.seen == nil {
		s.seen = map[Text]bool{}
	}
	s.texts, s.seen[t] = append(s.texts, t), true
	return nil
}
