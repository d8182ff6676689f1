package dispatch_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// rig has one episode: visit 0 is decided, execute for role a and block for b; visit 1 has only a's pair.
type rig struct {
	*testing.T
	world      *target.World
	store      *consumer.Store
	dispatcher *dispatch.Dispatcher
	sink       *dispatch.Integers
	positions  []target.Position
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, world: target.NewWorld(wire.MLDSA44, "a", "b")}
	var err error
	r.store, err = r.world.Create(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	r.sink, err = dispatch.OpenIntegers(filepath.Join(t.TempDir(), "sink.db"), map[string]int64{"a": 10, "b": 10})
	require.NoError(t, err)
	r.dispatcher = dispatch.New(r.store)
	t.Cleanup(func() { _ = r.dispatcher.Close(); require.NoError(t, errors.Join(r.store.Close(), r.sink.Close())) })
	r.positions = r.world.Compliant("e", 2, 0)
	r.positions[1].Observation.Compliant = false
	require.NoError(t, target.Submit(t.Context(), r.store, target.Sign(r.world.Root, r.world.Plan(r.positions)), nil))
	require.NoError(t, r.world.Deliver(t.Context(), r.store, r.positions[:3]...))
	return r
}

func (r *rig) command(i int) dispatch.Command {
	p := r.positions[i]
	return dispatch.Command{Slot: p.Slot, Operation: "add", Resource: p.Role, Payload: target.Add(p.Role, 7)}
}

// expect dispatches c, and demands the refusal code ("" for none) and then the value of resource a.
func (r *rig) expect(c dispatch.Command, sink dispatch.Sink, code dispatch.Code, value int64) {
	r.Helper()
	_, err := r.dispatcher.Dispatch(r.Context(), c, sink)
	if refusal, ok := errors.AsType[*dispatch.Refusal](err); ok && refusal.Code != code || !ok && (err != nil || code != "") {
		r.Fatalf("want %q, got %v", code, err)
	}
	if got, err := r.sink.Value(r.Context(), "a"); err != nil || got != value {
		r.Fatalf("resource a is %d (%v), want %d", got, err, value)
	}
}

func (r *rig) state() string {
	status, err := r.store.Status(r.Context(), "e")
	require.NoError(r.T, err)
	return status.Dispatches[0].State
}

func TestOnlyTheAdmittedAndPermittedCommandRunsAndOnlyOnce(t *testing.T) {
	r := newRig(t)
	for _, alter := range []func(*dispatch.Command){
		func(c *dispatch.Command) { c.Payload = target.Add("a", 99) },
		func(c *dispatch.Command) { c.Operation = "assign" },
		func(c *dispatch.Command) { c.Resource = "b" },
	} {
		c := r.command(0)
		alter(&c)
		r.expect(c, r.sink, dispatch.CommandMismatch, 10)
	}
	r.expect(r.command(1), r.sink, dispatch.NotPermitted, 10)
	r.expect(r.command(2), r.sink, dispatch.Undecided, 10)
	r.expect(r.command(3), r.sink, dispatch.NotAdmitted, 10)
	r.expect(r.command(0), r.sink, "", 17)
	r.expect(r.command(0), r.sink, dispatch.Duplicate, 17)
}

// hooked runs code around a sink's Apply.
type hooked struct {
	dispatch.Sink
	before func()
	after  error
}

func (h hooked) Apply(ctx context.Context, e dispatch.Effect) error {
	if h.before != nil {
		h.before()
	}
	return errors.Join(h.Sink.Apply(ctx, e), h.after)
}

func TestTheEffectUsesTheBytesThatWereChecked(t *testing.T) {
	r := newRig(t)
	c := r.command(0)
	r.expect(c, hooked{Sink: r.sink, before: func() { c.Payload[len(c.Payload)-2] = '9' }}, "", 17)
}

