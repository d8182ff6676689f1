package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// The methods that the policy knows. Rules see any method but the first as a tool of that name, whose arguments are
// its params. Listen and Complete count as the methods whose resources or prompts they are about.
const (
	ToolCall          = "tools/call"
	ResourceRead      = "resources/read"
	ResourceSubscribe = "resources/subscribe"
	PromptGet         = "prompts/get"
	Listen            = "subscriptions/listen"
	Complete          = "completion/complete"
	// Doubt is the gateway's own, and no server gets it. It stands for a call whose answer the client may have missed.
	Doubt = "tac/doubt"
)

// Readers lists the methods that a first policy lists beside the server's tools.
func Readers() []string { return []string{ResourceRead, ResourceSubscribe, PromptGet} }

// The params of a call's later rounds.
const (
	InputKey = "inputResponses"
	StateKey = "requestState"
)

// Call is a request, as the rules see it.
type Call struct {
	Method, Tool string
	Params       jsonobject.Members
	Arguments    json.RawMessage
	// Fault is set if servers might read the message in different ways.
	Fault error

	// Exact stands for the method, the tool and the arguments as written, whatever the layout and the order of keys.
	// Shape leaves out the paths, and takes numbers by value.
	Exact, Shape Fingerprint
	// Paths holds the paths in the arguments, in an order that depends only on Shape.
	Paths []Text
	// Texts holds every string in the arguments and in a later input that some server could use as a path.
	Texts []Text

	inputPaths []Text
	// inner and inputInner hold the strings, of the arguments and of a later input, that a server may join to a folder.
	inner, inputInner []Text
	// crowded says that no key names a path, and that there are too many other strings to read each as one.
	crowded bool
	// parts holds the arguments of each call that this one stands for, if there are several.
	parts []json.RawMessage
}

// ParseCall reads a whole JSON-RPC message. Absent or null arguments count as an empty object.
func ParseCall(message []byte) Call {
	c := Call{Method: ToolCall}
	if c.Fault = c.parse(message); c.Fault == nil {
		c.Fault = c.scan()
	}
	return c
}

func (c *Call) parse(message []byte) error {
	top, err := Members(message, "method", "params")
	if err != nil {
		return err
	}
	if method := top.Text("method"); method != "" {
		c.Method = method
	}
	c.Params, err = Members(orEmpty(top["params"]), "name", "arguments", "uri", "notifications", "ref", "context", InputKey, StateKey)
	if err != nil {
		return fmt.Errorf("params: %w", err)
	}
	params := maps.Clone(c.Params)
	maps.DeleteFunc(params, func(key string, _ json.RawMessage) bool {
		return slices.Contains([]string{"_meta", InputKey, StateKey}, key)
	})
	switch c.Tool = c.Method; c.Method {
	case ToolCall:
		c.Tool, c.Arguments = params.Text("name"), orEmpty(params["arguments"])
	case Listen:
		err = c.parseSubscriptions(params["notifications"])
	case Complete:
		err = c.parseCompletion(params)
	default:
		c.Arguments = params.Encode()
	}
	switch {
	case err != nil:
		return err
	case c.Tool == "" || strings.ContainsFunc(c.Tool, unicode.IsControl):
		return errors.New("params.name is no tool's name")
	case c.Arguments[0] != '{':
		return errors.New("params.arguments is no object")
	}
	return nil
}

func orEmpty(object json.RawMessage) json.RawMessage {
	if object == nil || string(object) == "null" {
		return []byte("{}")
	}
	return object
}

// parseSubscriptions makes the call stand for one resources/subscribe of each resource.
func (c *Call) parseSubscriptions(notifications json.RawMessage) error {
	const key = "resourceSubscriptions"
	c.Tool, c.Arguments = ResourceSubscribe, orEmpty(nil)
	wanted, err := Members(orEmpty(notifications), key)
	if wanted[key] == nil { // An error leaves no members.
		return err
	}
	var uris []json.RawMessage
	if err := json.Unmarshal(wanted[key], &uris); err != nil {
		return fmt.Errorf("%s is no list: %w", key, err)
	}
	if len(uris) > 0 {
		c.Arguments = jsonobject.Members{"uris": wanted[key]}.Encode()
	}
	for _, uri := range uris {
		c.parts = append(c.parts, jsonobject.Members{"uri": uri}.Encode())
	}
	return nil
}

// Subscribes reports whether a subscriptions/listen may be about a resource, and not only about changes of lists.
func (c Call) Subscribes() bool { return c.Fault != nil || len(c.parts) > 0 }

