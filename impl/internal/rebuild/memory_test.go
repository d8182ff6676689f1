package rebuild_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/internal/storetest"
)

// Once the scratch file is closed, only an episode that is in memory can be seen.
func TestOnlyTheLatestEpisodesStayInMemory(t *testing.T) {
	s := storetest.InMemory(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		s.Install(s.Plan(s.Compliant(name, 4, 0)))
	}
	s.Publish()
	r := rebuild.New(s.Identity(), s.Parent, 10)
	require.NoError(t, r.Read(t.Context(), strings.NewReader(s.ArchiveText())))
	require.NoError(t, storetest.Err(r.Machine().View("a")))
	require.NoError(t, r.Close())
	require.NoError(t, storetest.Err(r.Machine().View("d")))
	require.ErrorIs(t, storetest.Err(r.Machine().View("b")), os.ErrClosed)
}
