package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
)

// trial is the work on one mutant.
type trial struct {
	*campaign
	spthy.Change
	// job has the mutant's text, from which helpers that it breaks are taken as the trial goes on.
	job *suite.Job
	// theory is nil if the trace checker cannot read the mutant.
	theory   *spthy.Theory
	model    string
	nearness map[string]float64
	reach    []string
	// targets are the lemmas whose fall counts: the claims, and the helpers too unless claims are being searched.
	targets []string
	// leads holds what the second prover has said of the mutant, and text its textHash.
	leads map[string]prover.Lead
	text  string
	// runs are the honest runs that the prover has found of the mutant, and broken its attacks on helpers.
	runs   [][]trace.Step
	broken []finding

	// known is all that has been found out about the mutant, and used what the verdict rests on.
	known, used entry
	// offline keeps the trial from the prover.
	offline  bool
	seconds  float64
	timeouts int

	verdict Verdict
	detail  string
	attacks []Attack
	// faults fail the campaign, whatever the verdict.
	faults []string
	// holds has the lemmas that are true of the mutant, and open why each other one has no verdict.
	holds map[string]bool
	open  map[string]finding
}

func (t *trial) id() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.Name)))[:8] }

// key stands for the question whether a lemma holds of the mutant, given the lemmas that Tamarin assumes.
func (t *trial) key(lemma spthy.Heading) string {
	question := fmt.Appendf(nil, "%s %q %q %q", t.model, t.job.Flags, lemma.Name, lemma.Statement)
	for _, assumed := range t.job.Outline.Assumed(lemma.Name) {
		question = fmt.Appendf(question, " %q", assumed.Formula)
	}
	return fmt.Sprintf("%x", sha256.Sum256(question))[:12]
}

// textHash covers all that may decide whether a search ends: hints, tactics, oracles and the provers at hand.
func (t *trial) textHash() string {
	if t.text == "" {
		sum, main := sha256.New(), t.job.Source.Main
		quoted := t.job.Source.Quoted()
		fmt.Fprintf(sum, "%s %q %q %q", t.job.Source.Fingerprint(), quoted, t.warnings, t.prover.Second)
		for _, name := range append(quoted, "oracle", strings.TrimSuffix(filepath.Base(main), ".spthy")+".oracle") {
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(main), name)
			}
			if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
				fmt.Fprintln(sum, info.Size(), info.ModTime())
			}
		}
		t.text = fmt.Sprintf("%x", sum.Sum(nil))[:12]
	}
	return t.text
}

func (t *trial) fault(text string) {
	if text = t.Name + ": " + text; !slices.Contains(t.faults, text) {
		t.faults = append(t.faults, text)
	}
}

// mutate makes the mutant's job, unless a patch has given it one.
func (t *trial) mutate() error {
	if t.job != nil {
		return nil
	}
	source, err := t.base.Source.Changed(t.Change)
	if err == nil {
		t.job, err = t.base.With(source)
	}
	return err
}

func (t *trial) prepare() error {
	if err := t.mutate(); err != nil {
		return err
	}
	t.theory, _ = t.job.Checker() // The report says once why the checker cannot read the theory.
	t.model, t.nearness = t.job.Outline.ModelFingerprint(), t.base.Outline.Nearness(t.Change)
	t.reach = t.base.Outline.Reach(t.Change)
	if t.job.Patch != nil {
		for _, lemma := range t.job.Patch.List("Falsifies") {
			t.nearness[lemma] = 100
		}
	}
	t.known.merge(t.ledger.recorded[t.Name])
	t.known.merge(t.ledger.cached[t.Name])
	t.used = entry{Mutant: t.Name, Versions: cmp.Or(t.known.Versions, t.versions)}
	t.holds, t.open, t.leads = map[string]bool{}, map[string]finding{}, map[string]prover.Lead{}
	return nil
}

// decide gives the mutant its verdict, and asks the prover only what nothing else answers.
func (t *trial) decide(ctx context.Context) error {
	if err := t.prepare(); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	form, err := t.checkForm(ctx)
	if err != nil || t.settle(form) {
		return err
	}
	if honest, err := t.checkHonestRuns(ctx); err != nil || t.settle(honest) {
		return err
	}
	t.targets = t.universal()
	t.takeSupplied()
	t.recall()
	if err := t.attack(ctx, t.claims); err != nil {
		return err
	}
	if len(t.attacks) == 0 && len(t.helpers) > 0 {
		if err := t.attack(ctx, t.helpers); err != nil {
			return err
		}
	}
	t.targets = t.universal()
	t.tryHonestRuns() // Each is a test of the proofs too.
	t.conclude()
	return nil
}

