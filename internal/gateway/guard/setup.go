package guard

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

// Options are those of mcp.Options that concern the store.
type Options struct {
	Store, Policy            string
	Supervised, Unsupervised bool
	Server                   []string
	ObserverURL              string
	ObserverKey              *wire.PublicKey
}

// Open opens a gateway's folder. The first run makes what belongs in it, for the tools that list returns.
func Open(ctx context.Context, options Options, diagnostics io.Writer, list func() ([]policy.Tool, error)) (*Guard, error) {
	if err := options.locate(); err != nil {
		return nil, err
	}
	if !options.ownPolicy() && !holdsStore(options.Store) { // No store is made for a policy that cannot be used.
		if _, err := policy.Read(options.Policy); err != nil {
			return nil, fmt.Errorf("%w (without --policy, the first run writes one)", err)
		}
	}
	lock, err := lockFolder(ctx, options.Store)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	store, err := openStore(options.Store)
	if err != nil {
		return nil, err
	}
	g := &Guard{logger: log.New(diagnostics, "tacctl mcp: ", 0), store: store, dispatcher: dispatch.New(store), offering: newOffering(options.Server)}
	g.site = &site{Places: g.offering.Places, own: ownFilesOf(options.Store, options.Policy)}
	for _, given := range g.site.Arguments {
		g.site.own.warn(g.logger, given, "which the server is given")
	}
	if err := g.open(ctx, options, list); err != nil {
		_ = g.release() // Whatever keeps it from publishing is the error at hand.
		return nil, err
	}
	return g, nil
}

func (o Options) ownPolicy() bool { return o.Policy == filepath.Join(o.Store, folder.Policy) }

func (g *Guard) open(ctx context.Context, options Options, list func() ([]policy.Tool, error)) (err error) {
	if err := g.dispatcher.Publish(ctx); err != nil {
		return err
	}
	if g.book, err = openBook(ctx, g.store); err != nil {
		return err
	}
	observer, err := g.openKeys(options)
	if err != nil {
		return err
	}
	if g.policy, err = g.choosePolicy(ctx, options, list); err != nil {
		return err
	}
	if err := g.grant(ctx, observer); err != nil {
		return err
	}
	if err := g.signPolicy(ctx); err != nil {
		return err
	}
	for _, notes := range []string{"waiting", "denied"} { // Format 2 has these folders. The log holds all that they do.
		if err := os.RemoveAll(filepath.Join(options.Store, notes)); err != nil {
			return err
		}
	}
	_ = g.book.save(ctx) // The next start catches up from the log.
	g.warn(options)
	return g.dispatcher.CatchUp(ctx)
}

// openKeys reads or makes the gateway's keys, and returns the observer's.
func (g *Guard) openKeys(options Options) (observer *wire.PublicKey, err error) {
	if g.agent, err = ownKey(g.store, folder.AgentKey); err != nil {
		return nil, err
	}
	if g.ingress, err = ownKey(g.store, folder.IngressKey); err != nil {
		return nil, err
	}
	secret, err := g.ingress.PEM()
	if err != nil {
		return nil, err
	}
	if g.site.identify(g.offering.Digest, secret); options.ObserverKey != nil {
		g.observe = remoteObserver(options.ObserverURL)
		return options.ObserverKey, nil
	}
	key, err := ownKey(g.store, folder.ObserverKey)
	if err != nil {
		return nil, err
	}
	g.observe = func(_ context.Context, q question) (assessment, error) { return assess(key, g.policy, q) }
	return key.Public(), nil
}

