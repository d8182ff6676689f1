package bridge

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/player"
)

// The clean code stands in for the mutant here, so no attack may count as replayed.
func TestAnAttackCountsOnlyIfItIsStoppedAsExpectedAndBreaksTheMutant(t *testing.T) {
	for expected, problem := range map[string]string{"revoked": "does not let the attack through", "not_permitted": `expects "not_permitted"`} {
		report, err := Run(t.Context(), checkout, Options{
			Only: []string{"current-grant"}, Expected: map[string]string{"current-grant": expected},
			Mutant: func(ctx context.Context, id string) ([]byte, error) { return Play(ctx, checkout, id) },
			Logs:   func(context.Context, func(*wire.PublicKey, []wire.Record)) error { return nil },
		})
		require.NoError(t, err)
		if err := report.Err(); err == nil || !strings.Contains(err.Error(), problem) || report.Attacks[0].StoppedBy != "revoked" {
			t.Errorf("expecting %s gives %v", expected, err)
		}
	}
}

// A witness stands in for an attack whose harm the player does not carry into the real messages.
func TestAnAttackThatDoesNoHarmIsNotBlamedOnTheCode(t *testing.T) {
	models, err := load(os.DirFS(checkout))
	require.NoError(t, err)
	m, err := find(mutantsOf(models), "current-grant")
	require.NoError(t, err)
	harmless, err := m.script(m.Base, "effect_can_happen")
	require.NoError(t, err)
	err = m.replay(t.Context(), harmless, Options{}, &Attack{})
	if lacks, ok := errors.AsType[*player.Inexpressible](err); !ok || !strings.Contains(lacks.What, m.lemma()) {
		t.Errorf("want the player to own up, got %v", err)
	}
}
