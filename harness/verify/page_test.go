package verify

import (
	"context"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac"
	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/harness/proof"
	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/campaign"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/proptest/explore"
	"github.com/tac/tac/spec"
)

func TestOnlyAWholeRunIsCalledVerified(t *testing.T) {
	for verdict, want := range map[Verdict]string{
		Passed: "verified", Failed: "FAILED: proofs", NotRun: "what ran holds; not run: proofs", Partly: "what ran holds; partly run: proofs",
		Recorded: "what ran holds; the proofs are recorded, not re-proved: install Tamarin",
	} {
		r := Report{Stages: []Stage{{Name: "table", Verdict: Passed}, {Name: "proofs", Verdict: verdict}}}
		if got := r.verdict(); !strings.HasPrefix(got, want) || (r.Err() != nil) != (verdict == Failed) {
			t.Errorf("%s: got %q", verdict, got)
		}
	}
}

func TestWithoutZ3TheRunIsVerifiedAndSaysSo(t *testing.T) {
	gate, err := proof.Run(t.Context(), "../..", proof.Options{Recorded: true})
	require.NoError(t, err)
	require.NoError(t, gate.Err())
	r := Report{Stages: []Stage{{Name: "proofs", Verdict: Passed}, {Name: gateStage, Verdict: Recorded}}, Gate: gate}
	if got := r.verdict(); got != "verified: every stage holds; the gate's proof is read from its record, since z3 is not on PATH" {
		t.Errorf("got %q", got)
	}
	for _, recorded := range []bool{true, false} {
		gate.Recorded = recorded
		claims, err := r.claims()
		require.NoError(t, err)
		for _, c := range claims {
			if want := map[bool]string{true: string(Recorded), false: proved}[recorded]; len(c.Theorems) > 0 != (c.InCode == want) {
				t.Errorf("%+v", c)
			}
		}
	}
	if r.Stages[0].Verdict = Recorded; !strings.HasPrefix(r.verdict(), "what ran holds") {
		t.Errorf("without Tamarin too, got %q", r.verdict())
	}
}

func TestAClaimIsExhaustiveOnlyIfAllOfItsWorldsHold(t *testing.T) {
	r := Report{Machine: &explore.Report{Worlds: []explore.Result{{Name: "good"}, {Name: "bad", Failure: "no"}}}}
	for other, want := range map[string]string{"good": explored, "bad": notShown, "missing": notShown} {
		if got := r.inCode(claim{Worlds: []string{"good", other}}); got != want {
			t.Errorf("%s: got %s", other, got)
		}
	}
}

func TestTheLastLineCountsTheTheoryMutantsWithoutAnAttack(t *testing.T) {
	r := Report{Stages: []Stage{{Name: "theories", Verdict: Passed}}, Theories: []*campaign.Report{{Mutants: make([]campaign.Mutant, 3)}}}
	for i, verdict := range []campaign.Verdict{campaign.Caught, campaign.Excused, campaign.Undecided} {
		r.Theories[0].Mutants[i].Verdict, r.Theories[0].Mutants[i].Origin = verdict, model.Recorded
	}
	if got := r.verdict(); !strings.Contains(got, "; 2 of the theories' mutants") {
		t.Errorf("got %q", got)
	}
}

func TestRequiringAMissingTamarinFailsAtOnce(t *testing.T) {
	t.Setenv("PATH", "")
	r, err := Run(t.Context(), Options{Root: "../..", Lab: &experiment.Lab{Progress: func(string) {}}, Prove: model.Options{RequireTamarin: true}})
	require.NoError(t, err)
	if require.NoError(t, r.Write(t.TempDir())); r.Err() == nil || !strings.HasPrefix(r.Verdict, "FAILED: proofs; not run: theories, gate, machine, properties") {
		t.Errorf("got %s", r.Verdict)
	}
}

func TestClearingLeavesNoVerdictAndAllElse(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, partial(t).Write(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.md"), nil, 0o600))
	require.NoError(t, Clear(dir))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var left []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".svg" {
			left = append(left, entry.Name())
		}
	}
	if got := strings.Join(left, " "); got != "E1.csv notes.md" {
		t.Errorf("the folder has %s", got)
	}
}

const markup = `<img src=x onerror=a=1>&<b>`

