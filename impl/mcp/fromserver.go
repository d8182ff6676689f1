package mcp

import (
	"bytes"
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

// request is one that the server has not answered.
type request struct {
	frame
	work   *work // nil unless it is a call
	expiry *time.Timer
	// abandoned is set once the client has cancelled it or has had the gateway's own answer. quiet is set in the second case.
	abandoned, quiet bool
	reply            chan json.RawMessage // is set if the request is the gateway's own
}

// round is a call that the server has answered by asking for input.
type round struct {
	work  *work
	state string
}

// serverMessage is as much of a message as tells an answer and its ending.
type serverMessage struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
}

// progress is what a result or a notification says of a call's work, in the versions 2025-11-25 and 2026-07-28.
type progress struct {
	Type    string    `json:"resultType"`
	State   string    `json:"requestState"`
	IsError bool      `json:"isError"`
	TaskID  string    `json:"taskId"`
	Status  string    `json:"status"`
	Task    *progress `json:"task"`
	Result  *progress `json:"result"`
	Meta    struct {
		Task *progress `json:"io.modelcontextprotocol/related-task"`
	} `json:"_meta"`
}

func endingOf(result json.RawMessage) wire.Ending {
	if result == nil || decode[progress](result).IsError {
		return wire.Failed
	}
	return wire.Done
}

// forward sends a message of the client's to the server, and notes a request.
func (r *relay) forward(f frame, w *work) {
	if key := idKey(f.id); key != "" {
		q := &request{frame: f, work: w}
		r.mu.Lock()
		if r.requests[key] = q; w != nil {
			r.awaited.Add(1)
			q.expiry = time.AfterFunc(r.timeout, func() { r.abandon(key, "the server did not answer within "+r.timeout.String()) })
		}
		r.mu.Unlock()
	}
	r.server.send(f.line)
}

func (r *relay) fromServer() {
	for {
		line, err := readLine(r.server.lines, maxServerLine)
		long, isLong := errors.AsType[*longLine](err)
		switch m := decode[serverMessage](line); {
		case isLong:
			r.unreadable(long.skimmer, fmt.Sprintf("the server's answer has more than %d bytes", maxServerLine))
		case err != nil:
			return
		case m.Version != "" && m.Method == "":
			r.answer(m, line)
		case m.Version != "" && (m.Method == "notifications/tasks" || m.Method == "notifications/tasks/status"):
			r.taskStatus(decode[progress](m.Params), line)
		case m.Version != "":
			r.notice(m)
			r.client.write(line)
		case isBatch(line):
			for _, member := range decode[[]serverMessage](line) {
				r.notice(member)
			}
			r.client.write(line)
		case len(bytes.TrimSpace(line)) > 0:
			r.logger.Printf("the server wrote what is no message: %.200q", line)
			if bytes.Contains(line, []byte(`"jsonrpc"`)) {
				r.unreadable(skim(line), "the server's answer is not JSON")
			}
		}
	}
}

func isBatch(line []byte) bool {
	batch := decode[[]serverMessage](line)
	return len(batch) > 0 && batch[0].Version != ""
}

// unreadable tells whoever waits for a line that cannot be passed on.
func (r *relay) unreadable(line skimmer, cause string) {
	if line.isRequest && line.id != nil {
		r.server.send(errorLine(line.id, invalidRequest, notPassed+"it cannot be read"))
		return
	}
	r.abandon(idKey(line.id), cause)
	r.remove(line.id)
}

func (r *relay) remove(id json.RawMessage) *request {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.requests[idKey(id)]
	delete(r.requests, idKey(id))
	return q
}

// notice takes note of a request or a notification of the server's.
func (r *relay) notice(m serverMessage) {
	if m.Method == "notifications/tools/list_changed" {
		r.guard.catalogue.outdate()
	}
	if related := decode[progress](m.Params).Meta.Task; related != nil && m.ID != nil {
		r.mu.Lock()
		r.asked[idKey(m.ID)] = r.tasks[related.TaskID]
		r.mu.Unlock()
	}
}

// taskStatus passes on what the server says of a task unasked. That ends no work which the client may have given up
// before it learnt of the task. Such work ends once the client asks for the task itself.
func (r *relay) taskStatus(task progress, line []byte) {
	r.settling.Lock()
	defer r.settling.Unlock()
	delivered := r.client.write(line)
	r.mu.Lock()
	w := r.tasks[task.TaskID]
	ends := w != nil && (w.repeatable || delivered && !w.doubted)
	r.mu.Unlock()
	if ends {
		r.noteTask(task)
	}
}

// answer passes a server's answer on, and records the ending of any work that it ends.
func (r *relay) answer(m serverMessage, line []byte) {
	switch q := r.remove(m.ID); {
	case q == nil:
		r.client.write(line)
	case q.reply != nil:
		q.reply <- m.Result
	case q.work != nil:
		r.answerCall(q, m.Result, line)
	case q.method == "tools/list" && m.Result != nil:
		r.client.write(r.offered(q, m.Result, line))
	default:
		r.answerOther(q, m.Result, line)
	}
}

