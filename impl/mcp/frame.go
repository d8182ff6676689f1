package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tac/tac/internal/gateway/policy"
)

// JSON-RPC's error codes.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	internalError  = -32603
)

// frame is one message from the client.
type frame struct {
	line           []byte
	id             json.RawMessage // nil unless it is a string or a number
	method         string          // empty in an answer to the server
	judged         bool
	params, result json.RawMessage
}

// checkLine refuses a line in which a server might find other messages than the gateway does.
func checkLine(line []byte) error {
	if !utf8.Valid(line) || !json.Valid(line) {
		return errors.New("a line must be one JSON value in UTF-8")
	}
	if bytes.ContainsRune(bytes.TrimSuffix(line, []byte("\r")), '\r') {
		return errors.New("a carriage return inside a message ends the line for some servers")
	}
	return nil
}

// parseFrame refuses a message that might have one of the judged methods to some server, unless it plainly has.
// The frame has the id even then, if one can be read.
func parseFrame(text []byte, judged []string) (frame, error) {
	members, err := policy.Members(text, "jsonrpc", "id", "method", "params", "result")
	if err != nil {
		return frame{id: skim(text).id}, err
	}
	f := frame{line: text, id: requestID(members["id"]), params: members["params"], result: members["result"]}
	if members["method"] == nil {
		return f, nil
	}
	f.method = members.Text("method")
	f.judged = slices.Contains(judged, f.method)
	at := slices.IndexFunc(judged, func(method string) bool { return strings.EqualFold(strings.TrimSpace(f.method), method) })
	switch {
	case f.method == "" || strings.ContainsFunc(f.method, unicode.IsControl):
		return f, errors.New("the method is no name")
	case at >= 0 && !f.judged:
		return f, fmt.Errorf("the method must be spelt %s", judged[at])
	case f.judged && f.id == nil:
		return f, fmt.Errorf("a %s needs a string or a number as its id", f.method)
	}
	return f, nil
}

func requestID(id json.RawMessage) json.RawMessage {
	if idKey(id) == "" {
		return nil
	}
	return id
}

// idKey is the same for an id and for a server's copy of it, which may be spelt otherwise or rounded.
// It is "" for what is no id.
func idKey(id json.RawMessage) string {
	var text string
	if bytes.HasPrefix(id, []byte(`"`)) && json.Unmarshal(id, &text) == nil {
		return strconv.Quote(text)
	}
	if number, err := strconv.ParseFloat(string(id), 64); err == nil {
		return fmt.Sprint(number + 0)
	}
	return ""
}

// decode reads as much of a text as has the shape asked for.
func decode[T any](text []byte) (value T) {
	_ = json.Unmarshal(text, &value) // What is absent, or has another shape, stays zero.
	return value
}

// encode is for strings, and for values that were read from JSON.
func encode[T any](value T) []byte {
	text, _ := json.Marshal(value) // Those always encode.
	return text
}

func requestLine(id json.RawMessage, method string, params []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%s,"params":%s}`, id, encode(method), params)
}

func resultLine(id json.RawMessage, result []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

func errorLine(id json.RawMessage, code int, text string) []byte {
	if id == nil {
		id = []byte("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, encode(text))
}

// failure is the gateway's own answer to a request, in the shape that the client expects. A plain tools/call gets a
// result that the model can read, whose resultType versions before 2026-07-28 ignore. Any other, and one that asks for a
// task, has no such result, and gets an error.
func (f frame) failure(text string) []byte {
	if f.method != operation || decode[struct{ Task json.RawMessage }](f.params).Task != nil {
		return errorLine(f.id, internalError, text)
	}
	return resultLine(f.id, fmt.Appendf(nil, `{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}`, encode(text)))
}

// visible writes each character that a terminal or a dialog would not show as itself as an escape of JSON.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}
