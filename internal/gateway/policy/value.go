package policy

import (
	"encoding/json"
	"fmt"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// lazy gives CEL valid JSON one level at a time, so that only what a rule is looking at takes memory.
type lazy struct{}

func (l lazy) NativeToValue(native any) ref.Val {
	text, isJSON := native.(json.RawMessage)
	if !isJSON {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	switch jsonType(text) {
	case "object":
		return types.NewDynamicMap(l, decode[map[string]json.RawMessage](text))
	case "array":
		return types.NewDynamicList(l, decode[[]json.RawMessage](text))
	case "string":
		return types.String(decode[string](text))
	case "boolean":
		return types.Bool(decode[bool](text))
	case "null":
		return types.NullValue
	}
	n, err := number(json.Number(text))
	if err != nil {
		return types.WrapErr(err)
	}
	return n
}

// decode reads as much of valid JSON as has the type asked for.
func decode[T any](text []byte) (value T) {
	_ = json.Unmarshal(text, &value) // What has another type stays zero.
	return value
}

// jsonType names a value's type as JSON Schema does. Nothing at all counts as an empty object.
func jsonType(text json.RawMessage) string {
	if len(text) == 0 {
		return "object"
	}
	switch text[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// number keeps integers exact.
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
