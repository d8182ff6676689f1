package bridge

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/player"
	"github.com/tac/tac/target"
)

// Options supplies the parts of the bridge that lie outside the model.
type Options struct {
	// Only limits the run to these attacks, and leaves out witnesses and logs.
	Only []string
	// Expected gives, by mechanism id, the reason code with which the real code must stop the attack.
	Expected map[string]string
	// Mutant returns the output of [Play] in a program built with the Go mutant id.
	Mutant func(ctx context.Context, id string) ([]byte, error)
	// Logs passes the log of each property run to add, from any goroutines.
	Logs func(ctx context.Context, add func(root *wire.PublicKey, records []wire.Record)) error
	// Progress, if set, is told of each attack, from any goroutines.
	Progress func(line string)
}

// Report is the result of [Run].
type Report struct {
	Attacks   []Attack  `json:"attacks"`
	Splices   []Splice  `json:"splices"`
	Witnesses []Witness `json:"witnesses"`
	// Logs is nil if only some attacks were asked for.
	Logs *Conformance `json:"logs"`
}

// Run checks both directions for the source tree at root. A failed check is part of the report (see
// [Report.Err]); an error means wrong use, unreadable input or cancellation.
func Run(ctx context.Context, root string, options Options) (Report, error) {
	if options.Mutant == nil || options.Logs == nil {
		return Report{}, errors.New("the bridge needs Go mutants and logs")
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	models, err := load(os.DirFS(root))
	if err != nil {
		return Report{}, err
	}
	var report Report
	if report.Attacks, err = replayAttacks(ctx, mutantsOf(models), options); err != nil || len(options.Only) > 0 {
		return report, err
	}
	checker := newChecker(models[0])
	for _, m := range models {
		options.Progress("bridge: unsigned fields of " + m.Name)
		splices, err := m.replaySplices(ctx, root, target.OnDisk)
		if err != nil {
			return report, err
		}
		report.Splices = append(report.Splices, splices...)
		for _, lemma := range m.parsed.Lemmas {
			if !lemma.Witness {
				continue
			}
			options.Progress("bridge: witness " + lemma.Name)
			witness := Witness{Lemma: lemma.Name}
			logs, err := m.replayWitness(ctx, &witness)
			witness.Problem = problem(err)
			report.Witnesses = append(report.Witnesses, witness)
			for _, log := range logs {
				checker.control(log)
			}
		}
	}
	options.Progress("bridge: checking the logs of property runs")
	logsErr := options.Logs(ctx, checker.Add)
	report.Logs = new(checker.Result())
	if logsErr != nil {
		report.Logs.Problems = append(report.Logs.Problems, "the property runs failed: "+logsErr.Error())
	}
	return report, ctx.Err()
}

func replayAttacks(ctx context.Context, mutants []mutant, options Options) ([]Attack, error) {
	for _, id := range options.Only {
		if _, err := find(mutants, id); err != nil {
			return nil, err
		}
	}
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return len(options.Only) > 0 && !slices.Contains(options.Only, m.ID) })
	attacks := make([]Attack, len(mutants))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, m := range mutants {
		group.Go(func() error {
			attacks[i] = m.try(ctx, options)
			return ctx.Err()
		})
	}
	return attacks, group.Wait()
}

func (m mutant) try(ctx context.Context, options Options) Attack {
	attack := Attack{ID: m.ID, Expected: options.Expected[m.ID]}
	options.Progress("bridge: attack " + attack.ID)
	script, err := m.attack()
	if err == nil {
		err = m.replay(ctx, script, options, &attack)
	}
	if _, ok := errors.AsType[*player.Inexpressible](err); ok {
		attack.NotReplayed = err.Error()
	}
	attack.Problem = problem(err)
	return attack
}

func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
