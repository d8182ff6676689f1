// Package spec holds TAC's normative text and the data that code, schemas and theories are made from.
package spec

import (
	"bytes"
	_ "embed"
	"fmt"

	"go.yaml.in/yaml/v3"
)

//go:embed messages.yaml
var messagesYAML []byte

// Formats is the content of messages.yaml.
type Formats struct {
	Scalars map[string]Scalar `yaml:"scalars"`
	Answers Answers           `yaml:"answers"`
	Objects []Object          `yaml:"objects"`
}

// Answers lists the outcomes of a message, the reasons for rejecting one, and the refusals of a dispatch.
type Answers struct {
	Outcomes []string `yaml:"outcomes"`
	Reasons  []string `yaml:"reasons"`
	Refusals []string `yaml:"refusals"`
}

// Scalar is a string, hex, integer or bool with its bounds. Min and Max bound a string's length
// and an integer's value.
type Scalar struct {
	Go      string   `yaml:"go"`
	Base    string   `yaml:"base"`
	Min     int64    `yaml:"min"`
	Max     int64    `yaml:"max"`
	Without string   `yaml:"without"`
	Enum    []string `yaml:"enum"`
}

// Object is a signed message (it has a Prefix), a log event (only a Kind) or a part of one.
type Object struct {
	Name   string  `yaml:"name"`
	Doc    string  `yaml:"doc"`
	Kind   string  `yaml:"kind"`
	Prefix string  `yaml:"prefix"`
	Limit  int     `yaml:"limit"`
	Fields []Field `yaml:"fields"`
}

// Field is one member of an Object. Min and Max bound a list's length; a Max of 0 is no bound.
type Field struct {
	Name     string `yaml:"name"`
	Type     string `yaml:"type"`
	Optional bool   `yaml:"optional"`
	Min      int    `yaml:"min"`
	Max      int    `yaml:"max"`
	Symbol   string `yaml:"symbol"`
}

// Messages reads messages.yaml.
func Messages() (Formats, error) {
	var formats Formats
	decoder := yaml.NewDecoder(bytes.NewReader(messagesYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&formats); err != nil {
		return Formats{}, fmt.Errorf("spec/messages.yaml: %w", err)
	}
	return formats, nil
}
