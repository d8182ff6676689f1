package main

import (
	"encoding/json"
	"fmt"

	"github.com/tac/tac/spec"
)

// schema is the part of JSON Schema 2020-12 that the formats need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type"`
	Const       string             `json:"const,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	MinLength   int64              `json:"minLength,omitempty"`
	MaxLength   int64              `json:"maxLength,omitempty"`
	Minimum     *int64             `json:"minimum,omitempty"`
	Maximum     *int64             `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	MaxItems    int                `json:"maxItems,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
}

const hexPattern = "^([0-9a-f]{2})+$"

// jsonSchema describes a whole envelope, or an event's data.
func jsonSchema(formats spec.Formats, object spec.Object) ([]byte, error) {
	body := fieldSchema(formats, spec.Field{Type: object.Name})
	outer := &schema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Type: "object", Additional: new(false),
		Properties: map[string]*schema{object.Kind: body}, Required: []string{object.Kind},
	}
	if object.Prefix != "" {
		body.Properties["schema"] = &schema{Type: "string", Const: object.Prefix}
		outer.Properties["signature"] = &schema{Type: "string", Pattern: hexPattern}
		outer.Required = append(outer.Required, "signature")
	}
	text, err := json.MarshalIndent(outer, "", "  ")
	return append(text, '\n'), err
}

func fieldSchema(formats spec.Formats, field spec.Field) *schema {
	if element, list := unwrap(field.Type); element != "" {
		each := fieldSchema(formats, spec.Field{Type: element})
		if list {
			return &schema{Type: "array", Items: each, MinItems: field.Min, MaxItems: field.Max}
		}
		role := fmt.Sprintf("^%s{1,%d}$", printable(formats.Scalars["role"]), formats.Scalars["role"].Max)
		return &schema{Type: "object", Patterns: map[string]*schema{role: each}, Additional: new(false)}
	}
	if scalar, ok := formats.Scalars[field.Type]; ok {
		return scalarSchema(scalar)
	}
	object, _ := findObject(formats, field.Type)
	result := &schema{Description: object.Name + " " + object.Doc, Type: "object", Properties: map[string]*schema{}, Additional: new(false)}
	for _, member := range object.Fields {
		result.Properties[member.Name] = fieldSchema(formats, member)
		if !member.Optional {
			result.Required = append(result.Required, member.Name)
		}
	}
	return result
}

func scalarSchema(s spec.Scalar) *schema {
	switch {
	case s.Base == "bool":
		return &schema{Type: "boolean"}
	case s.Base == "integer":
		return &schema{Type: "integer", Minimum: &s.Min, Maximum: &s.Max}
	case s.Base == "hex":
		return &schema{Type: "string", Pattern: hexPattern, MinLength: s.Min, MaxLength: s.Max}
	case s.Enum != nil:
		return &schema{Type: "string", Enum: s.Enum}
	}
	return &schema{Type: "string", Pattern: "^" + printable(s) + "+$", MinLength: 1, MaxLength: s.Max}
}

// printable is the class of characters that a string may hold. Without names at most one.
func printable(s spec.Scalar) string {
	if s.Without == "" {
		return "[ -~]"
	}
	return fmt.Sprintf("[ -%c%c-~]", s.Without[0]-1, s.Without[0]+1)
}
