package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/spec"
)

// The two symbols that are not variables.
const (
	leftOut = "-"
	inline  = "+"
)

// slotSymbols stand for the place of an entry in a list of maps, which goes by visit and then by role.
var slotSymbols = []string{"visit", "$role"}

var (
	marker     = regexp.MustCompile(`^[^"]*//\s*signed:`)
	markedLine = regexp.MustCompile(`^(\s*\w+\s*=\s*)<.*>(\s*//\s*signed:\s*(\w+)(?:\.(\w+))?\s*)$`)
	variable   = regexp.MustCompile(`^[$~]?[A-Za-z]\w*$`)
)

// rewrite returns theory with the tuple of each marked line replaced.
func rewrite(formats spec.Formats, theory string) (string, error) {
	lines := strings.Split(theory, "\n")
	for i, line := range lines {
		if !marker.MatchString(line) {
			continue
		}
		match := markedLine.FindStringSubmatch(line)
		if match == nil {
			return "", fmt.Errorf("line %d: want `name = <...> // signed: Message` on one line", i+1)
		}
		term, err := tuple(formats, match[3], match[4])
		if err != nil {
			return "", fmt.Errorf("line %d: %w", i+1, err)
		}
		lines[i] = match[1] + term + match[2]
	}
	return strings.Join(lines, "\n"), nil
}

// tuple returns the term for a signed message. Of the message's lists it holds only one entry of the named one.
func tuple(formats spec.Formats, name, list string) (string, error) {
	message, ok := find(formats, name)
	if !ok || message.Prefix == "" {
		return "", fmt.Errorf("spec/messages.yaml has no signed message %s", name)
	}
	var lists []string
	for _, field := range message.Fields {
		if isInlineList(field) {
			lists = append(lists, field.Name)
		}
	}
	terms := []string{"'" + message.Prefix + "'"}
	if list != "" {
		if !slices.Contains(lists, list) {
			return "", fmt.Errorf("the marker must name one of the lists of %s with symbol %q: %q", name, inline, lists)
		}
		terms = append(terms, "'"+list+"'")
	}
	message.Fields = slices.DeleteFunc(slices.Clone(message.Fields), func(field spec.Field) bool {
		return isInlineList(field) && field.Name != list
	})
	terms, err := appendSymbols(terms, formats, message)
	if err != nil {
		return "", err
	}
	return "<" + strings.Join(terms, ", ") + ">", nil
}

// appendSymbols appends those symbols of object that terms lacks.
func appendSymbols(terms []string, formats spec.Formats, object spec.Object) ([]string, error) {
	for _, field := range object.Fields {
		switch {
		case field.Symbol == leftOut:
		case field.Symbol == inline:
			name, bySlot := strings.CutPrefix(field.Type, "[]map[")
			if bySlot {
				terms = append(terms, slotSymbols...)
			}
			part, ok := find(formats, strings.Trim(name, "[]"))
			if !ok {
				return nil, fmt.Errorf("%s.%s has symbol %q, but %s is not a part", object.Name, field.Name, inline, field.Type)
			}
			var err error
			if terms, err = appendSymbols(terms, formats, part); err != nil {
				return nil, err
			}
		case !variable.MatchString(field.Symbol):
			return nil, fmt.Errorf("%s.%s has symbol %q in spec/messages.yaml: give it a variable such as \"$%s\", or %q to leave it out of the theories",
				object.Name, field.Name, field.Symbol, field.Name, leftOut)
		case !slices.Contains(terms, field.Symbol):
			terms = append(terms, field.Symbol)
		}
	}
	return terms, nil
}

func isInlineList(field spec.Field) bool {
	return field.Symbol == inline && strings.HasPrefix(field.Type, "[]")
}

func find(formats spec.Formats, name string) (spec.Object, bool) {
	i := slices.IndexFunc(formats.Objects, func(object spec.Object) bool { return object.Name == name })
	if i < 0 {
		return spec.Object{}, false
	}
	return formats.Objects[i], true
}
