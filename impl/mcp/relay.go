package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// relay carries lines between the client and the server. One goroutine takes the client's lines in order, and does not
// wait for answers, so calls overlap at the server. Another takes the server's.
type relay struct {
	guard   *guard
	server  *server
	client  *client
	logger  *log.Logger
	timeout time.Duration
	chores  chan func() // for the goroutine that takes the client's lines
	ended   <-chan struct{}

	// Only that goroutine uses these.
	elicits, stateless bool
	dialogs            map[string]*dialog
	announced          wire.Digest // the policy under which the client last heard of the tools

	// settling is held from when the client is given an answer until its ending is recorded, since the client may
	// send the same call again at once.
	settling sync.Mutex

	mu       sync.Mutex
	requests map[string]*request // the client's and the gateway's own, by idKey
	paused   map[policy.Fingerprint]round
	tasks    map[string]*work
	asked    map[string]*work // the server's requests that belong to a task, by idKey
	awaited  sync.WaitGroup   // the calls that the client still waits for
}

func newRelay(g *guard, s *server, timeout time.Duration) *relay {
	return &relay{
		guard: g, server: s, logger: g.logger, timeout: timeout, chores: make(chan func()), announced: g.policy.Load().Digest,
		dialogs: map[string]*dialog{}, requests: map[string]*request{}, paused: map[policy.Fingerprint]round{},
		tasks: map[string]*work{}, asked: map[string]*work{},
	}
}

// idleTime is how soon the last result is published, and a new policy announced.
const idleTime = time.Second

func (r *relay) run(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	r.ended, r.client = ctx.Done(), newClient(ctx, out)
	defer r.client.close()
	var reading, maintaining sync.WaitGroup
	defer maintaining.Wait()
	defer stop(nil)
	reading.Go(func() {
		r.fromServer()
		stop(ErrServerEnded)
	})
	maintaining.Go(func() { r.maintain(ctx) })

	err := r.fromClient(ctx, in)
	for _, d := range r.dialogs {
		r.release(d)
	}
	if err == nil {
		answered := make(chan struct{})
		go func() { r.awaited.Wait(); close(answered) }()
		select {
		case <-answered:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	r.server.stop(ctx)
	reading.Wait()
	_ = r.server.out.Close()
	r.abandonAll()
	if errors.Is(err, ErrServerEnded) {
		return fmt.Errorf("%w (%s)", err, r.server.command.ProcessState)
	}
	if errors.Is(err, context.Cause(ctx)) {
		return nil // The caller asked for the end.
	}
	return err
}

func (r *relay) maintain(ctx context.Context) {
	var last string
	r.guard.dispatcher.Maintain(ctx, idleTime, func(err error) {
		if err != nil && err.Error() != last {
			r.logger.Print("the archive is not being kept up: ", err)
		}
		last = fmt.Sprint(err)
		select {
		case r.chores <- func() { r.announce(ctx) }:
		default: // A gateway that is busy does it at a later turn.
		}
	})
}

// soon has the goroutine that takes the client's lines do something, unless the relay ends first.
func (r *relay) soon(chore func()) {
	select {
	case r.chores <- chore:
	case <-r.ended:
	}
}

// announce tells the client that a new policy may hide other tools.
func (r *relay) announce(ctx context.Context) {
	if !r.guard.policy.Load().Supervised() || r.guard.refresh(ctx) != nil { // A call would report what is wrong.
		return
	}
	if digest := r.guard.policy.Load().Digest; digest != r.announced && r.guard.client != "" && !r.stateless {
		r.announced = digest
		r.client.write([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	}
}

type clientLine struct {
	text []byte
	err  error
}

func (r *relay) fromClient(ctx context.Context, in io.Reader) error {
	lines := make(chan clientLine)
	go func() {
		reader := bufio.NewReaderSize(in, 64<<10)
		for {
			text, err := readLine(reader, wire.MaxPayload)
			select {
			case lines <- clientLine{text, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case chore := <-r.chores:
			chore()
		case line := <-lines:
			switch long, isLong := errors.AsType[*longLine](line.err); {
			case isLong:
				r.refuse(long.skimmer, invalidRequest, fmt.Errorf("a message may have at most %d bytes", wire.MaxPayload))
			case errors.Is(line.err, io.EOF):
				return nil
			case line.err != nil:
				return line.err
			default:
				r.take(ctx, line.text)
			}
		}
	}
}

// client writes to the client, one line at a time. One that does not read cannot keep the gateway from ending.
type client struct {
	mu      sync.Mutex
	lines   chan []byte
	written chan error
	givenUp context.Context
	close   context.CancelFunc
}

func newClient(ctx context.Context, out io.Writer) *client {
	c := &client{lines: make(chan []byte, 1), written: make(chan error, 1)}
	c.givenUp, c.close = context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { time.AfterFunc(4*time.Second, c.close) }) // The server has ended well before that.
	go func() {
		for {
			select {
			case line := <-c.lines:
				_, err := out.Write(append(line, '\n'))
				c.written <- err
			case <-c.givenUp.Done():
				return
			}
		}
	}()
	return c
}

// write reports whether the line has left.
func (c *client) write(line []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.givenUp.Err() != nil {
		return false
	}
	c.lines <- line
	select {
	case err := <-c.written:
		return err == nil
	case <-c.givenUp.Done():
		return false
	}
}
