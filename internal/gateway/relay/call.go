package relay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// round is a call that the server has answered by asking for input.
type round struct {
	work  *work
	state string
}

// takeCall handles a call, the next round of one, or its return from a dialog.
func (s *Session) takeCall(f frame) {
	s.client.note(f)
	call := policy.ParseCall(f.line)
	if key := rpc.Key(call.Params[policy.StateKey]); s.dialogs[key] != nil {
		answer := rpc.Decode[jsonobject.Members](call.Params[policy.InputKey])["tac"]
		call.Params[policy.InputKey], call.Params[policy.StateKey] = nil, nil
		f.line, f.waited = rpc.Request(f.id, f.method, call.Params.Encode()), s.dialogs[key].waits
		s.hear(key, answer, func() { s.takeCall(f) })
		return
	}
	s.noteRoots(responses(call.Params[policy.InputKey]), func() {
		paused, isPaused := s.paused[call.Exact]
		delete(s.paused, call.Exact)
		switch {
		case !isPaused:
			s.withTools(f, call, func() { s.judge(f, call) })
		case call.Params.Text(policy.StateKey) == paused.state && (paused.state != "" || call.Params[policy.InputKey] != nil):
			s.nextRound(f, paused.work)
		default: // The client has begun again.
			s.start(Settle{paused.work.Slot, wire.Failed}, func(Ruling) { s.takeCall(f) })
		}
	})
}

func responses(input json.RawMessage) []json.RawMessage {
	return inOrder(rpc.Decode[jsonobject.Members](input))
}

func (s *Session) caller(call policy.Call) Caller {
	return Caller{s.client.name, s.catalogue.tools[call.Tool]}
}

func (s *Session) judge(f frame, call policy.Call) {
	s.start(Judge{s.caller(call), call, f.line, f.waited}, func(r Ruling) {
		switch {
		case r.Permit != nil && s.stopping:
			s.toClient(f.failure(notRun + ending))
		case r.Permit != nil:
			s.claim(f, r.Permit)
		case r.Question != "" && s.client.elicits && !s.stopping:
			s.elicit(f, r)
		default:
			s.refuseCall(f, r)
		}
	})
}

func (s *Session) claim(f frame, permit *Permit) {
	s.start(Claim{permit}, func(r Ruling) {
		if r.Refusal != "" {
			s.refuseCall(f, r)
			return
		}
		f.line = permit.Line
		s.send(f, &work{Permit: *permit})
	})
}

// send gives the server a call whose intent is in the archive.
func (s *Session) send(f frame, w *work) {
	switch {
	case s.stopping:
		s.drop(f, w, ending)
	case f.method == policy.Listen: // It is answered only when it ends.
		s.forward(f, nil)
		s.start(Settle{w.Slot, wire.Done}, ignore)
	default:
		s.forward(f, w)
	}
}

// drop ends a call that the server is not working on.
func (s *Session) drop(f frame, w *work, refusal string) {
	s.start(Settle{w.Slot, wire.Failed}, func(Ruling) { s.toClient(f.failure(notRun + refusal)) })
}

// refuseCall tells the client. If it has sent again a call that is still open here, or is held for a dialog, it may have
// stopped waiting for the first (C12, C15).
func (s *Session) refuseCall(f frame, r Ruling) {
	for _, d := range inOrder(s.dialogs) {
		if d.waits == r.Waits {
			s.release(d)
		}
	}
	for _, w := range s.works() {
		w.doubted = w.doubted || slices.Contains(r.Open, w.Slot)
	}
	s.toClient(f.failure(notRun + r.Refusal))
}

func (s *Session) nextRound(f frame, w *work) {
	s.start(JudgeInput{s.caller(w.Call), &w.Permit, f.line}, func(r Ruling) {
		if r.Refusal != "" {
			s.drop(f, w, r.Refusal)
		} else {
			s.send(f, w)
		}
	})
}

// judgeInput judges what the client gives to a task, as the task's call with that input.
func (s *Session) judgeInput(w *work, id, input json.RawMessage, then func(refusal string)) {
	if w.settled {
		then("its task has ended")
		return
	}
	params := maps.Clone(w.Call.Params)
	params[policy.InputKey] = input
	task := JudgeInput{s.caller(w.Call), &w.Permit, rpc.Request(id, w.Call.Method, params.Encode())}
	s.noteRoots(responses(input), func() { s.start(task, func(r Ruling) { then(r.Refusal) }) })
}
