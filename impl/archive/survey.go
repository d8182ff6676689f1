package archive

import (
	"cmp"
	"context"
	"crypto/sha512"
	"errors"
	"slices"

	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/recovery"
)

// survey describes the copies of a log to [recovery.Decide]. It decides nothing, and changes no file.
type survey struct {
	ctx      context.Context
	consumer *wire.PublicKey

	sources []recovery.Source
	readers []reader // one for each source
	floors  []recovery.Floor

	ids   map[storage.Head]recovery.ID
	loose []looseRecord

	endings []ending
}

// ending is the damage with which an archive's file ends, if any: from which record on, and in how many bytes. Damage can
// swallow any number of records, so the file shows where the log ends only if those bytes are too few for another record.
type ending struct {
	source   int
	sequence int64
	damaged  int
}

// reader calls each for the records of a source, in the same order every time. A record without Data is known only by
// its number and, unless that is zero, its chain value.
type reader func(each func(wire.Record) error) error

// looseRecord does not follow the record before it in its own source.
type looseRecord struct {
	recovery.Place
	own, previous storage.Head
	digest        [sha512.Size384]byte
}

func headOf(r wire.Record) storage.Head { return storage.Head{Sequence: r.Sequence, Chain: r.Chain} }

// after returns the head of the record that follows h with data of that digest.
func after(h storage.Head, digest [sha512.Size384]byte) storage.Head {
	return storage.Head{Sequence: h.Sequence + 1, Chain: h.Chain.Link(digest)}
}

func newSurvey(ctx context.Context, consumer *wire.PublicKey) *survey {
	return &survey{ctx: ctx, consumer: consumer, ids: map[storage.Head]recovery.ID{archivefile.Start: recovery.Start}}
}

func (v *survey) id(h storage.Head) recovery.ID {
	if v.ids[h] == recovery.None && h.Chain != (wire.Chain{}) {
		v.ids[h] = recovery.Start + recovery.ID(len(v.ids))
	}
	return v.ids[h]
}

func (v *survey) addFloor(name string, h storage.Head) {
	v.floors = append(v.floors, recovery.Floor{Name: name, Sequence: h.Sequence, ID: v.id(h)})
}

// add reads a source. What it has read before an error stays.
func (v *survey) add(source recovery.Source, read reader) error {
	previous := archivefile.Start
	err := read(func(record wire.Record) error {
		own, digest := headOf(record), sha512.Sum384(record.Data)
		r := recovery.Record{Sequence: record.Sequence, ID: v.id(own), Kind: kindOf(record)}
		if after(previous, digest) == own {
			r.Parent = v.id(previous)
			v.explainEndings(record)
		} else {
			v.loose = append(v.loose, looseRecord{recovery.Place{Source: len(v.sources), Index: len(source.Records)}, own, previous, digest})
		}
		source.Records, previous = append(source.Records, r), own
		return v.ctx.Err()
	})
	v.sources, v.readers = append(v.sources, source), append(v.readers, read)
	return err
}

// explainEndings takes a sound record's line off the damage that stands in its place.
func (v *survey) explainEndings(record wire.Record) {
	for i := range v.endings {
		if e := &v.endings[i]; e.sequence == record.Sequence {
			e.sequence, e.damaged = e.sequence+1, e.damaged-len(archivefile.AppendLine(nil, record))
		}
	}
}

func (v *survey) at(p recovery.Place) *recovery.Record { return &v.sources[p.Source].Records[p.Index] }

// tie finds out which archives are current, and looks for the parents of the loose records in all sources. It also recognises
// a record of which only the number or the chain value is damaged, since its data still leads from a known record to a known one.
func (v *survey) tie() {
	for _, e := range v.endings {
		v.sources[e.source].Current = e.damaged <= neverARecord
	}
	wanted := map[int64][]storage.Head{}
	for _, l := range v.loose {
		wanted[l.own.Sequence-1] = nil
	}
	for h := range v.ids {
		if heads, ok := wanted[h.Sequence]; ok {
			wanted[h.Sequence] = append(heads, h)
		}
	}
	for _, l := range v.loose {
		r := v.at(l.Place)
		for _, parent := range append(slices.Clip(wanted[l.own.Sequence-1]), l.previous) {
			if own := after(parent, l.digest); own == l.own {
				r.Sequence, r.ID, r.Parent = own.Sequence, v.ids[own], v.ids[parent]
				break
			} else if v.ids[own] != recovery.None {
				r.Sequence, r.ID = own.Sequence, v.ids[own]
			}
		}
	}
}

// kindOf says what it would mean to lose a record.
func kindOf(record wire.Record) recovery.Kind {
	message, _ := record.Parse() // What cannot be parsed is of an unknown kind.
	if message == nil {
		return recovery.Unknown
	}
	if store.Withdraws(message.Body) {
		return recovery.Withdrawal
	}
	switch body := message.Body.(type) {
	case *wire.Result:
		if body.Ending == wire.Done {
			return recovery.Effect
		}
		return recovery.Intent
	case *wire.Intent:
		return recovery.Intent
	case *wire.Binding: // A gateway may record a denial or a reset of trust as one.
		return recovery.Withdrawal
	case wire.Signable:
		return recovery.Message
	}
	return recovery.Event
}

var errEnough = errors.New("the span is read")

// read calls each for the records of a span.
func (v *survey) read(span recovery.Span, each func(recovery.Place, wire.Record) error) error {
	at := recovery.Place{Source: span.Source, Index: -1}
	err := v.readers[span.Source](func(record wire.Record) error {
		if at.Index++; at.Index < span.Index {
			return nil
		}
		if r := v.at(at); r.Parent != recovery.None && r.ID != v.ids[headOf(record)] {
			return errChanged
		}
		if err := cmp.Or(v.ctx.Err(), each(at, record)); err != nil || at.Index+1 < span.Index+span.Count {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return cmp.Or(err, errChanged)
}

var errChanged = errors.New("a copy of the log has changed while it was being read: stop whatever writes to it, and try again")
