package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/jsonobject"
)

// deriver fills in the fields of a body that follow from others, or from files.
type deriver struct {
	dir     string // of the body's file: empty, or with a separator at its end
	payload string // the file given by --payload
}

// maxDepth is that of a plan's proposal. What lies deeper is for wire.Decode to refuse.
const maxDepth = 3

func (d deriver) complete(kind wire.Kind, algorithm wire.Algorithm, text []byte) ([]byte, error) {
	body, err := d.object(string(kind), text, 0)
	if err != nil {
		return nil, err
	}
	if body["signature"] != nil {
		return nil, errors.New("it is an envelope, signed already; give only the body")
	}
	derived := map[string]string{"schema": kind.Prefix()}
	if kind == wire.KindRequest || kind == wire.KindReceipt || kind == wire.KindApproval {
		derived["algorithm"] = string(algorithm)
	}
	if kind == wire.KindReceipt || kind == wire.KindPlan || kind == wire.KindSeries {
		derived["payload_binding"] = "sha384"
	}
	if d.payload != "" {
		digest, err := digestOf(d.payload)
		if err != nil {
			return nil, err
		}
		derived["payload_digest"] = digest
	}
	if err := set(body, derived); err != nil {
		return nil, fmt.Errorf("%s.%w", kind, err)
	}
	if (kind == wire.KindRequest || kind == wire.KindReceipt) && body["event_id"] == nil {
		return withEventID(body.Encode()), nil
	}
	return body.Encode(), nil
}

// withEventID adds that field to an object that has others. It comes last, so that wire.Decode first names a fault in
// the fields that it is made of.
func withEventID(object []byte) []byte {
	var slot wire.Slot
	_ = json.Unmarshal(object, &slot)    // wire.Decode names a field of the wrong type.
	id, _ := json.Marshal(slot.String()) // A string always encodes.
	return fmt.Appendf(bytes.TrimSuffix(object, []byte("}")), `,"event_id":%s}`, id)
}

// set refuses to replace what the file itself says.
func set(object jsonobject.Members, derived map[string]string) error {
	for field, value := range derived {
		if object[field] != nil && object.Text(field) != value {
			return fmt.Errorf("%s: is not %.100q, which follows from the key, the kind or the file given", field, value)
		}
		object.SetText(field, value)
	}
	return nil
}

// value replaces the fields that name files, anywhere in a JSON value.
func (d deriver) value(path string, text json.RawMessage, depth int) (json.RawMessage, error) {
	switch {
	case depth > maxDepth:
	case text[0] == '{':
		object, err := d.object(path, text, depth)
		return object.Encode(), err
	case text[0] == '[':
		return d.list(path, text, depth)
	}
	return text, nil
}

func (d deriver) list(path string, text []byte, depth int) (_ json.RawMessage, err error) {
	var list []json.RawMessage
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, err
	}
	for i := range list {
		if list[i], err = d.value(fmt.Sprintf("%s[%d]", path, i), list[i], depth+1); err != nil {
			return nil, err
		}
	}
	return json.Marshal(list)
}

func (d deriver) object(path string, text []byte, depth int) (jsonobject.Members, error) {
	object, err := jsonobject.Parse(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w (a body is JSON in UTF-8, with no byte order mark)", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for field, value := range object {
		if object[field], err = d.value(path+"."+field, value, depth+1); err != nil {
			return nil, err
		}
	}
	for field, read := range fileFields {
		file := object.Text(field)
		if file == "" {
			continue
		}
		if !filepath.IsAbs(file) {
			file = d.dir + file // filepath.Join would resolve ".." as text, which is wrong after a link.
		}
		derived, err := read(file)
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", path, field, err)
		}
		delete(object, field)
		if err := set(object, derived); err != nil {
			return nil, fmt.Errorf("%s.%w", path, err)
		}
	}
	return object, nil
}

type fileField func(path string) (map[string]string, error)

var fileFields = map[string]fileField{
	"payload_file":     digestField("payload_digest"),
	"policy_file":      digestField("policy_digest"),
	"public_key_file":  keyFields("public_key", "algorithm"),
	"ingress_key_file": keyFields("ingress_key", "ingress_algorithm"),
}

func digestOf(path string) (string, error) {
	content, err := readWithin(path, wire.MaxPayload)
	return string(wire.Sum(content)), err
}

func digestField(field string) fileField {
	return func(path string) (map[string]string, error) {
		digest, err := digestOf(path)
		return map[string]string{field: digest}, err
	}
}

func keyFields(keyField, algorithmField string) fileField {
	return func(path string) (map[string]string, error) {
		key, err := wire.ReadPublicKey(path)
		if err != nil {
			return nil, err
		}
		return map[string]string{keyField: key.Hex(), algorithmField: string(key.Algorithm())}, nil
	}
}
