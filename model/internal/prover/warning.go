package prover

import (
	"cmp"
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

// renamed gives the checks that later versions of Tamarin have renamed or split their names in version 1.10.
var renamed = map[string]string{
	"fresh-public-constants":                           "fresh-names",
	"public-constants-with-mismatching-capitalization": "public-names-with-mismatching-capitalization",
	"fact-arity-issues":                                "fact-usage",
	"fact-multiplicity-issues":                         "fact-usage",
	"fact-capitalization-issues":                       "fact-usage",
	"lemma-annotations":                                "attributes",
	"reserved-prefixes":                                "reserved-names",
}

// WarningName returns the one name that a check has here, given its name in any version of Tamarin.
func WarningName(name string) string { return cmp.Or(renamed[name], name) }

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
			warnings = append(warnings, Warning{WarningName(name), text})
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
