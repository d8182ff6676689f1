package suite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
)

// Reading says how Tamarin is to read a user's theory.
type Reading struct {
	Diff, AutoSources bool
	// Defines are the names that are set for #ifdef.
	Defines []string
	// Waive names the warnings that do not fail the theory.
	Waive []string
}

// IsZero reports whether nothing is asked for.
func (r Reading) IsZero() bool { return !r.Diff && !r.AutoSources && len(r.Defines)+len(r.Waive) == 0 }

func (r Reading) flags() (flags, defines []string) {
	for _, define := range r.Defines {
		flags = append(flags, "--defines="+define)
	}
	defines = r.Defines
	if r.AutoSources {
		flags = append(flags, prover.AutoSources)
	}
	if r.Diff {
		flags, defines = append(flags, prover.Diff), append(slices.Clip(defines), "diff")
	}
	return flags, defines
}

// Own makes the job that verifies every lemma of a user's theory, which may use all of Tamarin's language.
func Own(ctx context.Context, p *prover.Prover, file string, reading Reading) (*Job, error) {
	flags, defines := reading.flags()
	source, err := spthy.Open(file, defines)
	if err != nil {
		return nil, err
	}
	input := prover.Input{Source: source, Own: true, Flags: flags}
	// Tamarin reads it first, since its message on a syntax error is the better one.
	text, err := p.Expand(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	job := &Job{Theory: strings.TrimSuffix(filepath.Base(file), ".spthy"), Input: input}
	for _, name := range reading.Waive {
		job.waived = append(job.waived, prover.WarningName(name))
	}
	if job.Outline, err = source.Outline(); err != nil {
		return nil, err
	}
	if job.Expanded, err = spthy.FromPrint(source.Main, text); err != nil {
		return nil, err
	}
	job.Err = job.reconcile()
	if reading.Diff || reading.AutoSources {
		if err := job.addImplied(ctx, p); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	job.setGoals()
	return job, nil
}

// addImplied adds the lemmas that Tamarin writes itself: the equivalence of a diff theory, and a sources lemma.
func (j *Job) addImplied(ctx context.Context, p *prover.Prover) error {
	listed, err := p.List(ctx, j.Input)
	for _, lemma := range listed {
		if _, written := j.Outline.Lemma(lemma.Name); !written {
			j.added = append(j.added, spthy.Heading{Name: lemma.Name, Sources: strings.HasPrefix(lemma.Name, "AUTO_typing")})
		}
	}
	j.Outline.Lemmas = append(j.Outline.Lemmas, j.added...)
	return err
}

// reconcile makes sure that Tamarin has read all that is written. It stops without a word at the first
// thing in an included file that it does not understand.
func (j *Job) reconcile() error {
	read, err := j.Expanded.Outline()
	if err != nil {
		return err
	}
	for _, part := range j.Outline.Parts() {
		if !slices.Contains(read.Parts(), part) {
			return fmt.Errorf("missing verdict: Tamarin does not read the %s, so look for a stray character before it", part)
		}
	}
	if j.Outline.Translated {
		for i, lemma := range read.Lemmas {
			written, _ := j.Outline.Lemma(lemma.Name)
			read.Lemmas[i].Meaning, read.Lemmas[i].Fails = written.Meaning, written.Fails
		}
		j.Outline, j.Outline.Translated = read, true
	}
	return nil
}
