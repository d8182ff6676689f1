package suite

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/trace"
)

// HowToRecord is the cure for a record that is missing, stale or left over.
const HowToRecord = "run `scripts/run_tamarin.sh --record` with Tamarin installed"

// Record is the committed outcome of one job's last real run.
type Record struct {
	// Hash covers what was proved and the goals, but no comment or layout.
	Hash string `json:"hash"`
	prover.Versions
	Lemmas []Entry `json:"lemmas"`
	// Warnings is empty but for a user's own theory.
	Warnings []prover.Warning `json:"warnings,omitempty"`
}

// Entry is one lemma's verdict.
type Entry struct {
	Name    string         `json:"name"`
	Verdict prover.Verdict `json:"verdict"`
	By      prover.Support `json:"by,omitempty"`
	Trace   []trace.Step   `json:"trace,omitempty"`
	// Story takes the place of Trace where the trace checker cannot read the theory or the trace.
	Story []string `json:"story,omitempty"`
}

// Lemma finds a lemma's entry.
func (r Record) Lemma(name string) (Entry, bool) {
	at := slices.IndexFunc(r.Lemmas, func(entry Entry) bool { return entry.Name == name })
	if at < 0 {
		return Entry{}, false
	}
	return r.Lemmas[at], true
}

func (j *Job) hash() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q", j.Source.Fingerprint(), j.Lemmas(), j.Search)))
}

func (j *Job) recordPath() string { return RecordsDir + "/" + j.Name() + ".json" }

// Recorded returns the job's record, provided that it is of this very theory and patch.
func (j *Job) Recorded(tree fs.FS) (Record, error) {
	if j.Err != nil {
		return Record{}, j.Err
	}
	data, err := fs.ReadFile(tree, j.recordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("the record %s is missing: %s", j.recordPath(), HowToRecord)
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return Record{}, fmt.Errorf("the record %s is unreadable (%w): %s", j.recordPath(), err, HowToRecord)
	}
	if record.Hash != j.hash() {
		return Record{}, fmt.Errorf("the theory or patch differs from its record %s: %s", j.recordPath(), HowToRecord)
	}
	return record, nil
}

// stepLines matches a step as encoding/json indents it, and lineBreak the layout inside it.
var (
	stepLines = regexp.MustCompile(`(?s)\{\n\t+"rule":.*?\n\t{4}\}`)
	lineBreak = regexp.MustCompile(`\n\t+`)
)

// Write stores the job's record in the source tree at root, with one line a step.
func (j *Job) Write(root string, record Record) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(record); err != nil {
		return err
	}
	data := stepLines.ReplaceAllFunc(text.Bytes(), func(step []byte) []byte { return lineBreak.ReplaceAll(step, []byte(" ")) })
	file := filepath.Join(root, j.recordPath())
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}

// LeftOver lists the records that belong to no theory or mutant.
func LeftOver(tree fs.FS, theories []*Theory) ([]string, error) {
	files, err := filesUnder(tree, RecordsDir, ".json")
	for _, theory := range theories {
		for _, job := range append([]*Job{theory.Base}, theory.Mutants()...) {
			files = slices.DeleteFunc(files, func(file string) bool { return file == job.recordPath() })
		}
	}
	return files, err
}
