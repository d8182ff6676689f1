package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/tac/tac/internal/jsonobject"
)

// Call is a tools/call message, as the rules see it.
type Call struct {
	Tool string
	// Fault is set if servers might read the message in different ways.
	Fault error

	arguments ref.Val
	text      json.RawMessage // of the arguments
}

// ParseCall reads a whole JSON-RPC message. Absent or null arguments count as an empty object.
func ParseCall(message []byte) Call {
	top, err := Members(message, "params")
	if err != nil {
		return Call{Fault: err}
	}
	params, err := Members(top["params"], "name", "arguments")
	if err != nil {
		return Call{Fault: fmt.Errorf("params: %w", err)}
	}
	c := Call{Tool: params.Text("name"), text: params["arguments"]}
	if c.text == nil || string(c.text) == "null" {
		c.text = []byte("{}")
	}
	switch {
	case c.Tool == "" || strings.ContainsFunc(c.Tool, unicode.IsControl):
		c.Fault = errors.New("params.name is no tool's name")
	case c.text[0] != '{':
		c.Fault = errors.New("params.arguments is no object")
	default:
		decoder := json.NewDecoder(bytes.NewReader(c.text))
		decoder.UseNumber()
		c.arguments, c.Fault = value(decoder)
	}
	return c
}

// Fingerprint is the same for calls of one tool with the same arguments, in whatever layout and order.
func (c Call) Fingerprint() [sha256.Size]byte {
	var arguments any
	decoder := json.NewDecoder(bytes.NewReader(c.text))
	decoder.UseNumber()
	_ = decoder.Decode(&arguments) // a call with a fault is never sent, so its fingerprint is of no use
	sorted, _ := json.Marshal(arguments)
	return sha256.Sum256(slices.Concat([]byte(c.Tool), []byte{0}, sorted))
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
		spelt[key] = key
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

// value reads valid JSON as a CEL value, and keeps integers exact.
func value(decoder *json.Decoder) (ref.Val, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		return number(token)
	case json.Delim:
		return container(decoder, token == '{')
	}
	return types.DefaultTypeAdapter.NativeToValue(token), nil
}

func number(text json.Number) (ref.Val, error) {
	if n, err := text.Int64(); err == nil {
		return types.Int(n), nil
	}
	if n, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		return types.Uint(n), nil
	}
	n, err := text.Float64()
	if err != nil {
		return nil, fmt.Errorf("the number %.40s is out of range", text)
	}
	return types.Double(n), nil
}

func container(decoder *json.Decoder, object bool) (ref.Val, error) {
	var list []ref.Val
	members, spelt := map[ref.Val]ref.Val{}, spellings{}
	for decoder.More() {
		var key string
		if object {
			token, err := decoder.Token()
			if err != nil {
				return nil, err
			}
			if key = token.(string); spelt.add(key) != nil {
				return nil, spelt.add(key)
			}
		}
		element, err := value(decoder)
		if err != nil {
			return nil, err
		}
		if object {
			members[types.String(key)] = element
		} else {
			list = append(list, element)
		}
	}
	_, err := decoder.Token()
	if object {
		return types.NewRefValMap(types.DefaultTypeAdapter, members), err
	}
	return types.NewRefValList(types.DefaultTypeAdapter, list), err
}
