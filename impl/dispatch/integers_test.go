package dispatch_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
)

func integers(t *testing.T, s *storetest.Site, initial map[string]int64) *dispatch.Integers {
	t.Helper()
	sink, err := dispatch.OpenIntegers(s.Beside("sink.db"), initial)
	require.NoError(t, err)
	s.OnStop(sink.Close)
	return sink
}

func integerEffect(visit int, operation, resource string, value int64) dispatch.Effect {
	return dispatch.Effect{Audience: "audience", Command: dispatch.Command{
		Slot: wire.Slot{Episode: "e", Visit: visit, Role: "role"}, Operation: operation, Resource: resource,
		Payload: fmt.Appendf(nil, `{"operation":%q,"resource":%q,"value":%d}`, operation, resource, value),
	}}
}

func TestIntegersDoExactlyWhatACommandSaysOnce(t *testing.T) {
	s := storetest.New(t)
	sink := integers(t, s, map[string]int64{"a": 10})
	var want []dispatch.Command
	for visit, c := range []struct {
		operation    string
		value, after int64
	}{{"add", 7, 17}, {"add", 0, 17}, {"add", -20, -3}, {"assign", 5, 5}, {"add", math.MaxInt64 - 5, math.MaxInt64}} {
		effect := integerEffect(visit, c.operation, "a", c.value)
		require.NoError(t, sink.Apply(t.Context(), effect))
		require.Equal(t, dispatch.ErrApplied, sink.Apply(t.Context(), effect), "the second answer")
		require.Equal(t, c.after, storetest.Must(sink.Value(t.Context(), "a")), "the value")
		want = append(want, effect.Command)
	}
	require.Equal(t, want, storetest.Must(sink.Applied(t.Context())), "the commands")
	other := integerEffect(0, "assign", "a", 0)
	other.Audience = "another"
	require.NoError(t, sink.Apply(t.Context(), other))
}

func TestIntegersRefuseWhatTheyCannotDoExactly(t *testing.T) {
	s := storetest.New(t)
	sink := integers(t, s, map[string]int64{"a": 10, "low": -10})
	with := func(payload string) dispatch.Effect {
		effect := integerEffect(0, "add", "a", 0)
		effect.Payload = []byte(payload)
		return effect
	}
	for _, c := range []struct {
		effect dispatch.Effect
		says   string
	}{
		{with(``), "the payload: "},
		{with(`secret`), "the payload: "},
		{with(`{"operation":"add","resource":"a","value":"secret"}`), "no 64-bit integer"},
		{with(`[]`), "the payload: "},
		{with(`{"operation":"add","resource":"a","value":7,"value":99}`), "the payload: "},
		{with(`{"operation":"add","resource":"a"}`), "no 64-bit integer"},
		{with(`{"operation":"add","resource":"a","Value":7}`), "no 64-bit integer"},
		{with(`{"operation":"assign","resource":"a","value":1}`), "not the command's"},
		{with(`{"operation":"add","resource":"b","value":1}`), "not the command's"},
		{with(`{"operation":"add","resource":"a","value":1.5}`), "no 64-bit integer"},
		{integerEffect(0, "divide", "a", 1), "neither add nor assign"},
		{integerEffect(0, "add", "c", 1), `no resource "c"`},
		{integerEffect(0, "add", "c", 0), `no resource "c"`},
		{integerEffect(0, "assign", "c", 1), `no resource "c"`},
		{integerEffect(0, "add", "a", math.MaxInt64), "does not fit"},
		{integerEffect(0, "add", "low", math.MinInt64), "does not fit"},
	} {
		err := sink.Apply(t.Context(), c.effect)
		require.ErrorContains(t, err, c.says)
		storetest.RequireNoSecret(t, err.Error())
		require.NotErrorIs(t, err, dispatch.ErrIndeterminate)
	}
	require.Empty(t, storetest.Must(sink.Applied(t.Context())), "the commands")
}

func TestIntegersKeepTheirValuesAndNameWhenOpenedAgain(t *testing.T) {
	s := storetest.New(t)
	first := integers(t, s, map[string]int64{"a": 1})
	again := integers(t, s, map[string]int64{"a": 2, "b": 3})
	require.Equal(t, []int64{1, 3}, []int64{storetest.Must(again.Value(t.Context(), "a")), storetest.Must(again.Value(t.Context(), "b"))}, "the values")
	require.Equal(t, first.Name(), again.Name(), "the name")
	require.True(t, len(first.Name()) > len("integers-"), "the sink is %q", first.Name())
	require.True(t, first.Transactional(), "the sink is %q", first.Name())
	require.ErrorContains(t, storetest.Err(first.Value(t.Context(), "c")), `the resource "c"`)
	require.Equal(t, "sink.db sink.db-shm sink.db-wal", s.List(s.Parent), "the files")
	s.Execute(s.Beside("sink.db"), "PRAGMA user_version = 2")
	require.ErrorContains(t, storetest.Err(dispatch.OpenIntegers(s.Beside("sink.db"), nil)), "newer release")
	s.Execute(s.Beside("sink.db"), "PRAGMA user_version = 1")
	require.Equal(t, first.Name(), integers(t, s, nil).Name(), "A refusal leaves the file as it is.")
	require.NoError(t, first.Close())
	require.ErrorIs(t, first.Apply(t.Context(), integerEffect(0, "add", "a", 1)), dispatch.ErrIndeterminate)
}

