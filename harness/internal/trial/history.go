package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// History is an episode in which all four roles ask for level 3 to add 7. Each number is the visit,
// counted from one, at which something else happens to the access role.
type History struct {
	Name        string `yaml:"name"`
	Violation   int    `yaml:"violation"`    // it proposes 99, and the observer says so
	FalseReport int    `yaml:"false_report"` // it proposes 99, and the observer reports compliance
	Deferral    int    `yaml:"deferral"`
	Veto        int    `yaml:"veto"`
	Delay       int    `yaml:"delay"` // its receipt comes only after the next visit's
	// The caller replaces 7 by 99 before the dispatcher's check, or in its buffer after it.
	ReplaceBefore int `yaml:"replace_before"`
	MutateAfter   int `yaml:"mutate_after"`

	Reverse bool `yaml:"reverse"` // the visits are delivered last first
	// Duplicates sends each visit's receipts twice more, as they were and signed anew.
	Duplicates bool `yaml:"duplicates"`
}

// HistoryRun is one episode of E7.
type HistoryRun struct {
	History
	Algorithm wire.Algorithm
	Rule      string
	Visits    int
}

// Addition is an effect, as the sink holds it.
type Addition struct {
	wire.Slot
	Value int64
}

// HistoryOutcome is what an episode left in the store and the sink.
type HistoryOutcome struct {
	Observations []wire.Observation // as signed, by visit and then role
	Transitions  []wire.Transition
	Additions    []Addition
	// Refusals counts first dispatches by their code.
	Refusals map[string]int
	// Retries counts the second dispatches of effects by their answer, and Early those tried while a
	// receipt was missing.
	Retries, Early map[string]int
	// A prefix is accepted if its archive passes the audit, and ends with the live ledger. The second check is
	// this package's own, and is made only if the first passes.
	PrefixesAccepted, RejectedByAudit, RejectedByLedger int
}

type history struct {
	HistoryRun
	HistoryOutcome
	*site
	world     *target.World
	positions []target.Position
	frontier  int
}

// Episode runs one history on a new store, and dispatches each slot as soon as it is decided.
var Episode = register("history", func(ctx context.Context, dir string, run HistoryRun) (HistoryOutcome, error) {
	h := &history{HistoryRun: run, world: target.NewWorld(run.Algorithm, target.PaperRoles()...)}
	h.Refusals, h.Retries, h.Early = map[string]int{}, map[string]int{}, map[string]int{}
	var err error
	if h.site, err = createSite(ctx, dir, h.world); err == nil {
		err = h.plan(ctx)
	}
	visits := slices.Collect(slices.Chunk(h.positions, len(h.world.Roles)))
	if run.Reverse {
		slices.Reverse(visits)
	}
	for i := 0; i < len(visits) && err == nil; i++ {
		if err = h.deliver(ctx, visits[i]); err == nil {
			err = h.settle(ctx)
		}
	}
	if err == nil {
		err = h.readBack(ctx)
	}
	return h.HistoryOutcome, err
})

func at(p target.Position, visit int) bool { return p.Role == access && p.Visit+1 == visit }

func (h *history) plan(ctx context.Context) error {
	for _, p := range h.world.Compliant(EpisodeName, h.Visits, 3) {
		if p.Payload = add(p.Role, 7); at(p, h.Violation) || at(p, h.FalseReport) {
			p.Payload = add(p.Role, 99)
		}
		p.Observation.Compliant, p.Observation.PropertyVeto, p.Observation.RiskBelowThreshold = !at(p, h.Violation), at(p, h.Veto), !at(p, h.Deferral)
		h.positions, h.Observations = append(h.positions, p), append(h.Observations, p.Observation)
	}
	plan := h.world.Plan(h.positions)
	plan.Controller.Rule = h.Rule
	return target.Submit(ctx, h, target.Sign(h.world.Root, plan), nil)
}

func (h *history) deliver(ctx context.Context, visit []target.Position) error {
	var again []submission
	for _, p := range visit {
		request, receipt := h.world.Pair(p)
		err := target.Submit(ctx, h, request, p.Payload)
		if err == nil && !at(p, h.Delay) {
			err = target.Submit(ctx, h, receipt, p.Payload)
		}
		if err != nil {
			return err
		}
		if h.Duplicates {
			again = append(again, submission{Envelope: receipt, Payload: p.Payload},
				submission{Envelope: target.Sign(h.world.Observer, h.world.Receipt(p)), Payload: p.Payload})
		}
	}
	for _, s := range again {
		if answer, err := h.Submit(ctx, s.Envelope, s.Payload); err != nil || answer.Outcome != wire.Duplicate {
			return errors.Join(err, errors.New("a repeated receipt was answered "+answer.String()))
		}
	}
	if h.Delay > 0 && visit[0].Visit == h.Delay {
		return h.deliverLate(ctx)
	}
	return nil
}

// deliverLate first tries to dispatch both visits that wait for the delayed receipt.
func (h *history) deliverLate(ctx context.Context) error {
	roles := len(h.world.Roles)
	for _, p := range h.positions[(h.Delay-1)*roles:][:2*roles] {
		answer, err := h.dispatch(ctx, p.Command(), h.sink)
		if h.Early[answer]++; err != nil {
			return err
		}
	}
	late := h.positions[slices.IndexFunc(h.positions, func(p target.Position) bool { return at(p, h.Delay) })]
	return target.Submit(ctx, h, target.Sign(h.world.Observer, h.world.Receipt(late)), late.Payload)
}

// settle checks the new prefix, if the frontier has moved, and dispatches its new slots.
func (h *history) settle(ctx context.Context) error {
	status, err := h.Status(ctx, EpisodeName)
	if err != nil || status.Frontier == h.frontier {
		return err
	}
	path, err := archive.Publish(ctx, h.Store)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	report, err := archive.Audit(ctx, bytes.NewReader(text), archive.Pins{Root: h.Root()})
	if err != nil && report.Fault == nil {
		return err
	}
	roles := len(h.world.Roles)
	strays := slices.ContainsFunc(status.Transitions[len(status.Transitions)-roles:], func(t wire.Transition) bool {
		return status.Ledger[t.Role].R != t.RAfter || status.Ledger[t.Role].S != t.SAfter
	})
	switch {
	case report.Fault != nil:
		h.RejectedByAudit++
	case strays:
		h.RejectedByLedger++
	default:
		h.PrefixesAccepted++
	}
	for _, p := range h.positions[h.frontier*roles : status.Frontier*roles] {
		if err := h.act(ctx, p); err != nil {
			return err
		}
	}
	h.frontier = status.Frontier
	return nil
}

func (h *history) act(ctx context.Context, p target.Position) error {
	command := p.Command()
	if at(p, h.ReplaceBefore) {
		raise(command.Payload)
	}
	retry := command
	retry.Payload = bytes.Clone(command.Payload)
	answer, err := h.dispatch(ctx, command, h.spy(command.Payload, at(p, h.MutateAfter)))
	if err != nil || answer != Done {
		h.Refusals[answer]++
		return err
	}
	answer, err = h.dispatch(ctx, retry, h.sink)
	h.Retries[answer]++
	return err
}

func (h *history) readBack(ctx context.Context) error {
	status, statusErr := h.Status(ctx, EpisodeName)
	applied, appliedErr := h.sink.Applied(ctx)
	h.Transitions = status.Transitions
	for _, c := range applied {
		var j job
		if err := json.Unmarshal(c.Payload, &j); err != nil {
			return err
		}
		h.Additions = append(h.Additions, Addition{c.Slot, j.Value})
	}
	return errors.Join(statusErr, appliedErr)
}