// parseCompletion shows the rules the prompt or the resource, with the value that is to be completed as its argument.
func (c *Call) parseCompletion(params jsonobject.Members) error {
	ref, refErr := Members(params["ref"], "type", "name", "uri")
	argument, err := Members(params["argument"], "name", "value")
	if err := errors.Join(refErr, err); err != nil {
		return fmt.Errorf("params.ref or params.argument: %w", err)
	}
	if c.Tool = ResourceRead; ref.Text("type") == "ref/prompt" {
		c.Tool = PromptGet
	}
	arguments := ref.Only("name", "uri")
	arguments["arguments"], arguments["context"] = jsonobject.Members{argument.Text("name"): argument["value"]}.Encode(), params["context"]
	c.Arguments = arguments.Encode()
	return nil
}

// scan finds the fingerprints and the paths. It takes two passes, since a call in which no key names a path has all of its
// short strings read as paths.
func (c *Call) scan() (err error) {
	const mostGuesses = 10_000
	var named bool
	var guesses int
	exact := scanner{number: asWritten, text: func(t Text) bool {
		if named = named || t.named(); t.plausible() {
			guesses++
		}
		return false
	}}
	if c.Exact, err = exact.scan(c.Arguments); err != nil {
		return err
	}
	c.crowded = !named && guesses > mostGuesses
	var found finder
	shape := scanner{number: byValue, text: func(t Text) bool { return found.note(t, !named && !c.crowded) }}
	if c.Shape, err = shape.scan(c.Arguments); err != nil {
		return err
	}
	c.Paths, c.inner = found.take()
	slices.SortFunc(c.Paths, func(a, b Text) int {
		return cmp.Or(slices.Compare(a.place[:], b.place[:]), strings.Compare(a.Name(), b.Name()))
	})
	if input := c.Params[InputKey]; input != nil {
		later := scanner{number: asWritten, text: func(t Text) bool { return found.note(t, false) }}
		_, err = later.scan(input)
	}
	c.Exact, c.Shape, c.Texts = c.with(c.Exact), c.with(c.Shape), found.texts
	if c.inputPaths, c.inputInner = found.take(); found.count+c.joins() > maxTexts {
		return fmt.Errorf("it has more than %d strings that could be paths", maxTexts)
	}
	return err
}

// Joined returns each relative path and name of the call, joined to each of its folders.
func (c Call) Joined() (joined []Text) {
	inner := slices.Concat(c.inner, c.inputInner)
	for _, path := range slices.Concat(c.Paths, c.inputPaths) {
		joined = append(joined, path.join(inner)...)
	}
	return joined
}

// joins returns how many strings [Call.Joined] would give, which may be too many to make.
func (c Call) joins() (n int) {
	inner, underKey := slices.Concat(c.inner, c.inputInner), map[string]int{}
	for _, text := range inner {
		underKey[text.Key]++
	}
	for _, path := range slices.Concat(c.Paths, c.inputPaths) {
		if endsIn(folderWords, path.Key) {
			n += len(inner) - underKey[path.Key]
		}
	}
	return n
}

func (c *Call) with(arguments Fingerprint) Fingerprint {
	return sha256.Sum256(fmt.Appendf(arguments[:], "%s %s", c.Method, c.Tool))
}

// With returns the message of a call of the same tool that has other arguments, and nothing else.
func (c Call) With(arguments jsonobject.Members) []byte {
	if c.Method != ToolCall {
		return rpc.Request([]byte("0"), cmp.Or(c.Tool, c.Method), arguments.Encode())
	}
	return rpc.Request([]byte("0"), ToolCall, jsonobject.Members{"name": c.Params["name"], "arguments": arguments.Encode()}.Encode())
}

// Suspects returns the first strings of a call that may name a file. An ambiguous call has no paths, so there each string
// of its message counts.
func (c Call) Suspects(message []byte) (texts []Text) {
	const most = 100
	if c.Fault == nil {
		texts = slices.Concat(c.Paths, c.inputPaths)
		return texts[:min(len(texts), most)]
	}
	tokens := json.NewDecoder(bytes.NewReader(message))
	tokens.UseNumber() // A number that is out of range must not hide the strings after it.
	for len(texts) < most {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		value, _ := token.(string) // Any other token gives the empty string, which names no file.
		if text := (Text{Key: "path", Value: value}); text.plausible() {
			texts = append(texts, text)
		}
	}
	return texts
}
