package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

const (
	notRun    = "TAC did not run this call: "
	notPassed = "TAC did not pass this on: "
)

// fromClient puts one of the client's lines in the queue.
func (s *Session) fromClient(e ClientLine) {
	trimmed := bytes.TrimSpace(e.Text)
	if len(trimmed) == 0 {
		return
	}
	t := turn{size: len(e.Text)}
	if err := checkLine(e.Text); err != nil {
		t.run = func() { s.refuse(rpc.Skim(e.Text), rpc.ParseError, err) }
	} else if trimmed[0] == '[' {
		t.run = func() { s.batch(e) }
	} else {
		f, err := parseFrame(e.Text)
		t.urgent = err == nil && f.method == "" && s.dialogs[rpc.Key(f.id)] == nil
		t.run = func() { s.take(f, cmp.Or(err, s.admit(f, e.Congested))) }
	}
	s.queue, s.backlog = append(s.queue, t), s.backlog+t.size
}

// admit says why a request cannot be taken now, or returns nil.
func (s *Session) admit(f frame, congested bool) error {
	switch {
	case f.method == "" || f.id == nil:
		return nil
	case s.inUse(f.id):
		return errInUse(f.id)
	case congested:
		return errors.New("the server is not reading")
	case s.stopping:
		return errors.New(ending)
	}
	return nil
}

// inUse reports whether an id is that of a request which is with the server, or is held for a dialog.
func (s *Session) inUse(id json.RawMessage) bool {
	key := rpc.Key(id)
	return s.requests[key] != nil || s.holding(key) != nil
}

func errInUse(id json.RawMessage) error {
	return fmt.Errorf("the id %.80s is that of a request that has not been answered", id)
}

const ending = "the gateway is ending"

func (s *Session) take(f frame, err error) {
	if err == nil && f.method != "" {
		s.answered.forget(rpc.Key(f.id))
	}
	switch {
	case err != nil:
		s.refuse(rpc.Skimmer{ID: f.id, IsRequest: true}, rpc.InvalidRequest, err)
	case f.method == "":
		s.takeAnswer(f)
	case f.method == taskUpdate:
		s.takeUpdate(f)
	case f.judged:
		s.takeCall(f)
	case f.method == listTools:
		s.start(Refresh{}, func(Ruling) { s.forward(f, nil) })
	case f.method == cancelled:
		s.cancel(f)
		s.forward(f, nil)
	case f.method == "initialize":
		s.client.note(f)
		s.forward(f, nil)
	default:
		s.forward(f, nil)
	}
}

// refuse answers a line that is not passed on. If it was itself an answer, it is the server that waits.
func (s *Session) refuse(line rpc.Skimmer, code int, cause error) {
	s.warn("refused a message: %v", cause)
	if line.IsRequest || line.ID == nil {
		s.toClient(s.refusal(line.ID, code, cause))
	} else {
		s.toServer(rpc.Error(line.ID, code, notPassed+cause.Error()))
	}
}

// refusal returns the error for a request that is not passed on. It leaves out an id that is still in use, since the client
// would take the error for the answer to the earlier request.
func (s *Session) refusal(id json.RawMessage, code int, cause error) []byte {
	if s.inUse(id) {
		id = nil
	}
	return rpc.Error(id, code, notPassed+cause.Error())
}

// batch passes a batch on unless the gateway would have to judge a member. Only the version 2025-03-26 has batches.
func (s *Session) batch(e ClientLine) {
	var cause error
	var ids, results []json.RawMessage
	taken := map[string]*request{}
	for _, member := range rpc.Decode[[]json.RawMessage](e.Text) {
		f, err := parseFrame(member)
		switch key := rpc.Key(f.id); {
		case f.judged || f.method == listTools && s.Policy.Supervised():
			err = fmt.Errorf("a %.80s must be sent alone, not in a batch", f.method)
		case f.method == "" && (s.asker(key) != nil || s.dialogs[key] != nil):
			err = errors.New("this answer must be sent alone, not in a batch")
		case f.method == cancelled:
			s.cancel(f)
		}
		if cause, results = cmp.Or(cause, err, s.admit(f, e.Congested)), append(results, f.result); f.id != nil && f.method != "" {
			if taken[rpc.Key(f.id)] != nil {
				cause = cmp.Or(cause, errInUse(f.id))
			}
			if f.method != listTools {
				f = frame{id: f.id} // Without a method, its answer passes unread.
			}
			ids, taken[rpc.Key(f.id)] = append(ids, f.id), &request{frame: f}
		}
	}
	switch {
	case cause == nil:
		maps.Copy(s.requests, taken)
		s.next(func() { s.noteRoots(results, func() { s.toServer(e.Text) }) })
	case len(ids) == 0:
		s.refuse(rpc.Skimmer{}, rpc.InvalidRequest, cause)
	default:
		var answers [][]byte
		for _, id := range ids {
			answers = append(answers, s.refusal(id, rpc.InvalidRequest, cause))
		}
		s.toClient(slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]")))
	}
}

// takeAnswer takes the client's answer to a request of the gateway's, or of the server's.
func (s *Session) takeAnswer(f frame) {
	key := rpc.Key(f.id)
	if d := s.dialogs[key]; d != nil {
		held := d.held
		s.hear(key, f.result, func() {
			if held != nil {
				s.take(*held, s.admit(*held, false))
			}
		})
		return
	}
	w := s.asker(key)
	if delete(s.asked, key); w == nil || f.result == nil {
		s.noteRoots([]json.RawMessage{f.result}, func() { s.toServer(f.line) })
		return
	}
	s.judgeInput(w, f.id, jsonobject.Members{"answer": f.result}.Encode(), func(refusal string) {
		if refusal != "" {
			f.line = rpc.Error(f.id, rpc.InternalError, notPassed+refusal)
		}
		s.toServer(f.line)
	})
}

// takeUpdate judges the input that a client gives to a task.
func (s *Session) takeUpdate(f frame) {
	then := func(refusal string) {
		if refusal != "" {
			s.toClient(f.failure(notPassed + refusal))
		} else {
			s.forward(f, nil)
		}
	}
	params, err := policy.Members(f.params, "taskId", policy.InputKey)
	switch w := s.tasks[params.Text("taskId")]; {
	case err != nil:
		then(err.Error())
	case w == nil:
		then("no call that is under way here has started this task")
	default:
		s.judgeInput(w, f.id, params[policy.InputKey], then)
	}
}

// noteRoots has the roots among some results of the client's noted, and then goes on.
func (s *Session) noteRoots(results []json.RawMessage, then func()) {
	var uris []string
	for _, result := range results {
		roots := rpc.Decode[struct{ Roots []struct{ URI string } }](result).Roots
		if roots != nil && uris == nil {
			uris = []string{} // An empty list is news too.
		}
		for _, root := range roots {
			uris = append(uris, root.URI)
		}
	}
	if uris == nil {
		then()
		return
	}
	s.start(NoteRoots{uris}, func(Ruling) { then() })
}
