package archive

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// repeating is a log whose every record is the same entry.
type repeating struct {
	storage.Reader
	entry storage.Entry
}

func (l repeating) Records(_ context.Context, after, last int64, each func(wire.Record) error) (err error) {
	for l.entry.Sequence = after + 1; l.entry.Sequence <= last && err == nil; l.entry.Sequence++ {
		err = each(l.entry.Record())
	}
	return err
}

func TestAComparisonKeepsFewBytesInMemory(t *testing.T) {
	large := make([]byte, batchBytes/2)
	for _, entry := range []storage.Entry{{Body: large}, {Payload: large}} {
		c := comparison{log: repeating{entry: entry}}
		for entry.Sequence = range 6 {
			if err := c.add(t.Context(), entry); err != nil || len(c.batch) > 1 {
				t.Fatalf("it keeps %d records, and ends in %v", len(c.batch), err)
			}
		}
	}
}

// numbered is a log with a character for each record: a digit is its time, and "p" says that it was pruned.
type numbered struct {
	storage.Reader
	t     *testing.T
	times string
	asked int
}

func (l *numbered) Records(_ context.Context, after, last int64, each func(wire.Record) error) error {
	l.asked++
	require.LessOrEqual(l.t, l.asked, len(l.times)+1, "how often the log is asked")
	for next := after + 1; next <= last && next < int64(len(l.times)); next++ {
		if l.times[next] == 'p' {
			return storage.ErrPruned
		}
		entry := storage.Entry{Sequence: next, Time: int64(l.times[next] - '0')}
		if err := each(entry.Record()); err != nil {
			return err
		}
	}
	return nil
}

func TestAComparisonNamesTheFirstRecordThatDiffersAndWasNotPruned(t *testing.T) {
	for times, want := range map[string]string{
		"0000": "", "0pp0": "", "pppp": "", "1000": "record 0 ", "0001": "record 3 ", "0p10": "record 2 ", "ppp1": "record 3 ", "000": "record 3 ",
	} {
		c := comparison{log: &numbered{t: t, times: times}, times: true}
		for sequence := range int64(4) {
			require.NoError(t, c.add(t.Context(), storage.Entry{Sequence: sequence}))
		}
		if err := c.flush(t.Context()); want == "" {
			require.NoError(t, err, times)
		} else {
			require.ErrorIs(t, err, storage.ErrDamaged, times)
			require.ErrorContains(t, err, want, times)
		}
	}
}

func TestANodesComparisonLeavesTimesOut(t *testing.T) {
	c := comparison{log: &numbered{t: t, times: "1"}}
	require.NoError(t, c.add(t.Context(), storage.Entry{}))
	require.NoError(t, c.flush(t.Context()))
}

func TestTheSumOfAnEpisodeCoversAllThatAStoreLoadsBesideTheBody(t *testing.T) {
	for _, entry := range []storage.Entry{{Sequence: 1}, {Index: 1}, {Kind: wire.KindRequest}, {Note: []byte("x")}} {
		require.NotEqual(t, extend(0, storage.Entry{}), extend(0, entry), "%+v", entry)
	}
}
