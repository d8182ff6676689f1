package bridge

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/model/internal/trace"
)

// A real log, rewritten as steps and played with new keys, must give the same steps again.
func TestFromCodeToModelAndBack(t *testing.T) {
	models, err := load(os.DirFS(checkout))
	require.NoError(t, err)
	m := models[0]
	key, records := busyLog(t)
	log := abstract.Log{Root: abstract.KeyOf(key), Records: records}
	entries, err := log.Parse()
	require.NoError(t, err)
	there, err := abstract.Composed(m.parsed, abstract.RoleLists(entries)[0], log)
	require.NoError(t, err)
	moves, err := player.Read(m.Name, m.parsed, m.parsed, there.Steps)
	require.NoError(t, err)
	playback, back, err := m.playClean(t.Context(), script{Script: moves})
	require.NoError(t, err)
	if playback.Stop != nil {
		t.Fatal(playback.Stop)
	}
	if !slices.EqualFunc(there.Steps, back.Steps, func(a, b trace.Step) bool { return a.Rule == b.Rule }) {
		t.Errorf("the log has the steps\n%v\nand its replay\n%v", there.Steps, back.Steps)
	}
}
