package gateways

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	timeout = time.Minute
	tools   = `[{"name":"read"},{"name":"write"},{"name":"edit"},{"name":"wipe"}]`
)

// gateway is a real session and guard, with a driver that takes one event at a time.
type gateway struct {
	*world
	number  int
	root    string
	guard   *guard.Guard
	session *relay.Session
	clock   time.Time // the session's

	// These say how the next events are driven: whether a claim is held back, how far the guard's clock is ahead, what the
	// person says in a dialog, and whether the client has gone.
	pausing bool
	ahead   time.Duration
	says    string
	gone    bool

	// held is the claim of a paused gateway, and owed what the model is to be told once that goes on.
	held relay.Task
	owed []func() error

	// answers has the client's lines, and effects the server's calls, by the keys of their ids.
	answers, effects map[string][]string
	lastID           int
	running          []*sent
	// asked is the id of the latest dialog, and dialogs holds those that are open.
	asked   json.RawMessage
	dialogs []*dialog
}

func (w *world) startGateway(number, folder int) (err error) {
	g := &gateway{world: w, number: number, root: w.folders[folder%len(w.folders)], answers: map[string][]string{}, effects: map[string][]string{}}
	options := guard.Options{Store: w.storeDir, Policy: w.policyFile, Unsupervised: w.Unsupervised, Server: []string{"simulated"}}
	list := func() ([]policy.Tool, error) { return rpc.Decode[[]policy.Tool]([]byte(tools)), nil }
	if g.guard, err = guard.Open(w.ctx, options, io.Discard, list); err != nil {
		return err
	}
	w.gateways[number], g.session = g, g.guard.NewSession(timeout)
	g.fromClient(`{"jsonrpc":"2.0","id":"i","method":"initialize","params":{"capabilities":{"elicitation":{}}}}`)
	g.fromClient(`{"jsonrpc":"2.0","id":"r","result":{"roots":[{"uri":%s}]}}`, rpc.Encode(g.root))
	return nil
}

func (w *world) stopGateway(number int) error {
	g := w.gateways[number]
	if w.gateways[number] = nil; g == nil {
		return nil
	}
	w.model.Kill(number)
	return g.guard.Close()
}

func (w *world) restart(number, folder int) error {
	return errors.Join(w.stopGateway(number), w.startGateway(number, folder))
}

func (g *gateway) fromClient(format string, args ...any) {
	g.drive(relay.ClientLine{Text: fmt.Appendf(nil, format, args...)})
}

func (g *gateway) fromServer(format string, args ...any) {
	g.drive(relay.ServerLine{Text: fmt.Appendf(nil, format, args...)})
}

// drive gives the session an event, and then each that follows from it.
func (g *gateway) drive(event relay.Event) {
	for events := []relay.Event{event}; len(events) > 0; events = events[1:] {
		for _, action := range g.session.Step(g.clock, events[0]) {
			switch a := action.(type) {
			case relay.ToClient:
				events = append(append(events, relay.Written{OK: !g.gone}), g.atClient(a.Line)...)
			case relay.ToServer:
				events = append(events, g.atServer(a.Line)...)
			case relay.Task:
				if _, isClaim := a.(relay.Claim); isClaim && g.pausing {
					g.held, g.pausing = a, false
				} else {
					events = append(events, g.do(a))
				}
			}
		}
	}
}

func (g *gateway) do(task relay.Task) relay.Ruling {
	return g.guard.Do(g.ctx, time.Now().Add(g.ahead), task)
}

func (g *gateway) atClient(line []byte) []relay.Event {
	m := rpc.Decode[rpc.Message](line)
	if m.Method != "elicitation/create" {
		g.answers[rpc.Key(m.ID)] = append(g.answers[rpc.Key(m.ID)], string(line))
		return nil
	}
	if g.asked = m.ID; g.says == "wait" {
		return nil
	}
	return []relay.Event{dialogResult(m.ID, g.says)}
}

func dialogResult(id json.RawMessage, says string) relay.Event {
	result := `{"action":"cancel"}`
	switch says {
	case "approve", "deny":
		result = fmt.Sprintf(`{"action":"accept","content":{"verdict":%q}}`, says)
	case "decline":
		result = `{"action":"decline"}`
	}
	return relay.ClientLine{Text: rpc.Result(id, []byte(result))}
}

func (g *gateway) atServer(line []byte) []relay.Event {
	switch m := rpc.Decode[rpc.Message](line); m.Method {
	case "tools/list":
		return []relay.Event{relay.ServerLine{Text: rpc.Result(m.ID, []byte(`{"tools":`+tools+`}`))}}
	case policy.ToolCall:
		g.effects[rpc.Key(m.ID)] = append(g.effects[rpc.Key(m.ID)], string(m.Params))
	}
	return nil
}

// tell has the model told of something, as soon as the gateway can have handled it.
func (g *gateway) tell(news func() error) error {
	if g.held != nil {
		g.owed = append(g.owed, news)
		return nil
	}
	return news()
}

func (g *gateway) resume() (err error) {
	claim := g.held
	g.held = nil
	g.drive(g.do(claim))
	for ; err == nil && len(g.owed) > 0; g.owed = g.owed[1:] {
		err = g.owed[0]()
	}
	return err
}

func (g *gateway) said(id int) string { return strings.Join(g.answers[fmt.Sprint(id)], "\n") }
