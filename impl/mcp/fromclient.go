package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/jsonobject"
)

const (
	notRun     = "TAC did not run this call: "
	notPassed  = "TAC did not pass this on: "
	taskUpdate = "tasks/update"
	cancelled  = "notifications/cancelled"
)

// take handles one of the client's lines.
func (r *relay) take(ctx context.Context, line []byte) {
	trimmed := bytes.TrimSpace(line)
	if len(trimmed) == 0 {
		return
	}
	if err := checkLine(line); err != nil {
		r.refuse(skim(line), parseError, err)
		return
	}
	if trimmed[0] == '[' {
		r.batch(line)
		return
	}
	switch f, err := r.frame(line); {
	case errors.Is(err, errIDInUse): // An answer under that id would be taken for the first request's.
		r.refuse(skimmer{}, invalidRequest, err)
	case err != nil:
		r.refuse(skimmer{id: f.id, isRequest: true}, invalidRequest, err)
	case f.method == "":
		r.takeAnswer(ctx, f)
	case f.method == taskUpdate:
		r.takeUpdate(ctx, f)
	case f.judged:
		r.takeCall(ctx, f)
	default:
		r.takeOther(ctx, f)
	}
}

var errIDInUse = errors.New("is that of a call that has not been answered")

func (r *relay) frame(text []byte) (frame, error) {
	judged := []string{operation, taskUpdate}
	if r.guard.policy.Load().Supervised() {
		judged = append(judged, policy.Readers()...)
	}
	f, err := parseFrame(text, judged)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch earlier := r.requests[idKey(f.id)]; {
	case err != nil || f.method == "" || f.id == nil:
	case earlier != nil && (earlier.work != nil || f.judged):
		err = fmt.Errorf("the id %.80s %w", f.id, errIDInUse)
	case r.server.behind():
		err = errors.New("the server is not reading")
	}
	return f, err
}

// refuse answers a line that is not passed on. If it was itself an answer, it is the server that waits.
func (r *relay) refuse(line skimmer, code int, cause error) {
	r.logger.Print("refused a message: ", cause)
	if answer := errorLine(line.id, code, notPassed+cause.Error()); line.isRequest || line.id == nil {
		r.client.write(answer)
	} else {
		r.server.send(answer)
	}
}

// batch passes a batch on unless the gateway would have to judge a member. Only the version 2025-03-26 has batches.
func (r *relay) batch(line []byte) {
	var cause error
	var ids []json.RawMessage
	for _, member := range decode[[]json.RawMessage](line) {
		f, err := r.frame(member)
		if f.judged || f.method == "tools/list" && r.guard.policy.Load().Supervised() {
			err = fmt.Errorf("a %s must be sent alone, not in a batch", f.method)
		}
		if f.method == "" && r.awaitsAnswer(idKey(f.id)) {
			err = errors.New("this answer must be sent alone, not in a batch")
		}
		if err != nil {
			cause = err
		}
		if f.method == cancelled {
			r.cancel(f)
		}
		if r.guard.reach.noteRoots(f.result); f.id != nil && f.method != "" {
			ids = append(ids, f.id)
		}
	}
	if cause == nil {
		r.server.send(line)
		return
	}
	if len(ids) == 0 {
		r.refuse(skimmer{}, invalidRequest, cause)
		return
	}
	var answers [][]byte
	for _, id := range ids {
		answers = append(answers, errorLine(id, invalidRequest, notPassed+cause.Error()))
	}
	r.client.write(slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]")))
}

// awaitsAnswer reports whether the gateway acts on the client's answer under that key.
func (r *relay) awaitsAnswer(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.asked[key] != nil || r.dialogs[key] != nil
}

// cancel notes that the client no longer waits for a request.
func (r *relay) cancel(f frame) {
	key := idKey(decode[jsonobject.Members](f.params)["requestId"])
	r.abandon(key, "")
	for _, d := range r.dialogs {
		if d.held != nil && idKey(d.held.id) == key {
			d.held = nil
		}
	}
}

// takeOther passes on a request or a notification that is not judged.
func (r *relay) takeOther(ctx context.Context, f frame) {
	switch f.method {
	case cancelled:
		r.cancel(f)
	case "tools/list":
		_ = r.guard.refresh(ctx) // A call would report what is wrong.
	case "initialize":
		r.noteClient(f)
	}
	r.forward(f, nil)
}

