package bridge

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// credulous answers that it has taken each message whose signature is bad.
type credulous struct{ target.Target }

func (c credulous) Submit(ctx context.Context, envelope, payload []byte) (wire.Answer, error) {
	answer, err := c.Target.Submit(ctx, envelope, payload)
	if answer.Reason == wire.BadSignature {
		answer = wire.Answer{Outcome: wire.Accepted}
	}
	return answer, err
}

func TestASignatureOnAnotherValueIsRefused(t *testing.T) {
	models, err := load(os.DirFS(checkout))
	require.NoError(t, err)
	approval := models[2]
	splices, err := approval.replaySplices(t.Context(), checkout, target.OnDisk)
	require.NoError(t, err)
	var refused []string
	for _, splice := range splices {
		if refused = append(refused, splice.Refused...); splice.Problem != "" {
			t.Errorf("%s: %s", splice.Mutant, splice.Problem)
		}
	}
	if got := strings.Join(refused, " "); got != "episode role visit payload_digest verdict" {
		t.Errorf("the refused fields are %s", got)
	}

	splices, err = approval.replaySplices(t.Context(), checkout, func(ctx context.Context, dir string, root *wire.PublicKey, audience string) (target.Target, error) {
		store, err := target.OnDisk(ctx, dir, root, audience)
		return credulous{store}, err
	})
	require.NoError(t, err)
	for _, splice := range splices {
		if !strings.Contains(splice.Problem, "is answered with accepted") {
			t.Errorf("%s passes on a store that ignores signatures: %q", splice.Mutant, splice.Problem)
		}
	}
}
