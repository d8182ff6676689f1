package campaign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
)

// entry is what is known of one mutant. It is one line of the records, and of the journal that a run keeps in
// the user's cache. Each fact goes by a key, which is a hash of exactly what was asked of the prover.
type entry struct {
	Mutant string `json:"mutant"`
	prover.Versions
	// Holds has the key of each lemma that was verified, and of each well-formedness check that passed.
	Holds    []string  `json:"holds,omitempty"`
	Findings []finding `json:"findings,omitempty"`
}

// finding is the prover's answer to one question.
type finding struct {
	Key     string         `json:"key"`
	Lemma   string         `json:"lemma,omitempty"`
	Verdict prover.Verdict `json:"verdict"`
	// Reason says why a search gave no verdict, and Seconds and MemoryMB which caps it had.
	Reason   string  `json:"reason,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
	MemoryMB int     `json:"memory,omitempty"`
	// Text is the trial's textHash, if the finding is no verdict and so depends on more than its key.
	Text string `json:"text,omitempty"`
	// Trace is an attack, without the variables that stand for themselves. Story takes its place in a theory
	// that the trace checker cannot read.
	Trace []trace.Step `json:"trace,omitempty"`
	Story []string     `json:"story,omitempty"`
}

// illFormed is the verdict of a well-formedness check that failed.
const illFormed prover.Verdict = "ill-formed"

// add notes a finding. A verdict replaces a search that did not end, and never the other way round.
func (e *entry) add(f finding) {
	if old, ok := e.find(f.Key); ok && old.Text == "" && f.Text != "" {
		return
	}
	e.Holds = slices.DeleteFunc(e.Holds, func(key string) bool { return key == f.Key })
	e.Findings = slices.DeleteFunc(e.Findings, func(old finding) bool { return old.Key == f.Key })
	if f.Verdict == prover.Verified {
		e.Holds = append(e.Holds, f.Key)
	} else {
		e.Findings = append(e.Findings, f)
	}
}

func (e *entry) find(key string) (finding, bool) {
	if at := slices.IndexFunc(e.Findings, func(f finding) bool { return f.Key == key }); at >= 0 {
		return e.Findings[at], true
	}
	return finding{Key: key, Verdict: prover.Verified}, slices.Contains(e.Holds, key)
}

func (e *entry) merge(other entry) {
	if other.Tamarin != "" {
		e.Versions = other.Versions
	}
	for _, key := range other.Holds {
		e.add(finding{Key: key, Verdict: prover.Verified})
	}
	for _, f := range other.Findings {
		e.add(f)
	}
}

func (e *entry) line() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return text.Bytes(), err
}

// ledger is what was known before this run, by mutant.
type ledger struct {
	recorded, cached map[string]entry
	// journal is the file that cached came from, or "".
	journal string
}

func (c *campaign) recordsFile() string {
	return filepath.Join(c.root, suite.RecordsDir, c.base.Theory+".generated.jsonl")
}

func (c *campaign) openLedger() (err error) {
	c.ledger = &ledger{}
	if c.prover != nil {
		c.ledger.journal = c.prover.CacheFile("campaigns", c.base.Theory)
	}
	if !c.Fresh { // A journal's last line may be torn, and whatever it lacks is proved again.
		c.ledger.cached, _ = readEntries(c.ledger.journal)
	}
	if c.own() || c.Fresh {
		return nil
	}
	if c.ledger.recorded, err = readEntries(c.recordsFile()); err != nil && !c.Record {
		return fmt.Errorf("%w: run `tacverify mutate %s --record` with Tamarin installed", err, c.base.Theory)
	}
	return nil
}

// readEntries returns every line that is whole, and an error that names one that is not.
func readEntries(file string) (map[string]entry, error) {
	entries := map[string]entry{}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	for i, line := range bytes.Split(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")) {
		var read entry
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if damage := json.Unmarshal(line, &read); damage != nil {
			err = fmt.Errorf("%s:%d is unreadable (%w)", file, i+1, damage)
			continue
		}
		known := entries[read.Mutant]
		known.merge(read)
		entries[read.Mutant] = known
	}
	return entries, err
}

// append adds a line to the journal with one write, so that several processes can share the file.
func (l *ledger) append(e entry) error {
	if l.journal == "" {
		return nil
	}
	line, err := e.line()
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(l.journal), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(l.journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append([]byte("\n"), line...)) // The line break ends a line that an earlier run tore.
	return errors.Join(err, file.Close())
}

// writeRecords gives each mutant that was decided a line with just what its verdict rests on. The others keep theirs.
func (c *campaign) writeRecords(derived []*trial) error {
	old, _ := readEntries(c.recordsFile()) // A damaged line is left out.
	var text []byte
	for _, t := range derived {
		e, ok := old[t.Name]
		if t.verdict != "" {
			e, ok = t.used, true
		}
		if !ok {
			continue
		}
		e.Mutant, e.Holds = t.Name, slices.Sorted(slices.Values(e.Holds))
		line, err := e.line()
		if err != nil {
			return err
		}
		text = append(text, line...)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(c.recordsFile()), 0o755), os.WriteFile(c.recordsFile(), text, 0o644))
}
