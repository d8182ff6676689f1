package gateways

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/commands"

	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/proptest/internal/check"
)

// commandsPerRun is the length of each drawn script.
const commandsPerRun = 100

// weights says how often each verb is drawn.
var weights = []struct {
	verb   string
	weight int
}{
	{"call", 40}, {"retry", 44}, {"answer", 26}, {"approve", 24}, {"earn", 14}, {"resume", 16}, {"cancel", 12}, {"deny", 6}, {"resolve", 6},
	{"say", 12}, {"task", 8}, {"notify", 6}, {"fetch", 5}, {"kill", 4}, {"timeout", 3}, {"lose", 2}, {"policy", 4}, {"relink", 3}, {"spoil", 3},
	{"reset", 2}, {"revoke", 1}, {"prune", 1}, {"restore", 1},
}

func draw(rng *rand.Rand) Step {
	oneOf := func(words string) string {
		choices := strings.Split(words, " ")
		return choices[rng.Intn(len(choices))]
	}
	var verbs []string
	for _, w := range weights {
		verbs = append(verbs, slices.Repeat([]string{w.verb}, w.weight)...)
	}
	verb, gateway, latest := verbs[rng.Intn(len(verbs))], strconv.Itoa(rng.Intn(gatewayCount)), oneOf("0 0 0 1 1 2 3 5")
	tool, how := oneOf("write write write edit edit wipe read"), oneOf("        pause pause late approve deny decline cancel wait wait")
	switch verb {
	case "call":
		return Step{verb, gateway, tool, oneOf("a a ./a x/../a /a link b c"), oneOf("1 2 3 4 5 6") + oneOf("00 00 00.0 e2"), how}
	case "earn":
		return Step{verb, gateway, tool}
	case "retry":
		return Step{verb, gateway, latest, how}
	case "say":
		return Step{verb, gateway, latest, oneOf("approve approve deny decline cancel")}
	case "kill":
		return Step{verb, gateway, oneOf("0 0 1")}
	case "approve", "deny":
		return Step{verb, latest, oneOf("waiting waiting  guest")}
	case "reset":
		return Step{verb, oneOf(" write edit")}
	case "resolve", "spoil":
		return Step{verb, latest}
	case "policy":
		return Step{verb, strconv.Itoa(rng.Intn(len(policies)))}
	}
	return Step{verb, gateway, latest}
}

// Outcome is what a simulation has found.
type Outcome struct {
	// Steps counts those that had something to act on.
	Runs, Steps int
	// Counterexample is the shortest script that is known to fail.
	Counterexample string
}

// simulation is gopter's view of the gateways. The model lives beside the real store, in the world, since a step picks
// what it acts on from both. So gopter's state is only the setup.
type simulation struct {
	ctx context.Context
	Outcome
	setup   Setup
	failure error
}

// run is one script on its way.
type run struct {
	*simulation
	world  *world
	dir    string
	script []string
	err    error
}

func (s *simulation) start(state commands.State) commands.SystemUnderTest {
	r := &run{simulation: s}
	if r.dir, r.err = scratch.Dir(); r.err == nil {
		r.world, r.err = newWorld(s.ctx, r.dir, state.(Setup))
	}
	return r
}

func (s *simulation) end(system commands.SystemUnderTest) {
	r := system.(*run)
	if r.world != nil {
		r.err = errors.Join(r.err, r.world.close())
	}
	if r.err = errors.Join(r.err, os.RemoveAll(r.dir)); r.err == nil && s.failure == nil {
		s.Runs, s.Steps = s.Runs+1, s.Steps+len(r.script)
	}
	if r.fails() {
		s.failure, s.Counterexample = r.err, Script{s.setup, r.script}.String()
	}
}

// fails reports whether the run counts as a failure. While one is being shrunk, only a failed assertion does.
func (r *run) fails() bool {
	return r.err != nil && (r.failure == nil || errors.As(r.err, new(*check.Violation)))
}

// Run takes the step, and returns the run.
func (s Step) Run(system commands.SystemUnderTest) commands.Result {
	r := system.(*run)
	if r.err != nil {
		return r
	}
	acted, err := r.world.take(s)
	if acted {
		r.script = append(r.script, s.String())
	}
	const between = 8 // The operator's views are slow beside a step.
	if r.err = err; err == nil && acted && (len(r.script)%between == 0 || r.failure != nil) {
		r.err = r.world.compareViews()
	}
	return r
}

// NextState keeps the setup.
func (Step) NextState(state commands.State) commands.State { return state }

// PreCondition always holds, since a step that has nothing to act on does nothing.
func (Step) PreCondition(commands.State) bool { return true }

// PostCondition holds while the gateways agree with the model.
func (Step) PostCondition(_ commands.State, result commands.Result) *gopter.PropResult {
	return gopter.NewPropResult(!result.(*run).fails(), "")
}

// Simulate has gopter draw scripts until they have taken that many steps, and shrink the first that fails.
func Simulate(ctx context.Context, seed int64, steps int) (Outcome, error) {
	s := &simulation{ctx: ctx}
	property := commands.Prop(&commands.ProtoCommands{
		NewSystemUnderTestFunc: s.start, DestroySystemUnderTestFunc: s.end,
		InitialStateGen: func(*gopter.GenParameters) *gopter.GenResult { return gopter.NewGenResult(s.setup, gopter.NoShrinker) },
		GenCommandFunc: func(commands.State) gopter.Gen {
			return func(p *gopter.GenParameters) *gopter.GenResult {
				return gopter.NewGenResult(draw(p.Rng), gopter.NoShrinker)
			}
		},
	})
	for s.Steps < steps && s.failure == nil && ctx.Err() == nil {
		s.setup = Setup{Unsupervised: s.Runs%5 == 4, Window: []int{7, 7, 0, 3}[s.Runs%4]}
		parameters := gopter.DefaultTestParametersWithSeed(seed + int64(s.Runs))
		parameters.MinSuccessfulTests, parameters.MinSize, parameters.MaxSize, parameters.MaxShrinkCount = 1, commandsPerRun, commandsPerRun, 100
		if result := property.Check(parameters); s.failure == nil && result.Status != gopter.TestPassed {
			return s.Outcome, fmt.Errorf("gopter ended as %s: %w", result.Status, result.Error)
		}
	}
	return s.Outcome, errors.Join(s.failure, ctx.Err())
}