// takeAnswer takes the client's answer to a request of the gateway's, or of the server's.
func (r *relay) takeAnswer(ctx context.Context, f frame) {
	if d := r.hear(ctx, idKey(f.id), f.result); d != nil {
		if held := d.held; held != nil {
			d.held = nil
			r.takeCall(ctx, *held)
		}
		return
	}
	r.guard.reach.noteRoots(f.result)
	r.mu.Lock()
	w := r.asked[idKey(f.id)]
	delete(r.asked, idKey(f.id))
	r.mu.Unlock()
	if w != nil && f.result != nil {
		if err := r.permitInput(ctx, w, f.id, jsonobject.Members{"answer": f.result}.Encode()); err != nil {
			f.line = errorLine(f.id, internalError, notPassed+err.Error())
		}
	}
	r.server.send(f.line)
}

// takeUpdate judges the input that a client gives to a task.
func (r *relay) takeUpdate(ctx context.Context, f frame) {
	params, err := policy.Members(f.params, "taskId", policy.InputKey)
	r.mu.Lock()
	w := r.tasks[params.Text("taskId")]
	r.mu.Unlock()
	if err == nil && w == nil {
		err = errors.New("no call that is under way here has started this task")
	}
	if err == nil {
		err = r.permitInput(ctx, w, f.id, params[policy.InputKey])
	}
	if err != nil {
		r.client.write(f.failure(notPassed + err.Error()))
		return
	}
	r.forward(f, nil)
}

func (r *relay) permitInput(ctx context.Context, w *work, id, input json.RawMessage) error {
	r.noteInput(input)
	params := maps.Clone(w.call.Params)
	params[policy.InputKey] = input
	return r.guard.permitInput(ctx, w, requestLine(id, w.call.Method, params.Encode()))
}

func (r *relay) noteInput(input json.RawMessage) {
	for _, response := range decode[jsonobject.Members](input) {
		r.guard.reach.noteRoots(response)
	}
}

// takeCall judges a call, or the next round of one.
func (r *relay) takeCall(ctx context.Context, f frame) {
	r.noteClient(f)
	call := policy.ParseCall(f.line)
	if key := idKey(call.Params[policy.StateKey]); r.dialogs[key] != nil {
		_ = r.hear(ctx, key, decode[jsonobject.Members](call.Params[policy.InputKey])["tac"])
		call.Params[policy.InputKey], call.Params[policy.StateKey] = nil, nil
		f.line = requestLine(f.id, f.method, call.Params.Encode())
		call = policy.ParseCall(f.line)
	}
	r.noteInput(call.Params[policy.InputKey])
	w, err := r.permit(ctx, f, call)
	if open, isOpen := errors.AsType[*openCall](err); isOpen {
		r.doubt(open.slot)
	}
	if aside, waits := errors.AsType[*waiting](err); waits && r.elicit(f, call, aside) {
		return
	}
	if err != nil {
		r.client.write(f.failure(notRun + err.Error()))
		return
	}
	f.line = w.line
	r.forward(f, w)
}

func (r *relay) permit(ctx context.Context, f frame, call policy.Call) (*work, error) {
	r.mu.Lock()
	paused, isPaused := r.paused[call.Fingerprint]
	delete(r.paused, call.Fingerprint)
	r.mu.Unlock()
	if isPaused {
		continues := call.Params.Text(policy.StateKey) == paused.state && (paused.state != "" || call.Params[policy.InputKey] != nil)
		var err error
		if continues {
			if err = r.guard.permitInput(ctx, paused.work, f.line); err == nil {
				paused.work.line = f.line
				return paused.work, nil
			}
		}
		if r.guard.settle(paused.work.slot, wire.Failed); continues { // Otherwise the client has begun again.
			return nil, err
		}
	}
	if _, current := r.guard.catalogue.find(call.Tool); !current && f.method == operation && r.guard.policy.Load().Supervised() {
		if err := r.listTools(ctx, call.Params["_meta"]); err != nil {
			return nil, err
		}
	}
	w, err := r.guard.permit(ctx, call, f.line)
	if errors.As(err, new(*openCall)) {
		r.settling.Lock()
		defer r.settling.Unlock()
		return r.guard.permit(ctx, call, f.line)
	}
	return w, err
}

// listTools asks the server for its tools, since the client has not since they last changed.
func (r *relay) listTools(ctx context.Context, meta json.RawMessage) error {
	ctx, cancel := context.WithTimeout(ctx, min(r.timeout, 10*time.Second))
	defer cancel()
	tools, err := listTools(meta, func(method string, params []byte) (json.RawMessage, error) {
		id, reply := ownID(), make(chan json.RawMessage, 1)
		r.mu.Lock()
		r.requests[idKey(id)] = &request{reply: reply}
		r.mu.Unlock()
		r.server.send(requestLine(id, method, params))
		select {
		case result := <-reply:
			return result, nil
		case <-ctx.Done():
			return nil, errors.New("the server has not listed its tools, so nobody knows what this one does")
		}
	})
	if err == nil {
		r.noteTools(listing{Tools: tools}, true)
	}
	return err
}
