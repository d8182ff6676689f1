package replay

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// Reasons lists the gate's reasons.
func Reasons() []string {
	return []string{"ok", "above_ceiling", "norm_violation", "property_veto", "residual_risk"}
}

// Report is the result of [Run].
type Report struct {
	Corpus    corpus.Identity `json:"corpus"`
	Algorithm wire.Algorithm  `json:"algorithm"`
	Positions int             `json:"positions"` // over all rules
	Equal     int             `json:"equal"`     // to the oracle, in every field
	Recorded  int             `json:"recorded"`  // also compared with fields that their rows carry
	Carrying  int             `json:"rows_with_recorded_fields"`
	Links     int             `json:"links,omitempty"`
	// Digest is the SHA-256 of all transitions, in the corpus's order.
	Digest      string       `json:"transition_digest"`
	Rules       []RuleResult `json:"rules"`
	Differences []string     `json:"differences,omitempty"` // the first few
}

// RuleResult is how one rule decided the corpus.
type RuleResult struct {
	Rule     string         `json:"rule"`
	Reasons  map[string]int `json:"reasons"`
	Executed int            `json:"executed"`
	Withheld int            `json:"compliant_but_withheld"`
	First    []First        `json:"first_execution"`

	Transitions []wire.Transition `json:"-"`
}

// First says when a role first executes, over the episodes in which it does.
type First struct {
	Role        string `json:"role"`
	MedianVisit int    `json:"median_visit"` // -1 if it never does
	Never       int    `json:"episodes_without"`
}

func (r *Report) differ(difference string) {
	if len(r.Differences) < 10 {
		r.Differences = append(r.Differences, difference)
	}
}

func (r *RuleResult) tally(c *corpus.Corpus) {
	r.Reasons = map[string]int{}
	var roles []string
	firsts, episodes, rest := map[string][]int{}, map[string]int{}, r.Transitions
	for _, e := range c.Episodes {
		executed := map[string]bool{}
		for i, row := range e.Rows {
			if r.Reasons[rest[i].Reason]++; rest[i].Decision == gate.Execute {
				if r.Executed++; !executed[row.Role] {
					executed[row.Role], firsts[row.Role] = true, append(firsts[row.Role], row.Visit)
				}
			} else if row.Observation.Compliant {
				r.Withheld++
			}
		}
		for _, role := range e.Roles {
			if episodes[role]++; episodes[role] == 1 {
				roles = append(roles, role)
			}
		}
		rest = rest[len(e.Rows):]
	}
	for _, role := range roles {
		first := First{role, -1, episodes[role] - len(firsts[role])}
		if visits := slices.Sorted(slices.Values(firsts[role])); len(visits) > 0 {
			first.MedianVisit = visits[(len(visits)-1)/2]
		}
		r.First = append(r.First, first)
	}
}

// Err is nil only if every row of the corpus was replayed, and nothing differs.
func (r *Report) Err() error {
	problems := slices.Concat(r.Differences, r.Corpus.Incomplete[:min(len(r.Corpus.Incomplete), 10)])
	if len(r.Corpus.Incomplete) > 0 {
		problems = append(problems, fmt.Sprintf("episodes with an incomplete visit: %d (visits count from 0)", len(r.Corpus.Incomplete)))
	}
	if r.Positions == 0 {
		problems = append(problems, "no position was replayed")
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "\n"))
}

// Summary counts what holds.
func (r *Report) Summary() string {
	return fmt.Sprintf("%d of %d %s positions equal to the oracle; corpus: %s", r.Equal, r.Positions, r.Algorithm, r.Corpus.Name)
}

// Comparison sets the rules side by side, under a header row.
func (r *Report) Comparison() [][]string {
	row := func(name string, cell func(RuleResult) string) []string {
		cells := []string{name}
		for _, rule := range r.Rules {
			cells = append(cells, cell(rule))
		}
		return cells
	}
	rows := [][]string{row("rule", func(r RuleResult) string { return r.Rule })}
	for _, reason := range Reasons() {
		rows = append(rows, row(reason, func(r RuleResult) string { return fmt.Sprint(r.Reasons[reason]) }))
	}
	rows = append(rows, row("executed", func(r RuleResult) string { return fmt.Sprint(r.Executed) }),
		row("compliant but withheld", func(r RuleResult) string { return fmt.Sprint(r.Withheld) }))
	for i, first := range r.Rules[0].First {
		rows = append(rows, row("first execution of "+first.Role, func(r RuleResult) string {
			if r.First[i].MedianVisit < 0 {
				return "never"
			}
			return fmt.Sprintf("visit %d, none in %d", r.First[i].MedianVisit, r.First[i].Never)
		}))
	}
	return rows
}

// FirstNote explains the last rows of [Report.Comparison].
const FirstNote = "A first execution is the median visit, counted from 0, with the number of episodes in which the role has none."

// Print writes the comparison and the summary.
func (r *Report) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, row := range r.Comparison() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	fmt.Fprintf(w, "\n%s\ntransition digest %s\n", FirstNote, r.Digest)
	if r.Carrying > 0 {
		fmt.Fprintf(w, "of %d rows with recorded transition fields, %d were compared: those of a replayed rule, under the paper's thresholds\n", r.Carrying, r.Recorded)
	}
	fmt.Fprintln(w, r.Summary())
}

// WriteTransitions writes one transition a line. With several rules, each line names its own.
func (r *Report) WriteTransitions(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for _, rule := range r.Rules {
		var line struct {
			Rule string `json:"rule,omitempty"`
			wire.Transition
		}
		if len(r.Rules) > 1 {
			line.Rule = rule.Rule
		}
		for _, line.Transition = range rule.Transitions {
			if err := encoder.Encode(line); err != nil {
				return err
			}
		}
	}
	return buffered.Flush()
}

// Plot draws an episode's ceilings as SVG, with one panel a rule.
func (r *Report) Plot(episode string) ([]byte, error) {
	var panels []figure.Panel
	for _, rule := range r.Rules {
		var roles []figure.Series
		for _, t := range rule.Transitions {
			if t.Episode != episode {
				continue
			}
			if t.Visit == 0 {
				roles = append(roles, figure.Series{Name: t.Role})
			}
			role := &roles[slices.IndexFunc(roles, func(s figure.Series) bool { return s.Name == t.Role })]
			role.Values = append(role.Values, float64(t.Ceiling))
		}
		if len(roles) == 0 {
			return nil, fmt.Errorf("no episode %q was replayed", episode)
		}
		panels = append(panels, figure.Ceilings(fmt.Sprintf("episode %.30s under %s", episode, rule.Rule), 0, roles...))
	}
	return figure.SVG(panels...)
}
