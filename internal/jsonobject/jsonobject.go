// Package jsonobject reads a JSON object's keys literally and once, which json.Unmarshal does not.
package jsonobject

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Members is an object's values, unread, by their keys.
type Members map[string]json.RawMessage

// Parse reads one object. It refuses a key that is given twice.
func Parse(text []byte) (Members, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, errors.New("it is no JSON object")
	}
	members := Members{}
	for decoder.More() {
		token, keyErr := decoder.Token()
		var value json.RawMessage
		if err := cmp.Or(keyErr, decoder.Decode(&value)); err != nil {
			return nil, err
		}
		key := token.(string)
		if members[key] != nil {
			return nil, fmt.Errorf("the key %.40q is given twice", key)
		}
		members[key] = value
	}
	return members, nil
}

// Text returns a member that is a string, or "".
func (m Members) Text(key string) string {
	var text string
	_ = json.Unmarshal(m[key], &text) // anything else leaves it empty
	return text
}

// SetText makes a member a string.
func (m Members) SetText(key, text string) {
	m[key], _ = json.Marshal(text) // a string always encodes
}

// Only returns a copy with just the given keys.
func (m Members) Only(keys ...string) Members {
	kept := maps.Clone(m)
	maps.DeleteFunc(kept, func(key string, _ json.RawMessage) bool { return !slices.Contains(keys, key) })
	return kept
}

// Encode writes the object, with its keys sorted and its values as they stand.
func (m Members) Encode() json.RawMessage {
	var members [][]byte
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if quoted, _ := json.Marshal(key); m[key] != nil { // A string always encodes.
			members = append(members, slices.Concat(quoted, []byte(":"), m[key]))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
