package relay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// work is a call whose intent is in the archive. It lasts through all of the call's rounds, or its task.
type work struct {
	Permit
	// doubted says that the client may have stopped waiting, so that it may never see the answer (C12).
	doubted bool
	// settled says that its result is recorded, and reopenable that a late cancellation would undo that (C13). Such a
	// cancellation finds its work in [recent], which has none of level 0.
	settled, reopenable bool
}

// request is one that the server has not answered.
type request struct {
	frame
	work     *work // nil unless it is a call
	deadline time.Time
	// abandoned is set once the client has cancelled it or has had the gateway's own answer. quiet is set in the second case.
	abandoned, quiet bool
}

func (q *request) awaited() bool { return q.work != nil && !q.abandoned }

// forward sends a message of the client's to the server, and notes a request.
func (s *Session) forward(f frame, w *work) {
	if key := rpc.Key(f.id); key != "" {
		s.requests[key] = &request{frame: f, work: w, deadline: s.now.Add(s.Timeout)}
	}
	s.toServer(f.line)
}

// works lists the calls that this session has sent and may yet record a result of.
func (s *Session) works() []*work {
	works := slices.Collect(maps.Values(s.tasks))
	for _, paused := range s.paused {
		works = append(works, paused.work)
	}
	for _, a := range s.answered.order { // It also has those whose ids the client has used again.
		works = append(works, a.work)
	}
	for _, q := range s.requests {
		if q.work != nil {
			works = append(works, q.work)
		}
	}
	return works
}

// cancel notes that the client no longer waits for a request.
func (s *Session) cancel(f frame) {
	key := rpc.Key(rpc.Decode[jsonobject.Members](f.params)["requestId"])
	if d := s.holding(key); d != nil {
		d.held = nil
	}
	w := s.answered.byKey[key]
	if q := s.requests[key]; q != nil {
		q.abandoned, w = true, q.work
	}
	if w == nil {
		return
	}
	if w.doubted = true; w.reopenable {
		w.reopenable = false
		s.next(func() { s.start(Reopen{w.ID, w.Facts}, ignore) })
	}
}

// giveUp stops waiting for a request, and tells the client why.
func (s *Session) giveUp(q *request, cause string) {
	if q == nil || q.abandoned {
		return
	}
	if q.abandoned, q.quiet = true, true; q.work == nil {
		s.toClient(q.failure("TAC has no answer: " + cause))
		return
	}
	s.toClient(q.failure("TAC does not know whether this call ran: " + cause + ". It is not sent again. The operator settles it with: " +
		ResolveCommand(q.work.Slot)))
}

// abandonAll is for when the server has ended. A call that was waiting for the client's input will not get it.
func (s *Session) abandonAll() {
	for _, q := range inOrder(s.requests) {
		s.giveUp(q, "the server ended without an answer")
	}
	for _, paused := range slices.SortedFunc(maps.Values(s.paused), func(a, b round) int { return cmp.Compare(a.work.ID, b.work.ID) }) {
		s.later(func() { s.start(Settle{paused.work.Slot, wire.Failed}, ignore) })
	}
}

// conclude records a call's result, unless the client may not have seen it (C12).
func (s *Session) conclude(w *work, ending wire.Ending, seen bool) {
	switch {
	case w.settled:
	case !seen && w.Level > 0:
		s.warn("the server calls %s %s, which the client may not have seen; settle it with: %s", w.ID, ending, ResolveCommand(w.Slot))
	default:
		maps.DeleteFunc(s.tasks, func(_ string, other *work) bool { return other == w })
		w.settled, w.reopenable = true, true
		s.start(Settle{w.Slot, ending}, ignore)
		w.Permit = Permit{ID: w.ID, Facts: w.Facts} // Only a Reopen can follow, and the rest can be large.
	}
}

// ResolveCommand has placeholders, since an agent reads it and the ending is for the operator to find.
func ResolveCommand(slot wire.Slot) string {
	return fmt.Sprintf("tacctl resolve --store DIR '%s' %d %s ENDING (done or failed)", slot.Episode, slot.Visit, slot.Role)
}

// remembered is for how many answers a cancellation can still come.
const remembered = 4096

// recent holds the works above level 0 of the latest answered requests, by the keys of their ids.
type recent struct {
	byKey map[string]*work
	order []answer
}

type answer struct {
	key  string
	work *work
}

func (r *recent) note(key string, w *work) {
	if w.Level == 0 {
		return
	}
	if r.byKey == nil {
		r.byKey = map[string]*work{}
	}
	if r.byKey[key], r.order = w, append(r.order, answer{key, w}); len(r.order) > remembered {
		if oldest := r.order[0]; r.byKey[oldest.key] == oldest.work {
			r.forget(oldest.key)
		}
		r.order = r.order[1:]
	}
}

func (r *recent) forget(key string) { delete(r.byKey, key) }
