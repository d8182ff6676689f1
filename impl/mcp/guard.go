package mcp

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync/atomic"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// guard turns calls into visits. Only the goroutine that takes the client's lines may judge calls.
type guard struct {
	logger         *log.Logger
	store          *consumer.Store
	dispatcher     *dispatch.Dispatcher
	policy         atomic.Pointer[policy.Policy]
	agent, ingress *wire.PrivateKey
	observe        func(context.Context, question) (assessment, error)
	catalogue      *catalogue
	reach          *reach

	client    string
	next      int64                        // counts the series' slots; negative until the store was asked
	unsettled map[int64]policy.Fingerprint // of the unsettled requests, by their records' numbers
}

// work is a call whose intent is committed and archived. It lasts through all of the call's rounds, or its task.
type work struct {
	slot wire.Slot
	call policy.Call
	line []byte // what the server gets
	// findings are the rules that fired on the call, and that an approval or shadow has let pass.
	findings   []policy.Finding
	repeatable bool
	// doubted is set once the client may have stopped waiting, so that it may never have seen the answer.
	doubted bool
}

// permit judges a call. If it may not run, the error's text is for the agent.
func (g *guard) permit(ctx context.Context, call policy.Call, line []byte) (*work, error) {
	if g.policy.Load().Supervised() {
		if w, err := g.recall(ctx, call, line); w != nil || err != nil {
			return w, err
		}
	}
	if err := g.checkNotOpen(ctx, call, wire.Slot{}); err != nil {
		return nil, err
	}
	slot, findings, err := g.visit(ctx, call, line)
	if err != nil {
		return nil, err
	}
	w, err := g.claim(ctx, slot, call, line, findings)
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	if !refused || refusal.Code != dispatch.NotPermitted {
		return w, err
	}
	if p := g.policy.Load(); !p.Supervised() || !approvable(findings) {
		return nil, errors.New(explain(*refusal.Transition, call.Tool, p, findings))
	}
	return nil, g.putAside(slot, call, line, findings)
}

func approvable(findings []policy.Finding) bool {
	return !slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Kind != policy.Risk })
}

func (g *guard) claim(ctx context.Context, slot wire.Slot, call policy.Call, line []byte, findings []policy.Finding) (*work, error) {
	effect, err := g.dispatcher.Claim(ctx, dispatch.Command{Slot: slot, Operation: operation, Resource: resource, Payload: line}, "mcp server")
	if err != nil {
		return nil, err
	}
	// Another gateway may have sent the same call since this one looked.
	if err := g.checkNotOpen(context.WithoutCancel(ctx), call, slot); err != nil {
		g.settle(slot, wire.Failed)
		return nil, err
	}
	return &work{slot: slot, call: call, line: effect.Payload, findings: findings, repeatable: g.policy.Load().Level(call.Tool) == 0}, nil
}

func (g *guard) settle(slot wire.Slot, ending wire.Ending) {
	if err := g.dispatcher.Report(context.Background(), slot, ending); err != nil {
		g.logger.Printf("the ending of %s was not recorded: %v", slot, err)
	}
}

func (g *guard) setting(call policy.Call) policy.Setting {
	if call.Fault != nil {
		return policy.Setting{}
	}
	p := g.policy.Load()
	tool, _ := g.catalogue.find(call.Tool)
	return g.reach.setting(p, call, tool, unaccepted(p, g.catalogue.server, call.Method, call.Tool, tool))
}

// foresee returns the rules that would fire on a call now, and records nothing.
func (g *guard) foresee(call policy.Call) []policy.Finding {
	_, findings := g.policy.Load().Assess(call, g.setting(call))
	return findings
}

// permitInput judges what a client adds to work that is under way, given as the call with that input. An input that
// passes is part of the work's visit. One on which a further rule fires is refused, in a visit of its own.
func (g *guard) permitInput(ctx context.Context, w *work, line []byte) error {
	if err := g.refresh(ctx); err != nil {
		return err
	}
	call := policy.ParseCall(line)
	further := slices.DeleteFunc(g.foresee(call), func(f policy.Finding) bool { return slices.Contains(w.findings, f) })
	if len(further) == 0 || g.policy.Load().Shadow && call.Fault == nil && g.setting(call).Findings == nil {
		return nil
	}
	_, _, err := g.visit(ctx, call, line, policy.Finding{Kind: policy.Veto, Rule: "later input", Detail: "it adds to a call that is under way"})
	return err
}

// mostTries bounds how often a call tries for a slot that other gateways keep taking.
const mostTries = 100

// visit fills a slot. It refuses, once that is done, a call that nothing may let pass.
func (g *guard) visit(ctx context.Context, call policy.Call, line []byte, known ...policy.Finding) (wire.Slot, []policy.Finding, error) {
	var slot wire.Slot
	var setting policy.Setting
	var assessed assessment
	err := errStale
	for try := 0; try < mostTries && errors.Is(err, errStale); try++ {
		if err = nil; try > 0 || g.next < 0 {
			err = g.resume(ctx)
		}
		if err == nil {
			setting = g.setting(call)
			setting.Findings = append(setting.Findings, known...)
			slot, assessed, err = g.fill(ctx, question{payload: line, call: call, setting: setting})
		}
	}
	switch {
	case err != nil:
		g.logger.Print("a call could not be judged: ", err)
		err = fmt.Errorf("it could not be judged, which is for the operator to mend: %w", err)
	case call.Fault != nil:
		err = fmt.Errorf("it is ambiguous, which counts as a violation: %w. Send it in a form with one reading", call.Fault)
	case len(setting.Findings) > 0:
		err = errors.New("it is refused." + explainRules(assessed.Findings))
	}
	return slot, assessed.Findings, err
}
