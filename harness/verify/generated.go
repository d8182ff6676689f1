package verify

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/mutants"
)

//go:embed generated.html
var generatedHTML string

func (r *run) generated(ctx context.Context, s *Stage) (string, error) {
	report, err := r.Lab.Builder.RunGenerated(ctx, mutants.GeneratedOptions{
		Seed: r.Environment.Seed, Runs: r.Runs, Full: r.Environment.Full, Fresh: r.Fresh, Progress: r.Lab.Progress,
	})
	if err != nil {
		return "", err
	}
	r.Generated = &report
	for _, result := range report.Results {
		if result.Verdict == mutants.NotRun {
			r.notRun(s, result.Detail)
		}
	}
	return report.Summary(), report.Err()
}

// sourceFile is a mutated file as the page shows it.
type sourceFile struct {
	Path    string
	Summary string
	Worst   mutants.Verdict
	Lines   []sourceLine

	mutants []mutants.Generated
}

type sourceLine struct {
	Text    string
	Mutants []mutants.Generated
	Worst   mutants.Verdict
}

// worst returns the verdict that a reader most needs to see.
func worst(list []mutants.Generated) mutants.Verdict {
	for _, verdict := range []mutants.Verdict{mutants.Survived, mutants.NotRun, mutants.Excused} {
		if slices.ContainsFunc(list, func(g mutants.Generated) bool { return g.Verdict == verdict }) {
			return verdict
		}
	}
	return "noticed"
}

// mutatedFiles puts each generated mutant on the line where it starts.
func (r *Report) mutatedFiles() []*sourceFile {
	if r.Generated == nil {
		return nil
	}
	var files []*sourceFile
	for _, g := range r.Generated.Results {
		if len(files) == 0 || files[len(files)-1].Path != g.File {
			file := &sourceFile{Path: g.File}
			for text := range strings.Lines(r.Generated.Source(g.File)) {
				file.Lines = append(file.Lines, sourceLine{Text: strings.TrimSuffix(text, "\n")})
			}
			files = append(files, file)
		}
		file := files[len(files)-1]
		line := &file.Lines[g.Start.Line-1]
		file.mutants, line.Mutants = append(file.mutants, g), append(line.Mutants, g)
		line.Worst = worst(line.Mutants)
	}
	for _, file := range files {
		file.Worst, file.Summary = worst(file.mutants), mutants.GeneratedReport{Results: file.mutants}.Summary()
	}
	return files
}

// addGenerated gives JUnit a case for each file, and one for each survivor.
func (r *Report) addGenerated(s *junit.Suite) {
	for _, file := range r.mutatedFiles() {
		s.Add(file.Path, file.Worst != mutants.Survived, file.Worst != mutants.NotRun, file.Summary)
	}
	for _, g := range r.Generated.Survivors {
		s.Add(g.Name, false, true, g.String())
	}
}

// writeGenerated writes mutation.json, or removes that of an earlier run if this one has none.
func (r *Report) writeGenerated(dir string) error {
	if r.Generated == nil {
		return nil
	}
	text, err := r.Generated.Elements()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "mutation.json"), text, 0o644)
}
