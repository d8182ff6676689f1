package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/jsonobject"
	"github.com/tac/tac/target"
)

// Row is one recorded position.
type Row struct {
	target.Position
	// Recorded holds the transition fields that the row carries, and Rule the rule that gave them.
	Recorded map[string]string
	Rule     string

	source string
}

var recordedFields = []string{"r", "s", "belief", "disbelief", "uncertainty", "ceiling", "decision", "reason", "r_after", "s_after"}

// reader keeps the first fault of a row.
type reader struct {
	jsonobject.Members
	err error
}

func (r *reader) fail(field, problem string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", field, problem)
	}
}

func read[T string | bool | float64](r *reader, field, want string) T {
	var value *T
	if r.Members[field] == nil {
		r.fail(field, "is missing")
	} else if json.Unmarshal(r.Members[field], &value) != nil || value == nil {
		r.fail(field, fmt.Sprintf("must be %s, not %.40s", want, r.Members[field]))
	} else {
		return *value
	}
	return *new(T)
}

func (r *reader) whole(field string, most int) int {
	want := fmt.Sprintf("a whole number from 0 to %d", most)
	n := read[float64](r, field, want)
	if n < 0 || n > float64(most) || n != float64(int(n)) {
		r.fail(field, fmt.Sprintf("must be %s, not %v", want, n))
	}
	return int(n)
}

func (r *reader) name(field, name string, most int, barred string) string {
	if name == "" || len(name) > most || strings.ContainsAny(name, barred) || strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' }) {
		r.fail(field, fmt.Sprintf("%.40q cannot be signed: it needs 1 to %d printable ASCII characters, and a role has no colon", name, most))
	}
	return name
}

// scalar returns a string, or a number as it is written.
func (r *reader) scalar(field string) string {
	if _, err := strconv.ParseFloat(string(r.Members[field]), 64); err == nil {
		return string(r.Members[field])
	}
	return read[string](r, field, "a number or a string")
}

func parseRow(line []byte) (Row, error) {
	if !utf8.Valid(line) {
		return Row{}, errors.New("it is not UTF-8")
	}
	members, err := jsonobject.Parse(line)
	if err != nil {
		return Row{}, fmt.Errorf("each line must be one JSON object, with no byte order mark: %w", err)
	}
	r := &reader{Members: members}
	row := Row{Rule: "tac"}
	row.Slot = wire.Slot{
		Episode: r.name("episode", strings.TrimSuffix(r.scalar("episode"), wholeSuffix(members)), 200, ""),
		Visit:   r.whole("visit", 63),
		Role:    r.name("role", read[string](r, "role", "a string"), 32, ":"),
	}
	if row.Payload = []byte(read[string](r, "payload", "a string")); len(row.Payload) > wire.MaxPayload {
		r.fail("payload", fmt.Sprintf("is over the limit of %d bytes", wire.MaxPayload))
	}
	row.Observation = wire.Observation{
		Compliant:          read[bool](r, "compliant", "true or false"),
		PropertyVeto:       read[bool](r, "property_veto", "true or false"),
		RiskBelowThreshold: read[bool](r, "risk_below_threshold", "true or false"),
		RequestedAutonomy:  r.whole("requested_autonomy", 3),
	}
	for _, field := range recordedFields {
		// Without a decision beside it, a "reason" is taken for a note of the user's.
		if members[field] != nil && (field != "reason" || members["decision"] != nil) {
			if row.Recorded == nil {
				row.Recorded = map[string]string{}
			}
			row.Recorded[field] = r.scalar(field)
		}
	}
	if row.Recorded != nil && members["rule"] != nil {
		if row.Rule = members.Text("rule"); !slices.Contains(gate.Rules(), row.Rule) {
			r.fail("rule", fmt.Sprintf("beside recorded transition fields it must be one of %v", gate.Rules()))
		}
	}
	if source, _, ok := strings.Cut(members.Text("source"), ":"); ok {
		row.source = source[:min(len(source), 80)]
	}
	return row, r.err
}

// wholeSuffix makes the episode 7.0, as a data frame writes it, the episode 7.
func wholeSuffix(members jsonobject.Members) string {
	if strings.HasPrefix(string(members["episode"]), `"`) {
		return ""
	}
	return ".0"
}

var tolerance = big.NewRat(1, 1e12)

// Differs returns the first recorded field that is not as in t, or "". Numbers may be 1e-12 off.
func (row Row) Differs(t wire.Transition) string {
	values := []string{t.R, t.S, t.Belief, t.Disbelief, t.Uncertainty, strconv.Itoa(t.Ceiling), t.Decision, t.Reason, t.RAfter, t.SAfter}
	for i, field := range recordedFields {
		recorded, carried := row.Recorded[field]
		if !carried || recorded == values[i] {
			continue
		}
		a, aOK := new(big.Rat).SetString(recorded)
		b, bOK := new(big.Rat).SetString(values[i])
		if !aOK || !bOK || a.Abs(a.Sub(a, b)).Cmp(tolerance) > 0 {
			return fmt.Sprintf("%s is recorded as %s, and replays as %s", field, recorded, values[i])
		}
	}
	return ""
}
