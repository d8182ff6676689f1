package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/rpc"
)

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
	if result == nil || rpc.Decode[progress](result).IsError {
		return wire.Failed
	}
	return wire.Done
}

// ending says how a task has ended, or is empty. One that was cancelled may have run, and stays open.
func (task progress) ending() wire.Ending {
	switch {
	case task.Status == "failed" || task.Status == "completed" && task.Result != nil && task.Result.IsError:
		return wire.Failed
	case task.Status == "completed":
		return wire.Done
	}
	return ""
}

func (s *Session) fromServer(line []byte) {
	switch m := rpc.Decode[rpc.Message](line); {
	case m.Version != "" && m.Method == "":
		s.answer(m, line)
	case m.Version != "" && (m.Method == "notifications/tasks" || m.Method == "notifications/tasks/status"):
		s.taskStatus(rpc.Decode[progress](m.Params), line)
	case m.Version != "":
		s.notice(m)
		s.toClient(line)
	case s.Policy.Supervised() && slices.ContainsFunc(rpc.Decode[[]rpc.Message](line), s.isPage): // It may hold tools that are to be hidden.
		for _, member := range rpc.Decode[[]json.RawMessage](line) {
			s.fromServer(member)
		}
	case isBatch(line):
		for _, member := range rpc.Decode[[]rpc.Message](line) {
			if s.notice(member); s.isPage(member) && bytes.HasPrefix(member.Result, []byte("{")) {
				s.notePage(s.requests[rpc.Key(member.ID)], member.Result)
			}
			// A call was sent alone, so no member of a batch counts as its answer.
			if q := s.requests[rpc.Key(member.ID)]; member.Method == "" && q != nil && q.work == nil {
				delete(s.requests, rpc.Key(member.ID))
			}
		}
		s.toClient(line)
	case len(bytes.TrimSpace(line)) > 0:
		s.warn("the server wrote what is no message: %.200q", line)
		if bytes.Contains(line, []byte(`"jsonrpc"`)) {
			s.unreadable(rpc.Skim(line), "the server's answer is not JSON")
		}
	}
}

// isPage reports whether a message answers a tools/list of the client's.
func (s *Session) isPage(m rpc.Message) bool {
	q := s.requests[rpc.Key(m.ID)]
	return m.Method == "" && q != nil && q.method == listTools
}

func isBatch(line []byte) bool {
	batch := rpc.Decode[[]rpc.Message](line)
	return len(batch) > 0 && batch[0].Version != ""
}

// unreadable tells whoever waits for a line that cannot be passed on.
func (s *Session) unreadable(line rpc.Skimmer, cause string) {
	if line.IsRequest && line.ID != nil {
		s.toServer(rpc.Error(line.ID, rpc.InvalidRequest, notPassed+"it cannot be read"))
		return
	}
	s.giveUp(s.requests[rpc.Key(line.ID)], cause)
	delete(s.requests, rpc.Key(line.ID))
}

// notice takes note of a request or a notification of the server's.
func (s *Session) notice(m rpc.Message) {
	if m.Method == "notifications/tools/list_changed" {
		s.catalogue.changes++
	}
	if related := rpc.Decode[progress](m.Params).Meta.Task; related != nil && m.ID != nil {
		s.asked[rpc.Key(m.ID)] = question{related.TaskID, s.tasks[related.TaskID]}
	}
}

// question is a request of the server's for a task. It has no work if it came before the answer that names the task.
type question struct {
	task string
	work *work
}

// asker returns the work whose task has sent the request with that key, or nil.
func (s *Session) asker(key string) *work {
	q := s.asked[key]
	return cmp.Or(q.work, s.tasks[q.task])
}

// taskStatus passes on what the server says of a task unasked. It records no result if the client may have missed the
// task's ID (C14).
func (s *Session) taskStatus(task progress, line []byte) {
	w := s.tasks[task.TaskID]
	if w == nil || task.ending() == "" {
		s.toClient(line)
		return
	}
	s.deliver(line, func(delivered bool) { s.conclude(w, task.ending(), delivered && !w.doubted) })
}

// answer passes a server's answer on, and records the result of any work that it ends.
func (s *Session) answer(m rpc.Message, line []byte) {
	if string(m.Result) == "null" && rpc.Decode[struct{ Error *json.RawMessage }](line).Error != nil {
		m.Result = nil // Some servers write both members, and make the unused one null.
	}
	key := rpc.Key(m.ID)
	q := s.requests[key]
	delete(s.requests, key)
	switch {
	case s.lookup != nil && key == s.lookup.key:
		s.lookUpNext(m.Result)
	case q == nil && isOwn(key): // The gateway has stopped waiting for it.
	case q == nil:
		s.toClient(line)
	case q.work != nil:
		s.answerCall(q, m.Result, line)
	case q.method == listTools && m.Result != nil:
		s.toClient(s.offered(q, m.Result, line))
	case q.method == "tasks/result" && m.Result != nil:
		s.answerFetch(q, endingOf(m.Result), line)
	case q.method == "tasks/get":
		s.answerFetch(q, rpc.Decode[progress](m.Result).ending(), line)
	default:
		s.toClient(line)
	}
}

// answerFetch passes on what the client has asked of a task. Having asked, it knows of the task, whatever it gave up before (C14).
func (s *Session) answerFetch(q *request, ending wire.Ending, line []byte) {
	w := s.tasks[rpc.Decode[progress](q.params).TaskID]
	if w == nil || ending == "" || q.abandoned {
		s.toClient(line)
		return
	}
	s.deliver(line, func(delivered bool) {
		s.conclude(w, ending, delivered)
		w.reopenable = false
	})
}

// answerCall passes on the answer to a call. One that starts a round or a task needs no check that it was written: if it
// was not, the answer that ends the call cannot be written either.
func (s *Session) answerCall(q *request, result json.RawMessage, line []byte) {
	w, said := q.work, rpc.Decode[progress](result)
	s.answered.note(rpc.Key(q.id), w)
	task := cmp.Or(said.Task, new(progress)).TaskID
	if said.Type == "task" {
		task = said.TaskID
	}
	switch {
	case q.quiet:
		s.later(func() { s.conclude(w, endingOf(result), false) })
	case !q.abandoned && said.Type == "input_required":
		s.paused[w.Call.Exact] = round{w, said.State}
		s.toClient(line)
	case !q.abandoned && task != "":
		s.tasks[task] = w
		s.toClient(line)
	default:
		s.deliver(line, func(delivered bool) { s.conclude(w, endingOf(result), delivered && !w.doubted) })
	}
}
