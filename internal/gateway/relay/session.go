// Package relay is the conversation between one client and one server, as a state machine without I/O. A driver gives
// [Session.Step] each event, and carries out the actions that it returns. Comments cite section C of spec/protocol.md.
//
// One rule keeps a call from running twice: whatever depends on what the client has seen takes its turn in one queue. Each
// line of the client's joins that queue when it arrives, and the recording of a result joins it when the answer is sent.
// So a cancellation or a retry that was sent before the answer is always handled before the result would be recorded,
// however busy the store is. A cancellation that comes after that reopens the call.
package relay

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// Config is what a session starts with.
type Config struct {
	Policy *policy.Policy
	// Server is the digest of the server's command.
	Server wire.Digest
	// Timeout is how long the server has for a call, and a person for a dialog.
	Timeout time.Duration
	// Secret keeps others from guessing the ids of the gateway's own requests.
	Secret string
}

// Session is the state of one conversation.
type Session struct {
	Config
	now     time.Time
	actions []Action
	ownIDs  int

	queue   []turn
	backlog int          // the bytes of the client's lines in the queue
	resume  func(Ruling) // is set while a task is under way
	// sent counts the lines for the client, written those that the driver is done with, and delivered those that have left.
	sent, written, delivered int

	client    introduction
	catalogue catalogue
	lookup    *lookup // is set while the gateway waits for the server's tools
	dialogs   map[string]*dialog
	refreshed time.Time
	announced wire.Digest // the policy under which the client last heard of the tools

	requests map[string]*request // those that the server has not answered, by the keys of their ids
	paused   map[policy.Fingerprint]round
	tasks    map[string]*work
	asked    map[string]question // the server's requests that belong to a task, by the keys of their ids
	answered recent

	draining bool // the client has closed its end, and waits for its answers
	stopping bool // the server was told to end
	over     bool // the server has ended
	// Premature says that the server has ended before it was told to.
	Premature bool
}

// turn is something that waits in the queue.
type turn struct {
	run func()
	// after is the number of the line for the client that must have been written first, or 0.
	after int
	size  int
	// urgent is set for the client's answer to the server, which the server may need before it lists its tools.
	urgent bool
}

// New returns a session that has seen no line yet.
func New(config Config) *Session {
	return &Session{
		Config: config, announced: config.Policy.Digest, dialogs: map[string]*dialog{}, requests: map[string]*request{},
		paused: map[policy.Fingerprint]round{}, tasks: map[string]*work{}, asked: map[string]question{},
	}
}

// Step takes in an event, and returns what is to be done, in order.
func (s *Session) Step(now time.Time, event Event) []Action {
	s.now, s.actions = now, nil
	switch e := event.(type) {
	case ClientLine:
		s.fromClient(e)
	case ClientOverflow:
		s.later(func() {
			s.refuse(e.Skimmer, rpc.InvalidRequest, fmt.Errorf("a message may have at most %d bytes", wire.MaxPayload))
		})
	case ServerLine:
		s.fromServer(e.Text)
	case ServerOverflow:
		s.unreadable(e.Skimmer, "the server's answer is too long")
	case Written:
		if s.written++; e.OK {
			s.delivered = s.written
		}
	case Ruling:
		resume := s.resume
		s.Policy, s.resume = e.Policy, nil
		resume(e)
	case Tick:
		s.tick()
	case ClientClosed:
		s.later(func() {
			s.draining = true
			s.releaseAll()
		})
	case Stop:
		s.stop()
	case ServerEnded:
		s.over, s.Premature = true, !s.stopping
		s.stop()
		s.later(s.abandonAll)
	}
	s.advance()
	return s.actions
}

// Backlog returns the bytes of the client's lines that wait for their turn.
func (s *Session) Backlog() int { return s.backlog }

// Finished reports whether the server has ended, and nothing is left to do.
func (s *Session) Finished() bool { return s.over && s.idle() && s.written == s.sent }

func (s *Session) idle() bool { return s.resume == nil && len(s.queue) == 0 }

// advance takes turns until one has to wait.
func (s *Session) advance() {
	for s.resume == nil {
		at := slices.IndexFunc(s.queue, func(t turn) bool { return s.lookup == nil || t.urgent })
		if at < 0 || s.queue[at].after > s.written {
			break
		}
		next := s.queue[at]
		copy(s.queue[1:], s.queue[:at])
		s.queue[0], s.queue, s.backlog = turn{}, s.queue[1:], s.backlog-next.size
		next.run()
	}
	if s.draining && s.idle() && !slices.ContainsFunc(slices.Collect(maps.Values(s.requests)), (*request).awaited) {
		s.stop()
	}
}

// later puts a turn at the end of the queue.
func (s *Session) later(run func()) { s.queue = append(s.queue, turn{run: run}) }

// next puts a turn at the head of the queue.
func (s *Session) next(run func()) { s.queue = slices.Insert(s.queue, 0, turn{run: run}) }

// start begins a task. No other turn is taken until its ruling has come and has been given to then.
func (s *Session) start(task Task, then func(Ruling)) {
	s.actions, s.resume = append(s.actions, task), then
}

func ignore(Ruling) {}

func (s *Session) toServer(line []byte) { s.actions = append(s.actions, ToServer{line}) }

func (s *Session) toClient(line []byte) {
	s.actions, s.sent = append(s.actions, ToClient{line}), s.sent+1
}

// deliver sends the client a line. Once all the client's earlier lines are handled, then is told whether it has left.
func (s *Session) deliver(line []byte, then func(delivered bool)) {
	s.toClient(line)
	number := s.sent
	s.queue = append(s.queue, turn{after: number, run: func() { then(number <= s.delivered) }})
}

func (s *Session) warn(format string, args ...any) {
	s.actions = append(s.actions, Warn{fmt.Sprintf(format, args...)})
}

func (s *Session) ownID() json.RawMessage {
	s.ownIDs++
	return fmt.Appendf(nil, `"tac-%.16x"`, sha256.Sum256(fmt.Append(nil, s.Secret, s.ownIDs)))
}

// inOrder returns a map's values by their keys, so that the same events always give the same actions.
func inOrder[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// refreshTime is how soon the client hears of a new policy.
const refreshTime = time.Second

func (s *Session) tick() {
	for _, q := range inOrder(s.requests) {
		if q.awaited() && !s.now.Before(q.deadline) {
			s.giveUp(q, "the server did not answer within "+s.Timeout.String())
		}
	}
	for _, d := range inOrder(s.dialogs) {
		if !s.now.Before(d.deadline) {
			s.release(d)
		}
	}
	if l := s.lookup; l != nil && l.deadline.IsZero() {
		l.deadline = s.now.Add(min(s.Timeout, 10*time.Second))
	} else if l != nil && !s.now.Before(l.deadline) {
		s.failLookup()
	}
	if !s.draining && !s.stopping && s.now.Sub(s.refreshed) >= refreshTime {
		s.refreshed = s.now
		s.later(func() { s.start(Refresh{}, s.announce) })
	}
}

// announce tells the client that a new policy may hide other tools.
func (s *Session) announce(Ruling) {
	if s.Policy.Digest != s.announced && s.Policy.Supervised() && s.client.name != "" && !s.client.stateless {
		s.announced = s.Policy.Digest
		s.toClient([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	}
}

// stop has the server closed, and refuses each call that waits for a dialog or for the tools.
func (s *Session) stop() {
	if s.stopping {
		return
	}
	s.stopping, s.actions = true, append(s.actions, CloseServer{})
	s.releaseAll()
	if s.lookup != nil {
		s.failLookup()
	}
}
