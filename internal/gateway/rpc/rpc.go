// Package rpc reads and writes the lines of JSON-RPC, as MCP sends them over standard input and output.
package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// The error codes.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InternalError  = -32603
)

// Message is as much of a server's line as tells what it is.
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
}

// ID returns the value if it is a string or a number, and otherwise nil.
func ID(value json.RawMessage) json.RawMessage {
	if Key(value) == "" {
		return nil
	}
	return value
}

// Key is the same for an id and for a server's copy of it, which may be spelt otherwise or rounded.
// It is "" for what is no id.
func Key(id json.RawMessage) string {
	var text string
	if bytes.HasPrefix(id, []byte(`"`)) && json.Unmarshal(id, &text) == nil {
		return strconv.Quote(text)
	}
	if number, err := json.Number(id).Float64(); err == nil {
		return fmt.Sprint(number + 0)
	}
	return ""
}

// Decode reads as much of a text as has the shape asked for.
func Decode[T any](text []byte) (value T) {
	_ = json.Unmarshal(text, &value) // What is absent, or has another shape, stays zero.
	return value
}

// Encode is for strings, and for values that were read from JSON.
func Encode[T any](value T) []byte {
	text, _ := json.Marshal(value) // Those always encode.
	return text
}

// Request returns the line of a request.
func Request(id json.RawMessage, method string, params []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%s,"params":%s}`, id, Encode(method), params)
}

// Result returns the line of a successful answer.
func Result(id json.RawMessage, result []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

// Error returns the line of an error. The id may be nil.
func Error(id json.RawMessage, code int, text string) []byte {
	if id == nil {
		id = []byte("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, Encode(text))
}
