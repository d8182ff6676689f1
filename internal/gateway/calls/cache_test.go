package calls

import (
	"crypto/sha256"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

func (l *testLog) cache() []byte {
	l.t.Helper()
	cache, err := l.Encode()
	require.NoError(l.t, err)
	return cache
}

func TestACacheGivesTheIndexBack(t *testing.T) {
	l := logOf(t, supervised)
	l.visits(callOf("delete", "a"), violation, gate.Block)
	l.earns("bob", callOf("edit", "a"))
	l.denies(moveA)
	l.opens(writeA)
	l.opens(writeA)
	l.approves(writeB)
	l.visits(callOf("copy", "a"), clean, gate.Execute)
	l.grants(func(g *wire.Grants) { g.Approvers[1].Enabled = false })
	l.setsShadow(true)
	l.write(takeover("mcp#1"))
	l.write(receipt(l.requests(Payload([]byte("{}"), callOf("copy", "b"))), vetoed))
	l.requests(Payload([]byte("{}"), callOf("copy", "c")))
	l.write(binding(Series, l.next, "call", nil))
	require.Equal(t, l.Index, Decode(l.cache()))
}

func TestACacheOfAYoungLogGivesTheIndexBack(t *testing.T) {
	l := emptyLog(t)
	require.Equal(t, l.Index, Decode(l.cache()))
	l.write(usualGrants())
	require.Equal(t, l.Index, Decode(l.cache()))
}

func TestACacheThatIsMissingOrDamagedGivesANewIndex(t *testing.T) {
	cache := logOf(t, supervised).cache()
	changed := func(at int) []byte {
		other := slices.Clone(cache)
		other[at] ^= 1
		return other
	}
	inThePolicy := len(cache) - 1
	for string(cache[inThePolicy-8:inThePolicy]) != string(somePolicy[:8]) {
		inThePolicy--
	}
	for _, damaged := range [][]byte{nil, cache[:31], cache[:32], cache[:len(cache)-1], changed(0), changed(31), changed(inThePolicy), append(cache, 0)} {
		require.Equal(t, New(), Decode(damaged))
	}
}

func TestACacheOfAnotherReleaseGivesANewIndex(t *testing.T) {
	body := logOf(t, supervised).cache()[sha256.Size:]
	of := func(release string, body []byte) *Index {
		sum := sha256.Sum256(append([]byte(release), body...))
		return Decode(append(sum[:], body...))
	}
	require.True(t, of(cacheVersion, body).Supervised())
	require.Equal(t, New(), of("TAC calls 0", body))
	require.Equal(t, New(), of(cacheVersion, []byte("another encoding")))
}

func TestADenialAfterACacheWasReadStopsTheCallWhateverItsStateWas(t *testing.T) {
	for _, state := range []State{Waiting, Approved, Replaced} {
		l := logOf(t, supervised)
		slot := l.defers(writeA)
		if state == Approved {
			l.says("ann", wire.Approve, slot)
		}
		if state == Replaced {
			l.defers(writeA)
		}
		before := l.Index
		l.Index = Decode(l.cache())
		require.Equal(t, before, l.Index)
		require.Equal(t, state, l.stateOf(slot))
		l.says("ann", wire.Deny, slot)
		decidedBy(t, l.ask(writeA, 3), Denied, slot)
	}
}
