package explore

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Report is the result of [Run].
type Report struct {
	Worlds []Result `json:"worlds"`
	// Unreached lists the answers that a run of all worlds must give, and did not.
	Unreached []string `json:"unreached,omitempty"`
}

// Result is one world's.
type Result struct {
	Name   string `json:"name"`
	About  string `json:"about"`
	Bounds string `json:"bounds"`
	// States counts those that the moves reach, and Beyond those that lie behind an accepted near miss.
	States int `json:"states"`
	Beyond int `json:"beyond"`
	// Tries counts the moves and near misses over all states, and Transitions those that changed the state.
	Transitions int `json:"transitions"`
	Tries       int `json:"tries"`
	// Paths counts those that are runs of the Theory. Every one of the States lies on one of them.
	Paths  int    `json:"paths,omitempty"`
	Theory string `json:"theory,omitempty"`

	Failure string `json:"failure,omitempty"`
	// Counterexample is a scenario file with a shortest path to the failure.
	Counterexample string `json:"counterexample,omitempty"`

	answers map[string]int
}

// Holds reports whether the world of this name was explored to its end without a failure.
func (r *Report) Holds(name string) bool {
	return slices.ContainsFunc(r.Worlds, func(w Result) bool { return w.Name == name && w.Failure == "" })
}

// Err names each world that failed, with its shortest failing path.
func (r *Report) Err() error {
	var all []error
	for _, w := range r.Worlds {
		if w.Failure != "" {
			all = append(all, fmt.Errorf("the world %s fails: %s\n%s", w.Name, w.Failure, w.Counterexample))
		}
	}
	if all == nil && len(r.Unreached) > 0 {
		return fmt.Errorf("no world gives the answer %s", strings.Join(r.Unreached, " or "))
	}
	return errors.Join(all...)
}

// Summary counts what was explored.
func (r *Report) Summary() string {
	var sum Result
	var theories []string
	held := 0
	for _, w := range r.Worlds {
		sum.States, sum.Transitions, sum.Tries, sum.Paths = sum.States+w.States+w.Beyond, sum.Transitions+w.Transitions, sum.Tries+w.Tries, sum.Paths+w.Paths
		if w.Paths > 0 && !slices.Contains(theories, w.Theory) {
			theories = append(theories, w.Theory)
		}
		if w.Failure == "" {
			held++
		}
	}
	text := fmt.Sprintf("%d of %d worlds hold, with %d states, %d transitions and %d tries", held, len(r.Worlds), sum.States, sum.Transitions, sum.Tries)
	if sum.Paths > 0 {
		text += fmt.Sprintf("; %d paths are runs of %s", sum.Paths, strings.Join(theories, ", "))
	}
	return text
}

// Print writes a row for each world, and the summary.
func (r *Report) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WORLD\tVERDICT\tSTATES\tBEYOND\tTRANSITIONS\tTRIES\tPATHS IN A THEORY\tBOUNDS")
	for _, world := range r.Worlds {
		verdict, paths := "holds", "-"
		if world.Failure != "" {
			verdict = "FAILED"
		}
		if world.Theory != "" {
			paths = fmt.Sprintf("%d, %s", world.Paths, world.Theory)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%s\t%s\n", world.Name, verdict, world.States, world.Beyond, world.Transitions, world.Tries, paths, world.Bounds)
	}
	table.Flush()
	fmt.Fprintln(w, "\nBEYOND counts the states behind a near miss that is accepted.")
	fmt.Fprintln(w, r.Summary())
}
