package bench

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// Report is one run of the benchmarks. A figure that was not measured is left out.
type Report struct {
	PairP50      float64   `json:"pair_p50_us,omitempty"`
	PairP99      float64   `json:"pair_p99_us,omitempty"`
	PairFloor    float64   `json:"pair_floor_us,omitempty"`
	ConsumePairs float64   `json:"consume_pairs_per_s,omitempty"`
	Rounds       int       `json:"rounds"`
	Full         bool      `json:"full"`
	Measures     []Measure `json:"measures"`
}

// Measure sets a figure of the product's against a reference from the same rounds.
type Measure struct {
	Name      string  `json:"name"`
	Product   Value   `json:"product"`
	Against   string  `json:"against"`
	Reference *Value  `json:"reference,omitempty"` // nil if it was not run
	Ratio     float64 `json:"ratio,omitempty"`     // the median of the rounds' ratios
	Aim       string  `json:"aim"`
	Verdict   string  `json:"verdict"` // "reached", "not reached" or "not run"; empty with no Aim
}

// Value is the median over rounds of a figure, and of its operations' 99th percentile.
type Value struct {
	Median float64 `json:"median"`
	Unit   string  `json:"unit"`
	P99    float64 `json:"p99_us,omitempty"`
}

func (v *Value) String() string {
	if v == nil {
		return "-"
	}
	text := fmt.Sprintf("%.0f %s", v.Median, v.Unit)
	if v.Median < 100 {
		text = fmt.Sprintf("%.3g %s", v.Median, v.Unit)
	}
	switch {
	case v.P99 > 0 && v.Unit == "s":
		text += fmt.Sprintf(" (p99 %.3g s)", v.P99/1e6)
	case v.P99 > 0:
		text += fmt.Sprintf(" (p99 %.0f µs)", v.P99)
	}
	return text
}

// figure is a quantity in every round.
type figure struct {
	values, p99 series
	unit        string
}

func latency(runs []run) figure { return figure{each(runs, run.p50), each(runs, run.p99), "µs"} }

func rate(runs []run) figure {
	return figure{each(runs, run.perSecond), each(runs, run.p99), "pairs/s"}
}

// wholeRuns is the time of one long operation in each round. Its p99 is taken over the rounds, so
// with fewer than 100 it is the slowest.
func wholeRuns(runs []run) figure {
	seconds := each(runs, func(r run) float64 { return r.elapsed.Seconds() })
	return figure{seconds, series{1e6 * quantile(0.99, seconds)}, "s"}
}

func (f figure) value() *Value {
	if len(f.values) == 0 || slices.Contains(f.values, 0) {
		return nil
	}
	v := &Value{Median: f.values.median(), Unit: f.unit}
	if f.p99 != nil {
		v.P99 = f.p99.median()
	}
	return v
}

// aim is a bound on product over reference or, if inverse, on reference over product.
type aim struct {
	bound          float64
	least, inverse bool
}

// noAim is for a ratio that only explains another.
var noAim aim

func atMost(bound float64) aim { return aim{bound: bound} }

func atLeast(bound float64) aim { return aim{bound: bound, least: true} }

func faster(times float64) aim { return aim{bound: times, least: true, inverse: true} }

func (b *bench) compare(name string, product figure, against string, reference figure, a aim) {
	m := Measure{Name: name, Against: against, Reference: reference.value(), Aim: fmt.Sprintf("≤ %g×", a.bound), Verdict: "not run"}
	if a.least {
		m.Aim = fmt.Sprintf("≥ %g×", a.bound)
	}
	if a.inverse {
		m.Aim += " faster"
	}
	if value := product.value(); value != nil {
		m.Product = *value
	}
	if m.Product.Median > 0 && m.Reference != nil {
		if m.Ratio = product.values.over(reference.values); a.inverse {
			m.Ratio = reference.values.over(product.values)
		}
		m.Verdict = "not reached"
		if a.least && m.Ratio >= a.bound || !a.least && m.Ratio <= a.bound {
			m.Verdict = "reached"
		}
	}
	if a == noAim {
		m.Aim, m.Verdict = "", ""
	}
	b.report.Measures = append(b.report.Measures, m)
}

// Print writes the report as a table.
func (r Report) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tPRODUCT\tAGAINST\tREFERENCE\tRATIO\tAIM\t")
	for _, m := range r.Measures {
		ratio := "-"
		if m.Ratio > 0 {
			ratio = fmt.Sprintf("%.2f×", m.Ratio)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", m.Name, &m.Product, m.Against, m.Reference, ratio, m.Aim, m.Verdict)
	}
	_ = table.Flush() // w reports its own failure to its owner
	fmt.Fprintf(w, "\nML-DSA-44, medians of %d alternating rounds.", r.Rounds)
	if !r.Full {
		fmt.Fprint(w, " The large store and archives are short ones; --full fills 1,000,000 messages.")
	}
	fmt.Fprintln(w)
}
