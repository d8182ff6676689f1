package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/internal/jsonobject"
)

// JSON-RPC's error codes.
const (
	parseError     = -32700
	invalidRequest = -32600
)

// frame is one message from the client.
type frame struct {
	id     json.RawMessage // nil unless it is a request with a string or a number for its id
	method string
	params json.RawMessage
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

// parseFrame refuses a message that might be a tools/call to some server, unless it plainly is one.
// The frame has the id even then, if one can be read.
func parseFrame(text []byte) (frame, error) {
	members, err := policy.Members(text, "jsonrpc", "id", "method", "params")
	if err != nil {
		var lenient map[string]json.RawMessage
		_ = json.Unmarshal(text, &lenient) // what is no object has no id
		return frame{id: requestID(lenient["id"])}, err
	}
	if members["method"] == nil {
		return frame{}, nil // an answer to the server
	}
	f := frame{requestID(members["id"]), members.Text("method"), members["params"]}
	switch {
	case f.method == "" || strings.ContainsFunc(f.method, unicode.IsControl):
		return f, errors.New("the method is no name")
	case f.method != operation && strings.EqualFold(strings.TrimSpace(f.method), operation):
		return f, fmt.Errorf("the method must be spelt %s", operation)
	case f.method == operation && f.id == nil:
		return f, errors.New("a tools/call needs a string or a number as its id")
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

// cancelled returns the key of the request that a frame cancels, or "".
func (f frame) cancelled() string {
	if f.method != "notifications/cancelled" {
		return ""
	}
	params, _ := jsonobject.Parse(f.params) // without them it cancels nothing
	return idKey(params["requestId"])
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

func errorAnswer(id json.RawMessage, code int, cause error) []byte {
	if id == nil {
		id = []byte("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, quote("TAC did not pass this on: "+cause.Error()))
}

// toolError is a tool result that the model gets to read. Versions before 2026-07-28 ignore resultType.
func toolError(id json.RawMessage, text string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}}`, id, quote(text))
}
