package dispatch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// custom is a sink of either kind.
type custom struct {
	dispatch.Sink
	transactional bool
}

func (c custom) Transactional() bool { return c.transactional }

// ways has each way to an effect. Each calls effect at the moment when that may start.
func ways(t *testing.T, s *storetest.Site, effect func(dispatch.Effect)) []func(dispatch.Command) error {
	sink := dispatch.Func("sink", func(_ context.Context, e dispatch.Effect) error {
		effect(e)
		return nil
	})
	return []func(dispatch.Command) error{
		func(c dispatch.Command) error { return storetest.Err(s.Dispatcher.Dispatch(t.Context(), c, sink)) },
		func(c dispatch.Command) error {
			return storetest.Err(s.Dispatcher.Dispatch(t.Context(), c, custom{sink, true}))
		},
		func(c dispatch.Command) error {
			e, err := s.Dispatcher.Claim(t.Context(), c, "executor")
			if err == nil {
				effect(e)
			}
			return err
		},
	}
}

func never(t *testing.T) func(dispatch.Effect) {
	return func(e dispatch.Effect) { t.Errorf("there is an effect for %v", e.Slot) }
}

func TestEveryEffectFollowsItsIntentOnDiskAndHasTheCheckedBytes(t *testing.T) {
	s := storetest.InMemory(t)
	positions, effects := s.Episode("e", 6), 0
	all := ways(t, s, func(e dispatch.Effect) {
		s.RequirePublished()
		require.Equal(t, consumer.Indeterminate, state(t, s, positions[effects]))
		require.Equal(t, dispatch.Effect{
			Command: positions[effects].Command(), Audience: s.Audience, Transition: s.StatusOf("e").Transitions[effects], Enforced: true,
		}, e)
		effects++
	})
	for i, p := range positions {
		c := p.Command()
		c.Payload = bytes.Clone(c.Payload)
		s.At("View 1", func() { clear(c.Payload) })
		require.NoError(t, all[i%len(all)](c))
	}
	require.Equal(t, len(positions), effects)
}

func TestARetryPutsItsIntentOnDiskBeforeItsEffect(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	for range 2 {
		s.FailAt("Sync 1")
		storetest.RequireRefusal(t, transact(t, s, p), dispatch.Unpublished)
	}
	require.NoError(t, storetest.Err(s.Dispatcher.Dispatch(t.Context(), p.Command(), hooked{Sink: &scripted{t, []error{nil}}, before: s.RequirePublished})))
}

func TestACommandThatIsNearlyTheAdmittedOneIsRefused(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	for _, way := range ways(t, s, never(t)) {
		for _, alter := range []func(string) string{
			strings.ToUpper, func(x string) string { return x + " " }, func(x string) string { return " " + x },
			func(x string) string { return x + "\n" }, func(x string) string { return x[:len(x)-1] }, func(string) string { return "" },
		} {
			operation, resource, payload, episode, role := p.Command(), p.Command(), p.Command(), p.Command(), p.Command()
			operation.Operation, resource.Resource = alter(operation.Operation), alter(resource.Resource)
			payload.Payload = []byte(alter(string(p.Payload)))
			episode.Slot.Episode, role.Slot.Role = alter(p.Episode), alter(p.Role)
			for _, c := range []dispatch.Command{operation, resource, payload} {
				storetest.RequireRefusal(t, way(c), dispatch.CommandMismatch)
			}
			for _, c := range []dispatch.Command{episode, role} {
				storetest.RequireRefusal(t, way(c), dispatch.NotAdmitted)
			}
		}
	}
}

