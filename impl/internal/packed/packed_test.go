package packed_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/packed"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func TestARecordIsPackedAsTheSpecificationSays(t *testing.T) {
	first := storage.Entry{
		Sequence: 1 << 32, Index: 511, Kind: wire.KindRequest, Note: []byte("note"), Body: []byte("{}"),
		Episode: "e", Stream: 3, Chain: wire.Chain{1}, Signature: []byte("s"), Payload: []byte("p"), Time: 5,
	}
	require.Equal(t, "before"+"\x80\x80\x80\x80\x20\xfe\x07\x0erequest\x08note\x04{}"+"\x00\x01\x0cgrants\x00\x00",
		string(packed.Append([]byte("before"), first, storage.Entry{Index: -1, Kind: wire.KindGrants})))
}

func TestEntriesOfEverySizeAreReadBackAsCopies(t *testing.T) {
	entries := []storage.Entry{{}, {}, {Sequence: math.MaxInt64, Index: math.MinInt64}}
	for i := range 1100 {
		entries = append(entries, storage.Entry{Sequence: 1 << (i % 63), Index: int64(i), Kind: wire.KindCredit, Body: []byte{byte(i)}})
	}
	for _, size := range []int{63, 64, 1 << 13, 1 << 16, 1<<20 + 1} {
		field := bytes.Repeat([]byte{'\n'}, size)
		entries = append(entries, storage.Entry{Kind: wire.KindPlan, Body: field}, storage.Entry{Kind: wire.KindGrants, Note: field})
	}
	encoded := packed.Append(nil, entries...)
	read := packed.Entries(encoded)
	clear(encoded)
	require.Len(t, read, len(entries))
	for i, entry := range entries {
		require.Equal(t, entry, read[i], i)
	}
}