// attack looks for a run that falsifies one of the lemmas: first among the runs at hand, and then with the prover.
func (t *trial) attack(ctx context.Context, lemmas []string) error {
	t.targets = lemmas
	for _, f := range t.broken {
		t.admit(f)
	}
	for _, offline := range []bool{true, false} {
		t.offline = offline
		if err := t.search(ctx, lemmas, t.All); err != nil {
			return err
		}
		if offline && (len(t.attacks) == 0 || t.DropsRestriction()) {
			t.tryHonestRuns()
			t.tryOtherValue()
			if err := t.borrow(); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle ends the trial unless a check on which every verdict depends has passed.
func (t *trial) settle(check finding) bool {
	switch check.Verdict {
	case prover.Verified:
		return false
	case illFormed:
		t.verdict, t.detail = IllFormed, check.Reason
	case prover.Falsified:
		t.verdict, t.detail = Blocked, "no run shows "+check.Lemma
	case unasked:
		t.verdict, t.detail = NotRun, check.Reason
	default:
		t.verdict, t.detail = Undecided, cmp.Or(check.Lemma, "the well-formedness check")+": "+check.Reason
	}
	t.attacks, t.holds = nil, nil
	return true
}

func (t *trial) conclude() {
	var reasons []string
	untried := 0
	for _, lemma := range slices.Sorted(maps.Keys(t.open)) {
		switch f := t.open[lemma]; {
		case f.Verdict == illFormed || f.Verdict == unasked && len(t.attacks) == 0:
			t.settle(f)
			return
		case f.Reason == gaveUp:
			untried++
		default:
			reasons = append(reasons, lemma+": "+f.Reason)
		}
	}
	if untried > 0 {
		reasons = append(reasons, fmt.Sprintf("%d more not tried", untried))
	}
	switch {
	case len(t.attacks) > 0:
		t.verdict = Caught
	case len(reasons) > 0:
		t.verdict, t.detail = Undecided, strings.Join(reasons, "; ")
	default:
		t.verdict = Survived
	}
	if t.verdict == Caught && !t.All && !t.own() { // Its attack is all that the record of a caught mutant needs.
		t.used.Findings = slices.DeleteFunc(t.used.Findings, func(f finding) bool { return f.Verdict == prover.Incomplete })
	}
}

// checkHonestRuns looks in the mutant for each run that the theory's exists-trace lemmas ask for. The prover gets the
// shortest that is lost by itself first, since one that cannot be had is enough.
func (t *trial) checkHonestRuns(ctx context.Context) (finding, error) {
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(t.witnesses)) {
		if steps := t.honestRun(name); steps != nil {
			t.runs = append(t.runs, steps)
		} else {
			lost = append(lost, name)
		}
	}
	slices.SortStableFunc(t.runs, func(a, b []trace.Step) int { return len(a) - len(b) })
	slices.SortStableFunc(lost, func(a, b string) int { return len(t.witnesses[a]) - len(t.witnesses[b]) })
	outcome, first := finding{Verdict: prover.Verified}, min(len(lost), 1)
	for _, lemmas := range [][]string{lost[:first], lost[first:]} {
		findings, err := t.ask(ctx, lemmas)
		if err != nil {
			return finding{}, err
		}
		for _, f := range findings {
			if f.Verdict == prover.Falsified {
				return f, nil
			} else if outcome.Verdict == prover.Verified {
				outcome = f
			}
		}
	}
	return outcome, nil
}

// search tries lemmas on the mutant, the likeliest first. An attack is real whatever Tamarin assumed, but a proof
// stands only if its helpers hold of the mutant. So those are proved again, and the search goes on without the rest.
func (t *trial) search(ctx context.Context, lemmas []string, all bool) error {
	lemmas = slices.Clone(lemmas)
	slices.SortStableFunc(lemmas, func(a, b string) int { return cmp.Compare(t.likelihood(b), t.likelihood(a)) })
	for {
		lemmas = slices.DeleteFunc(lemmas, func(lemma string) bool { return t.holds[lemma] || t.fell(lemma) })
		if !t.offline && t.prover != nil && t.prover.HasSecond(t.job.Input) {
			if err := t.scout(ctx, lemmas, all); err != nil {
				return err
			}
		}
		proved, err := t.try(ctx, lemmas, all)
		if err != nil || len(t.attacks) > 0 && !all && !slices.ContainsFunc(proved, t.fell) {
			return err
		}
		broken, err := t.brokenHelpers(ctx, proved)
		if err != nil {
			return err
		}
		for _, lemma := range proved {
			assumed := t.job.Outline.Assumed(lemma)
			if at := slices.IndexFunc(assumed, func(h spthy.Heading) bool { return broken[h.Name].Verdict != "" }); at >= 0 {
				t.open[lemma] = broken[assumed[at].Name]
			} else if t.fell(lemma) {
				t.fault(refutedProof(lemma))
			} else {
				t.holds[lemma] = true
			}
		}
		maps.DeleteFunc(broken, func(_ string, f finding) bool { return f.Verdict == unasked })
		if len(broken) == 0 {
			return nil
		}
		source, err := t.job.Source.Unassuming(func(h spthy.Heading) bool { return broken[h.Name].Verdict != "" })
		if err != nil {
			return err
		}
		if t.job, err = t.job.With(source); err != nil {
			return err
		}
		t.leads, t.text = map[string]prover.Lead{}, ""
	}
}

// try asks about lemmas in growing batches, and returns those that Tamarin verified.
func (t *trial) try(ctx context.Context, lemmas []string, all bool) (proved []string, err error) {
	for size := firstBatch; len(lemmas) > 0 && (all || len(t.attacks) == 0); size = min(size*batchGrowth, largestBatch) {
		var batch []string
		for ; len(lemmas) > 0 && len(batch) < size; lemmas = lemmas[1:] {
			delete(t.open, lemmas[0])
			if t.outOfReach(lemmas[0]) {
				t.holds[lemmas[0]] = true
			} else if !t.fell(lemmas[0]) {
				batch = append(batch, lemmas[0])
			}
		}
		findings, err := t.ask(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			switch {
			case f.Verdict == prover.Verified:
				proved = append(proved, f.Lemma)
			case f.Verdict != prover.Falsified:
				t.open[f.Lemma] = f
			case !t.admit(f) && !t.fell(f.Lemma):
				t.open[f.Lemma] = finding{Lemma: f.Lemma, Verdict: prover.Incomplete, Reason: "the trace checker does not accept the attack"}
			}
		}
	}
	return proved, nil
}

// assumedBy lists the helpers that the lemmas' proofs assume, and that may not hold of the mutant.
func (t *trial) assumedBy(lemmas []string) (helpers []string) {
	for _, lemma := range lemmas {
		for _, helper := range t.job.Outline.Assumed(lemma) {
			if !slices.Contains(helpers, helper.Name) && !t.outOfReach(helper.Name) {
				helpers = append(helpers, helper.Name)
			}
		}
	}
	return helpers
}

// brokenHelpers proves what the lemmas' proofs assumed, and returns what was found of those that may not hold.
func (t *trial) brokenHelpers(ctx context.Context, lemmas []string) (map[string]finding, error) {
	findings, err := t.ask(ctx, t.assumedBy(lemmas))
	broken := map[string]finding{}
	for _, f := range findings {
		if f.Verdict != prover.Verified {
			broken[f.Lemma] = f
		}
		if f.Verdict == prover.Falsified {
			t.broken = append(t.broken, f)
		}
	}
	return broken, err
}

// outOfReach reports whether a lemma holds of the mutant because it holds of the theory. Take out of a run of the
// mutant the steps that the change may have added. If no restriction minds, a run of the theory is left, and a
// lemma that speaks of none of those steps cannot tell the two apart.
func (t *trial) outOfReach(name string) bool {
	if !t.monotone || t.job.Patch != nil || t.theory == nil || len(t.problems) > 0 {
		return false
	}
	lemma, _ := t.job.Outline.Lemma(name)
	_, readable := t.theory.Lemma(name)
	return readable && !slices.ContainsFunc(lemma.Actions, func(action string) bool { return slices.Contains(t.reach, action) })
}

// likelihood favours the lemmas that are near the change, that fell to this mutant before an edit, or that fell
// to its neighbours.
func (t *trial) likelihood(lemma string) float64 {
	score := t.nearness[lemma]
	if slices.ContainsFunc(t.known.Findings, func(f finding) bool { return f.Lemma == lemma && f.Verdict == prover.Falsified }) {
		score += 100
	}
	return score + t.lessons.weight(t.Change, lemma)
}
