// Command gen writes the Go message types, their codec, the oracle's types and the JSON Schemas from
// spec/messages.yaml.
package main

//go:generate go run . ../../..

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/spec"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gen MODULE-ROOT")
	}
	formats, err := spec.Messages()
	if err != nil {
		log.Fatal(err)
	}
	files, err := generate(formats)
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], path), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns every generated file by its path in the module.
func generate(formats spec.Formats) (map[string][]byte, error) {
	if err := normalize(formats); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	var err error
	if files["impl/wire/messages_gen.go"], err = goTypes(formats); err != nil {
		return nil, err
	}
	if files["impl/wire/codec_gen.go"], err = goCodec(formats); err != nil {
		return nil, err
	}
	if files["oracle/messages_gen.go"], err = oracleTypes(formats); err != nil {
		return nil, err
	}
	for _, object := range formats.Objects {
		if object.Kind == "" {
			continue
		}
		if files["spec/schemas/"+object.Kind+".schema.json"], err = jsonSchema(formats, object); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// normalize puts fields in canonical order and refuses what the codec could not express.
func normalize(formats spec.Formats) error {
	for _, object := range formats.Objects {
		slices.SortFunc(object.Fields, func(a, b spec.Field) int { return strings.Compare(a.Name, b.Name) })
		if object.Prefix != "" && object.Kind >= "signature" {
			return fmt.Errorf("%s: a signed kind must sort before \"signature\"", object.Name)
		}
		for i, field := range object.Fields {
			if i > 0 && object.Fields[i-1].Name == field.Name {
				return fmt.Errorf("%s.%s is listed twice", object.Name, field.Name)
			}
			element := field.Type
			for inner, _ := unwrap(element); inner != ""; inner, _ = unwrap(element) {
				element = inner
			}
			_, scalar := formats.Scalars[element]
			if _, part := findObject(formats, element); !scalar && !part {
				return fmt.Errorf("%s.%s has the unknown type %q", object.Name, field.Name, field.Type)
			}
		}
	}
	return nil
}

// unwrap returns the element type of a list or a map, and "" for any other type.
func unwrap(typ string) (element string, list bool) {
	if element, ok := strings.CutPrefix(typ, "[]"); ok {
		return element, true
	}
	if element, ok := strings.CutPrefix(typ, "map["); ok {
		return strings.TrimSuffix(element, "]"), false
	}
	return "", false
}

func findObject(formats spec.Formats, name string) (spec.Object, bool) {
	i := slices.IndexFunc(formats.Objects, func(o spec.Object) bool { return o.Name == name })
	if i < 0 {
		return spec.Object{}, false
	}
	return formats.Objects[i], true
}
