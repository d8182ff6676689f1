package rebuild

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// entries interleaves seven episodes, and is large enough to fill the spill's buffer.
func entries() (all []storage.Entry) {
	for i := range 200 {
		all = append(all, storage.Entry{
			Sequence: int64(i + 1), Time: int64(i), Episode: fmt.Sprint(i % 7), Kind: wire.KindRequest, Body: bytes.Repeat([]byte{byte(i)}, 1000),
		})
	}
	return all
}

func snapshotOf(start []byte, entries []storage.Entry) []byte {
	s := summary{changed: map[short]short{}}
	if start != nil {
		s.resume(start)
	}
	for _, e := range entries {
		s.add(e)
	}
	return s.snapshot(nil)
}

func TestASnapshotIsTheSameWhereverTheLastOneWasTaken(t *testing.T) {
	all := entries()
	whole := snapshotOf(nil, all)
	for cut := range all {
		if !bytes.Equal(snapshotOf(snapshotOf(nil, all[:cut]), all[cut:]), whole) {
			t.Errorf("it differs after a snapshot of %d entries", cut)
		}
	}
	if all[3], all[10] = all[10], all[3]; bytes.Equal(snapshotOf(nil, all), whole) {
		t.Error("it is the same for another order")
	}
}

func TestTheSpillGivesEachEpisodeBackInOrder(t *testing.T) {
	s := newSpill(t.TempDir())
	defer s.close() //nolint:errcheck // The file has no name, and is only read after this.
	for _, e := range entries() {
		if err := s.add(e); err != nil {
			t.Fatal(err)
		}
	}
	history, err := s.history("2")
	if err != nil || len(history) != 29 {
		t.Fatalf("it gives %d entries, %v", len(history), err)
	}
	for i, e := range history {
		if e.Sequence != int64(7*i+3) || e.Body[999] != byte(7*i+2) {
			t.Errorf("entry %d is record %d", i, e.Sequence)
		}
	}
}

func TestTheSpillLeavesOutEntriesOfNoEpisode(t *testing.T) {
	s := newSpill(t.TempDir())
	defer s.close() //nolint:errcheck // The file has no name, and is only read after this.
	require.NoError(t, s.add(storage.Entry{Sequence: 1, Kind: wire.KindGrants}))
	history, err := s.history("")
	require.NoError(t, err)
	require.Empty(t, history)
}