func TestRevocationByAnotherHandleCountsAndOnlyTheVeryKeyRestoresIt(t *testing.T) {
	r := newRig(t)
	other, err := consumer.Open(r.store.Dir())
	require.NoError(t, err)
	defer other.Close()
	for i, revoke := range []func(*wire.Grants){
		func(g *wire.Grants) { g.Agents[0].Enabled = false },
		func(g *wire.Grants) { g.Agents[0].Resources = nil },
		func(g *wire.Grants) { g.Agents[0].PublicKey = target.NewKey(wire.MLDSA44).Public().Hex() },
		func(g *wire.Grants) { g.Observers[0].Enabled = false },
		func(g *wire.Grants) { g.Observers[0].Issuer = "another" },
		func(g *wire.Grants) { g.Observers = nil },
	} {
		grants := r.world.Grants(int64(2 + i))
		revoke(grants)
		require.NoError(t, target.Submit(t.Context(), other, target.Sign(r.world.Root, grants), nil))
		r.expect(r.command(0), r.sink, dispatch.Revoked, 10)
	}
	require.NoError(t, target.Submit(t.Context(), other, target.Sign(r.world.Root, r.world.Grants(99)), nil))
	r.expect(r.command(0), r.sink, "", 17)
}

func TestATransactionalSinkIsAskedAgainAndAppliesOnce(t *testing.T) {
	r := newRig(t)
	if _, err := r.dispatcher.Dispatch(t.Context(), r.command(0), hooked{Sink: r.sink, after: dispatch.ErrIndeterminate}); !errors.Is(err, dispatch.ErrIndeterminate) {
		t.Fatal(err)
	}
	r.expect(r.command(0), dispatch.Func(r.sink.Name(), r.sink.Apply), dispatch.Indeterminate, 17)
	r.expect(r.command(0), r.sink, dispatch.Duplicate, 17)
	if r.state() != "done" {
		t.Errorf("the slot is %s", r.state())
	}
}

func TestAClaimIsNeverRepeatedAndIsResolved(t *testing.T) {
	r := newRig(t)
	slot := r.positions[0].Slot
	if err := dispatch.Resolve(t.Context(), r.store, slot, wire.Done); !errors.Is(err, dispatch.ErrNotDispatched) {
		t.Fatal(err)
	}
	if _, err := r.dispatcher.Claim(t.Context(), r.command(0), "näme"); !errors.Is(err, dispatch.ErrSinkName) {
		t.Fatal(err)
	}
	_, err := r.dispatcher.Claim(t.Context(), r.command(0), r.sink.Name())
	require.NoError(t, err)
	r.expect(r.command(0), r.sink, dispatch.Indeterminate, 10)
	if r.state() != consumer.Indeterminate {
		t.Errorf("the slot is %s", r.state())
	}
	require.NoError(t, dispatch.Resolve(t.Context(), r.store, slot, wire.Failed))
	r.expect(r.command(0), r.sink, dispatch.Duplicate, 10)
	if err := r.dispatcher.Report(t.Context(), slot, wire.Done); !errors.Is(err, dispatch.ErrSettled) {
		t.Fatal(err)
	}
}

func TestConcurrentDispatchersCauseOneEffect(t *testing.T) {
	r := newRig(t)
	effects := make(chan dispatch.Effect, 8)
	sink := dispatch.Func("count", func(_ context.Context, e dispatch.Effect) error { effects <- e; return nil })
	var group sync.WaitGroup
	for range cap(effects) {
		store, err := consumer.Open(r.store.Dir())
		require.NoError(t, err)
		group.Go(func() {
			d := dispatch.New(store)
			_, err := d.Dispatch(t.Context(), r.command(0), sink)
			if refusal, ok := errors.AsType[*dispatch.Refusal](err); ok && (refusal.Code == dispatch.Duplicate || refusal.Code == dispatch.Indeterminate) {
				err = nil
			}
			if err := errors.Join(err, d.Close(), store.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if len(effects) != 1 {
		t.Fatalf("%d effects", len(effects))
	}
}

func TestNoEffectWithoutASoundArchive(t *testing.T) {
	r := newRig(t)
	path, err := archive.Publish(t.Context(), r.store)
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o700)))
	r.expect(r.command(0), r.sink, dispatch.Unpublished, 10)

	text[len(text)/2] ^= 1
	require.NoError(t, errors.Join(os.Remove(path), os.WriteFile(path, text, 0o600)))
	r.expect(r.command(0), r.sink, dispatch.Diverged, 10)

	require.NoError(t, os.Truncate(path, 700)) // a publication cut off in its second line
	r.expect(r.command(0), r.sink, "", 17)
}
