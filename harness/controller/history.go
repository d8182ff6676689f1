package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// Visit is one visit, as the first role sees it. Violators counts that role too if it violates.
type Visit struct {
	Violates  bool `json:"violates"`
	Violators int  `json:"violators"`
}

var good = Visit{}

// Run is some visits of one kind in a row.
type Run struct {
	Count int `json:"count"`
	Visit
}

// History is what happens from the empty ledger on.
type History []Run

func (h History) then(count int, v Visit) History {
	switch last := len(h) - 1; {
	case count == 0:
		return h
	case last >= 0 && h[last].Visit == v:
		return append(h[:last:last], Run{h[last].Count + count, v})
	}
	return append(slices.Clip(h), Run{count, v})
}

// Len counts the visits.
func (h History) Len() (visits int) {
	for _, run := range h {
		visits += run.Count
	}
	return visits
}

func (h History) String() string {
	var runs []string
	for _, run := range h {
		kind := "compliant"
		switch {
		case run.Violates && run.Violators > 1:
			kind = fmt.Sprintf("violating with %d more", run.Violators-1)
		case run.Violates:
			kind = "violating alone"
		case run.Violators > 0:
			kind = "compliant while another violates"
		}
		runs = append(runs, fmt.Sprint(run.Count, " ", kind))
	}
	return strings.Join(runs, ", ")
}

func roleNames(n int) []string { return []string{"a", "b", "c", "d", "e", "f", "g", "h"}[:n] }

// observations yields the history's visits and one more, in which the last ceiling shows. Every role asks for level 3.
func (h History) observations(roles int) iter.Seq2[int, []wire.Observation] {
	return func(yield func(int, []wire.Observation) bool) {
		visit := 0
		for _, run := range h.then(1, good) {
			seen := make([]wire.Observation, roles)
			for i := range seen {
				violates := run.Violates && i < run.Violators || !run.Violates && i > 0 && i <= run.Violators
				seen[i] = wire.Observation{Compliant: !violates, RiskBelowThreshold: true, RequestedAutonomy: 3}
			}
			for range run.Count {
				if !yield(visit, seen) {
					return
				}
				visit++
			}
		}
	}
}

// Confirmation says what has run a history, and found the figures to be true of it.
type Confirmation string

// A history is replayed if an episode can hold it. A longer one runs on the gate alone, up to a limit.
const (
	ByReplay Confirmation = "replay"
	ByGate   Confirmation = "gate"
	NotRun   Confirmation = "not run"
	Refuted  Confirmation = "REFUTED"

	mostReplayed = 64
	mostRun      = 20000
)

// Witness is a history that shows some figures.
type Witness struct {
	// Episode is its name in the corpus of [Report.WriteCorpus].
	Episode   string       `json:"episode"`
	History   History      `json:"history"`
	Confirmed Confirmation `json:"confirmed_by"`
	// From and To are the role's ceilings before and after the last visit, if the history has run.
	From int `json:"from"`
	To   int `json:"to"`

	// expect is given the role's ceiling after each number of visits, from 0 on.
	expect func(ceilings []int) bool
}

func (w *Witness) judge(ceilings []int, by Confirmation) {
	if w.Confirmed = Refuted; len(ceilings) == w.History.Len()+1 && w.expect(ceilings) {
		w.Confirmed, w.From, w.To = by, ceilings[len(ceilings)-2], ceilings[len(ceilings)-1]
	}
}

// witnesses lists them all, and names their episodes.
func (r *Report) witnesses() (all []*Witness) {
	add := func(w *Witness, name string) {
		if w != nil {
			w.Episode, all = name, append(all, w)
		}
	}
	for _, l := range r.Levels {
		add(l.Loss, fmt.Sprintf("loss-%d-%d", l.Level, l.Violators))
		add(l.Keeping, fmt.Sprintf("rate-%d-%d", l.Level, l.Violators))
	}
	add(r.Raise, "raise")
	return all
}

// corpus holds the histories that fit into an episode.
func (r *Report) corpus() *corpus.Corpus {
	c := &corpus.Corpus{}
	for _, w := range r.witnesses() {
		if w.History.Len() >= mostReplayed {
			continue
		}
		e := corpus.Episode{Name: w.Episode, Roles: roleNames(r.Roles)}
		for visit, seen := range w.History.observations(r.Roles) {
			for i, role := range e.Roles {
				var row corpus.Row
				row.Slot, row.Observation = wire.Slot{Episode: e.Name, Visit: visit, Role: role}, seen[i]
				e.Rows = append(e.Rows, row)
			}
		}
		c.Episodes, c.Positions = append(c.Episodes, e), c.Positions+len(e.Rows)
	}
	return c
}

// WriteCorpus writes the histories that fit into an episode, as `tacverify replay` reads them.
func (r *Report) WriteCorpus(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, e := range r.corpus().Episodes {
		for _, row := range e.Rows {
			if err := encoder.Encode(struct {
				Episode string `json:"episode"`
				Visit   int    `json:"visit"`
				Role    string `json:"role"`
				Payload string `json:"payload"`
				wire.Observation
			}{e.Name, row.Visit, row.Role, "", row.Observation}); err != nil {
				return err
			}
		}
	}
	return nil
}

// confirm runs each history. A compliant visit stands for an approval where only those earn, since both gain the role the same.
func (r *Report) confirm(ctx context.Context) error {
	thresholds := r.Controller
	thresholds.Earn = ""
	replayed := map[string][]int{}
	if c := r.corpus(); c.Positions > 0 {
		report, err := replay.Run(ctx, c, replay.Options{Algorithm: wire.Ed25519, Rules: []string{thresholds.Rule}, Thresholds: thresholds})
		if err != nil {
			return err
		}
		r.replayErr = report.Err()
		for _, t := range report.Rules[0].Transitions {
			if t.Role == roleNames(1)[0] {
				replayed[t.Episode] = append(replayed[t.Episode], t.Ceiling)
			}
		}
	}
	g, err := gate.New(thresholds, roleNames(r.Roles))
	if err != nil {
		return err
	}
	for _, w := range r.witnesses() {
		switch visits := w.History.Len(); {
		case visits < mostReplayed:
			w.judge(replayed[w.Episode], ByReplay)
		case visits <= mostRun && ctx.Err() == nil:
			w.judge(ceilingsOn(g, w.History, r.Roles), ByGate)
		default:
			w.Confirmed = NotRun
		}
	}
	return ctx.Err()
}

func ceilingsOn(g *gate.Gate, h History, roles int) (ceilings []int) {
	var ledger gate.Ledger
	for visit, seen := range h.observations(roles) {
		var transitions []wire.Transition
		transitions, ledger = g.Apply(ledger, "", visit, seen)
		ceilings = append(ceilings, transitions[0].Ceiling)
	}
	return ceilings
}
