package bridge

import (
	"context"
	"strings"
	"testing"

	"github.com/tac/tac/impl/wire"
)

// The clean code stands in for the mutant here, so no attack may count as replayed.
func TestAnAttackCountsOnlyIfItIsStoppedAsExpectedAndBreaksTheMutant(t *testing.T) {
	for expected, problem := range map[string]string{"revoked": "does not let the attack through", "not_permitted": `expects "not_permitted"`} {
		report, err := Run(t.Context(), checkout, Options{
			Only: []string{"current-grant"}, Expected: map[string]string{"current-grant": expected},
			Mutant: func(ctx context.Context, id string) ([]byte, error) { return Play(ctx, checkout, id) },
			Logs:   func(context.Context, func(*wire.PublicKey, []wire.Record)) error { return nil },
		})
		must(t, err)
		if err := report.Err(); err == nil || !strings.Contains(err.Error(), problem) || report.Attacks[0].StoppedBy != "revoked" {
			t.Errorf("expecting %s gives %v", expected, err)
		}
	}
}