func TestIntegersWithABrokenFileAreIndeterminate(t *testing.T) {
	s := storetest.New(t)
	sink := integers(t, s, map[string]int64{"a": 1})
	s.Execute(s.Beside("sink.db"), "DROP TABLE resources")
	storetest.RequireError(t, sink.Apply(t.Context(), integerEffect(0, "add", "a", 1)), dispatch.ErrIndeterminate, "no such table")
	require.Empty(t, storetest.Must(sink.Applied(t.Context())), "the commands")
	s.Execute(s.Beside("sink.db"), `DROP TABLE effects;
				CREATE TABLE effects AS SELECT '' episode, 'none' visit, '' role, '' operation, '' resource, '' payload`)
	for range 2 { // The first must not keep the sink's connection.
		require.ErrorContains(t, storetest.Err(sink.Applied(t.Context())), "visit")
	}
}

func TestIntegersReadDecimalNumbersOfSixtyFourBits(t *testing.T) {
	s := storetest.New(t)
	sink := integers(t, s, map[string]int64{"a": 0})
	require.Regexp(t, `^integers-[A-Z2-7]{26,}$`, sink.Name())
	for visit, c := range []struct {
		operation    string
		value, after int64
	}{{"add", 1, 1}, {"add", -1, 0}, {"assign", math.MinInt64, math.MinInt64}, {"add", math.MaxInt64, -1}} {
		require.NoError(t, sink.Apply(t.Context(), integerEffect(visit, c.operation, "a", c.value)))
		require.Equal(t, c.after, storetest.Must(sink.Value(t.Context(), "a")))
	}
	value, err := sink.Value(t.Context(), "A")
	require.Error(t, err)
	require.Zero(t, value)
}

func TestIntegersKeepEveryEffectAndTellAwkwardNamesApartAfterAMove(t *testing.T) {
	s := storetest.New(t)
	names := []string{"a", "a ", " a", "A", "a%", "a_", "ab", "a/b", "a'", "a#0", "1", "01", "1.0", strings.Repeat("x", 255), strings.Repeat("x", 256)}
	initial := map[string]int64{}
	for i, name := range names {
		initial[name] = int64(100 * i)
	}
	sink := integers(t, s, initial)
	var effects []dispatch.Effect
	var want []dispatch.Command
	for _, episode := range names {
		for _, role := range names {
			effect := integerEffect(63, "add", role, 1)
			effect.Slot.Episode, effect.Slot.Role = episode, role
			effect.Payload = fmt.Appendf(nil, " %s\n", effect.Payload)
			require.NoError(t, sink.Apply(t.Context(), effect))
			effects, want = append(effects, effect), append(want, effect.Command)
		}
	}
	s.Stop()
	path := s.Beside("moved ?mode=ro#%41.db")
	require.NoError(t, os.Rename(s.Beside("sink.db"), path))
	moved := storetest.Must(dispatch.OpenIntegers(path, map[string]int64{"a": 7}))
	s.OnStop(moved.Close)
	require.Equal(t, sink.Name(), moved.Name())
	require.NotEqual(t, sink.Name(), integers(t, s, nil).Name(), "A new file in the old place is another sink.")
	for _, effect := range effects {
		require.ErrorIs(t, moved.Apply(t.Context(), effect), dispatch.ErrApplied)
	}
	require.Equal(t, want, storetest.Must(moved.Applied(t.Context())))
	for name, value := range initial {
		require.Equal(t, value+int64(len(names)), storetest.Must(moved.Value(t.Context(), name)), name)
	}
}

func TestIntegersWhoseWriteFailsAreIndeterminateAndCanBeAskedAgain(t *testing.T) {
	s := storetest.New(t)
	sink, effect := integers(t, s, map[string]int64{"a": 1}), integerEffect(0, "add", "a", 1)
	for _, event := range []string{"INSERT ON effects", "UPDATE ON resources"} {
		s.Execute(s.Beside("sink.db"), "CREATE TRIGGER fault AFTER "+event+" BEGIN SELECT RAISE(FAIL, 'a fault'); END")
		require.ErrorIs(t, sink.Apply(t.Context(), effect), dispatch.ErrIndeterminate)
		s.Execute(s.Beside("sink.db"), "DROP TRIGGER fault")
	}
	require.NoError(t, sink.Apply(t.Context(), effect))
	require.EqualValues(t, 2, storetest.Must(sink.Value(t.Context(), "a")))
}
