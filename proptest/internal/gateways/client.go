package gateways

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// call is what a client sends.
type call struct{ tool, path, number string }

// sent is a call that has reached a server.
type sent struct {
	id, visit int
	// task says that the server has answered with one, and givenUp that the call was cancelled or timed out.
	answered, task, givenUp bool
}

// written returns a script's path as a client sends it. The files have names that no working folder is likely to have.
func (g *gateway) written(path string) string {
	dir, name := filepath.Split(path)
	if dir == "/" {
		dir = g.root + "/"
	}
	return dir + filePrefix + name
}

func (g *gateway) modelled(c call) oracle.GatewayCall {
	whole := filepath.Clean(c.path)
	if !filepath.IsAbs(whole) {
		whole = filepath.Join(g.root, whole)
	}
	names := []string{filepath.Clean(c.path), whole, strings.Replace(whole, filePrefix+"link", filePrefix+g.linked, 1)}
	slices.Sort(names)
	return oracle.GatewayCall{Tool: c.tool, Place: g.root, Folder: g.root, Path: c.path, Number: c.number, Names: slices.Compact(names)}
}

func (c call) arguments() string {
	return fmt.Sprintf(`{"path":%s,"n":%s}`, rpc.Encode(c.path), c.number)
}

// call sends a call, and checks what becomes of it.
func (g *gateway) call(c call, how string) error {
	queued := g.held != nil
	if queued { // It will wait for its turn, and is then driven like any other.
		how = ""
	}
	g.calls, g.lastID = append(g.calls, c), g.lastID+1
	id, ahead := g.lastID, map[string]time.Duration{"late": 25 * time.Hour}[how]
	g.pausing, g.ahead, g.says = how == "pause", ahead, how
	g.fromClient(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, c.tool, c.arguments())
	g.pausing, g.ahead, g.says = false, 0, ""
	judge := func() error {
		visits := g.model.Visits()
		outcome, visit := g.model.Judge(g.number, g.modelled(c), time.Now().Add(ahead))
		if outcome != oracle.CallWaits {
			return g.expect(id, c, outcome, visit)
		}
		if visit < visits {
			return errors.Join(g.expect(id, c, outcome, visit), g.release(func(d *dialog) bool { return d.visit == visit }))
		}
		d := &dialog{id: g.asked, call: c, request: id, visit: visit, held: true}
		switch g.dialogs = append(g.dialogs, d); {
		case queued: // The person's answer takes its turn behind all that was queued.
			g.owed = append(g.owed, func() error { return g.expectReturn(d, how) })
		case how != "wait":
			return g.expectReturn(d, how)
		}
		return nil
	}
	if queued {
		return g.tell(judge)
	}
	return judge()
}

func (g *gateway) expect(id int, c call, outcome oracle.GatewayOutcome, visit int) error {
	if outcome != oracle.CallClaimable {
		return g.expectRefusal(id, outcome, visit)
	}
	return g.tell(func() error { return g.expectClaim(id, c, visit) })
}

func (g *gateway) expectRefusal(id int, outcome oracle.GatewayOutcome, visit int) error {
	if err := g.readLog(); err != nil {
		return err
	}
	want := map[oracle.GatewayOutcome]string{
		oracle.CallDenied: "has denied it", oracle.CallOpen: "never answered", oracle.CallRefused: "the decision is",
		oracle.CallLeft: "did not run",
	}[outcome]
	if outcome == oracle.CallWaits {
		want = "waits for a person's approval, under the ID " + g.idOf(visit)
	}
	if ran := g.effects[fmt.Sprint(id)]; len(ran) > 0 || len(g.answers[fmt.Sprint(id)]) != 1 || !strings.Contains(g.said(id), want) {
		return check.Violated("the model says %q (%s), and the server got %q and the client %q", outcome, want, ran, g.said(id))
	}
	return nil
}

func (g *gateway) expectClaim(id int, c call, visit int) error {
	ran := g.effects[fmt.Sprint(id)]
	if !g.model.Claim(g.number, visit) {
		if len(ran) > 0 || !strings.Contains(g.said(id), "did not run this call") {
			return check.Violated("the model refuses the claim, and the server got %q and the client %q", ran, g.said(id))
		}
		return nil
	}
	if len(ran) != 1 || !strings.Contains(ran[0], c.arguments()) || g.said(id) != "" {
		return check.Violated("the model runs the call once, and the server got %q and the client %q", ran, g.said(id))
	}
	g.running = append(g.running, &sent{id: id, visit: visit})
	return nil
}

