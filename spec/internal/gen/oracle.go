package main

import (
	"bytes"
	"fmt"
	"go/format"

	"github.com/tac/tac/spec"
)

// oracleTypes declares the bodies again for the oracle, which may import nothing of the code under test. It gets
// plain fields and no behaviour.
func oracleTypes(formats spec.Formats) ([]byte, error) {
	out := bytes.NewBufferString(generated + "package oracle\n")
	for _, object := range formats.Objects {
		name := object.Name
		switch {
		case object.Kind == "checkpoint" || object.Kind == "genesis":
			continue // both hold digests, which the oracle never works out
		case object.Kind != "" && object.Prefix == "":
			name = object.Kind + "Event"
		}
		fmt.Fprintf(out, "\n// %s %s\ntype %[1]s struct {\n", name, object.Doc)
		for _, field := range object.Fields {
			typ, tag := oracleType(formats, field.Type), field.Name
			if _, pointer := absent(formats, field); pointer && formats.Scalars[field.Type].Min == 0 {
				typ = "*" + typ
			}
			if field.Optional {
				tag += ",omitempty"
			}
			fmt.Fprintf(out, "%s %s `json:%q`\n", goName(field.Name), typ, tag)
		}
		out.WriteString("}\n")
	}
	return format.Source(out.Bytes())
}

func oracleType(formats spec.Formats, typ string) string {
	switch element, list := unwrap(typ); {
	case list:
		return "[]" + oracleType(formats, element)
	case element != "":
		return "map[string]" + oracleType(formats, element)
	}
	if base := formats.Scalars[typ].Base; base == "string" || base == "hex" {
		return "string"
	}
	return goType(formats, typ)
}
