package bridge

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// behind starts the real code, and hands out only what wrap makes of it.
func behind(wrap func(target.Target) target.Target) target.Start {
	return func(ctx context.Context, dir string, root *wire.PublicKey, audience string) (target.Target, error) {
		started, err := target.OnDisk(ctx, dir, root, audience)
		return wrap(started), err
	}
}

// bare is a target with no ability beyond the interface, as one in another process is.
type bare struct{ target.Target }

// answering is a target that gives another answer in place of each rejection.
type answering struct {
	target.Target
	instead wire.Answer
}

func (a answering) Submit(ctx context.Context, envelope, payload []byte) (wire.Answer, error) {
	answer, err := a.Target.Submit(ctx, envelope, payload)
	if answer.Outcome == wire.Rejected {
		return a.instead, err
	}
	return answer, err
}

func TestRecordedAttacks(t *testing.T) {
	attacks, err := RecordedAttacks(os.DirFS(checkout))
	require.NoError(t, err)

	t.Run("the real code stops each as the table says", func(t *testing.T) {
		var unable []string
		for _, attack := range attacks {
			if err := attack.Play(t.Context(), target.OnDisk); err != nil {
				t.Errorf("%s: %v", attack.ID, err)
			}
			err := attack.Play(t.Context(), behind(func(inner target.Target) target.Target { return bare{inner} }))
			if errors.Is(err, target.ErrUnable) {
				unable = append(unable, attack.ID)
			} else if err != nil {
				t.Errorf("%s on a bare target: %v", attack.ID, err)
			}
		}
		if want := []string{"immutable-use", "sink-deduplication"}; !slices.Equal(unable, want) {
			t.Errorf("a bare target cannot play %q, want %q", unable, want)
		}
	})

	t.Run("a target that answers otherwise is in breach", func(t *testing.T) {
		forgery := attacks[slices.IndexFunc(attacks, func(a Recorded) bool { return a.ID == "request-signature" })]
		for stoppedBy, instead := range map[string]wire.Answer{
			"malformed": {Outcome: wire.Rejected, Reason: wire.Malformed},
			"":          {Outcome: wire.Admitted},
		} {
			err := forgery.Play(t.Context(), behind(func(inner target.Target) target.Target { return answering{inner, instead} }))
			if breach, ok := errors.AsType[*Breach](err); !ok || breach.StoppedBy != stoppedBy || breach.Expected != "bad_signature" {
				t.Errorf("want a breach with %q, got %v", stoppedBy, err)
			}
		}
	})
}
