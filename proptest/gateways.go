package proptest

import (
	"context"

	"github.com/tac/tac/proptest/internal/casefile"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/gateways"
)

const (
	gatewaySteps     = 30 // for each run that is asked for
	longGatewaySteps = 100_000
)

// gatewayProperties compare gateways with the oracle's model of section C.
var gatewayProperties = []property{
	listed("gateway-rules", "Each rule of section C holds in a short script of calls, answers and verdicts.", gateways.Stories),
	{
		name:  "gateways",
		claim: "Gateways that share a store give the model's answers and effects, through retries, cancellations, kills and changes of policy.",
		run: func(ctx context.Context, options Options, result *Result) error {
			steps := gatewaySteps * options.Runs
			if options.Long {
				steps = max(steps, longGatewaySteps)
			}
			outcome, err := gateways.Simulate(ctx, options.Seed, steps)
			result.Unit, result.Cases, result.Steps, result.Counterexample = "scripts", outcome.Runs, outcome.Steps, outcome.Counterexample
			return err
		},
	},
}

func replayGateways(ctx context.Context, text []byte, result *Result) error {
	script, err := casefile.Decode[gateways.Script](text)
	if err != nil {
		return err
	}
	result.Claim, result.Unit, result.Steps = "The gateways agree with the model.", "script", len(script.Steps)
	result.judge(runCase(ctx, check.Case{Run: script.Play}))
	return nil
}