// partial is a report of the recorded proofs and of E1, on a corpus with markup in its names.
func partial(t *testing.T) *Report {
	text, err := os.ReadFile("../../examples/calls.jsonl")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), markup+".jsonl")
	names := strings.NewReplacer("support-1", markup, "cashier", markup, `"payload"`, `"source":"</style><script>a=1</script>:x","payload"`)
	require.NoError(t, os.WriteFile(path, []byte(names.Replace(string(text))), 0o600))
	c, err := corpus.Read(path)
	require.NoError(t, err)
	lab := &experiment.Lab{Corpora: []*corpus.Corpus{c}, Environment: experiment.Environment{Corpora: []corpus.Identity{c.Identity}}}
	proofs, err := model.Prove(t.Context(), "../..", model.Options{Recorded: true})
	require.NoError(t, err)
	table, err := spec.Mechanisms(os.DirFS("../.."))
	require.NoError(t, err)
	r := &Report{Environment: lab.Environment, Mechanisms: table, Proofs: &proofs, Experiments: []*experiment.Result{lab.Run(t.Context(), "E1")}}
	r.Stages = []Stage{{Name: "proofs", Verdict: Recorded}, {Name: "mutants", Verdict: NotRun}, {Name: "E1", Verdict: Passed}}
	require.NoError(t, r.Experiments[0].Err())
	r.Verdict = r.verdict()
	return r
}

func TestWhatDidNotRunIsNeverShownAsPassed(t *testing.T) {
	r := partial(t)
	claims, err := r.claims()
	require.NoError(t, err)
	mechanisms, err := spec.Mechanisms(tac.Source)
	require.NoError(t, err)
	var named []string
	for _, m := range mechanisms {
		named = append(named, m.Property)
	}
	for _, c := range claims {
		if c.InCode != notShown && c.InCode != assumed || len(c.Lemmas) > 0 && c.InModel != string(Recorded) {
			t.Errorf("%+v", c)
		}
		for _, world := range c.Worlds {
			if !slices.Contains(explore.Names(), world) {
				t.Errorf("claims.yaml names the unknown world %s", world)
			}
		}
		for _, check := range c.Checks {
			if !slices.Contains(slices.Concat(proptest.Names(), named, experiment.IDs(), []string{"replay", "bridge", "mutants", "generated", "conform", "theories"}), check) {
				t.Errorf("claims.yaml names the unknown check %s", check)
			}
		}
	}
	text, err := r.junit()
	require.NoError(t, err)
	var document junit.Document
	require.NoError(t, xml.Unmarshal(text, &document))
	if proofs, e1 := document.Suites[0], document.Suites[2]; proofs.Tests < 100 || proofs.Skipped != proofs.Tests || e1.Tests != 3 || e1.Skipped+e1.Failures != 0 {
		t.Errorf("%s", text)
	}
}

func TestThePageInChromium(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("not run: chromium is not on PATH")
	}
	dir := t.TempDir()
	require.NoError(t, partial(t).Write(dir))
	if text, err := os.ReadFile(filepath.Join(dir, "E1.md")); err != nil || strings.Contains(string(text), "<img") {
		t.Errorf("the Markdown has the corpus's markup: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	// GitHub's runners forbid the user namespaces that Chromium's sandbox needs, and the page is our own.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	type view struct {
		Text, Story      string
		Foreign, Outside int
		Width, Clipped   float64
	}
	require.NoError(t, chromedp.Do(ctx,
		chromedp.EmulateViewport(360, 740),
		chromedp.Navigate("file://"+filepath.Join(dir, "index.html")),
		chromedp.Click(chromedp.CSS("#m-current-grant summary")),
	))
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[view](`({
			Text: document.body.innerText, Story: document.querySelector("#m-current-grant").innerText,
			Foreign: document.querySelectorAll("script, [onerror]").length,
			Outside: document.querySelectorAll('link, [src]:not([src^="data:"])').length,
			Width: document.documentElement.scrollWidth,
			Clipped: (box => box.scrollWidth - box.clientWidth)(document.querySelector("#claims ~ .scroll")),
		})`))
	require.NoError(t, err)
	if seen.Foreign+seen.Outside > 0 || seen.Width > 360 {
		t.Errorf("%d foreign elements, %d outside files, %v pixels wide", seen.Foreign, seen.Outside, seen.Width)
	}
	if seen.Clipped > 0 {
		t.Errorf("%v pixels of the claims' verdicts are out of sight", seen.Clipped)
	}
	rest := seen.Text
	for _, part := range []string{"hat ran holds", "ot run: mutants", "Claims", "assumed", "Mechanisms", "E1: ", "first execution of " + markup} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("the page lacks %q at its place", part)
		}
	}
	for _, part := range []string{"effect_needs_current_agent_key", "disables grant", "Theory patch"} {
		if !strings.Contains(seen.Story, part) {
			t.Errorf("the opened row lacks %q", part)
		}
	}
}
