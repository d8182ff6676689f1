package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// partingTime is how long a gateway that must end waits for a client that does not read.
const partingTime = 4 * time.Second

// driver connects a session to its client, its server and its guard. It decides nothing.
type driver struct {
	guard   *guard.Guard
	session *relay.Session
	server  *child.Server

	out      io.Writer
	toClient child.Lane
	broken   bool // a write to the client has failed; only toClient uses it

	events  chan relay.Event
	done    chan struct{}
	working sync.WaitGroup
}

func drive(ctx context.Context, g *guard.Guard, session *relay.Session, s *child.Server, in io.Reader, out io.Writer) error {
	d := &driver{guard: g, session: session, server: s, out: out, events: make(chan relay.Event), done: make(chan struct{})}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	fromClient, fromServer, unreadable := make(chan relay.Event), make(chan relay.Event), make(chan error, 1)
	go func() { unreadable <- d.readClient(in, fromClient) }()
	go d.readServer(fromServer)
	d.working.Go(func() { g.Maintain(ctx) })

	d.loop(ctx, stop, fromClient, fromServer)
	close(d.done)
	stop()
	d.working.Wait()
	s.Close()
	if session.Premature {
		return s.Ended()
	}
	select {
	case err := <-unreadable:
		return err
	default:
		return nil
	}
}

func (d *driver) loop(ctx context.Context, stop func(), fromClient, fromServer <-chan relay.Event) {
	ticker := time.NewTicker(max(min(d.session.Timeout, guard.IdleTime)/4, time.Millisecond))
	defer ticker.Stop()
	stopped := ctx.Done()
	var parted <-chan time.Time
	for !d.session.Finished() {
		var event relay.Event
		select {
		case event = <-d.events:
		case event = <-unless(d.session.Backlog() > child.MaxQueued, fromClient):
		case event = <-unless(d.toClient.Behind(), fromServer):
		case <-ticker.C:
			event = relay.Tick{}
		case <-stopped:
			event, stopped, parted = relay.Stop{}, nil, time.After(partingTime)
		case <-parted:
			return
		}
		for _, action := range d.session.Step(time.Now(), event) {
			d.act(ctx, action)
		}
		if d.session.Premature {
			stop()
		}
	}
}

// unless returns a channel that never delivers while paused holds.
func unless(paused bool, events <-chan relay.Event) <-chan relay.Event {
	if paused {
		return nil
	}
	return events
}

func (d *driver) act(ctx context.Context, action relay.Action) {
	switch a := action.(type) {
	case relay.ToClient:
		d.toClient.Add(len(a.Line), func() {
			if !d.broken {
				_, err := d.out.Write(append(slices.Clip(a.Line), '\n'))
				d.broken = err != nil
			}
			d.post(d.events, relay.Written{OK: !d.broken})
		})
	case relay.ToServer:
		d.server.Send(a.Line)
	case relay.Warn:
		d.guard.Tell(a.Text)
	case relay.CloseServer:
		d.working.Go(func() { d.server.Stop(ctx) })
	case relay.Task:
		d.working.Go(func() { d.post(d.events, d.guard.Do(ctx, time.Now(), a)) })
	}
}

// post hands the loop an event, and reports whether it was still running.
func (d *driver) post(to chan<- relay.Event, event relay.Event) bool {
	select {
	case to <- event:
		return true
	case <-d.done:
		return false
	}
}

func (d *driver) readClient(in io.Reader, to chan<- relay.Event) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		text, err := rpc.ReadLine(lines, wire.MaxPayload)
		var event relay.Event = relay.ClientLine{Text: text, Congested: d.server.Behind()}
		if long, isLong := errors.AsType[*rpc.LongLine](err); isLong {
			event = relay.ClientOverflow{Skimmer: long.Skimmer}
		} else if err != nil {
			if d.post(to, relay.ClientClosed{}); errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if !d.post(to, event) {
			return nil
		}
	}
}

func (d *driver) readServer(to chan<- relay.Event) {
	for running := true; running; {
		text, err := d.server.ReadLine()
		var event relay.Event = relay.ServerLine{Text: text}
		if long, isLong := errors.AsType[*rpc.LongLine](err); isLong {
			event = relay.ServerOverflow{Skimmer: long.Skimmer}
		} else if err != nil {
			event, running = relay.ServerEnded{}, false
		}
		running = d.post(to, event) && running
	}
}
