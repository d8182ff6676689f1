package relay

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/rpc"
)

// introduction is what a client has said of itself: once, in initialize, or from 2026-07-28 on in every request.
type introduction struct {
	name               string
	elicits, stateless bool
}

type clientInfo struct{ Name, Version string }

type capabilities struct {
	Elicitation map[string]json.RawMessage `json:"elicitation"`
}

// note takes in a request's introduction, if it has one.
func (c *introduction) note(f frame) {
	said := rpc.Decode[struct {
		Info         clientInfo   `json:"clientInfo"`
		Capabilities capabilities `json:"capabilities"`
		Meta         struct {
			Version      string       `json:"io.modelcontextprotocol/protocolVersion"`
			Info         clientInfo   `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities capabilities `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
	}](f.params)
	if c.stateless = said.Meta.Version != ""; c.stateless {
		said.Info, said.Capabilities = said.Meta.Info, said.Meta.Capabilities
	} else if f.method != "initialize" {
		return
	}
	modes := said.Capabilities.Elicitation
	c.elicits = modes != nil && (len(modes) == 0 || modes["form"] != nil)
	if name := strconv.QuoteToASCII(said.Info.Name + " " + said.Info.Version); said.Info.Name != "" {
		c.name = name[1:min(len(name)-1, 200)]
	}
}

// dialog is a question to the person at the client, about a call that waits.
type dialog struct {
	waits, refusal string
	held           *frame // the call, if the client is waiting for its answer meanwhile
	deadline       time.Time
}

func (s *Session) elicit(f frame, r Ruling) {
	params := fmt.Appendf(nil, `{"message":%s,"requestedSchema":{"type":"object","required":["verdict"],"properties":`+
		`{"verdict":{"type":"string","title":"Verdict","enum":["approve","deny"]}}}}`, rpc.Encode(r.Question))
	id, d := s.ownID(), &dialog{waits: r.Waits, refusal: r.Refusal, deadline: s.now.Add(s.Timeout)}
	if s.dialogs[rpc.Key(id)] = d; s.client.stateless {
		const result = `{"resultType":"input_required","requestState":%s,"inputRequests":{"tac":{"method":"elicitation/create","params":%s}}}`
		s.toClient(rpc.Result(f.id, fmt.Appendf(nil, result, id, params)))
		return
	}
	f.waited, d.held = r.Waits, &f
	s.toClient(rpc.Request(id, "elicitation/create", params))
}

// holding returns the dialog that holds the call with that id, or nil.
func (s *Session) holding(key string) *dialog {
	for _, d := range s.dialogs {
		if d.held != nil && rpc.Key(d.held.id) == key {
			return d
		}
	}
	return nil
}

// release gives a call that was held its refusal.
func (s *Session) release(d *dialog) {
	if d.held != nil {
		s.toClient(d.held.failure(notRun + d.refusal))
		d.held = nil
	}
}

func (s *Session) releaseAll() {
	for _, d := range inOrder(s.dialogs) {
		s.release(d)
	}
}

// hear ends the dialog under a key, has the person's verdict recorded, and then goes on. To decline is to deny (C3). A
// dialog that was only dismissed leaves its call waiting.
func (s *Session) hear(key string, result json.RawMessage, then func()) {
	d := s.dialogs[key]
	delete(s.dialogs, key)
	answer := rpc.Decode[struct {
		Action  string
		Content struct{ Verdict wire.Verdict }
	}](result)
	switch answer.Action {
	case "accept":
		s.start(Verdict{d.waits, answer.Content.Verdict}, func(Ruling) { then() })
	case "decline":
		s.start(Verdict{d.waits, wire.Deny}, func(Ruling) { then() })
	default:
		then()
	}
}
