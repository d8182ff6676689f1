package campaign

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Print writes one line a mutant, with stories each attack, then what the matrix shows, and the summary.
func (r *Report) Print(w io.Writer, stories bool) {
	r.printRows(w, stories, false)
	if slices.ContainsFunc(r.Mutants, Mutant.Apart) {
		fmt.Fprintln(w, "\nMutants of the attacker's and the claims' rules, which are no part of the protocol:")
		r.printRows(w, stories, true)
	}
	if !r.Listed && len(r.Mutants) > 0 {
		r.printLists(w)
	}
	if r.Stopped != "" {
		fmt.Fprintln(w, "note:", r.Stopped)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "note:", note)
	}
	fmt.Fprintln(w, r.Summary())
}

func (r *Report) printRows(w io.Writer, stories, apart bool) {
	for _, m := range r.Mutants {
		switch {
		case m.Apart() != apart:
		case r.Listed:
			fmt.Fprintf(w, "%s  %s\n", m.ID, m.Name)
		default:
			fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("%s  %-10s  %s  %s", m.ID, m.shownVerdict(), m.Name, m.Outcome())))
			if stories {
				m.printStories(w)
			}
		}
	}
}

func (m Mutant) shownVerdict() string {
	if m.Fails() {
		return strings.ToUpper(string(m.Verdict))
	}
	return string(m.Verdict)
}

// Outcome names the lemmas that fall, or else says why none does.
func (m Mutant) Outcome() string {
	switch {
	case len(m.Falls) > 0:
		return "falsifies " + strings.Join(m.Falls, ", ")
	case m.Excuse != nil:
		return "(" + m.Excuse.String() + ")"
	case m.Detail != "":
		return "(" + m.Detail + ")"
	}
	return ""
}

// Change shows what the mutant does to the theory's text.
func (m Mutant) Change() string {
	if m.Operator == string(patched) {
		return strings.TrimSpace(m.After)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d\n- %s\n+ %s", m.File, m.Line, m.Before, m.After), "\n+ ")
}

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

func (m Mutant) printStories(w io.Writer) {
	fmt.Fprintln(w, indented(m.Change()))
	for _, attack := range m.Attacks {
		fmt.Fprintf(w, "  An attack on %s:\n", strings.Join(attack.Lemmas, ", "))
		for i, line := range attack.Story {
			fmt.Fprintf(w, "  %3d. %s\n", i+1, strings.ReplaceAll(line, "\n", "\n       "))
		}
	}
	fmt.Fprintln(w)
}

func (r *Report) printLists(w io.Writer) {
	list := func(title string, items []string) {
		if len(items) == 0 {
			items = []string{"none"}
		}
		fmt.Fprintf(w, "\n%s:\n  %s\n", title, strings.Join(items, "\n  "))
	}
	var unneeded, untested, unfalsified, assumed []string
	for _, m := range r.Unneeded() {
		if m.Excuse != nil {
			unneeded = append(unneeded, m.Name+"  (excused)")
		} else {
			unneeded = append(unneeded, m.Name+"\n"+indented(m.Change()))
		}
	}
	list("Checks that no lemma needs", unneeded)
	for _, check := range r.Spared {
		untested = append(untested, check.Name+"  ("+check.Reason+")")
	}
	for _, m := range r.Untested() {
		untested = append(untested, m.Name+"  ("+string(m.Verdict)+")")
	}
	if len(untested) > 0 && r.Whole {
		list("Checks that get no mutant, or none with a verdict", untested)
	}
	for _, lemma := range r.Unfalsified() {
		unfalsified = append(unfalsified, lemma.Name+lemma.Caveat())
	}
	if r.Whole {
		list("Lemmas that nothing falsifies", unfalsified)
	}
	for _, lemma := range r.Assumed() {
		assumed = append(assumed, lemma.Name+" rests on "+lemma.RestsOn+lemma.Caveat())
	}
	if len(assumed) > 0 {
		list("Lemmas that rest on a single assumed restriction", assumed)
	}
	fmt.Fprintln(w)
}

// Caveat says on how many mutants the lemma has no verdict, or is "" if its column is whole.
func (l Lemma) Caveat() string {
	if l.Open == 0 {
		return ""
	}
	return fmt.Sprintf(" (no verdict on %d of the mutants)", l.Open)
}
