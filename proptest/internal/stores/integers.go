package stores

import (
	"errors"
	"fmt"
	"math"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
)

// Integers holds the paper's sink to doing exactly what a command says, once, or nothing.
func Integers() []check.Case {
	return []check.Case{
		script("commands", integerCommands),
		script("refusals", integerRefusals),
		script("reopened", func(s *site) {
			first := s.integers(map[string]int64{"a": 1})
			again := s.integers(map[string]int64{"a": 2, "b": 3})
			equal("the values", []int64{get(again.Value(s.ctx, "a")), get(again.Value(s.ctx, "b"))}, []int64{1, 3})
			equal("the name", again.Name(), first.Name())
			demand(len(first.Name()) > len("integers-") && first.Transactional(), "the sink is %q", first.Name())
			says(errorOf(first.Value(s.ctx, "c")), `the resource "c"`)
			equal("the files", names(s.root), "sink.db sink.db-shm sink.db-wal")
			execute(s.beside("sink.db"), "PRAGMA user_version = 2")
			says(errorOf(dispatch.OpenIntegers(s.beside("sink.db"), nil)), "newer release")
		}),
		script("broken", func(s *site) {
			sink := s.integers(map[string]int64{"a": 1})
			execute(s.beside("sink.db"), "DROP TABLE resources")
			fails(sink.Apply(s.ctx, integerEffect(0, "add", "a", 1)), dispatch.ErrIndeterminate, "no such table")
			equal("the commands", get(sink.Applied(s.ctx)), nil)
			execute(s.beside("sink.db"), `DROP TABLE effects;
				CREATE TABLE effects AS SELECT '' episode, 'none' visit, '' role, '' operation, '' resource, '' payload`)
			for range 2 { // The first must not keep the sink's connection.
				says(errorOf(sink.Applied(s.ctx)), "visit")
			}
		}),
	}
}

func (s *site) integers(initial map[string]int64) *dispatch.Integers {
	sink := get(dispatch.OpenIntegers(s.beside("sink.db"), initial))
	s.later(sink.Close)
	return sink
}

func integerEffect(visit int, operation, resource string, value int64) dispatch.Effect {
	return dispatch.Effect{Audience: "audience", Command: dispatch.Command{
		Slot: wire.Slot{Episode: "e", Visit: visit, Role: "role"}, Operation: operation, Resource: resource,
		Payload: fmt.Appendf(nil, `{"operation":%q,"resource":%q,"value":%d}`, operation, resource, value),
	}}
}

func integerCommands(s *site) {
	sink := s.integers(map[string]int64{"a": 10})
	var want []dispatch.Command
	for visit, c := range []struct {
		operation    string
		value, after int64
	}{{"add", 7, 17}, {"add", 0, 17}, {"add", -20, -3}, {"assign", 5, 5}, {"add", math.MaxInt64 - 5, math.MaxInt64}} {
		effect := integerEffect(visit, c.operation, "a", c.value)
		must(sink.Apply(s.ctx, effect))
		equal("the second answer", sink.Apply(s.ctx, effect), dispatch.ErrApplied)
		equal("the value", get(sink.Value(s.ctx, "a")), c.after)
		want = append(want, effect.Command)
	}
	equal("the commands", get(sink.Applied(s.ctx)), want)
	other := integerEffect(0, "assign", "a", 0)
	other.Audience = "another"
	must(sink.Apply(s.ctx, other))
}

func integerRefusals(s *site) {
	sink := s.integers(map[string]int64{"a": 10, "low": -10})
	with := func(payload string) dispatch.Effect {
		effect := integerEffect(0, "add", "a", 0)
		effect.Payload = []byte(payload)
		return effect
	}
	for _, c := range []struct {
		effect dispatch.Effect
		says   string
	}{
		{with(`[]`), "the payload: "},
		{with(`{"operation":"assign","resource":"a","value":1}`), "not the command's"},
		{with(`{"operation":"add","resource":"b","value":1}`), "not the command's"},
		{with(`{"operation":"add","resource":"a","value":1.5}`), "no 64-bit integer"},
		{integerEffect(0, "divide", "a", 1), "neither add nor assign"},
		{integerEffect(0, "add", "c", 1), `no resource "c"`},
		{integerEffect(0, "add", "a", math.MaxInt64), "does not fit"},
		{integerEffect(0, "add", "low", math.MinInt64), "does not fit"},
	} {
		err := sink.Apply(s.ctx, c.effect)
		says(err, c.says)
		demand(!errors.Is(err, dispatch.ErrIndeterminate), "a command that was refused is indeterminate: %v", err)
	}
	equal("the commands", get(sink.Applied(s.ctx)), nil)
}
