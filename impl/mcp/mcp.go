// Package mcp guards a Model Context Protocol server that speaks over standard input and output.
//
// Each tools/call becomes one visit of a standing plan: a binding, a signed request, an observer's
// signed receipt and a decision. The bound dispatcher then forwards the very bytes that were judged.
// Under supervision, a person approves each call that the agent has not earned. docs/gateway.md has the policy's format and the limits.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"strings"
	"time"

	"github.com/tac/tac/impl/wire"
)

// DefaultTimeout is how long a server has for a call, unless Options says otherwise.
const DefaultTimeout = 10 * time.Minute

// Options says what to guard.
type Options struct {
	// Store is the gateway's folder. The first run fills it with a store, keys and a policy.
	// Several gateways may share it. A supervised one defaults to a folder in [Stores] for its server.
	Store string
	// Policy is the policy file. The default is policy.yaml in Store.
	Policy string
	// Supervised makes a new store one in which only approved work earns trust. Such a store stays so.
	Supervised bool
	// Server is the server's command and arguments.
	Server []string
	// Timeout is how long the server has for a call, which is indeterminate after that.
	Timeout time.Duration
	// ObserverURL, if set, is where [ServeObserver] listens, and ObserverKey is its public key.
	ObserverURL string
	ObserverKey *wire.PublicKey
}

// ErrServerEnded is wrapped by the error for a server that ended before its client.
var ErrServerEnded = errors.New("the server ended")

// Run relays between a client, on in and out, and a server that it starts. It returns when the
// client's input or ctx ends. Warnings, and the server's own standard error, go to diagnostics.
func Run(ctx context.Context, in io.Reader, out, diagnostics io.Writer, options Options) (err error) {
	switch {
	case len(options.Server) == 0:
		return errors.New("the server's command is missing: give it after --")
	case options.ObserverURL != "" && !strings.HasPrefix(options.ObserverURL, "http://") && !strings.HasPrefix(options.ObserverURL, "https://"):
		return errors.New("the observer's address must start with http:// or https://")
	case options.Store == "" && !options.Supervised:
		return errors.New("the store's folder is missing: only a supervised gateway has a default")
	case options.Timeout < 0:
		return errors.New("the time limit cannot be negative")
	case (options.ObserverURL == "") != (options.ObserverKey == nil):
		return errors.New("a separate observer needs both its address and its public key")
	}
	if err := options.locate(); err != nil {
		return err
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	logger := log.New(diagnostics, "tacctl mcp: ", 0)
	g, err := openGuard(ctx, options, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.dispatcher.Close(), g.store.Close()) }()
	s, err := startServer(options.Server, diagnostics)
	if err != nil {
		return err
	}
	return newRelay(g, s, options.Timeout).run(ctx, in, out)
}
