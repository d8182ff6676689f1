package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
)

// relay carries lines between the client and the server. One goroutine takes the client's lines in
// order, and does not wait for answers, so calls overlap at the server.
type relay struct {
	guard   *guard
	server  *server
	logger  *log.Logger
	timeout time.Duration
	listed  []policy.Tool // the pages so far of a tools/list

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[string]*pending // by idKey
	awaited sync.WaitGroup      // the pending calls that the client still waits for
}

type clientLine struct {
	text []byte
	err  error
}

func (r *relay) run(ctx context.Context, in io.Reader) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var reading sync.WaitGroup
	reading.Go(func() {
		r.fromServer()
		stop(ErrServerEnded)
	})
	context.AfterFunc(ctx, func() { _ = r.server.in.Close() }) // ends a write to a server that does not read
	err := r.fromClient(ctx, in)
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
		return nil // the caller asked for the end
	}
	return err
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
		case line := <-lines:
			switch {
			case errors.Is(line.err, errLongLine):
				r.refuse(nil, invalidRequest, fmt.Errorf("a message may have at most %d bytes", wire.MaxPayload))
			case errors.Is(line.err, io.EOF):
				return nil
			case line.err != nil:
				return line.err
			default:
				if err := r.take(ctx, line.text); err != nil && ctx.Err() == nil {
					return fmt.Errorf("%w, or does not read: %w", ErrServerEnded, err)
				}
			}
		}
	}
}

// take handles one of the client's lines. Its error is that of writing to the server.
func (r *relay) take(ctx context.Context, line []byte) error {
	trimmed := bytes.TrimSpace(line)
	if len(trimmed) == 0 {
		return nil
	}
	if err := checkLine(line); err != nil {
		r.refuse(nil, parseError, err)
		return nil
	}
	if trimmed[0] == '[' {
		return r.batch(line)
	}
	f, err := r.frame(line)
	if err != nil {
		r.refuse(f.id, invalidRequest, err)
		return nil
	}
	if f.method != operation {
		r.abandon(f.cancelled(), "")
		return r.server.send(line, r.timeout)
	}
	effect, err := r.guard.permit(ctx, line)
	if err != nil {
		r.toClient(toolError(f.id, "TAC did not run this call: "+err.Error()))
		return nil //nolint:nilerr // the client has been told
	}
	r.await(f.id, effect)
	return r.server.send(effect.Payload, r.timeout)
}

func (r *relay) frame(text []byte) (frame, error) {
	f, err := parseFrame(text)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.pending[idKey(f.id)] != nil {
		// An answer under that id would be taken for the first call's.
		return frame{}, fmt.Errorf("the id %.80s is that of a call that has not been answered", f.id)
	}
	return f, err
}

// batch passes a batch on unless it holds a call. Only the version 2025-03-26 has batches.
func (r *relay) batch(line []byte) error {
	var members []json.RawMessage
	_ = json.Unmarshal(line, &members) // the line is a valid array
	var cause error
	var ids []json.RawMessage
	for _, member := range members {
		f, err := r.frame(member)
		if f.method == operation {
			err = errors.New("a tools/call must be sent alone, not in a batch")
		}
		if err != nil {
			cause = err
		}
		if f.id != nil {
			ids = append(ids, f.id)
		}
	}
	if cause == nil {
		return r.server.send(line, r.timeout)
	}
	if len(ids) == 0 {
		r.refuse(nil, invalidRequest, cause)
		return nil
	}
	var answers [][]byte
	for _, id := range ids {
		answers = append(answers, errorAnswer(id, invalidRequest, cause))
	}
	r.toClient(slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]")))
	return nil
}

func (r *relay) refuse(id json.RawMessage, code int, cause error) {
	r.logger.Print("refused a message: ", cause)
	r.toClient(errorAnswer(id, code, cause))
}

func (r *relay) toClient(line []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	_, _ = r.out.Write(append(line, '\n')) // a client that has gone also ends its input
}

func (r *relay) fromServer() {
	for {
		line, err := readLine(r.server.lines, maxServerLine)
		if errors.Is(err, errLongLine) {
			r.logger.Printf("dropped a line of the server's that is over %d bytes", maxServerLine)
			continue
		} else if err != nil {
			return
		}
		var m serverMessage
		var batch []serverMessage
		switch {
		case json.Unmarshal(line, &m) == nil && m.Version != "":
			r.answer(m, line)
		case json.Unmarshal(line, &batch) == nil && len(batch) > 0 && batch[0].Version != "":
			r.toClient(line)
		case len(bytes.TrimSpace(line)) > 0:
			r.logger.Printf("the server wrote what is no message: %.200q", line)
		}
	}
}
