// Package plans checks the recovery plan on every combination of the states that the copies of a short log can be in.
package plans

import (
	"fmt"
	"slices"

	"github.com/tac/tac/internal/recovery"
)

// trueKinds are the kinds of the true log's records, of which a log of n records has the first n. A fork leaves it at
// some record, and has two of its own.
var (
	trueKinds = []recovery.Kind{recovery.Event, recovery.Message, recovery.Intent, recovery.Withdrawal, recovery.Intent, recovery.Effect, recovery.Withdrawal}
	forkKinds = []recovery.Kind{recovery.Withdrawal, recovery.Intent}
)

// sealed is the last record of the segment.
const sealed = 2

// record is a record as it was written.
type record struct {
	sequence   int64
	id, parent recovery.ID
	kind       recovery.Kind
}

func trueID(sequence int) recovery.ID { return recovery.Start + 1 + recovery.ID(sequence) }

// history returns the first n records of the true log and, if forked, those of the fork that goes on from them.
func history(n int, forked bool) (all []record) {
	for i, kind := range trueKinds[:n] {
		all = append(all, record{int64(i), trueID(i), trueID(i - 1), kind})
	}
	for i := 0; forked && i < len(forkKinds); i++ {
		all = append(all, record{int64(n + i), trueID(len(trueKinds) + n*len(forkKinds) + i), all[n+i-1].id, forkKinds[i]})
	}
	return all
}

// The ways in which one record can be damaged.
const (
	altered   = "altered"   // its data does not fit its chain value
	illegible = "illegible" // nothing of it can be made out
	dropped   = "dropped"
	unsound   = "unsound" // it fits the chain and fails the audit, as with a damaged payload
)

// state is what has become of one copy.
type state struct {
	name    string
	written []record
	damage  string
	at      int64
	forked  bool
}

// states lists those of a copy of n records: whole, missing, and short, forked or damaged at each record.
func states(n int) []state {
	all := []state{{name: "whole", written: history(n, false)}, {name: "missing"}}
	for i := range n {
		if i > 0 {
			all = append(all, state{name: fmt.Sprint("short-", i), written: history(i, false)},
				state{name: fmt.Sprint("forked-", i), written: history(i, true), forked: true})
		}
		for _, damage := range []string{altered, illegible, dropped, unsound} {
			all = append(all, state{name: fmt.Sprint(damage, "-", i), written: history(n, false), damage: damage, at: int64(i)})
		}
	}
	return all
}

// The layouts of a store.
const (
	plain  = "plain"
	sealer = "sealed" // the archive's file starts with a seal
	node   = "node"   // the database is on a server
	// witnessed is plain, with a file that remembers that the last record was published.
	witnessed = "witnessed"
	// overwritten is plain, with damage after the archive's last record that may have swallowed any number of others.
	overwritten = "overwritten"
)

// The places of the sources.
const (
	archive = iota
	segment
	database
	backup
)

// world is one combination, and what a survey would make of it.
type world struct {
	n       int
	layout  string
	states  [4]state
	sources [4]recovery.Source
	written [4][]record // for each record of each source
	floors  []recovery.Floor
}

func (w *world) String() string {
	return fmt.Sprintf("%d records, %s: archive %s, segment %s, database %s, backup %s",
		w.n, w.layout, w.states[archive].name, w.states[segment].name, w.states[database].name, w.states[backup].name)
}

// survey fills in the sources and floors from the states.
func (w *world) survey() {
	var known uint64 = 1 << recovery.Start
	for i, s := range w.states {
		source := recovery.Source{Current: i == archive && w.layout != overwritten || i == database, Records: w.sources[i].Records[:0]}
		w.written[i] = w.written[i][:0]
		for _, r := range s.written {
			shown, damage := recovery.Record{Sequence: r.sequence, ID: r.id, Parent: r.parent, Kind: r.kind}, ""
			if r.sequence == s.at {
				damage = s.damage
			}
			isSealed := w.layout == sealer && i == archive && r.sequence <= sealed
			switch {
			case damage == dropped, isSealed && r.sequence < sealed:
				continue
			case damage == illegible:
				shown = recovery.Record{Sequence: r.sequence, Kind: recovery.Unknown}
			case damage == altered, isSealed:
				shown.Parent, shown.Kind = recovery.None, recovery.Unknown
			}
			shown.Unsound, known = damage == unsound, known|1<<shown.ID
			source.Records, w.written[i] = append(source.Records, shown), append(w.written[i], r)
		}
		w.sources[i] = source
	}
	for _, s := range w.sources {
		for j, r := range s.Records {
			if known&(1<<r.Parent) == 0 {
				s.Records[j].Parent = recovery.None
			}
		}
	}
	if w.sources[database].Role = recovery.Database; w.layout == node {
		w.sources[database].Role = recovery.Server
	}
	if w.floors = w.floors[:0]; w.layout == witnessed {
		w.floors = append(w.floors, recovery.Floor{Sequence: int64(w.n - 1), Soft: true})
	}
	if records := w.sources[backup].Records; len(records) > 0 {
		w.floors = append(w.floors, recovery.Floor{Sequence: records[len(records)-1].Sequence, ID: records[len(records)-1].ID})
	}
	if written := w.states[segment].written; len(written) > sealed {
		w.floors = append(w.floors, recovery.Floor{Sequence: written[len(written)-1].sequence, ID: written[len(written)-1].id})
	} else if written != nil { // It has lost its seal, and only its name says where it ended.
		w.floors = append(w.floors, recovery.Floor{Sequence: sealed})
	}
}

// holdsWholeLog reports whether each record of the true log has a sound copy.
func (w *world) holdsWholeLog() bool {
	return !slices.ContainsFunc(history(w.n, false), func(r record) bool {
		return !slices.ContainsFunc(w.sources[:], func(s recovery.Source) bool {
			return slices.ContainsFunc(s.Records, func(c recovery.Record) bool { return c.ID == r.id && c.Parent != recovery.None && !c.Unsound })
		})
	})
}

// databaseIsBehind reports whether the archive has no damaged record, and has one that the database has never had.
func (w *world) databaseIsBehind() bool {
	return w.states[archive].damage == "" && len(w.states[database].written) < len(w.states[archive].written)
}

func (w *world) forked() bool {
	return slices.ContainsFunc(w.states[:], func(s state) bool { return s.forked })
}
