package gate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func TestLedgersWithOtherWindowsDifferAndEachSurvivesEncoding(t *testing.T) {
	var ledgers []Ledger
	marks := []mark{{}, {compliant: 1}, {violators: 1}, {0x80, 0x7f}}
	for _, first := range marks {
		for _, second := range marks {
			ledgers = append(ledgers, Ledger{recent: []mark{first, second}})
		}
	}
	for i, ledger := range ledgers {
		encoded, err := ledger.MarshalBinary()
		require.NoError(t, err)
		for j, other := range ledgers {
			read := other
			require.NoError(t, read.UnmarshalBinary(encoded))
			require.Equal(t, ledger, read)
			require.Equal(t, i == j, read.Equal(other), "%v and %v", ledger, other)
		}
	}
}

func TestEachAmountOfAnEncodedLedgerIsBoundedByItself(t *testing.T) {
	amounts := []uint64{0, limit + unit - 1, limit + unit, 1 << 63, 1<<64 - 1}
	for role := range wire.MaxRoles {
		for i, r := range amounts {
			for j, s := range amounts {
				var ledger Ledger
				ledger.r[role], ledger.s[role] = r, s
				encoded, err := ledger.MarshalBinary()
				require.NoError(t, err)
				require.Equal(t, i < 2 && j < 2, ledger.UnmarshalBinary(encoded) == nil, "r = %d, s = %d", r, s)
			}
		}
	}
}
