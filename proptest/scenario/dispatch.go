package scenario

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

var dispatchFaults = []string{
	"other-payload", "other-operation", "other-resource", "lost-answer", "sink-fails", "no-archive", "altered-archive",
}

var errSink = errors.New("the sink failed")

// spy stands before a sink, and holds the dispatcher to what it promises at that moment.
type spy struct {
	dispatch.Sink
	run       *run
	fault     string
	buffer    []byte // the caller's
	called    bool
	violation error
}

func (s *spy) Apply(ctx context.Context, effect dispatch.Effect) error {
	s.called = true
	checked := bytes.Clone(s.buffer)
	clear(s.buffer)
	published, err := os.ReadFile(filepath.Join(s.run.dir, "archive.jsonl"))
	if err != nil {
		return err
	}
	intent := fmt.Appendf(nil, `"episode":%q,"role":%q,"sink":%q,"transactional":%t,"visit":%d}`,
		effect.Slot.Episode, effect.Slot.Role, s.Name(), s.Transactional(), effect.Slot.Visit)
	switch {
	case !bytes.Equal(effect.Payload, checked):
		s.violation = check.Violated("the caller changed its buffer after the check, and the sink got the changed bytes")
	case !bytes.Contains(published, intent):
		s.violation = check.Violated("the effect starts, and its intent is not in the archive")
	}
	if s.fault == "sink-fails" {
		return errSink
	}
	if err = s.Sink.Apply(ctx, effect); err == nil {
		s.run.effects[effect.Slot]++
	}
	if s.fault == "lost-answer" {
		return dispatch.ErrIndeterminate
	}
	return err
}

func (r *run) sink(transactional bool) (dispatch.Sink, error) {
	if !transactional {
		return dispatch.Func("external", func(context.Context, dispatch.Effect) error { return nil }), nil
	}
	var err error
	if r.integers == nil {
		resources := map[string]int64{}
		for _, role := range r.Roles {
			resources[role] = 0
		}
		r.integers, err = dispatch.OpenIntegers(filepath.Join(r.dir, "integers.db"), resources)
	}
	return r.integers, err
}

func (s Scenario) command(step Step) dispatch.Command {
	at := s.position(step)
	c := dispatch.Command{Slot: at.Slot, Operation: "add", Resource: at.Role, Payload: at.Payload}
	switch step.Fault {
	case "other-payload":
		c.Payload = bytes.Replace(c.Payload, []byte(":7,"), []byte(":99,"), 1)
	case "other-operation":
		c.Operation = "assign"
	case "other-resource":
		c.Resource = "vault"
	}
	return c
}

func order(c dispatch.Command, sink string, transactional bool) oracle.Command {
	return oracle.Command{
		Slot: oracle.Slot(c.Slot), Operation: c.Operation, Resource: c.Resource, PayloadDigest: string(wire.Sum(c.Payload)),
		Sink: sink, Transactional: transactional,
	}
}

func (r *run) dispatch(ctx context.Context, h *handle, step Step) error {
	sink, err := r.sink(step.Transactional)
	if err != nil {
		return err
	}
	command := r.command(step)
	asked := order(command, sink.Name(), step.Transactional)
	watched := &spy{Sink: sink, run: r, fault: step.Fault, buffer: command.Payload}
	var want string
	if spoiled := map[string]dispatch.Code{"no-archive": dispatch.Unpublished, "altered-archive": dispatch.Diverged}[step.Fault]; spoiled != "" {
		want = cmp.Or(r.model.Clone().Dispatch(asked).Refusal, string(spoiled))
		err = withSpoiledArchive(ctx, h, step.Fault, func(d *dispatch.Dispatcher) error {
			_, err := d.Dispatch(ctx, command, watched)
			return err
		})
	} else {
		want = r.model.Dispatch(asked).Refusal
		_, err = h.dispatcher.Dispatch(ctx, command, watched)
	}
	got := ""
	if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused && !watched.called {
		got = string(refusal.Code)
	} else if err != nil && !watched.called {
		return err
	}
	switch {
	case got != want:
		return check.Violated("the dispatcher's answer is %s, and the oracle's %s", cmp.Or(got, "to act"), cmp.Or(want, "to act"))
	case watched.violation != nil:
		return watched.violation
	case r.effects[command.Slot] > 1:
		return check.Violated("the slot has had %d effects (Proposition 4)", r.effects[command.Slot])
	}
	r.answer = cmp.Or(got, "effect")
	r.Reached.note(dispatches, r.answer)
	if got != "" || step.Fault == "lost-answer" {
		return nil
	}
	if step.Fault == "sink-fails" {
		return r.model.Finish(asked.Slot, string(wire.Failed))
	}
	return r.model.Finish(asked.Slot, string(wire.Done))
}

// withSpoiledArchive calls use with a new dispatcher while the archive cannot be written, or has a
// broken signature. Then it mends the archive.
func withSpoiledArchive(ctx context.Context, h *handle, fault string, use func(*dispatch.Dispatcher) error) error {
	path, err := archive.Publish(ctx, h.Store)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.Rename(path, path+".kept"); err != nil {
		return err
	}
	if fault == "no-archive" {
		err = os.Mkdir(path, 0o700)
	} else {
		err = os.WriteFile(path, bytes.Replace(text, []byte(`"signature":"`), []byte(`"signature":"00`), 1), 0o600)
	}
	if err != nil {
		return err
	}
	d := dispatch.New(h.Store)
	err = use(d)
	_ = d.Close() // it cannot publish to the spoiled archive
	return errors.Join(err, os.Remove(path), os.Rename(path+".kept", path))
}

func (r *run) resolve(ctx context.Context, h *handle, step Step) error {
	slot := r.position(step).Slot
	before := r.model.Execution(oracle.Slot(slot))
	err := dispatch.Resolve(ctx, h.Store, slot, wire.Done)
	if err != nil && !errors.Is(err, dispatch.ErrNotDispatched) && !errors.Is(err, dispatch.ErrSettled) {
		return err
	}
	if allowed := r.model.Resolve(oracle.Slot(slot), string(wire.Done)) == nil || before.Ending == string(wire.Done); allowed != (err == nil) {
		return check.Violated("resolving gives the error %v, and the oracle has %+v", err, before)
	}
	return nil
}

// checkEffects holds the transactional sink's own file to the effects that were seen.
func (r *run) checkEffects(ctx context.Context) error {
	if r.integers == nil {
		return nil
	}
	applied, err := r.integers.Applied(ctx)
	if err != nil {
		return err
	}
	for _, role := range r.Roles {
		own := slices.DeleteFunc(slices.Clone(applied), func(c dispatch.Command) bool { return c.Resource != role })
		value, err := r.integers.Value(ctx, role)
		if err != nil {
			return err
		}
		if value != 7*int64(len(own)) {
			return check.Violated("the resource %s is %d after %d additions of 7 (Proposition 4)", role, value, len(own))
		}
	}
	return nil
}