func requireWithheldAsItWas(t *testing.T, s *storetest.Site) {
	t.Helper()
	positions := s.Episode("e", 4)
	for round := range 2 {
		fresh, begun := positions[2*round], positions[2*round+1]
		require.ErrorIs(t, transact(t, s, begun, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
		s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
		before := s.Last()
		for _, way := range ways(t, s, never(t)) {
			storetest.RequireError(t, way(fresh.Command()), consumer.ErrWithheld, "a reason")
		}
		require.ErrorIs(t, transact(t, s, begun), consumer.ErrWithheld)
		require.Equal(t, before, s.Last())
		require.NoError(t, s.Dispatcher.Report(t.Context(), begun.Slot, wire.Done))
		require.NoError(t, s.Release(t.Context()))
		require.NoError(t, s.Claim(fresh))
	}
}

func TestAStoreThatWithholdsLeavesEverySlotAsItWas(t *testing.T) {
	requireWithheldAsItWas(t, storetest.OnDisk(t))
}

func TestANodeThatWithholdsLeavesEverySlotAsItWas(t *testing.T) {
	requireWithheldAsItWas(t, storetest.OnNode(t))
}

func TestWithholdingThatBeginsAsAnIntentIsPublishedStopsEveryEffect(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 3)
	for i, way := range ways(t, s, never(t)) {
		s.At("Lock 2", func() { s.Write(s.Path("archive.jsonl.withheld"), "a reason\n") })
		storetest.RequireRefusal(t, way(positions[i].Command()), dispatch.Unpublished, "a reason")
		require.Equal(t, []string{"failed", consumer.Indeterminate, "failed"}[i], state(t, s, positions[i]))
		require.NoError(t, s.Release(t.Context()))
	}
}

func TestASinksAnswerDecidesTheSlot(t *testing.T) {
	s := storetest.InMemory(t)
	for i, c := range []struct {
		answer    error
		cancelled bool
		state     string
	}{
		{nil, true, "done"},
		{storetest.ErrFault, false, "failed"},
		{context.Canceled, false, "failed"},
		{context.DeadlineExceeded, false, "failed"},
		{context.Canceled, true, consumer.Indeterminate},
		{fmt.Errorf("wrapped: %w", dispatch.ErrIndeterminate), false, consumer.Indeterminate},
		{errors.Join(dispatch.ErrApplied, dispatch.ErrIndeterminate), false, consumer.Indeterminate},
		{fmt.Errorf("wrapped: %w", dispatch.ErrApplied), false, "done"},
		{dispatch.ErrApplied, true, "done"},
	} {
		for kind, p := range s.Episode(fmt.Sprint("e", i), 2) {
			ctx, cancel := context.WithCancel(t.Context())
			sink := custom{dispatch.Func("sink", func(given context.Context, _ dispatch.Effect) error {
				if c.cancelled {
					cancel()
					require.Error(t, given.Err(), "the sink has the caller's context")
				}
				return c.answer
			}), kind == 1}
			effect, err := s.Dispatcher.Dispatch(ctx, p.Command(), sink)
			cancel()
			require.Equal(t, c.state, state(t, s, p), "after %v", c.answer)
			require.Equal(t, p.Slot, effect.Slot)
			require.Equal(t, c.state == consumer.Indeterminate, errors.Is(err, dispatch.ErrIndeterminate), "%v", err)
			if c.state == "done" && c.answer != nil {
				storetest.RequireRefusal(t, err, dispatch.Duplicate)
			} else {
				require.ErrorIs(t, err, c.answer)
			}
			if c.state != consumer.Indeterminate {
				storetest.RequireRefusal(t, storetest.Err(s.Dispatcher.Dispatch(t.Context(), p.Command(), sink)), dispatch.Duplicate, "dispatched before")
			}
		}
	}
}

func TestASinkThatRunsOutOfTimeIsIndeterminate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		p := s.Episode("e", 1)[0]
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := s.Dispatcher.Dispatch(ctx, p.Command(), dispatch.Func("sink", func(ctx context.Context, _ dispatch.Effect) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		require.ErrorIs(t, err, dispatch.ErrIndeterminate)
		require.Equal(t, consumer.Indeterminate, state(t, s, p))
	})
}