func (r *relay) answerOther(q *request, result json.RawMessage, line []byte) {
	r.settling.Lock()
	defer r.settling.Unlock()
	switch {
	case !r.client.write(line) || q.abandoned || result == nil:
	case q.method == "tasks/result":
		r.endTask(decode[progress](q.params).TaskID, endingOf(result))
	case q.method == "tasks/get":
		r.noteTask(decode[progress](result))
	}
}

func (r *relay) answerCall(q *request, result json.RawMessage, line []byte) {
	q.expiry.Stop()
	if !q.abandoned {
		defer r.awaited.Done()
	}
	w, said, goesOn := q.work, decode[progress](result), !q.abandoned
	r.mu.Lock()
	switch { // The client's next message may come as soon as it has this one.
	case q.abandoned:
	case said.Type == "input_required":
		r.paused[w.call.Fingerprint] = round{w, said.State}
	case said.Type == "task":
		r.tasks[said.TaskID] = w
	case said.Task != nil && said.Task.TaskID != "":
		r.tasks[said.Task.TaskID] = w
	default:
		goesOn = false
	}
	r.mu.Unlock()

	// The ending is recorded only after the client has the answer. A crash in between leaves the work indeterminate,
	// and so does a client that may not have been waiting.
	r.settling.Lock()
	defer r.settling.Unlock()
	delivered, ending := !q.quiet && r.client.write(line), endingOf(result)
	r.mu.Lock()
	w.doubted = w.doubted || !delivered
	doubted := w.doubted
	r.mu.Unlock()
	switch {
	case goesOn:
	case doubted && !w.repeatable:
		r.logger.Printf("the server calls %s %s, which the client may not have seen; settle it with: %s", w.slot, ending, resolveCommand(w.slot))
	default:
		r.guard.settle(w.slot, ending)
	}
}

// noteTask ends a task's work once the task has. One that was cancelled may have run, and stays indeterminate.
func (r *relay) noteTask(task progress) {
	if task.Status == "failed" || task.Status == "completed" && task.Result != nil && task.Result.IsError {
		r.endTask(task.TaskID, wire.Failed)
	} else if task.Status == "completed" {
		r.endTask(task.TaskID, wire.Done)
	}
}

func (r *relay) endTask(id string, ending wire.Ending) {
	r.mu.Lock()
	w := r.tasks[id]
	delete(r.tasks, id)
	r.mu.Unlock()
	if w != nil {
		r.guard.settle(w.slot, ending)
	}
}

// doubt notes that the client has sent a call again while it was still open.
func (r *relay) doubt(slot wire.Slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range r.requests {
		if q.work != nil && q.work.slot == slot {
			q.work.doubted = true
		}
	}
	for _, w := range r.tasks {
		w.doubted = w.doubted || w.slot == slot
	}
}

// abandon stops waiting for a request. With a cause, it tells the client.
func (r *relay) abandon(key, cause string) {
	r.mu.Lock()
	q := r.requests[key]
	if q == nil || q.abandoned || q.reply != nil {
		r.mu.Unlock()
		return
	}
	if q.abandoned, q.quiet = true, cause != ""; q.work != nil {
		q.work.doubted = true
		q.expiry.Stop()
		defer r.awaited.Done()
	}
	r.mu.Unlock()
	if cause != "" && q.work != nil {
		r.client.write(q.failure("TAC does not know whether this call ran: " + cause +
			". It is not sent again. The operator settles it with: " + resolveCommand(q.work.slot)))
	} else if cause != "" {
		r.client.write(q.failure("TAC has no answer: " + cause))
	}
}

// abandonAll is for when the server has ended. A call that was waiting for the client's input will not get it.
func (r *relay) abandonAll() {
	r.mu.Lock()
	keys := slices.Collect(maps.Keys(r.requests))
	r.mu.Unlock()
	for _, key := range keys {
		r.abandon(key, "the server ended without an answer")
	}
	for _, paused := range r.paused {
		r.guard.settle(paused.work.slot, wire.Failed)
	}
}

// offered notes a page of tools, and returns its line without those that a supervised gateway hides.
func (r *relay) offered(q *request, result json.RawMessage, line []byte) []byte {
	r.noteTools(decode[listing](result), decode[jsonobject.Members](q.params)["cursor"] == nil)
	p := r.guard.policy.Load()
	if !p.Supervised() {
		return line
	}
	page, shown := decode[jsonobject.Members](result), []json.RawMessage{}
	for _, text := range decode[[]json.RawMessage](page["tools"]) {
		tool := decode[policy.Tool](text)
		if finding := unaccepted(p, r.guard.catalogue.server, operation, tool.Name, tool); finding == nil {
			shown = append(shown, text)
		} else if p.Tools[tool.Name] != nil {
			r.logger.Printf("the tool %q is hidden: %s", tool.Name, finding.Detail)
		}
	}
	if page != nil {
		page["tools"] = encode(shown)
	}
	return resultLine(q.id, page.Encode())
}

func (r *relay) noteTools(page listing, first bool) {
	tools, ended := r.guard.catalogue.note(page, first)
	if !ended {
		return
	}
	for _, problem := range r.guard.policy.Load().Check(tools) {
		r.logger.Print("warning: ", problem)
	}
	if err := r.guard.catalogue.save(tools); err != nil {
		r.logger.Print("the server's tools were not noted: ", err)
	}
}
