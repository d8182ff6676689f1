package archive

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/recovery"
)

// numbersOf returns the numbers of the records that a reader gives.
func numbersOf(t *testing.T, read reader) (numbers []int64) {
	t.Helper()
	require.NoError(t, read(func(r wire.Record) error {
		numbers = append(numbers, r.Sequence)
		return nil
	}))
	return numbers
}

// rows is a SQLite file with a character for each row: "." can be read, "p" was pruned, and "x" is damaged. If the last
// is damaged, nothing beyond it can be read either.
func rows(t *testing.T, states string) records {
	t.Helper()
	asked := 0
	return func(_ context.Context, after, _ int64, each func(wire.Record) error) error {
		asked++
		require.Less(t, asked, 100, "how often the file is asked")
		require.GreaterOrEqual(t, after, int64(-1))
		for next := after + 1; next < int64(len(states)); next++ {
			if err := map[byte]error{'p': storage.ErrPruned, 'x': storage.ErrDamaged}[states[next]]; err != nil {
				return err
			}
			if err := each(wire.Record{Sequence: next}); err != nil {
				return err
			}
		}
		if strings.HasSuffix(states, "x") {
			return storage.ErrDamaged
		}
		return nil
	}
}

func TestRowsAreFoundBeyondPrunedAndDamagedOnes(t *testing.T) {
	for states, want := range map[string][]int64{
		"...": {0, 1, 2}, "x..": {1, 2}, ".pppp.p.": {0, 5, 7}, ".xxx.x.": {0, 4, 6}, "...p..": {0, 1, 2, 4, 5}, "..x": {0, 1}, "x": nil,
	} {
		require.Equal(t, want, numbersOf(t, newSurvey(t.Context(), nil).readAround(rows(t, states), archivefile.Start)), states)
	}
}

func TestEachDamagedLineCountsAsTheRecordsThatItMayHaveBeen(t *testing.T) {
	junk, start := strings.Repeat("x", 97)+"\n", `{"sequence":?,"chain":"`
	for lines, want := range map[string][]int64{
		"": nil, "short\n": nil, junk: {0}, junk + junk: {0}, start + "\n" + start + start + "\n": {0, 1, 2},
		start + `{"seal":` + junk: nil, start + `"TAC-Seal-v1"` + junk: nil,
	} {
		require.Equal(t, want, numbersOf(t, func(each func(wire.Record) error) error {
			return newSurvey(t.Context(), nil).readLines(strings.NewReader(lines), new(text), each)
		}), lines)
	}
}

func TestALineWithTheLongestPayloadIsRead(t *testing.T) {
	line := archivefile.AppendLine(nil, wire.Record{Sequence: 7, Data: []byte(`{"closure":{"episode":"e"}}`), Payload: make([]byte, wire.MaxPayload)})
	require.Equal(t, []int64{7}, numbersOf(t, func(each func(wire.Record) error) error {
		return newSurvey(t.Context(), nil).readLines(bytes.NewReader(line), new(text), each)
	}))
}

func TestTheRowAfterAnyNumberOfPrunedOnesIsFound(t *testing.T) {
	for pruned := range int64(70) {
		file := rows(t, "."+strings.Repeat("p", int(pruned))+".p.")
		require.Equal(t, []int64{0, pruned + 1, pruned + 3}, numbersOf(t, newSurvey(t.Context(), nil).readAround(file, archivefile.Start)))
	}
}

func TestASpanGivesItsRecordsAndNoOthers(t *testing.T) {
	v := newSurvey(t.Context(), nil)
	require.NoError(t, v.add(recovery.Source{}, v.readAround(rows(t, "......"), archivefile.Start)))
	require.Equal(t, []int64{2, 3, 4}, numbersOf(t, func(each func(wire.Record) error) error {
		return v.read(recovery.Span{Place: recovery.Place{Index: 2}, Count: 3}, func(_ recovery.Place, r wire.Record) error { return each(r) })
	}))
}
