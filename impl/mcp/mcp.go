// Package mcp guards a Model Context Protocol server that speaks over standard input and output. [Run] is the gateway that
// tacctl mcp starts, and docs/gateway.md is its manual.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/internal/gateway/policy"
)

// DefaultTimeout is how long a server has for a call, unless Options says otherwise.
const DefaultTimeout = 10 * time.Minute

// Options says what to guard.
type Options struct {
	// Store is the gateway's folder. The first run fills it with a store, keys and a policy.
	// Several gateways may share it. Unless Unsupervised is set, it defaults to a folder of the user's for that server.
	Store string
	// Policy is the policy file, which must exist. The default is policy.yaml in Store, which the first run writes.
	Policy string
	// A new store is supervised unless Unsupervised is set, and keeps its mode for life. Supervised refuses one that is not.
	Supervised, Unsupervised bool
	// Server is the server's command and arguments.
	Server []string
	// Timeout is how long the server has for a call, which is indeterminate after that.
	Timeout time.Duration
	// ObserverURL, if set, is where tacctl observe listens, and ObserverKey is its public key.
	ObserverURL string
	ObserverKey *wire.PublicKey
}

func (o Options) check() error {
	switch {
	case len(o.Server) == 0:
		return errors.New("the server's command is missing: give it after --")
	case o.ObserverURL != "" && !strings.HasPrefix(o.ObserverURL, "http://") && !strings.HasPrefix(o.ObserverURL, "https://"):
		return errors.New("the observer's address must start with http:// or https://")
	case o.Store == "" && o.Unsupervised:
		return errors.New("the store's folder is missing: only a supervised gateway has a default")
	case o.Timeout < 0:
		return errors.New("the time limit cannot be negative")
	case (o.ObserverURL == "") != (o.ObserverKey == nil):
		return errors.New("a separate observer needs both its address and its public key")
	}
	return nil
}

// Run relays between a client, on in and out, and a server that it starts. It returns when the
// client's input or ctx ends. Warnings, and the server's own standard error, go to diagnostics.
func Run(ctx context.Context, in io.Reader, out, diagnostics io.Writer, options Options) (err error) {
	if err := options.check(); err != nil {
		return err
	}
	g, err := guard.Open(ctx, guard.Options{
		Store: options.Store, Policy: options.Policy, Supervised: options.Supervised, Unsupervised: options.Unsupervised,
		Server: options.Server, ObserverURL: options.ObserverURL, ObserverKey: options.ObserverKey,
	}, diagnostics, func() ([]policy.Tool, error) { return child.Discover(ctx, options.Server, diagnostics) })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	s, err := child.Start(options.Server, diagnostics)
	if err != nil {
		return err
	}
	return drive(ctx, g, g.NewSession(cmp.Or(options.Timeout, DefaultTimeout)), s, client{in, out, wire.MaxPayload})
}
