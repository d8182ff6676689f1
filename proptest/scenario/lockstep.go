package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// pair is the bare machine and the oracle in the same state.
type pair struct {
	machine *machinetest.Machine
	model   *oracle.Consumer
}

func (p pair) clone() pair { return pair{p.machine.Clone(), p.model.Clone()} }

// move is a step that is ready to be tried in any state. A message is signed, parsed and verified only once.
type move struct {
	Step
	changed map[string]string // what is provisioned once it is installed

	message
	parsed *wire.Message
	input  *machinetest.Input
	// refusal is set for a message that the parser refuses, and that the machine therefore never sees.
	refusal wire.Reason

	order machinetest.Order
	asked oracle.Command
}

func (s Scenario) move(step Step, p provisioned, m *machinetest.Machine) *move {
	next := p.after(step)
	made := &move{Step: step, changed: next.changed}
	switch {
	case step.Do == Close:
		made.order.Episode = s.closed(step)
	case step.Do.isMessage():
		made.message = s.message(step, next)
		var err error
		if made.parsed, err = wire.Parse(made.envelope); err == nil {
			made.input = m.Prepare(made.parsed, made.envelope, made.payload)
		} else if rejection, ok := errors.AsType[*wire.Rejection](err); ok {
			made.refusal = rejection.Reason
		}
	default:
		_, made.asked = s.command(step)
		// No bytes are known to have a digest that is a near miss, but the machine is given the digest alone.
		if digest, _ := step.Set["payload_digest"].(string); isDigest(digest) {
			made.asked.PayloadDigest = digest
		}
		made.order = machinetest.Order{
			Slot: wire.Slot(made.asked.Slot), Operation: made.asked.Operation, Resource: made.asked.Resource,
			Digest: wire.Digest(made.asked.PayloadDigest), Sink: made.asked.Sink, Transactional: made.asked.Transactional,
		}
	}
	return made
}

// try makes a move on both sides, and compares their answers. If either has written anything, it compares that and
// every episode too, and returns the machine's entries.
func (p pair) try(m *move) (written []storage.Entry, answer string, err error) {
	logged := p.model.Logged()
	var want string
	switch m.Do {
	case Close:
		answer, want, err = p.close(m.order.Episode)
	case Dispatch:
		answer, want, err = p.dispatch(m)
	case Report, Resolve:
		answer, want, err = p.settle(m)
	default:
		got := wire.Answer{Outcome: wire.Rejected, Reason: m.refusal}
		if m.refusal == "" {
			got, err = p.machine.Submit(m.input)
		}
		answer, want = cmp.Or(string(got.Reason), string(got.Outcome)), word(m.predict(p.model))
	}
	if err != nil {
		return nil, "", err
	}
	if answer != want {
		return nil, "", check.Violated("the machine answers %s, and the oracle %s", answer, want)
	}
	if written = p.machine.Commit(); len(written) == 0 && p.model.Logged() == logged {
		return nil, answer, nil
	}
	return written, answer, cmp.Or(compareEntries(written, p.model.Log()[logged:], m.message), p.compareEpisodes())
}

func (p pair) close(episode string) (got, want string, err error) {
	err = p.machine.Close(episode)
	got, want = "ok", "ok"
	if errors.Is(err, machinetest.ErrUnknownEpisode) {
		got, err = "unknown_episode", nil
	}
	if !p.model.Close(episode) {
		want = "unknown_episode"
	}
	return got, want, err
}

// dispatch asks for permission, and then records the intent. The two must answer alike.
func (p pair) dispatch(m *move) (got, want string, err error) {
	basis, permitErr := p.machine.Permit(m.order)
	resumed, err := p.machine.Intend(m.order)
	if !reflect.DeepEqual(permitErr, err) {
		return "", "", check.Violated("Permit answers %v, and Intend %v", permitErr, err)
	}
	verdict := p.model.Dispatch(m.asked)
	allowed := map[bool]string{false: "effect", true: "effect again"}
	got, want = allowed[resumed], cmp.Or(verdict.Refusal, allowed[verdict.Retry])
	decided := &basis.Transition
	if refusal, refused := errors.AsType[*machinetest.Refusal](err); refused {
		got, decided, err = string(refusal.Code), refusal.Transition, nil
	} else if err == nil && basis.Enforced == p.model.Outline(m.order.Episode).Shadow {
		err = check.Violated("the permission says %t to whether it is enforced", basis.Enforced)
	}
	if err == nil && got == want && hasTransition(want) {
		err = differs("the slot's transition", decided, transitionOf(p.model, m.order.Slot))
	}
	return got, want, err
}

func (p pair) settle(m *move) (got, want string, err error) {
	result := wire.Result{Episode: m.order.Episode, Visit: m.order.Visit, Role: m.order.Role, Ending: m.ending(), Resolved: m.Do == Resolve}
	switch err = p.machine.Settle(result); {
	case err == nil:
		got = "ok"
	case errors.Is(err, machinetest.ErrNoIntent):
		got, err = "not dispatched", nil
	case errors.Is(err, machinetest.ErrSettled):
		got, err = "settled", nil
	}
	return got, predictSettling(p.model, m.Step, m.asked.Slot), err
}

