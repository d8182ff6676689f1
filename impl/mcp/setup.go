package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
)

// openGuard opens the gateway's folder, and on the first run makes what belongs in it.
func openGuard(ctx context.Context, options Options, logger *log.Logger) (*guard, error) {
	g := &guard{logger: logger}
	if err := g.open(ctx, options); err != nil {
		return nil, errors.Join(err, g.close())
	}
	return g, nil
}

func (g *guard) open(ctx context.Context, options Options) (err error) {
	if g.lock, err = lockFolder(options.Store); err != nil {
		return err
	}
	if g.store, err = openStore(options.Store); err != nil {
		return err
	}
	if g.policy, err = g.readPolicy(ctx, options); err != nil {
		return err
	}
	warn(options, g.policy, g.logger)
	if g.agent, err = g.key("agent"); err != nil {
		return err
	}
	if g.ingress, err = g.key("ingress"); err != nil {
		return err
	}
	observerKey := options.ObserverKey
	if g.observe = remoteObserver(options.ObserverURL); observerKey == nil {
		key, err := g.key("observer")
		if err != nil {
			return err
		}
		observerKey, g.observe = key.Public(), observer{key, g.policy}.assess
	}
	dispatcher := dispatch.New(g.store)
	if err := dispatcher.Publish(ctx); err != nil {
		return err
	}
	g.dispatcher = dispatcher
	if err := g.grant(ctx, observerKey); err != nil {
		return err
	}
	if err := g.updatePlan(ctx); err != nil {
		return err
	}
	if err := g.findLost(ctx); err != nil {
		return err
	}
	return g.dispatcher.CatchUp(ctx)
}

// lockFolder waits a moment, since a client that restarts its server may overlap the two.
func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for range 50 {
		if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return folder, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil, errors.Join(fmt.Errorf("another gateway is using %s, and each needs its own store: %w", dir, err), folder.Close())
}

func openStore(dir string) (*consumer.Store, error) {
	s, err := consumer.Open(dir)
	if !errors.Is(err, consumer.ErrNoStore) {
		return s, err
	}
	root, err := wire.GenerateKey(wire.MLDSA44)
	if err != nil {
		return nil, err
	}
	if s, err = consumer.Create(dir, root.Public(), ""); err != nil {
		return nil, fmt.Errorf("the first run needs a new or empty folder (a policy of your own goes elsewhere, named by --policy): %w", err)
	}
	if err := root.WriteFiles(filepath.Join(dir, "root")); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// key reads one of the gateway's keys, or makes it.
func (g *guard) key(name string) (*wire.PrivateKey, error) {
	name = filepath.Join(g.store.Dir(), name)
	key, err := wire.ReadPrivateKey(name + ".key")
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = wire.GenerateKey(wire.MLDSA44); err == nil {
			err = key.WriteFiles(name)
		}
	}
	return key, err
}

// readPolicy writes a missing policy only for a store that has had no call. Later on, a mistyped path
// would drop every rule.
func (g *guard) readPolicy(ctx context.Context, options Options) (*policy.Policy, error) {
	_, _, unused := g.store.Series(ctx, seriesName)
	if _, err := os.Stat(options.Policy); errors.Is(err, fs.ErrNotExist) && errors.Is(unused, consumer.ErrUnknownSeries) {
		tools, err := discover(ctx, options.Server, g.logger.Writer())
		if err != nil {
			return nil, err
		}
		if err := durable.Write(options.Policy, policy.Template(tools)); err != nil {
			return nil, err
		}
		g.logger.Printf("wrote %s, with levels for %d tools", options.Policy, len(tools))
	}
	return policy.Read(options.Policy)
}

func warn(options Options, p *policy.Policy, logger *log.Logger) {
	if len(p.Rules) == 0 {
		logger.Printf("warning: %s has no rules, so after the warm-up every call passes", options.Policy)
	}
	if p.Shadow {
		logger.Print("warning: the policy says shadow, so calls pass whatever is decided")
	}
	for _, argument := range options.Server[1:] {
		if _, value, assigned := strings.Cut(argument, "="); assigned && strings.HasPrefix(argument, "-") {
			argument = value
		}
		if inside(options.Store, argument) {
			logger.Printf("warning: the store lies inside %s, which the server is given, so the agent may reach its keys", argument)
		} else if inside(options.Policy, argument) {
			logger.Printf("warning: the policy lies inside %s, which the server is given, so the agent may rewrite it", argument)
		}
	}
}

func inside(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	for previous := ""; err == nil && path != previous; previous, path = path, filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}