// latest returns the k-th latest of the chosen elements, counting round again, and whether there is any.
func latest[T any](all []T, k int, chosen func(T) bool) (element T, found bool) {
	all = slices.DeleteFunc(slices.Clone(all), func(e T) bool { return !chosen(e) })
	if len(all) == 0 {
		return element, false
	}
	return all[len(all)-1-k%len(all)], true
}

func whichever[T any](T) bool { return true }

// take plays a step of the client's or the server's.
func (g *gateway) take(step Step) (acted bool, err error) {
	paused := g.held != nil
	switch step.word(0) {
	case "call":
		return true, g.call(call{step.word(2), g.written(step.word(3)), step.word(4)}, step.word(5))
	case "retry":
		c, found := latest(g.calls, step.number(2), whichever)
		return found, ifSo(found, func() error { return g.call(c, step.word(3)) })
	case "earn":
		return !paused, ifSo(!paused, func() error { return g.earn(step.word(2)) })
	case "say":
		d, found := latest(g.dialogs, step.number(2), func(*dialog) bool { return !paused })
		return found, ifSo(found, func() error { return g.say(d, step.word(3)) })
	case "resume":
		return paused, ifSo(paused, g.resume)
	case "kill":
		return true, g.restart(g.number, step.number(2))
	case "timeout":
		return !paused, ifSo(!paused, g.timeOut)
	}
	s, found := latest(g.running, step.number(2), func(s *sent) bool {
		switch step.word(0) {
		case "answer":
			return !s.answered
		case "lose", "task":
			return !s.answered && !paused
		case "notify", "fetch":
			return s.task && !paused && slices.Contains(g.model.Open(), s.visit)
		}
		return true
	})
	return found, ifSo(found, func() error { return g.follow(step.word(0), s) })
}

func ifSo(holds bool, act func() error) error {
	if holds {
		return act()
	}
	return nil
}

func (g *gateway) earn(tool string) error {
	c, visits, running := call{tool, g.written("earned"), fmt.Sprint(len(g.calls))}, g.model.Visits(), len(g.running)
	err := g.call(c, "")
	if err == nil && slices.Contains(g.model.Waiting(), visits) {
		if err = g.decide("approve", visits, operator); err == nil {
			err = g.call(c, "")
		}
	}
	if err != nil || len(g.running) == running {
		return err
	}
	return g.follow("answer", g.running[running])
}

func (g *gateway) timeOut() error {
	g.clock = g.clock.Add(timeout)
	g.drive(relay.Tick{})
	g.model.TimeOut(g.number)
	for _, s := range g.running {
		if waited := !s.answered && !s.givenUp; waited && !strings.Contains(g.said(s.id), "does not know whether") {
			return check.Violated("the client is not told of the time-out: %q", g.said(s.id))
		}
		s.givenUp = s.givenUp || !s.answered
	}
	return g.release(whichever)
}

// follow plays what happens to a call after it has reached the server.
func (g *gateway) follow(verb string, s *sent) error {
	var news func(visit int)
	switch verb {
	case "answer", "lose":
		s.answered, g.gone = true, verb == "lose"
		g.fromServer(`{"jsonrpc":"2.0","id":%d,"result":{"content":[]}}`, s.id)
		news = func(visit int) { g.model.Answer(visit, !g.gone) }
	case "task":
		s.answered, s.task, news = true, !s.givenUp, g.model.StartTask
		g.fromServer(`{"jsonrpc":"2.0","id":%d,"result":{"task":{"taskId":"t%[1]d","status":"working"}}}`, s.id)
	case "notify":
		news = g.model.NotifyTask
		g.fromServer(`{"jsonrpc":"2.0","method":"notifications/tasks/status","params":{"taskId":"t%d","status":"completed"}}`, s.id)
	case "fetch":
		news = g.model.FetchTask
		g.fromClient(`{"jsonrpc":"2.0","id":"f","method":"tasks/result","params":{"taskId":"t%d"}}`, s.id)
		g.fromServer(`{"jsonrpc":"2.0","id":"f","result":{"content":[]}}`)
	case "cancel":
		s.givenUp, news = s.givenUp || !s.answered, g.model.Cancel
		g.fromClient(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, s.id)
	default:
		return fmt.Errorf("there is no verb %q", verb)
	}
	return g.tell(func() error {
		news(s.visit)
		return ifSo(g.gone, func() error { return g.restart(g.number, slices.Index(g.folders[:], g.root)) })
	})
}
