package spec

import (
	"bytes"
	"fmt"
	"io/fs"

	"go.yaml.in/yaml/v3"
)

// Mechanism is one row of mechanisms.yaml, whose header explains the fields.
type Mechanism struct {
	ID        string `yaml:"id" json:"id"`
	Area      string `yaml:"area" json:"area"`
	Clause    string `yaml:"clause" json:"clause"`
	Property  string `yaml:"property" json:"property"`
	Lemma     string `yaml:"lemma" json:"lemma,omitempty"`
	StoppedBy string `yaml:"stopped_by" json:"stopped_by,omitempty"`
	MaskedBy  string `yaml:"masked_by" json:"masked_by,omitempty"`
	Summary   string `yaml:"summary" json:"summary,omitempty"`
	// Mutant names the changes that take the mechanism out of the code, one a line.
	Mutant string `yaml:"mutant" json:"mutant,omitempty"`
}

// Mechanisms reads the table of a source tree.
func Mechanisms(tree fs.FS) ([]Mechanism, error) {
	text, err := fs.ReadFile(tree, "spec/mechanisms.yaml")
	if err != nil {
		return nil, err
	}
	var table []Mechanism
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&table); err != nil {
		return nil, fmt.Errorf("spec/mechanisms.yaml: %w", err)
	}
	return table, nil
}