func TestOnlyTheSameTransactionalSinkIsAskedAgainAndOnlyUnderItsGrant(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	for range 3 {
		require.ErrorIs(t, transact(t, s, p, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
	}
	for _, name := range []string{"Scripted", "scripted ", "scripte", "scripted2"} {
		_, err := s.Dispatcher.Dispatch(t.Context(), p.Command(), custom{target.Idle(name), true})
		storetest.RequireRefusal(t, err, dispatch.Indeterminate)
	}
	storetest.RequireRefusal(t, storetest.Err(s.Dispatcher.Claim(t.Context(), p.Command(), "scripted")), dispatch.Indeterminate)
	s.Revoke()
	storetest.RequireRefusal(t, transact(t, s, p), dispatch.Revoked)
	s.Install(s.Grants(3))
	require.NoError(t, transact(t, s, p, nil))
	require.Equal(t, "done", state(t, s, p))
}

func TestAResultIsFinalWhoeverGivesIt(t *testing.T) {
	s := storetest.InMemory(t)
	settlers := []func(wire.Slot, wire.Ending) error{
		func(slot wire.Slot, e wire.Ending) error { return s.Dispatcher.Report(t.Context(), slot, e) },
		func(slot wire.Slot, e wire.Ending) error { return dispatch.Resolve(t.Context(), s.Store, slot, e) },
	}
	endings := []wire.Ending{wire.Done, wire.Failed}
	for i, p := range s.Episode("e", 4) {
		settle, ending := settlers[i/2], endings[i%2]
		require.ErrorIs(t, settle(p.Slot, ending), dispatch.ErrNotDispatched)
		require.NoError(t, s.Claim(p))
		for _, wrong := range []wire.Ending{"", "Done", "FAILED", "done ", consumer.Indeterminate} {
			require.ErrorContains(t, settle(p.Slot, wrong), "not as")
		}
		require.NoError(t, settle(p.Slot, ending))
		last := s.Last()
		for _, again := range settlers {
			require.NoError(t, again(p.Slot, ending))
			require.ErrorIs(t, again(p.Slot, endings[1-i%2]), dispatch.ErrSettled)
		}
		require.Equal(t, last, s.Last())
		require.Equal(t, consumer.Dispatch{Visit: i, Role: "a", Sink: "executor", State: string(ending), Enforced: true, Resolved: i >= 2}, s.StatusOf("e").Dispatches[i])
	}
}

func TestASinksNameIsUpTo256PrintableCharactersAndIsKeptAsItIs(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Episode("e", 3)
	for _, name := range []string{"", strings.Repeat("x", 257), "a\n", "\ta", "a\x00b", "\x1f", "\x7f", "é", "\xff"} {
		require.ErrorIs(t, storetest.Err(s.Dispatcher.Claim(t.Context(), positions[0].Command(), name)), dispatch.ErrSinkName, "%q", name)
		require.ErrorIs(t, storetest.Err(s.Dispatcher.Dispatch(t.Context(), positions[0].Command(), target.Idle(name))), dispatch.ErrSinkName, "%q", name)
	}
	var printable []byte
	for c := byte(' '); c <= '~'; c++ {
		printable = append(printable, c)
	}
	for i, name := range []string{" ", string(printable), strings.Repeat(`"`, 256)} {
		require.NoError(t, storetest.Err(s.Dispatcher.Claim(t.Context(), positions[i].Command(), name)))
		s.Restart()
		require.Equal(t, name, s.StatusOf("e").Dispatches[i].Sink)
	}
}

func TestIntegersTellEffectsApartByEachPartOfTheirIdentityAndByNothingElse(t *testing.T) {
	s := storetest.New(t)
	sink := integers(t, s, map[string]int64{"a": 0, "A": 5, "ab": 6})
	var want []dispatch.Command
	for _, alter := range []func(*dispatch.Effect){
		func(*dispatch.Effect) {},
		func(e *dispatch.Effect) { e.Slot.Visit = 0 },
		func(e *dispatch.Effect) { e.Slot.Role = "Role" },
		func(e *dispatch.Effect) { e.Slot.Episode = "E" },
		func(e *dispatch.Effect) { e.Audience = "Audience" },
	} {
		effect, twin := integerEffect(1, "add", "a", 1), integerEffect(1, "assign", "ab", 9)
		alter(&effect)
		alter(&twin)
		require.NoError(t, sink.Apply(t.Context(), effect))
		require.ErrorIs(t, sink.Apply(t.Context(), twin), dispatch.ErrApplied)
		want = append(want, effect.Command)
	}
	require.Equal(t, want, storetest.Must(sink.Applied(t.Context())))
	for resource, value := range map[string]int64{"a": 5, "A": 5, "ab": 6} {
		require.Equal(t, value, storetest.Must(sink.Value(t.Context(), resource)), resource)
	}
	require.EqualValues(t, 0o600, storetest.Must(os.Stat(s.Beside("sink.db"))).Mode())
	require.NotEqual(t, sink.Name(), integers(t, storetest.New(t), nil).Name())
}

func TestIntegersTakeNoNearMiss(t *testing.T) {
	sink := integers(t, storetest.New(t), map[string]int64{"a": 0})
	effect := integerEffect(0, "add", "a", 0)
	for _, members := range []string{`"ADD","resource":"a","value":1`, `"add","resource":"A","value":1`, `"add","resource":"a ","value":1`,
		`"add","resource":"a","value":"1"`, `"add","resource":"a","value":1e2`, `"add","resource":"a","value":1.0`,
		`"add","resource":"a","value":null`, `"add","resource":"a","value":9223372036854775808`} {
		effect.Payload = []byte(`{"operation":` + members + `}`)
		require.ErrorContains(t, sink.Apply(t.Context(), effect), "cannot carry out", members)
	}
	require.ErrorContains(t, sink.Apply(t.Context(), integerEffect(0, "Add", "a", 1)), "neither add nor assign")
	effect.Payload = []byte(`{"other":[1],"value":3,"resource":"a","operation":"add"}`)
	require.NoError(t, sink.Apply(t.Context(), effect))
	require.EqualValues(t, 3, storetest.Must(sink.Value(t.Context(), "a")))
}

func TestAClaimIsReportedThroughAnyHandleAndItsRefusalIsNoIndeterminateEffect(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	require.NoError(t, s.Claim(p))
	for _, way := range ways(t, s, never(t)) {
		storetest.RequireRefusal(t, way(p.Command()), dispatch.Indeterminate)
		require.NotErrorIs(t, way(p.Command()), dispatch.ErrIndeterminate)
	}
	require.NoError(t, s.Another().Dispatcher.Report(t.Context(), p.Slot, wire.Done))
	require.NotErrorIs(t, s.Dispatch(p), dispatch.ErrApplied)
}

func TestAnEffectThatTheOperatorHasEndedOtherwiseIsNoSuccess(t *testing.T) {
	s := storetest.InMemory(t)
	for i, p := range s.Episode("e", 2) {
		err := ways(t, s, func(dispatch.Effect) { require.NoError(t, dispatch.Resolve(t.Context(), s.Store, p.Slot, wire.Failed)) })[i](p.Command())
		require.ErrorIs(t, err, dispatch.ErrIndeterminate)
		require.ErrorIs(t, err, dispatch.ErrSettled)
	}
}

func TestADispatchWaitsForASinkThatOutlastsItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		p := s.Episode("e", 1)[0]
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, storetest.Err(s.Dispatcher.Dispatch(ctx, p.Command(), dispatch.Func("sink", func(context.Context, dispatch.Effect) error {
			time.Sleep(time.Hour)
			return nil
		}))))
		require.Equal(t, "done", state(t, s, p))
	})
}
