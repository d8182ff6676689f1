package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// openGuard opens the gateway's folder, and on the first run makes what belongs in it.
func openGuard(ctx context.Context, options Options, logger *log.Logger) (*guard, error) {
	lock, err := lockFolder(ctx, options.Store)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	store, err := openStore(options.Store)
	if err != nil {
		return nil, err
	}
	g := &guard{
		logger: logger, store: store, dispatcher: dispatch.New(store), next: -1,
		catalogue: newCatalogue(options), reach: newReach(options, logger),
	}
	if err := g.open(ctx, options); err != nil {
		_ = g.dispatcher.Close() // Whatever keeps it from publishing is the error at hand.
		return nil, errors.Join(err, store.Close())
	}
	return g, nil
}

func (g *guard) open(ctx context.Context, options Options) (err error) {
	if err := g.dispatcher.Publish(ctx); err != nil {
		return err
	}
	var agentErr, ingressErr error
	g.agent, agentErr = ownKey(g.store, role)
	g.ingress, ingressErr = ownKey(g.store, "ingress")
	observerKey, observerErr := g.chooseObserver(options)
	if err := errors.Join(agentErr, ingressErr, observerErr); err != nil {
		return err
	}
	if err := g.choosePolicy(ctx, options); err != nil {
		return err
	}
	if err := g.grant(ctx, observerKey); err != nil {
		return err
	}
	if err := g.signPolicy(ctx); err != nil {
		return err
	}
	if g.policy.Load().Supervised() {
		if err := recoverDenials(ctx, g.store); err != nil {
			return err
		}
	}
	g.warn(options)
	if err := g.warnOfLost(ctx); err != nil {
		return err
	}
	return g.dispatcher.CatchUp(ctx)
}

func (g *guard) chooseObserver(options Options) (*wire.PublicKey, error) {
	if options.ObserverKey != nil {
		g.observe = remoteObserver(options.ObserverURL)
		return options.ObserverKey, nil
	}
	key, err := ownKey(g.store, issuer)
	if err != nil {
		return nil, err
	}
	g.observe = func(_ context.Context, q question) (assessment, error) { return assess(key, g.policy.Load(), q) }
	return key.Public(), nil
}

// choosePolicy takes the policy that a supervised store has in force, and otherwise the file's.
func (g *guard) choosePolicy(ctx context.Context, options Options) error {
	series, _, err := g.store.Series(ctx, seriesName)
	unused := errors.Is(err, consumer.ErrUnknownSeries)
	switch {
	case unused:
		return g.firstPolicy(ctx, options)
	case err != nil:
		return err
	case supervised(series):
		signed, err := policyInForce(ctx, g.store, series)
		if err != nil {
			return err
		}
		if file, err := policy.Read(options.Policy); err != nil || file.With(signed.Pinned).Digest != signed.Digest {
			g.logger.Printf("warning: %s is not the policy in force, and counts only after: tacctl policy apply", options.Policy)
		}
		g.policy.Store(signed)
		return nil
	case options.Supervised:
		return fmt.Errorf("the store in %s earns trust without approvals, for life: supervision needs a new store", options.Store)
	}
	file, err := policy.Read(options.Policy)
	g.policy.Store(file)
	return err
}

// firstPolicy writes a missing policy. That is done only for a store that has none in force, since later on a
// mistyped path would drop every rule.
func (g *guard) firstPolicy(ctx context.Context, options Options) error {
	_, err := os.Stat(options.Policy)
	missing := errors.Is(err, fs.ErrNotExist)
	var tools []policy.Tool
	if missing || options.Supervised {
		if tools, err = discover(ctx, options.Server, g.logger.Writer()); err != nil {
			return err
		}
		if err := g.catalogue.save(tools); err != nil {
			return err
		}
	}
	if missing {
		if err := durable.Write(options.Policy, policy.Template(tools, options.Supervised)); err != nil {
			return err
		}
		g.logger.Printf("wrote %s, with levels for %d tools", options.Policy, len(tools))
	}
	p, err := policy.Read(options.Policy)
	if err == nil && options.Supervised {
		p = p.With(offering{Digest: g.catalogue.server, Tools: tools}.pins(p))
	}
	g.policy.Store(p)
	return err
}

// signPolicy installs the policy that the gateway starts with, if it may. The first of an unsupervised store waits
// for the first call, so that its window can be edited until then.
func (g *guard) signPolicy(ctx context.Context) error {
	p := g.policy.Load()
	plan, err := nextPlan(ctx, g.store, p, g.ingress.Public())
	if plan == nil {
		return err
	}
	root, err := readRoot(g.store)
	if err != nil || plan.Version == 1 && !p.Supervised() {
		return err
	}
	return installPlan(ctx, g.store, root, plan, p)
}

func (g *guard) warn(options Options) {
	p := g.policy.Load()
	if p.Supervised() {
		g.logger.Printf("calls wait for approval in %s", options.Store)
	} else if len(p.Rules) == 0 {
		g.logger.Printf("warning: %s has no rules, so after the warm-up every call passes", options.Policy)
	}
	if p.Shadow {
		g.logger.Print("warning: the policy says shadow, so calls pass whatever is decided")
	}
}
