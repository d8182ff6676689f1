package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// same holds a value to the oracle's. A difference breaks those of the clauses that the step exercises, or else
// the first. After a restart or a change of handle it may break F5 or F6 instead.
func (r *run) same(what string, got, want any, clauses ...string) error {
	if reflect.DeepEqual(got, want) {
		return nil
	}
	blamed := slices.DeleteFunc(slices.Clone(r.now.Clauses), func(clause string) bool {
		return !slices.Contains(clauses, clause) && clause != "F5" && clause != "F6"
	})
	if len(blamed) == 0 {
		blamed = clauses[:1]
	}
	return violated(blamed, "%s is %.600s for the target, and %.600s for the oracle",
		what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}

// compare holds all that a step may have changed to the oracle.
func (r *run) compare(ctx context.Context, step Step) error {
	if err := r.compareEpisode(ctx, r.episode(step.Episode)); err != nil {
		return err
	}
	return r.compareLog(ctx)
}

func (r *run) compareEpisode(ctx context.Context, episode string) error {
	got, err := r.handle.Status(ctx, episode)
	if err != nil && !errors.Is(err, consumer.ErrUnknownEpisode) {
		return err
	}
	want, exists := statusOf(r.model, episode)
	if differs := r.same("whether "+episode+" exists", err == nil, exists, "P5", "S4"); differs != nil || !exists {
		return differs
	}
	for i := range min(len(got.Transitions), len(want.Transitions)) {
		if err := r.compareTransition(got.Transitions[i], want.Transitions[i]); err != nil {
			return err
		}
	}
	return cmp.Or(
		r.same("the frontier", got.Frontier, want.Frontier, "F1", "F2", "F3"),
		r.same("the number of transitions", len(got.Transitions), len(want.Transitions), "F3"),
		r.same("the list of missing roles", got.Missing, want.Missing, "F1"),
		r.same("the ledger", got.Ledger, want.Ledger, "G4", "G1", "G6", "S5", "S6", "A7", "A8"),
		r.same("the list of approvals", got.Approvals, want.Approvals, "A4"),
		r.same("the list of dispatches", got.Dispatches, want.Dispatches, "D4", "D8", "D9"),
		r.same("the summary", got.Summary, want.Summary, "M10", "F4", "D4"),
		r.same("the episode", got, want, "P5", "S1"),
	)
}

func (r *run) compareTransition(got, want wire.Transition) error {
	if got == want {
		return nil
	}
	of := fmt.Sprintf(" of role %s at visit %d", want.Role, want.Visit)
	type texts = []string
	return cmp.Or(
		r.same("the evidence"+of, texts{got.R, got.S}, texts{want.R, want.S}, "G3"),
		r.same("the ceiling"+of, got.Ceiling, want.Ceiling, "G1", "G2"),
		r.same("the decision"+of, texts{got.Decision, got.Reason}, texts{want.Decision, want.Reason}, "G3"),
		r.same("the new evidence"+of, texts{got.RAfter, got.SAfter}, texts{want.RAfter, want.SAfter}, "G4", "G6", "A7"),
		r.same("the transition"+of, got, want, "G2"),
	)
}

// statusOf is an episode as the oracle has it, in the target's terms.
func statusOf(model *oracle.Consumer, episode string) (consumer.Status, bool) {
	state, exists := model.Status(episode)
	plan := model.Outline(episode)
	status := consumer.Status{
		Summary: consumer.Summary{
			Episode: episode, Frontier: state.Frontier, Closed: state.Closed, Requests: state.Requests, Receipts: state.Receipts,
		},
		Roles: plan.Roles, Visits: plan.Visits, Admission: plan.Admission, Shadow: plan.Shadow, Missing: state.Missing,
		Ledger: map[string]consumer.Standing{}, Transitions: []wire.Transition{}, Dispatches: []consumer.Dispatch{},
	}
	for role, evidence := range state.Ledger {
		status.Ledger[role] = consumer.Standing{R: evidence.R, S: evidence.S, Ceiling: plan.Ceilings[role]}
	}
	for _, t := range state.Transitions {
		status.Transitions = append(status.Transitions, wire.Transition(t))
		e := model.Execution(oracle.Slot{Episode: episode, Visit: t.Visit, Role: t.Role})
		if e.Verdict != "" {
			status.Approvals = append(status.Approvals, consumer.Approval{Visit: t.Visit, Role: t.Role, Approver: e.Approver, Verdict: wire.Verdict(e.Verdict)})
		}
		if !e.Intent {
			continue
		}
		if e.Ending == "" {
			status.Indeterminate++
		}
		status.Dispatches = append(status.Dispatches, consumer.Dispatch{
			Visit: t.Visit, Role: t.Role, Sink: e.Sink, State: cmp.Or(e.Ending, "indeterminate"),
			Enforced: e.Enforced, Resolved: e.Resolved,
		})
	}
	return status, exists
}

// compareLog holds the records that are new to those that the oracle calls for.
func (r *run) compareLog(ctx context.Context) error {
	known := len(r.result.Records)
	for _, record := range r.model.Log()[len(r.due)-1:] {
		r.due = append(r.due, r.sent.record(record))
	}
	records, err := target.Records(ctx, r.handle, int64(known))
	if r.lacks(err, "L1", "L2") {
		return nil
	} else if err != nil {
		return err
	}
	r.result.Records = append(r.result.Records, records...)
	texts := func(records []wire.Record) (texts []string) {
		for _, record := range records {
			texts = append(texts, string(record.Data), string(record.Payload))
			r.cite("L1", "L2")
		}
		return texts
	}
	return r.same("what the log gained", texts(records), texts(r.due[known:]), "L1")
}

func (r *run) checkpoint(ctx context.Context) ([]byte, error) {
	signer, err := target.Able[target.Checkpointer](r.handle)
	if err != nil {
		return nil, err
	}
	return signer.Checkpoint(ctx)
}

// compareCheckpoint holds the end of the log to the oracle's, which checks a log that the target does not give out too.
func (r *run) compareCheckpoint(ctx context.Context) error {
	envelope, err := r.checkpoint(ctx)
	if r.lacks(err, "L3") {
		return nil
	} else if err != nil {
		return err
	}
	m, err := wire.Parse(envelope)
	if err != nil {
		return violated([]string{"L3"}, "the checkpoint is %v", err)
	}
	last := forge.Rechain(r.due)[len(r.due)-1]
	r.cite("L1", "L2", "L3")
	r.result.Reached.note(Clauses, r.now.Clauses...)
	return r.same("the checkpoint", m.Body, &wire.Checkpoint{
		Schema: "TAC-Checkpoint-v1", Audience: audience, RootDigest: r.result.Root.Digest(),
		Sequence: last.Sequence, Head: last.Chain.Digest(),
	}, "L1", "L2", "L3")
}

// compareAll holds every episode to the oracle and, where the target tells them, the lists and what is provisioned.
func (r *run) compareAll(ctx context.Context) error {
	summaries := []consumer.Summary{}
	for _, episode := range r.model.Opened() {
		if err := r.compareEpisode(ctx, episode); err != nil {
			return err
		}
		status, _ := statusOf(r.model, episode)
		summaries = append(summaries, status.Summary)
	}
	inspector, err := target.Able[target.Inspector](r.handle)
	if r.lacks(err) {
		return nil
	}
	episodes, err := inspector.Episodes(ctx)
	if err == nil {
		err = r.same("the list of episodes", append([]consumer.Summary{}, episodes...), summaries, "P5")
	}
	if err != nil {
		return err
	}
	grants, err := inspector.Grants(ctx)
	if err == nil {
		err = r.same("the snapshot", jsonOf(grants), jsonOf(r.model.Grants()), "P3")
	}
	if err != nil && !r.lacks(err) {
		return err
	}
	series, opened, err := inspector.Series(ctx, seriesName)
	want, wantOpened, exists := r.model.Series(seriesName)
	switch {
	case r.lacks(err):
		return nil
	case errors.Is(err, consumer.ErrUnknownSeries):
		return r.same("whether the series exists", false, exists, "S1")
	case err != nil:
		return err
	}
	return cmp.Or(r.same("the standing plan", jsonOf(series), jsonOf(want), "S1"),
		r.same("the length of the series", opened, wantOpened, "S4"))
}

func jsonOf[B *wire.Grants | *wire.Series | oracle.Grants | oracle.Series](body B) string {
	return string(must(json.Marshal(body)))
}
