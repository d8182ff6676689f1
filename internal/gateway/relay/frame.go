package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	listTools  = "tools/list"
	taskUpdate = "tasks/update"
	cancelled  = "notifications/cancelled"
)

// harmless lists the requests that pass unjudged. They set the session up, list what the server has, or follow a task.
var harmless = strings.Fields(`initialize ping server/discover logging/setLevel tools/list prompts/list resources/list
	resources/templates/list resources/unsubscribe tasks/get tasks/result tasks/list tasks/cancel`)

// guarded lists the methods that may not come as notifications, or in another spelling that some server would take for them.
var guarded = append(policy.Readers(), policy.ToolCall, policy.Listen, policy.Complete, taskUpdate)

// frame is one message from the client.
type frame struct {
	line           []byte
	id             json.RawMessage // nil unless it is a string or a number
	method         string          // empty in an answer to the server
	judged         bool
	params, result json.RawMessage
	// waited is the ID of the dialog from which a call returns, if it does.
	waited string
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

// parseFrame refuses a message whose method is in doubt. The frame has the id even then, if one can be read.
func parseFrame(text []byte) (frame, error) {
	members, err := policy.Members(text, "jsonrpc", "id", "method", "params", "result")
	if err != nil {
		return frame{id: rpc.Skim(text).ID}, err
	}
	f := frame{line: text, id: rpc.ID(members["id"]), params: members["params"], result: members["result"]}
	if members["method"] == nil {
		return f, nil
	}
	f.method = members.Text("method")
	at := slices.IndexFunc(guarded, func(method string) bool { return strings.EqualFold(strings.TrimSpace(f.method), method) })
	f.judged = at >= 0 || members["id"] != nil && !slices.Contains(harmless, f.method)
	switch {
	case f.method == "" || f.method == policy.Doubt || strings.ContainsFunc(f.method, unicode.IsControl):
		return f, errors.New("the method is no name")
	case at >= 0 && f.method != guarded[at]:
		return f, fmt.Errorf("the method must be spelt %s", guarded[at])
	case f.judged && f.id == nil:
		return f, fmt.Errorf("a %.80s needs a string or a number as its id", f.method)
	case f.method == policy.Listen:
		f.judged = policy.ParseCall(text).Subscribes()
	}
	return f, nil
}

// failure is the gateway's own answer to a request, in the shape that the client expects. A plain tools/call gets a
// result that the model can read, whose resultType versions before 2026-07-28 ignore. Any other, and one that asks for a
// task, has no such result, and gets an error.
func (f frame) failure(text string) []byte {
	if f.method != policy.ToolCall || rpc.Decode[struct{ Task json.RawMessage }](f.params).Task != nil {
		return rpc.Error(f.id, rpc.InternalError, text)
	}
	const result = `{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}`
	return rpc.Result(f.id, fmt.Appendf(nil, result, rpc.Encode(text)))
}
