package experiment

import (
	"context"
	"encoding/hex"
	"errors"
	"os"

	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/target"
)

func (l *Lab) e2(ctx context.Context, r *Result) error {
	r.note("In every case the store's state must equal the oracle's after each step, and a receipt that is not accepted must write nothing.")
	worker, err := l.worker(ctx, "")
	if err != nil {
		return err
	}
	if err := errors.Join(r.runCases(ctx, "e2.yaml", four, false), r.concurrently(ctx, scenario.Receipt)); err != nil {
		return err
	}
	exits, err := each(ctx, four, func(ctx context.Context, algorithm wire.Algorithm) (string, error) {
		return trial.ExitBeforeCommit.Run(ctx, worker, algorithm)
	})
	if err != nil {
		return err
	}
	measure(r, "after a hard exit before commit, and two more tries", agreed(exits))
	return errors.Join(r.falseReport(ctx), r.rfcVector(), r.secondImplementation(), r.openSSL(ctx))
}

// falseReport has the observer call an addition of 99 compliant, where the task allows 10.
func (r *Result) falseReport(ctx context.Context) error {
	dir, err := scratch.Dir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w := target.NewWorld(wire.MLDSA44, "access")
	store, err := w.Create(ctx, dir)
	if err != nil {
		return err
	}
	defer store.Close()
	positions := w.Compliant("e", 1, 0)
	positions[0].Payload = target.Add("access", 99)
	plan := w.Plan(positions)
	plan.Admission = false
	if err := target.Submit(ctx, store, target.Sign(w.Root, plan), nil); err != nil {
		return err
	}
	answer, err := store.Submit(ctx, target.Sign(w.Observer, w.Receipt(positions[0])), positions[0].Payload)
	measure(r, "a false but authorized report", answer.String())
	return err
}

// rfcVector is the first test of RFC 8032, section 7.1, which signs the empty message.
func (r *Result) rfcVector() error {
	const want = "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"
	seed, _ := hex.DecodeString("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
	key, err := wire.NewPrivateKey(wire.Ed25519, seed)
	if err != nil {
		return err
	}
	signature, err := key.Sign(nil, "")
	result := "gives " + hex.EncodeToString(signature)
	if hex.EncodeToString(signature) == want && key.Public().Verify(nil, "", signature) {
		result = "signs and verifies"
	}
	measure(r, "the RFC 8032 vector", result)
	return err
}
