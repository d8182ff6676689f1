package prover

import (
	"regexp"
	"slices"
	"strings"
)

// Warning is a well-formedness check that a theory fails.
type Warning struct {
	// Name is the check's title in lower case, with hyphens for spaces.
	Name string `json:"name"`
	Text string `json:"text"`
}

func (w Warning) Error() string { return "the prover warns (" + w.Name + "): " + excerpt(w.Text) }

const warningsStart = "WARNING: the following wellformedness checks failed!"

var (
	warningCount = regexp.MustCompile(`WARNING: \d+ wellformedness check`)
	// title matches an underlined line, or one of the titles that the translations of processes and of
	// accountability lemmas do not underline.
	title   = regexp.MustCompile(`(?m)^ *(\S.*)\n *=+$|^(Accountability.*|Wellformedness-error in Process.*)$`)
	nonWord = regexp.MustCompile(`[^a-z0-9]+`)
)

// warnings reads the report of the well-formedness checks, which follows the printed theory.
func (o output) warnings() []Warning {
	start := strings.LastIndex(o.stdout, warningsStart)
	if start < 0 {
		if count := warningCount.FindString(o.stdout); count != "" {
			return []Warning{{"well-formedness", count + " failed"}}
		}
		return nil
	}
	report, _, _ := strings.Cut(o.stdout[start+len(warningsStart):], "\n*/")
	var warnings []Warning
	name, from := "well-formedness", 0
	add := func(text string) {
		if text = strings.Join(strings.Fields(text), " "); text != "" || name != "well-formedness" {
			warnings = append(warnings, Warning{name, text})
		}
	}
	for _, at := range title.FindAllStringIndex(report, -1) {
		add(report[from:at[0]])
		name, from = strings.Trim(nonWord.ReplaceAllString(strings.ToLower(report[at[0]:at[1]]), "-"), "-"), at[1]
	}
	add(report[from:])
	// Tamarin checks the names that it is asked to prove before it has added its own lemmas. One that it then
	// lacks has no verdict, which is an error by itself.
	return slices.DeleteFunc(warnings, func(w Warning) bool { return strings.HasPrefix(w.Name, "check-presence-of-the-prove") })
}

// Within reports whether w says nothing that other does not.
func (w Warning) Within(other Warning) bool {
	words := strings.Fields(other.Text)
	for _, word := range strings.Fields(w.Text) {
		at := slices.Index(words, word)
		if at < 0 {
			return false
		}
		words = slices.Delete(words, at, at+1)
	}
	return w.Name == other.Name
}