// choosePolicy takes the policy that a supervised store has in force, and otherwise the file's.
func (g *Guard) choosePolicy(ctx context.Context, options Options, list func() ([]policy.Tool, error)) (*policy.Policy, error) {
	switch {
	case g.book.Policy == "":
		return g.firstPolicy(ctx, options, list)
	case g.book.Supervised():
		signed, err := policyWith(ctx, g.store, g.book.Policy)
		if err != nil {
			return nil, err
		}
		if file, err := policy.Read(options.Policy); err != nil {
			g.logger.Printf("warning: the policy in force is used, and its file cannot be read: %v", err)
		} else if file.With(signed.Pinned).Digest != signed.Digest {
			g.logger.Printf("warning: %s is not the policy in force, and counts only after: tacctl policy apply", options.Policy)
		}
		return signed, nil
	case options.Supervised:
		return nil, fmt.Errorf("the store in %s earns trust without approvals, for life: supervision needs a new store", options.Store)
	}
	file, err := policy.Read(options.Policy)
	if err != nil {
		return nil, err
	}
	return file.With(nil), nil
}

// firstPolicy reads the policy of a store that has none in force. It writes the store's own file if that is missing.
func (g *Guard) firstPolicy(ctx context.Context, options Options, list func() ([]policy.Tool, error)) (*policy.Policy, error) {
	grants, err := g.store.Grants(ctx)
	if err != nil {
		return nil, err
	}
	// An unsupervised store signs no policy before its first call. Until then, its grants show its mode.
	supervised := options.Supervised || len(grants.Approvers) > 0 || grants.Version == 0 && !options.Unsupervised
	missing := options.ownPolicy() && !folder.Exists(options.Policy)
	if missing || supervised {
		tools, err := list()
		if err != nil {
			return nil, err
		}
		if err := g.offering.save(options.Store, tools); err != nil {
			return nil, err
		}
	}
	if missing {
		if err := g.writePolicy(ctx, options, supervised); err != nil {
			return nil, err
		}
	}
	switch p, err := policy.Read(options.Policy); {
	case err != nil:
		return nil, err
	case supervised:
		return g.offering.pin(p), nil
	default:
		return p.With(nil), nil
	}
}

func (g *Guard) writePolicy(ctx context.Context, options Options, supervised bool) error {
	formers, err := formerPolicies(ctx, options.Store, g.offering)
	if err != nil {
		return err
	}
	if err := durable.Write(options.Policy, policy.Template(g.offering.Tools, supervised, formers...)); err != nil {
		return err
	}
	g.logger.Printf("wrote %s, with levels for %d tools", options.Policy, len(g.offering.Tools))
	for _, former := range formers {
		g.logger.Printf("it has the rules of %s too, which seems to be for the same server", former.Store)
	}
	return nil
}

// signPolicy installs the policy that the gateway starts with, if it may. The first of an unsupervised store waits
// for the first call, so that its window can be edited until then.
func (g *Guard) signPolicy(ctx context.Context) error {
	plan, err := nextPlan(ctx, g.store, g.policy, g.ingress.Public())
	if plan == nil {
		return err
	}
	if err := g.book.catchUp(ctx); err != nil {
		return err
	}
	if g.book.Supervised() && g.book.Policy != g.policy.Digest { // The operator has applied another meanwhile, and that stands.
		if err := g.refreshPolicy(ctx); err != nil {
			return err
		}
		return g.signPolicy(ctx)
	}
	root, err := rootOr(g.store, nil)
	if err != nil || plan.Version == 1 && !g.policy.Supervised() {
		return err
	}
	return signPlan(ctx, g.store, root, plan, g.policy)
}

func (g *Guard) warn(options Options) {
	switch p := g.policy; {
	case !p.Supervised() && len(p.Rules) == 0:
		g.logger.Printf("warning: %s has no rules, so after the warm-up every call passes", options.Policy)
	case p.Supervised() && !p.Pinned.Whole:
		g.logger.Print("warning: the pins cover only part of each tool's definition, until you run: tacctl policy apply")
	}
	if g.policy.Supervised() {
		g.logger.Printf("calls wait for approval in %s", options.Store)
	}
	if g.policy.Shadow {
		g.logger.Print("warning: the policy says shadow, so calls pass whatever is decided")
	}
	if open := g.book.In(calls.Open); len(open) > 0 {
		g.Tell(fmt.Sprintf("warning: %d calls have not been answered; settle each that is over, such as %s with: %s",
			len(open), open[0].ID(), relay.ResolveCommand(open[0].Slot)))
	}
}
