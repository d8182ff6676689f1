package relay

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func (r *recent) noteMany(n int) {
	for i := range n {
		r.note(strconv.Itoa(i), &work{Permit: Permit{Level: 1}})
	}
}

func TestTheLatest4096AnswersAboveLevel0AreRemembered(t *testing.T) {
	var r recent
	r.noteMany(4096)
	r.note("read", new(work))
	require.Len(t, r.byKey, 4096)
	require.NotNil(t, r.byKey["0"])

	for _, oldest := range []string{"0", "1", "2"} {
		r.note("after "+oldest, &work{Permit: Permit{Level: 3}})
		require.Len(t, r.byKey, 4096)
		require.Nil(t, r.byKey[oldest])
	}
}

func TestAnIDThatIsUsedAgainIsRememberedFromThen(t *testing.T) {
	var r recent
	r.noteMany(4096)
	again := &work{Permit: Permit{Level: 1}}
	r.note("0", again)
	require.Same(t, again, r.byKey["0"])
}
