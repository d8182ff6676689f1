// Package casefile reads the YAML files in which people write down a scenario or a schedule.
package casefile

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// Decode reads one document. It refuses what would otherwise be dropped in silence: an unknown key, a second
// document, and the fraction of a number that should be whole.
func Decode[T any](text []byte) (T, error) {
	var value T
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&value); err != nil {
		return value, err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return value, errors.New("it holds a second YAML document, whose steps would not run")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return value, err
	}
	quoteFractions(&document)
	return value, document.Decode(new(T))
}

// quoteFractions makes text of every fraction, so that an integer field refuses it and a string field still takes it.
func quoteFractions(node *yaml.Node) {
	if node.ShortTag() == "!!float" {
		node.SetString(node.Value)
	}
	for _, child := range node.Content {
		quoteFractions(child)
	}
}
