package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	// partingTime is how long a gateway that must end waits for a client that does not read.
	partingTime = 4 * time.Second
	// ticksPerLimit is how often the session is told the time within its shortest time limit.
	ticksPerLimit = 4
	// readSize is how much of the client's input is read at once.
	readSize = 64 << 10
)

// worker is what a driver needs of a [guard.Guard].
type worker interface {
	Do(context.Context, time.Time, relay.Task) relay.Ruling
	Tell(text string)
	Maintain(context.Context)
}

// server is what a driver needs of a [child.Server].
type server interface {
	Send(line []byte)
	Behind() bool
	ReadLine() ([]byte, error)
	Stop(context.Context)
	Ended() error
	Close()
}

// client is the client's end of the gateway.
type client struct {
	in      io.Reader
	out     io.Writer
	maxLine int // bounds a line of in, in bytes
}

// driver connects a session to its client, its server and its guard. It decides nothing.
type driver struct {
	guard   worker
	session *relay.Session
	server  server
	client  client

	toClient child.Lane
	broken   bool // a write to the client has failed; only toClient uses it

	unreadable atomic.Pointer[error] // why the client's input has ended, unless the client closed it

	events  chan relay.Event
	done    chan struct{}
	working sync.WaitGroup
}

func drive(ctx context.Context, g worker, session *relay.Session, s server, c client) error {
	d := &driver{guard: g, session: session, server: s, client: c, events: make(chan relay.Event), done: make(chan struct{})}
	ctx, stop := context.WithCancel(ctx)
	fromClient, fromServer := make(chan relay.Event), make(chan relay.Event)
	go d.readClient(fromClient)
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
	if err := d.unreadable.Load(); err != nil {
		return *err
	}
	return nil
}

func (d *driver) loop(ctx context.Context, stop func(), fromClient, fromServer <-chan relay.Event) {
	ticks := time.Tick(max(min(d.session.Timeout, guard.IdleTime)/ticksPerLimit, time.Millisecond))
	stopped := ctx.Done()
	var parted <-chan time.Time
	for !d.session.Finished() {
		var event relay.Event
		select {
		case event = <-d.events:
		case event = <-unless(d.session.Backlog() > child.MaxQueued, fromClient):
		case event = <-unless(d.toClient.Behind(), fromServer):
		case <-ticks:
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
				_, err := d.client.out.Write(append(slices.Clip(a.Line), '\n'))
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

func (d *driver) readClient(to chan<- relay.Event) {
	for lines := bufio.NewReaderSize(d.client.in, readSize); ; {
		text, err := rpc.ReadLine(lines, d.client.maxLine)
		var event relay.Event = relay.ClientLine{Text: text, Congested: d.server.Behind()}
		if long, isLong := errors.AsType[*rpc.LongLine](err); isLong {
			event = relay.ClientOverflow{Skimmer: long.Skimmer}
		} else if err != nil {
			if !errors.Is(err, io.EOF) {
				d.unreadable.Store(&err)
			}
			d.post(to, relay.ClientClosed{})
			return
		}
		if !d.post(to, event) {
			return
		}
	}
}

// readServer goes on until the server has ended or is closed.
func (d *driver) readServer(to chan<- relay.Event) {
	for running := true; running; {
		text, err := d.server.ReadLine()
		var event relay.Event = relay.ServerLine{Text: text}
		if long, isLong := errors.AsType[*rpc.LongLine](err); isLong {
			event = relay.ServerOverflow{Skimmer: long.Skimmer}
		} else if err != nil {
			event, running = relay.ServerEnded{}, false
		}
		d.post(to, event)
	}
}
