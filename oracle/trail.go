package oracle

import (
	"bytes"
	"encoding/json"
	"slices"
)

// row is one row of a table of the specification. Every row's condition is worked out, so none may depend on the
// rows above it.
type row struct {
	clause, answer string
	applies        bool
}

// firstOf starts a step. It returns the answer of the first row that applies, or "" if none does.
func (c *Consumer) firstOf(table []row) string {
	for i, r := range table {
		if r.applies {
			c.passed, c.clauses = table[:i], []string{r.clause}
			return r.answer
		}
	}
	c.passed, c.clauses = table, nil
	return ""
}

func (c *Consumer) cite(clauses ...string) {
	for _, clause := range clauses {
		if !slices.Contains(c.clauses, clause) {
			c.clauses = append(c.clauses, clause)
		}
	}
}

// Clauses lists the clauses that decided the last step: the one that refused it, or those that say what it changed.
func (c *Consumer) Clauses() []string { return slices.Clone(c.clauses) }

// Passed lists the clauses that the last step met, and that would otherwise have given this reason, outcome or refusal.
func (c *Consumer) Passed(answer string) []string {
	var clauses []string
	for _, r := range c.passed {
		if r.answer == answer {
			clauses = append(clauses, r.clause)
		}
	}
	return clauses
}

// Record is what one record of the log must be (L1).
type Record struct {
	Kind string
	// Event is an event's data. It is empty for a message, whose data is the envelope that was submitted.
	Event string
	// PayloadDigest names the payload that is kept with the record. It is empty if there is none.
	PayloadDigest string
}

// Log lists the records that follow the genesis record.
func (c *Consumer) Log() []Record { return slices.Clone(c.log) }

// Logged is the length of [Consumer.Log].
func (c *Consumer) Logged() int { return len(c.log) }

func (c *Consumer) logMessage(kind, payloadDigest string) {
	c.cite("W3", "W5")
	c.log = append(c.log, Record{Kind: kind, PayloadDigest: payloadDigest})
}

type event interface {
	applicationEvent | takeoverEvent | creditEvent | closureEvent | intentEvent | resultEvent
}

// logEvent relies on the fields of an event standing in the order of their names.
func logEvent[E event](c *Consumer, kind string, body E) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(map[string]E{kind: body}); err != nil {
		panic(err) // strings, integers and booleans always encode
	}
	c.log = append(c.log, Record{Kind: kind, Event: string(bytes.TrimSpace(text.Bytes()))})
}
