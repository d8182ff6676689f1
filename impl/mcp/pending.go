package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

// pending is a call that the server has not answered.
type pending struct {
	id     json.RawMessage
	slot   wire.Slot
	sent   []byte // nil once the call is abandoned
	expiry *time.Timer
	// quiet is set once the client has had an answer of the gateway's, so the server's must not follow.
	quiet bool
}

// serverMessage is as much of a message as tells an answer and its ending.
type serverMessage struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Error   json.RawMessage `json:"error"`
	Result  json.RawMessage `json:"result"`
}

func (m serverMessage) ending() wire.Ending {
	var result struct {
		IsError bool `json:"isError"`
	}
	if json.Unmarshal(m.Result, &result) != nil || result.IsError {
		return wire.Failed
	}
	return wire.Done
}

func (r *relay) await(id json.RawMessage, effect dispatch.Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := idKey(id)
	r.awaited.Add(1)
	r.pending[key] = &pending{id: id, slot: effect.Slot, sent: effect.Payload, expiry: time.AfterFunc(r.timeout, func() {
		r.abandon(key, "the server did not answer within "+r.timeout.String())
	})}
}

// answer passes a server's message on and, if it answers a call, records how that ended.
func (r *relay) answer(m serverMessage, line []byte) {
	var call *pending
	if m.Method == "" {
		r.mu.Lock()
		call = r.pending[idKey(m.ID)]
		delete(r.pending, idKey(m.ID))
		r.mu.Unlock()
	}
	if call == nil {
		r.noteTools(m.Result)
		r.toClient(line)
		return
	}
	call.expiry.Stop()
	if !call.quiet {
		r.toClient(line)
	}
	// Only now: a crash before the client has its answer must leave the call indeterminate.
	if err := r.guard.dispatcher.Report(context.Background(), call.slot, m.ending()); err != nil {
		r.logger.Printf("the ending of %s was not recorded: %v", call.slot, err)
	}
	if call.sent != nil {
		r.awaited.Done()
	}
}

// noteTools warns of a rule for a tool that the server's listing lacks, which may be a mistyped name.
func (r *relay) noteTools(result json.RawMessage) {
	var page listing
	if json.Unmarshal(result, &page) != nil || page.Tools == nil {
		return
	}
	if r.listed = append(r.listed, page.Tools...); page.Next != "" {
		return
	}
	if unknown := r.guard.policy.Unknown(r.listed); len(unknown) > 0 {
		r.logger.Printf("warning: rules name the tools %q, which the server does not list", unknown)
	}
	r.listed = nil
}

// abandon stops waiting for a call, which stays indeterminate unless its answer still comes. With a
// cause, it tells the client.
func (r *relay) abandon(key, cause string) {
	r.mu.Lock()
	call := r.pending[key]
	if call == nil || call.sent == nil {
		r.mu.Unlock()
		return
	}
	r.guard.lost.add(call.slot, call.sent)
	call.expiry.Stop()
	call.sent, call.quiet = nil, cause != ""
	r.mu.Unlock()
	if cause != "" {
		r.toClient(toolError(call.id, "TAC does not know whether this call ran: "+cause+". It is not sent again. The operator settles it with: "+resolveCommand(call.slot)))
	}
	r.awaited.Done()
}

func (r *relay) abandonAll() {
	r.mu.Lock()
	keys := slices.Collect(maps.Keys(r.pending))
	r.mu.Unlock()
	for _, key := range keys {
		r.abandon(key, "the server ended without an answer")
	}
}
