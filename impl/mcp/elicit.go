package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// longestShown is the most that a dialog is trusted to show whole. A longer call is for the terminal.
const longestShown = 4000

// introduction is what a client says of itself: once, in initialize, or from 2026-07-28 on in every request.
type introduction struct {
	Info         struct{ Name, Version string } `json:"clientInfo"`
	Capabilities capabilities                   `json:"capabilities"`
	Meta         struct {
		Version      string                         `json:"io.modelcontextprotocol/protocolVersion"`
		Info         struct{ Name, Version string } `json:"io.modelcontextprotocol/clientInfo"`
		Capabilities capabilities                   `json:"io.modelcontextprotocol/clientCapabilities"`
	} `json:"_meta"`
}

type capabilities struct {
	Elicitation map[string]json.RawMessage `json:"elicitation"`
}

// noteClient takes in a request's introduction, if it has one.
func (r *relay) noteClient(f frame) {
	said := decode[introduction](f.params)
	if r.stateless = said.Meta.Version != ""; r.stateless {
		said.Info, said.Capabilities = said.Meta.Info, said.Meta.Capabilities
	} else if f.method != "initialize" {
		return
	}
	modes := said.Capabilities.Elicitation
	r.elicits = modes != nil && (len(modes) == 0 || modes["form"] != nil)
	if name := strconv.QuoteToASCII(said.Info.Name + " " + said.Info.Version); said.Info.Name != "" {
		r.guard.client = name[1:min(len(name)-1, 200)]
	}
}

// dialog is a question to the person at the client, about a call that waits.
type dialog struct {
	*waiting
	call policy.Call
	held *frame // the call, if the client is waiting for its answer meanwhile
}

// elicit asks the person at the client, if that is possible, and reports whether it was.
func (r *relay) elicit(f frame, call policy.Call, w *waiting) bool {
	shown := visible(string(exactly(call)))
	if _, err := readKey(r.guard.store, approverKey); err != nil || !w.fresh || !r.elicits || len(shown) > longestShown {
		return false
	}
	params := fmt.Appendf(nil, `{"message":%s,"requestedSchema":{"type":"object","required":["verdict"],"properties":`+
		`{"verdict":{"type":"string","title":"Verdict","enum":["approve","deny"]}}}}`,
		encode(fmt.Sprintf("TAC asks whether this call (%s) may run, once.%s A denial is final.\n\n%s", w.id(), w.reasons(), shown)))
	id, d := ownID(), &dialog{waiting: w, call: call}
	r.dialogs[idKey(id)] = d
	if r.stateless {
		const result = `{"resultType":"input_required","requestState":%s,"inputRequests":{"tac":{"method":"elicitation/create","params":%s}}}`
		r.client.write(resultLine(f.id, fmt.Appendf(nil, result, id, params)))
		return true
	}
	d.held = &f
	time.AfterFunc(r.timeout, func() { r.soon(func() { r.release(d) }) })
	r.client.write(requestLine(id, "elicitation/create", params))
	return true
}

// release gives a call that was held its refusal.
func (r *relay) release(d *dialog) {
	if d.held != nil {
		r.client.write(d.held.failure(notRun + d.Error()))
		d.held = nil
	}
}

// hear records the person's verdict, if the dialog under that key has ended with one, and returns that dialog or nil.
// A dialog that was dismissed leaves its call waiting.
func (r *relay) hear(ctx context.Context, key string, result json.RawMessage) *dialog {
	d := r.dialogs[key]
	delete(r.dialogs, key)
	answer := decode[struct {
		Action  string
		Content struct{ Verdict wire.Verdict }
	}](result)
	if d != nil && answer.Action == "accept" {
		call := Call{Slot: d.slot, PayloadDigest: wire.Sum(d.line), payload: d.line}
		if err := Decide(ctx, r.guard.store, nil, call, answer.Content.Verdict); err != nil {
			r.logger.Printf("the verdict on %s was not recorded: %v", d.id(), err)
		}
	}
	return d
}