func differs[T any](what string, got, want T) error {
	if reflect.DeepEqual(got, want) {
		return nil
	}
	return check.Violated("%s is %.900s for the machine, and %.900s for the oracle", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}

func compareEntries(written []storage.Entry, due []oracle.Record, sent message) error {
	var got, want []string
	for _, entry := range written {
		got = append(got, string(entry.Data(nil)), string(entry.Payload))
	}
	for _, record := range due {
		expected := sent.record(record)
		want = append(want, string(expected.Data), string(expected.Payload))
	}
	return differs("what the log gained", got, want)
}

func (p pair) compareEpisodes() error {
	for _, episode := range p.model.Opened() {
		got, err := p.machine.View(episode)
		if err != nil {
			return check.Violated("the machine cannot show %s: %v", episode, err)
		}
		for i := range got.Dispatches {
			got.Dispatches[i].Intent.Transactional = false // Only the log shows the oracle's.
		}
		if err := differs("the episode "+episode, got, viewOf(p.model, episode)); err != nil {
			return err
		}
	}
	return nil
}

// viewOf is an episode as the oracle has it, in the machine's terms.
func viewOf(model *oracle.Consumer, episode string) machinetest.View {
	s, _ := statusOf(model, episode)
	v := machinetest.View{
		Roles: s.Roles, Visits: s.Visits, Frontier: s.Frontier, Closed: s.Closed, Admission: s.Admission, Shadow: s.Shadow,
		Requests: s.Requests, Receipts: s.Receipts, Missing: s.Missing, Transitions: s.Transitions,
	}
	for _, role := range s.Roles {
		standing := s.Ledger[role]
		v.Evidence, v.Ceilings = append(v.Evidence, wire.Evidence{R: standing.R, S: standing.S}), append(v.Ceilings, standing.Ceiling)
	}
	for _, a := range s.Approvals {
		v.Approvals = append(v.Approvals, machinetest.Approved(a))
	}
	for _, d := range s.Dispatches {
		dispatched := machinetest.Dispatched{Intent: wire.Intent{Episode: episode, Visit: d.Visit, Role: d.Role, Sink: d.Sink, Enforced: d.Enforced}}
		if d.State != "indeterminate" {
			dispatched.Result = wire.Result{Episode: episode, Visit: d.Visit, Role: d.Role, Ending: wire.Ending(d.State), Resolved: d.Resolved}
		}
		v.Dispatches = append(v.Dispatches, dispatched)
	}
	return v
}

// compareFollower requires that a machine which reads the log on from an earlier state arrives in the same one.
func (p pair) compareFollower(follower *machinetest.Machine, digest machinetest.Digest) error {
	err := follower.Follow(p.machine.Log)
	for _, episode := range p.model.Opened() {
		_, viewErr := follower.View(episode)
		err = errors.Join(err, viewErr)
	}
	if err != nil {
		return check.Violated("the log cannot be read back: %v", err)
	}
	if follower.Digest() != digest {
		return check.Violated("a machine that reads the log back is in another state than the one that wrote it")
	}
	return nil
}

// compareRestarts does the same for a new machine, and for one that starts from a seal, which keeps only the latest provisioning.
func (p pair) compareRestarts(identity storage.Identity, digest machinetest.Digest) error {
	sealed := machinetest.New(access.Key{}, identity)
	sealed.Log = p.machine.Log
	if err := sealed.Resume(p.machine.Head(), p.machine.Provisioning()); err != nil {
		return check.Violated("the machine's provisioning cannot be read back: %v", err)
	}
	return cmp.Or(p.compareFollower(machinetest.New(access.Key{}, identity), digest), p.compareFollower(sealed, digest))
}

// compareAuditor requires that a machine which is given the first of a move's records, as an audit gives it, writes them all again.
// It must first refuse that record with a payload that is cut short.
func compareAuditor(auditor *machinetest.Machine, written []storage.Entry, first *wire.Message) (err error) {
	switch body := first.Body.(type) {
	case *wire.Closure:
		err = auditor.Close(body.Episode)
	case *wire.Intent:
		err = auditor.Reintend(body)
	case *wire.Result:
		err = auditor.Settle(*body)
	default:
		if cut := written[0].Record(); len(cut.Payload) > 0 && body.Kind() != wire.KindSeries {
			cut.Payload = cut.Payload[:len(cut.Payload)-1]
			if answer, _ := auditor.Submit(auditor.PrepareRecord(first, cut)); answer.Reason != wire.PayloadMismatch {
				return check.Violated("an audit answers %s to the step's record with another payload", answer)
			}
		}
		_, err = auditor.Submit(auditor.PrepareRecord(first, written[0].Record()))
	}
	same := func(a, b storage.Entry) bool { return a.Chain == b.Chain && bytes.Equal(a.Note, b.Note) }
	if err != nil || !slices.EqualFunc(auditor.Commit(), written, same) {
		return check.Violated("an audit does not write the step's records again (error: %v)", err)
	}
	return nil
}
