package verify

import (
	"context"

	"github.com/tac/tac/harness/proof"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/proptest/explore"
)

// The stages that prove the code, or check it exhaustively.
const (
	gateStage    = "gate"
	machineStage = "machine"
)

// gate tries the gate's mutants only in a full run. The stage of generated mutants tests them in every run.
func (r *run) gate(ctx context.Context, s *Stage) (summary string, err error) {
	options := proof.Options{Progress: r.Lab.Progress}
	if r.Environment.Full && proof.SolverInstalled() {
		options.Mutants = r.Lab.Builder.Changes
	}
	if r.Gate, err = proof.Run(ctx, r.Root, options); err != nil {
		return "", err
	}
	if r.Gate.Recorded {
		s.Verdict = Recorded
	}
	return r.Gate.Summary(), r.Gate.Err()
}

func (r *run) machine(ctx context.Context, _ *Stage) (summary string, err error) {
	if r.Machine, err = Explore(ctx, r.Root, explore.Options{Full: r.Environment.Full, Progress: r.Lab.Progress}); err != nil {
		return "", err
	}
	return r.Machine.Summary(), r.Machine.Err()
}

// Explore runs the exploration, and checks its paths against the theories of the source tree at root.
func Explore(ctx context.Context, root string, options explore.Options) (*explore.Report, error) {
	paths, err := bridge.NewPaths(root)
	if err != nil {
		return nil, err
	}
	options.Theory = paths.Check
	return explore.Run(ctx, options)
}
