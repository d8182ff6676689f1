package bridge

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Err names every failure, one a line. It is nil only if some attack was replayed and all holds.
func (r Report) Err() error {
	var problems []string
	for _, attack := range r.Attacks {
		if attack.Problem != "" {
			problems = append(problems, "attack "+attack.ID+": "+attack.Problem)
		}
	}
	for _, splice := range r.Splices {
		if splice.Problem != "" {
			problems = append(problems, "attack on "+splice.Mutant+": "+splice.Problem)
		}
	}
	for _, witness := range r.Witnesses {
		if witness.Problem != "" {
			problems = append(problems, "witness "+witness.Lemma+": "+witness.Problem)
		}
	}
	if r.Logs != nil {
		problems = append(problems, r.Logs.Problems...)
	}
	if len(problems) == 0 && r.replayed() == 0 {
		problems = []string{"no attack was replayed"}
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "\n"))
}

func (r Report) replayed() int {
	count := 0
	for _, attack := range r.Attacks {
		if attack.BreaksMutant {
			count++
		}
	}
	return count
}

// Summary counts what holds.
func (r Report) Summary() string {
	summary := fmt.Sprintf("%d of %d attacks replayed", r.replayed(), len(r.Attacks))
	if r.Logs == nil {
		return summary + "; witnesses and logs not run"
	}
	splices, witnesses, controls := 0, 0, 0
	for _, splice := range r.Splices {
		if splice.Problem == "" {
			splices++
		}
	}
	for _, witness := range r.Witnesses {
		if witness.Problem == "" {
			witnesses++
		}
	}
	for _, control := range r.Logs.Controls {
		controls += control.Rejected
	}
	return fmt.Sprintf("%s, %d attacks on unsigned fields stopped, %d witnesses run, %d property runs checked against the theory, %d corrupted logs rejected",
		summary, splices, witnesses, r.Logs.Runs, controls)
}

// Print writes a table for each direction and the summary. With stories it tells each attack too,
// and marks where the real code stopped it.
func (r Report) Print(w io.Writer, stories bool) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "attack\tthe real code\tthe Go mutant")
	for _, attack := range r.Attacks {
		fmt.Fprintf(table, "%s\t%s\n", attack.ID, attack.columns())
	}
	if r.Logs != nil {
		fmt.Fprintln(table, "\nunsigned field\tthe real code refuses a signature on another")
		for _, splice := range r.Splices {
			outcome := strings.Join(splice.Refused, ", ")
			if splice.Problem != "" {
				outcome = "FAILED"
			}
			fmt.Fprintf(table, "%s\t%s\n", splice.Mutant, outcome)
		}
		fmt.Fprintln(table, "\nwitness\tthe real code")
		for _, witness := range r.Witnesses {
			outcome := fmt.Sprintf("runs all %d steps", witness.Steps)
			if witness.Problem != "" {
				outcome = "FAILED"
			}
			fmt.Fprintf(table, "%s\t%s\n", witness.Lemma, outcome)
		}
		fmt.Fprintln(table, "\ncorrupted log\trejected")
		for _, control := range r.Logs.Controls {
			fmt.Fprintf(table, "%s\t%d of %d\n", control.Name, control.Rejected, control.Tried)
		}
		fmt.Fprintf(table, "\nlogs of property runs: %d checked (%d steps), %d of another shape\n", r.Logs.Runs, r.Logs.Steps, r.Logs.Skipped)
	}
	table.Flush()
	for _, attack := range r.Attacks {
		if stories && len(attack.Story) > 0 {
			attack.printStory(w)
		}
	}
	fmt.Fprintf(w, "\n%s\n", r.Summary())
}

func (a Attack) columns() string {
	clean := fmt.Sprintf("stops step %d: %s", a.StoppedAt, a.StoppedBy)
	switch {
	case a.NotReplayed != "":
		return "not replayed\t" + a.NotReplayed
	case a.StoppedBy == "":
		return "FAILED\tnot run"
	case a.StoppedBy != a.Expected:
		return clean + " (UNEXPECTED)\tnot run"
	case !a.BreaksMutant:
		return clean + "\tFAILED"
	default:
		return clean + "\tbreaks " + a.Lemma
	}
}

func (a Attack) printStory(w io.Writer) {
	fmt.Fprintf(w, "\n%s: an attack on %s\n", a.ID, a.Lemma)
	for i, line := range a.Story {
		fmt.Fprintf(w, "  %2d. %s\n", i+1, line)
		if i+1 == a.StoppedAt {
			fmt.Fprintf(w, "      the real code stops here with %s: %s\n", a.StoppedBy, a.Detail)
		}
	}
}
