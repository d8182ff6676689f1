package spec

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

//go:embed protocol.md
var protocol string

// Clause is one numbered rule of protocol.md.
type Clause struct {
	ID string // such as "M5"
	// Extension names the extension that the clause belongs to, such as "Shadow". It is empty for the core.
	Extension string
}

// Clauses lists the clauses that are about a consumer, in their order. Those of section C are about a gateway.
func Clauses() []Clause {
	return slices.DeleteFunc(AllClauses(), func(c Clause) bool { return c.ID[0] == 'C' })
}

// AllClauses lists the clauses of protocol.md, in its order.
func AllClauses() []Clause {
	heading := regexp.MustCompile(`^## [A-Z]\. (?:(.+) \(extension\))?`)
	start := regexp.MustCompile(`^[-|] \*\*([A-Z][0-9]+)(?: ([^*]+) \(extension\))?`)
	var clauses []Clause
	section := ""
	for line := range strings.Lines(protocol) {
		if match := heading.FindStringSubmatch(line); match != nil {
			section = match[1]
		} else if match := start.FindStringSubmatch(line); match != nil {
			clauses = append(clauses, Clause{match[1], section + match[2]})
		}
	}
	return clauses
}
