package controller

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/impl/wire"
)

// Report is the result of [Analyse].
type Report struct {
	Controller wire.Controller `json:"controller"`
	Roles      int             `json:"roles"`
	// Levels is empty under the rule static.
	Levels []Level `json:"levels"`
	// Raise is a shortest history in which the role's own violation raises its ceiling. If it was searched for and is nil,
	// there is none of any length.
	Raise         *Witness `json:"raise"`
	RaiseSearched bool     `json:"raise_searched"`

	rules     *rules
	replayErr error
}

// Level is the figures of one level, for a role that is always one of so many violators. Only the rule tac makes that number matter.
type Level struct {
	Level     int `json:"level"`
	Violators int `json:"violators"`
	// WarmUp is Equation 6. A level whose warm-up is longer than the window is not reached without violations.
	WarmUp    int  `json:"warm_up"`
	Reachable bool `json:"reachable"`
	// LostAfter counts the violations in a row that lose the level right after its warm-up, and WonBackAfter the compliant
	// visits that then win it back. Both are 0 if it is never lost. Loss shows all three counts.
	LostAfter    int      `json:"lost_after"`
	WonBackAfter int      `json:"won_back_after"`
	Loss         *Witness `json:"loss"`
	// Rate is the highest share of violating visits that keeps the level for ever. Keeping shows two periods of that.
	Rate    string   `json:"rate,omitempty"`
	Keeping *Witness `json:"keeping,omitempty"`
}

// Err names each history that does not show its figures.
func (r *Report) Err() error {
	all := []error{r.replayErr}
	for _, w := range r.witnesses() {
		if w.Confirmed == Refuted {
			all = append(all, fmt.Errorf("the gate refutes the history %s: %s", w.Episode, w.History))
		}
	}
	return errors.Join(all...)
}

func fractions(values []*big.Rat) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, value.RatString())
	}
	return strings.Join(texts, ",")
}

// Flags spells the controller for `tacverify replay`.
func (r *Report) Flags() string {
	a := r.rules
	flags := fmt.Sprintf("--rule %s --prior-weight %s --beta %s --nu %s", a.rule, a.weight.RatString(), fractions(a.beta), fractions(a.nu))
	if a.window > 0 {
		flags += fmt.Sprint(" --window ", a.window)
	}
	return flags
}

// Print writes the figures. With histories it writes each one's history too.
func (r *Report) Print(w io.Writer, histories bool) {
	fmt.Fprintf(w, "%s --roles %d\n\n", r.Flags(), r.Roles)
	if len(r.Levels) == 0 {
		fmt.Fprintln(w, "Under the rule static, the ceiling is always 3.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LEVEL\tVIOLATORS\tWARM-UP\tLOST AFTER\tWON BACK AFTER\tHIGHEST RATE\tCONFIRMED BY")
	for _, l := range r.Levels {
		fmt.Fprintf(table, "%d\t%s\n", l.Level, strings.Join(l.cells(r.rules.rule), "\t"))
	}
	table.Flush()
	fmt.Fprintln(w, "\nLOST AFTER counts violations in a row, right after the warm-up. HIGHEST RATE is their share of all visits.")
	if r.Controller.Earn == "approved" {
		fmt.Fprintln(w, "Only approvals earn here, so each compliant visit stands for an approval of the role's own.")
	}
	switch {
	case !r.RaiseSearched:
		fmt.Fprintln(w, "Whether a violation can raise a ceiling is not worked out for several roles that earn by approval and share blame or a window.")
	case r.Raise == nil:
		fmt.Fprintln(w, "No violation ever raises its role's ceiling.")
	case r.Raise.Confirmed == ByReplay || r.Raise.Confirmed == ByGate:
		fmt.Fprintf(w, "A violation raises the ceiling from %d to %d, at the earliest after: %s (confirmed by %s).\n", r.Raise.From, r.Raise.To, r.Raise.History, r.Raise.Confirmed)
	default:
		fmt.Fprintf(w, "A violation raises the ceiling, at the earliest after: %s (%s).\n", r.Raise.History, r.Raise.Confirmed)
	}
	if histories {
		fmt.Fprintln(table, "\nEPISODE\tHISTORY")
		for _, witness := range r.witnesses() {
			fmt.Fprintf(table, "%s\t%s\n", witness.Episode, witness.History)
		}
		table.Flush()
	}
}

func (l Level) cells(rule string) []string {
	cells := []string{fmt.Sprint(l.Violators), fmt.Sprint(l.WarmUp), fmt.Sprint(l.LostAfter), fmt.Sprint(l.WonBackAfter), l.Rate, string(l.Loss.Confirmed)}
	if rule != "tac" {
		cells[0] = "any"
	}
	switch {
	case !l.Reachable:
		return []string{cells[0], cells[1] + ", beyond the window", "-", "-", "-", cells[5]}
	case l.LostAfter == 0:
		cells[2], cells[3] = "never", "-"
	}
	if l.Keeping.Confirmed != l.Loss.Confirmed {
		cells[5] += "; the rate: " + string(l.Keeping.Confirmed)
	}
	return cells
}

// Plot draws the levels over r and s as SVG.
func (r *Report) Plot() ([]byte, error) {
	a := r.rules
	number := func(x *big.Rat) float64 {
		f, _ := x.Float64()
		return f
	}
	var regions []figure.Region
	for level := range 4 {
		region := figure.Region{Name: fmt.Sprint("level ", level)}
		if w, beta := number(a.weight), number(a.beta[level]); a.rule != "static" {
			region.Bounds = []figure.HalfPlane{{X: 1 - beta, Y: -beta, AtLeast: beta * w}, {X: 1, Y: 1, AtLeast: w/number(a.nu[level]) - w}}
		}
		regions = append(regions, region)
	}
	warmUp, _ := a.WarmUp(3)
	size := float64(max(2*warmUp, 8))
	return figure.SVG(figure.Regions("the ceiling under "+a.rule, "r, the evidence for a role", "s, the evidence against it", size, size, regions...))
}
