package prover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/tac/tac/model/internal/spthy"
)

// Second is the name of an independent and faster port of Tamarin. If it is on PATH it searches first, and nothing
// that it says counts by itself: the trace checker or Tamarin must accept its trace, and Tamarin its proof.
const Second = "tamarin-rs"

// ErrDisagree is the error for a lemma on which the two provers give opposite verdicts.
var ErrDisagree = errors.New("the provers disagree")

// Support says which provers a verdict comes from. It is empty if that is Tamarin alone.
type Support string

// A verdict of the second prover alone rests on a trace, which the trace checker has accepted.
const (
	Both       Support = "both provers"
	SecondOnly Support = Second + " and the trace checker"
)

// secondShare is the part of the time cap that the second prover gets. If it needs more, Tamarin is unlikely to end at all.
const secondShare = 5

// Lead is what the second prover says of a lemma: a trace, a proof script, or nothing.
type Lead struct {
	Finding
	script string
}

var secondVersion = regexp.MustCompile(`(?m)^` + Second + ` (\S+)`)

func (p *Prover) findSecond(ctx context.Context) error {
	path, missing := exec.LookPath(Second)
	if missing != nil {
		return ctx.Err()
	}
	out, err := execute(ctx, p.Timeout, "", path, "--version")
	match := secondVersion.FindStringSubmatch(out.stdout)
	if err != nil || match == nil {
		return errors.Join(fmt.Errorf("%s --version names no version: %s", path, excerpt(out.stdout+out.stderr)), err)
	}
	p.second, p.Second = path, match[1]
	return nil
}

// HasSecond reports whether the second prover can search for a theory's proofs.
func (p *Prover) HasSecond(input Input) bool {
	return p.second != "" && !slices.Contains(input.Flags, Diff)
}

// secondCommand caps the prover's memory through the shell, since it has no flag for that.
func (p *Prover) secondCommand(args []string) (time.Duration, []string) {
	return p.Timeout / secondShare, slices.Concat(
		[]string{"/bin/sh", "-c", fmt.Sprintf(`ulimit -d %d; exec "$0" "$@"`, p.MemoryMB*1024), p.second},
		[]string{fmt.Sprintf("--processors=%d", max(p.Threads, 1))}, args)
}

// Scout returns the second prover's lead for each of the task's lemmas. If it fails, the leads are empty and
// the error says why.
func (p *Prover) Scout(ctx context.Context, task Task) (map[string]Lead, error) {
	leads := map[string]Lead{}
	for _, lemma := range task.Lemmas {
		leads[lemma] = Lead{Finding: Finding{Name: lemma, Verdict: Incomplete}}
	}
	task.Checked = task.Checked || task.Own // Tamarin checks a user's theory in any case.
	result, printed, err := p.run(ctx, task, p.secondCommand)
	if err != nil {
		return leads, err
	}
	scripts := spthy.Proofs(printed)
	for _, finding := range result.Lemmas {
		if slices.Contains(task.Lemmas, finding.Name) {
			leads[finding.Name] = Lead{finding, scripts[finding.Name]}
		}
	}
	return leads, nil
}

// proveAfterSecond gives Tamarin only what the second prover's traces leave open.
func (p *Prover) proveAfterSecond(ctx context.Context, task Task) (Result, error) {
	leads, scouted := map[string]Lead{}, task
	maps.Copy(leads, task.Leads)
	scouted.Lemmas = slices.DeleteFunc(slices.Clone(task.Lemmas), func(name string) bool { return leads[name].Name != "" })
	if len(scouted.Lemmas) > 0 {
		found, _ := p.Scout(ctx, scouted) // Tamarin does what the second prover could not, and reports its own failure.
		maps.Copy(leads, found)
	}
	settled, scripts := map[string]Finding{}, map[string]string{}
	var open []string
	for _, name := range task.Lemmas {
		switch lead := leads[name]; {
		case lead.HasTrace() && task.Shows != nil && task.Shows(lead.Finding):
			lead.By = SecondOnly
			settled[name] = lead.Finding
		case lead.Verdict != Incomplete && !lead.HasTrace() && lead.script != "":
			scripts[name] = lead.script
		default:
			open = append(open, name)
		}
	}
	result, err := p.complete(ctx, task, scripts, open)
	if err != nil {
		return Result{}, err
	}
	for i, finding := range result.Lemmas {
		lead := leads[finding.Name]
		switch found, ok := settled[finding.Name]; {
		case finding.Verdict == Incomplete && ok:
			result.Lemmas[i] = found
		case finding.Verdict == Incomplete || lead.Name == "" || lead.Verdict == Incomplete:
		case finding.Verdict == lead.Verdict:
			result.Lemmas[i].By = Both
		default:
			return Result{}, fmt.Errorf("%w: %s calls %s %s, and Tamarin calls it %s", ErrDisagree, Second, finding.Name, lead.Verdict, finding.Verdict)
		}
	}
	return result, nil
}

// complete has Tamarin check the proof scripts and search for the open lemmas. Where it cannot follow a script, as it
// often cannot follow one of another version, it searches on from that step. If even that fails, it starts afresh.
func (p *Prover) complete(ctx context.Context, task Task, scripts map[string]string, open []string) (Result, error) {
	task.Lemmas = slices.Concat(open, slices.Sorted(maps.Keys(scripts)))
	if len(task.Lemmas) == 0 && (task.Checked || !task.Own) {
		return p.unproved(task)
	}
	if source, refused := task.Source.WithProofs(scripts); refused == nil && len(scripts) > 0 {
		scripted := task
		scripted.Source = source
		result, _, err := p.run(ctx, scripted, p.tamarinCommand)
		unchecked := func(f Finding) bool { return scripts[f.Name] != "" && f.Verdict == Incomplete }
		if errors.Is(err, ErrTimeout) || err == nil && !slices.ContainsFunc(result.Lemmas, unchecked) {
			return result, err
		}
	}
	result, _, err := p.run(ctx, task, p.tamarinCommand)
	return result, err
}

// unproved is the result of asking Tamarin nothing.
func (p *Prover) unproved(task Task) (Result, error) {
	outline, err := task.Source.Outline()
	result := Result{Versions: p.Versions}
	for _, lemma := range outline.Lemmas {
		result.Lemmas = append(result.Lemmas, Finding{Name: lemma.Name, Witness: lemma.Witness, Verdict: Incomplete})
	}
	return result, err
}
