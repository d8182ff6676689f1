// Command openapi writes the messages' JSON Schemas into the end of the service's OpenAPI file, so
// that the one file which the service gives out is all that a client needs.
package main

//go:generate go run . ../../..

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	description = "impl/service/openapi.yaml"
	indent      = "    " // of a schema's name under components
	marker      = indent + "# What follows is generated from spec/schemas by go generate. Do not edit it.\n"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: openapi MODULE-ROOT")
	}
	text, err := generate(os.DirFS(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(os.Args[1], description), text, 0o644); err != nil {
		log.Fatal(err)
	}
}

// generate returns the description with its generated part written anew.
func generate(tree fs.FS) ([]byte, error) {
	old, err := fs.ReadFile(tree, description)
	if err != nil {
		return nil, err
	}
	written, _, found := bytes.Cut(old, []byte(marker))
	if !found {
		return nil, fmt.Errorf("%s lacks the line %q", description, marker)
	}
	all, err := readSchemas(tree)
	if err != nil {
		return nil, err
	}
	used := components{}
	all.addUsed(used, written)
	var generated strings.Builder
	encoder := yaml.NewEncoder(&generated)
	encoder.SetIndent(2)
	if err := encoder.Encode(used); err != nil {
		return nil, err
	}
	text := slices.Concat(written, []byte(marker))
	for line := range strings.Lines(generated.String()) {
		text = append(text, indent+line...)
	}
	return text, nil
}

// components holds schemas by name.
type components map[string]*yaml.Node

// readSchemas names each file's schema after its kind, as in GrantsEnvelope.
func readSchemas(tree fs.FS) (components, error) {
	paths, err := fs.Glob(tree, "spec/schemas/*.schema.json")
	if err != nil {
		return nil, err
	}
	all := components{}
	for _, path := range paths {
		text, err := fs.ReadFile(tree, path)
		if err != nil {
			return nil, err
		}
		var document yaml.Node
		if err := yaml.Unmarshal(text, &document); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		kind, _, _ := strings.Cut(filepath.Base(path), ".")
		all[strings.ToUpper(kind[:1])+kind[1:]+"Envelope"] = all.hoist(document.Content[0])
	}
	return all, nil
}

// hoist makes a component of each object within a schema, and leaves a reference in its place. An
// object's description starts with its name. Whatever holds no further schema is put on one line.
func (c components) hoist(node *yaml.Node) *yaml.Node {
	node.Style = yaml.FlowStyle
	if node.Kind == yaml.ScalarNode {
		node.Style = 0
	}
	for i, child := range node.Content {
		if node.Content[i] = c.hoist(child); child.Kind == yaml.MappingNode {
			node.Style = 0
		}
	}
	var object struct{ Type, Description string }
	if node.Decode(&object) != nil || object.Type != "object" || object.Description == "" {
		return node
	}
	name, _, _ := strings.Cut(object.Description, " ")
	c[name] = node
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{
		{Kind: yaml.ScalarNode, Value: "$ref"},
		{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: reference(name)},
	}}
}

func reference(name string) string { return "#/components/schemas/" + name }

// addUsed adds the components that text refers to, and those that they refer to.
func (c components) addUsed(used components, text []byte) {
	for name := range c {
		if used[name] == nil && bytes.Contains(text, []byte(reference(name)+`"`)) {
			used[name] = c[name]
			own, _ := yaml.Marshal(c[name]) // it was read as YAML
			c.addUsed(used, own)
		}
	}
}
