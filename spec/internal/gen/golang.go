package main

import (
	"bytes"
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/spec"
)

const (
	generated = "// Code generated from spec/messages.yaml. DO NOT EDIT.\n\n"
	goHeader  = generated + "package wire\n\n"
)

func goName(snake string) string {
	words := strings.Split(snake, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
		if word == "id" {
			words[i] = "ID"
		}
	}
	return strings.Join(words, "")
}

func goType(formats spec.Formats, typ string) string {
	switch element, list := unwrap(typ); {
	case list:
		return "[]" + goType(formats, element)
	case element != "":
		return "map[string]" + goType(formats, element)
	}
	if scalar, ok := formats.Scalars[typ]; ok {
		return scalar.Go
	}
	return typ
}

// absent is the Go value of an optional field that is left out. Where the zero value is a
// legal one, the field is a pointer.
func absent(formats spec.Formats, field spec.Field) (value string, pointer bool) {
	if element, _ := unwrap(field.Type); element != "" {
		return "nil", false
	}
	if base := formats.Scalars[field.Type].Base; base == "string" || base == "hex" {
		return `""`, false
	}
	return "nil", field.Optional
}

func goTypes(formats spec.Formats) ([]byte, error) {
	out := bytes.NewBufferString(goHeader)
	out.WriteString("// The kinds of signed message and log event.\nconst (\n")
	for _, object := range formats.Objects {
		if object.Kind != "" {
			fmt.Fprintf(out, "Kind%s Kind = %q\n", object.Name, object.Kind)
		}
	}
	out.WriteString(")\n")
	for _, object := range formats.Objects {
		fmt.Fprintf(out, "\n// %s %s\ntype %[1]s struct {\n", object.Name, object.Doc)
		for _, field := range object.Fields {
			typ, tag := goType(formats, field.Type), field.Name
			if _, pointer := absent(formats, field); pointer {
				typ = "*" + typ
			}
			if field.Optional {
				tag += ",omitempty"
			}
			fmt.Fprintf(out, "%s %s `json:%q`\n", goName(field.Name), typ, tag)
		}
		out.WriteString("}\n")
		if object.Kind != "" {
			fmt.Fprintf(out, "\n// Kind returns Kind%s.\nfunc (*%[1]s) Kind() Kind { return Kind%[1]s }\n", object.Name)
		}
	}
	return format.Source(out.Bytes())
}

func goCodec(formats spec.Formats) ([]byte, error) {
	out := bytes.NewBufferString(goHeader)
	out.WriteString("var kinds = map[Kind]kindFormat{\n")
	for _, object := range formats.Objects {
		if object.Kind != "" {
			fmt.Fprintf(out, "Kind%s: {prefix: %q, limit: %d, empty: func() Body { return new(%[1]s) }},\n",
				object.Name, object.Prefix, object.Limit)
		}
	}
	out.WriteString("}\n\nvar (\n")
	for _, name := range slices.Sorted(maps.Keys(formats.Scalars)) {
		s := formats.Scalars[name]
		if s.Base == "bool" {
			continue
		}
		fmt.Fprintf(out, "scalar%s = &scalar{", goName(name))
		if s.Enum != nil {
			fmt.Fprintf(out, "enum: %#v}\n", s.Enum)
		} else {
			fmt.Fprintf(out, "min: %d, max: %d, hex: %t, without: %q}\n", s.Min, s.Max, s.Base == "hex", s.Without)
		}
	}
	out.WriteString(")\n")
	for _, object := range formats.Objects {
		writeEncoder(out, formats, object)
		writeDecoder(out, formats, object)
		if object.Prefix != "" {
			fmt.Fprintf(out, "\nfunc (v *%s) schema() *string { return &v.Schema }\n", object.Name)
			fmt.Fprintf(out, "\nfunc (v %s) clone() Signable { return &v }\n", object.Name)
		}
	}
	return format.Source(out.Bytes())
}

func writeEncoder(out *bytes.Buffer, formats spec.Formats, object spec.Object) {
	fmt.Fprintf(out, "\nfunc (v *%s) encode(b []byte) []byte {\nb = append(b, '{')\n", object.Name)
	for _, field := range object.Fields {
		value := "v." + goName(field.Name)
		none, pointer := absent(formats, field)
		if field.Optional {
			fmt.Fprintf(out, "if %s != %s {\n", value, none)
		}
		if pointer {
			value = "(*" + value + ")"
		}
		fmt.Fprintf(out, "b = append(b, `%q:`...)\nb = append(%s, ',')\n", field.Name, encoding(formats, field.Type, value))
		if field.Optional {
			out.WriteString("}\n")
		}
	}
	out.WriteString("return closeWith(b, '}')\n}\n")
}

// encoding is an expression that appends value to b.
func encoding(formats spec.Formats, typ, value string) string {
	if element, list := unwrap(typ); element != "" {
		function := "appendMap"
		if list {
			function = "appendList"
		}
		return fmt.Sprintf("%s(b, %s, func(b []byte, e %s) []byte { return %s })",
			function, value, goType(formats, element), encoding(formats, element, "e"))
	}
	switch formats.Scalars[typ].Base {
	case "string", "hex":
		return "appendString(b, " + value + ")"
	case "integer":
		return "appendInteger(b, " + value + ")"
	case "bool":
		return "appendBool(b, " + value + ")"
	}
	return value + ".encode(b)"
}

func writeDecoder(out *bytes.Buffer, formats spec.Formats, object spec.Object) {
	fmt.Fprintf(out, "\nvar fields%s = []field{", object.Name)
	for _, field := range object.Fields {
		fmt.Fprintf(out, "\n{%q, %t},", field.Name, field.Optional)
	}
	fmt.Fprintf(out, "\n}\n\nfunc (v *%s) decode(d *decoder) {\nd.object(fields%[1]s, func(i int) {\nswitch i {\n", object.Name)
	for i, field := range object.Fields {
		target := "v." + goName(field.Name)
		fmt.Fprintf(out, "case %d:\n", i)
		if _, pointer := absent(formats, field); pointer {
			fmt.Fprintf(out, "%s = new(%s)\n", target, goType(formats, field.Type))
			target = "(*" + target + ")"
		}
		fmt.Fprintln(out, decoding(formats, field, target))
	}
	out.WriteString("}\n})\n}\n")
}

// decoding is a statement that reads the next value of d into target.
func decoding(formats spec.Formats, field spec.Field, target string) string {
	if element, list := unwrap(field.Type); element != "" {
		each := fmt.Sprintf("func() (e %s) {\n%s\nreturn e\n}", goType(formats, element), decoding(formats, spec.Field{Type: element}, "e"))
		if list {
			return fmt.Sprintf("%s = decodeList(d, %d, %d, %s)", target, field.Min, field.Max, each)
		}
		return fmt.Sprintf("%s = decodeMap(d, %s)", target, each)
	}
	scalar := formats.Scalars[field.Type]
	switch scalar.Base {
	case "string", "hex":
		return fmt.Sprintf("%s = %s(d.text(scalar%s))", target, scalar.Go, goName(field.Type))
	case "integer":
		return fmt.Sprintf("%s = %s(d.integer(scalar%s))", target, scalar.Go, goName(field.Type))
	case "bool":
		return target + " = d.boolean()"
	}
	return target + ".decode(d)"
}
