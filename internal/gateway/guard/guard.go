// Package guard is the gateway's side of its store. A [Guard] judges calls, and [Pending], [Decide] and the others are the
// operator's side, which work on the store while gateways run.
//
// Each call becomes one visit of a standing plan: a binding, a signed request, an observer's signed receipt and a decision.
// The dispatcher then lets through the very bytes that were judged.
//
// This package does the I/O. The rules are in package policy, the state of all calls in calls, and the conversation in relay.
package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

// IdleTime is how soon the last result is published.
const IdleTime = time.Second

// Guard is a gateway without its pipes: it does a session's tasks on the store, one at a time. A running gateway has one, and so has
// the simulation that verifies the gateway.
type Guard struct {
	logger         *log.Logger
	store          *consumer.Store
	dispatcher     *dispatch.Dispatcher
	book           *book
	policy         *policy.Policy
	agent, ingress *wire.PrivateKey
	observe        func(context.Context, question) (assessment, error)
	offering       offering
	site           *site
	// owed holds the calls that are yet to be reopened. No call is judged before they are.
	owed []relay.Reopen
}

// NewSession returns the state of a conversation that has not begun.
func (g *Guard) NewSession(timeout time.Duration) *relay.Session {
	return relay.New(relay.Config{Policy: g.policy, Server: g.offering.Digest, Timeout: timeout, Secret: rand.Text()})
}

// Close publishes what is left, and closes the store.
func (g *Guard) Close() error {
	err := g.reopen(context.Background())
	_ = g.book.save(context.Background()) // The next start catches up from the log.
	return errors.Join(err, g.release())
}

func (g *Guard) release() error { return errors.Join(g.dispatcher.Close(), g.store.Close()) }

// Do carries out a task.
func (g *Guard) Do(ctx context.Context, now time.Time, task relay.Task) (ruling relay.Ruling) {
	var err error
	switch t := task.(type) {
	case relay.Judge:
		ruling, err = g.judge(ctx, now, t)
	case relay.Claim:
		ruling, err = g.claim(ctx, t.Permit)
	case relay.JudgeInput:
		ruling, err = g.judgeInput(ctx, t)
	case relay.Settle:
		g.settle(t.Slot, t.Ending)
	case relay.Reopen:
		g.owed = append(g.owed, t)
		err = g.reopen(ctx)
	case relay.Verdict:
		if err := g.hear(ctx, now, t); err != nil {
			g.logger.Printf("the verdict on %s was not recorded: %v", t.ID, err)
		}
	case relay.NoteRoots:
		g.site.noteRoots(t.URIs, g.logger)
	case relay.NoteTools:
		g.noteTools(t.Tools)
	case relay.Refresh:
		_ = errors.Join(g.book.save(ctx), g.reopen(ctx), g.refreshPolicy(ctx)) // A call would report what is wrong.
	}
	if err != nil {
		g.logger.Print("a call could not be judged: ", err)
		ruling = relay.Ruling{Refusal: "it could not be judged, which is for the operator to mend: " + err.Error()}
	}
	ruling.Policy = g.policy
	return ruling
}

// refreshPolicy takes up the policy that the operator, or a gateway that started later, has put in force.
func (g *Guard) refreshPolicy(ctx context.Context) error {
	if g.book.Policy == g.policy.Digest {
		return nil
	}
	p, err := policyWith(ctx, g.store, g.book.Policy)
	if err == nil {
		g.policy = p
	}
	return err
}

func (g *Guard) settle(slot wire.Slot, ending wire.Ending) {
	if err := g.dispatcher.Report(context.Background(), slot, ending); err != nil {
		g.logger.Printf("the ending of %s was not recorded: %v", slot, err)
	}
}

func (g *Guard) hear(ctx context.Context, now time.Time, t relay.Verdict) error {
	if err := g.book.catchUp(ctx); err != nil {
		return err
	}
	call, err := Find(ctx, g.store, t.ID)
	if err != nil {
		return err
	}
	return g.book.decide(ctx, g.dispatcher, nil, call, t.Verdict, now)
}

func (g *Guard) noteTools(tools []policy.Tool) {
	for _, problem := range g.policy.Check(tools) {
		g.logger.Print("warning: ", visible(problem))
	}
	if err := g.offering.save(g.store.Dir(), tools); err != nil {
		g.logger.Print("the server's tools were not noted: ", err)
	}
}

// Tell warns the operator, with the store's folder in any command that is meant for them.
func (g *Guard) Tell(text string) {
	g.logger.Print(visible(strings.ReplaceAll(text, "--store DIR", fmt.Sprintf("--store %q", g.store.Dir()))))
}

// Maintain publishes and seals the archive until ctx ends. It may run beside a task.
func (g *Guard) Maintain(ctx context.Context) {
	var last string
	g.dispatcher.Maintain(ctx, IdleTime, func(err error) {
		if err != nil && err.Error() != last {
			g.logger.Print("the archive is not being kept up: ", err)
		}
		last = fmt.Sprint(err)
	})
}
