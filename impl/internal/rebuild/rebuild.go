// Package rebuild runs an archive through a fresh machine. Every message is authenticated again
// under the grants then in force, and every record must be exactly what the machine emits.
package rebuild

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// Fault names the first record that is not as it should be.
type Fault struct {
	Sequence int64
	Problem  string
	Detail   string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("record %d is %s: %s", f.Sequence, f.Problem, f.Detail)
}

// The problems of a Fault.
const (
	Altered   = "altered"
	Misplaced = "missing or reordered"
	Forged    = "forged"
	CutOff    = "cut off"
)

// Rebuilder is the state that the records read so far give. It is not to be used again after an
// error, and is not safe for concurrent use.
type Rebuilder struct {
	// Each, if set, sees every record once it has passed, as the entry that a store would hold.
	Each func(storage.Entry, wire.Body) error
	// Consumer, if set, must have signed every seal.
	Consumer *wire.PublicKey
	// Past, if set, lets the first lines be a seal that Consumer signed, and then returns an episode's entries.
	Past func(episode string) ([]storage.Entry, error)

	identity    storage.Identity
	cachedSlots int
	spill       *spill
	machine     *machine.Machine // nil before the first line
	head        storage.Head     // of the records read
	due         []storage.Entry  // emitted, and still to be read
	trailer     []byte

	summary   summary
	pieces    []byte // of a snapshot that is being read
	sealed    int64
	resumed   table // of the snapshot that it has gone on from
	resumedAt int64
	opening   int64

	sum    uint32 // of the bytes read
	buffer [64 << 10]byte
	spare  []*chunk
}

// New returns a rebuilder that trusts the identity's root, and needs its audience only to go on from a seal. It
// keeps about cachedSlots slots in memory, and the other episodes in a nameless scratch file in dir ("" for the
// system's temporary folder).
func New(identity storage.Identity, dir string, cachedSlots int) *Rebuilder {
	return &Rebuilder{
		identity: identity, cachedSlots: cachedSlots, spill: newSpill(dir), head: archivefile.Start,
		summary: summary{changed: map[short]short{}},
	}
}

// Close releases the scratch file.
func (r *Rebuilder) Close() error { return r.spill.close() }

// Machine returns the rebuilt state, or nil before the first record.
func (r *Rebuilder) Machine() *machine.Machine { return r.machine }

// Head returns the last record read.
func (r *Rebuilder) Head() storage.Head { return r.head }

// Due returns the events that the last message caused and that the archive has not shown yet.
func (r *Rebuilder) Due() []storage.Entry { return r.due }

// Trailer returns the checkpoint that ends an exported archive, or nil.
func (r *Rebuilder) Trailer() []byte { return r.trailer }

func (r *Rebuilder) fault(problem, detail string) error {
	return &Fault{r.head.Sequence + 1, problem, detail}
}

// take takes in one line.
func (r *Rebuilder) take(l *line) error {
	switch {
	case r.trailer != nil:
		return r.fault(Misplaced, "a line follows the closing checkpoint")
	case l.unfinished && l.err != nil:
		return r.fault(CutOff, "the file ends in the middle of its line, as after a crash or a copy that did not finish")
	case l.trailer && l.err == nil:
		r.trailer = bytes.Clone(l.text)
		return nil
	case l.err != nil:
		return r.fault(Altered, l.err.Error())
	case l.message.Body.Kind() == wire.KindSeal:
		return r.takeSeal(l, l.message.Body.(*wire.Seal))
	case r.pieces != nil:
		return r.fault(Misplaced, "the snapshot before it lacks a line")
	case l.record.Sequence != r.head.Sequence+1:
		return r.fault(Misplaced, fmt.Sprintf("record %d stands in its place", l.record.Sequence))
	case l.record.Chain != r.head.Chain.Link(l.digest):
		return r.fault(Altered, "it does not fit the chain")
	}
	if len(r.due) == 0 {
		if err := r.perform(l); err != nil {
			return err
		}
	}
	entry := r.due[0]
	if entry.Kind != l.message.Body.Kind() {
		return r.fault(Misplaced, fmt.Sprintf("the evidence calls for a record of the kind %q here", entry.Kind))
	}
	if entry.Chain != l.record.Chain {
		return r.fault(Forged, fmt.Sprintf("this %s is not the one that the signed evidence gives", entry.Kind))
	}
	if !bytes.Equal(entry.Payload, l.record.Payload) {
		return r.fault(Altered, "it carries a payload that does not belong to it")
	}
	r.due[0].Time = l.record.Time
	return r.pass(l.message.Body)
}

// pass moves the head past the first entry that is due.
func (r *Rebuilder) pass(body wire.Body) error {
	entry := r.due[0]
	r.due, r.head = r.due[1:], storage.Head{Sequence: entry.Sequence, Chain: entry.Chain}
	r.summary.add(entry)
	if err := r.spill.add(entry); err != nil {
		return err
	}
	if len(r.due) == 0 {
		r.machine.Trim()
	}
	if r.Each == nil {
		return nil
	}
	return r.Each(entry, body)
}

// perform does what a record says was done, which makes that record and its consequences due.
func (r *Rebuilder) perform(l *line) error {
	if r.machine == nil {
		return r.begin(l.message.Body)
	}
	outcome, err := r.apply(l)
	switch {
	case err != nil:
		return err
	case outcome.answer.Reason == wire.PayloadMismatch: // the chain holds a payload only by its digest
		return r.fault(Altered, outcome.answer.Detail)
	case outcome.refusal != nil:
		return r.fault(Forged, outcome.refusal.Error())
	}
	if r.due = r.machine.Drain(); len(r.due) == 0 {
		return r.fault(Forged, fmt.Sprintf("nothing before it calls for this %s", l.message.Body.Kind()))
	}
	return nil
}

// outcome is what the machine has made of a record.
type outcome struct {
	answer  wire.Answer // to a message
	refusal error       // of an event, or of a message that changes nothing
}

// apply gives a record to the machine.
func (r *Rebuilder) apply(l *line) (outcome, error) {
	var answer wire.Answer
	var err error
	switch body := l.message.Body.(type) {
	case *wire.Closure:
		err = r.machine.Close(body.Episode)
	case *wire.Intent:
		err = r.machine.Reintend(body)
	case *wire.Result:
		err = r.machine.Settle(*body)
	case wire.Signable:
		if answer, err = r.machine.Submit(l.input); err == nil && r.machine.Head() == r.head {
			err = fmt.Errorf("at this point a consumer answers %s", answer)
		}
	}
	if errors.Is(err, errHistory) {
		return outcome{}, err
	}
	return outcome{answer, err}, nil
}

func (r *Rebuilder) begin(first wire.Body) error {
	genesis, ok := first.(*wire.Genesis)
	switch {
	case !ok:
		return r.fault(Misplaced, "an archive starts with its genesis record")
	case genesis.Format > storage.Format:
		return fmt.Errorf("the archive is from a newer release: its format is %d, and this release reads up to %d",
			genesis.Format, storage.Format)
	case genesis.RootDigest != r.identity.Root.Digest():
		return r.fault(Forged, "it names another root key than the one given")
	}
	r.identity.Audience, r.identity.Format = genesis.Audience, genesis.Format
	r.machine, r.due = machine.New(r.identity, r.history, r.cachedSlots), []storage.Entry{r.identity.Genesis()}
	return nil
}
