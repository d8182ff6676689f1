package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Pins is what an auditor holds apart from the archive.
type Pins struct {
	Root *wire.PublicKey
	// Consumer, if set, makes checkpoints count: the one that ends an exported archive, and Checkpoint.
	Consumer *wire.PublicKey
	// Checkpoint, if set, is an envelope that was kept elsewhere. Only such a one shows that an
	// archive is not an older, shorter one.
	Checkpoint []byte
}

// Report is what an audit found. With a Fault, the counts are of the records before it.
type Report struct {
	Audience string      `json:"audience"`
	Records  int64       `json:"records"` // after the genesis record
	Head     wire.Digest `json:"head"`
	// Covered is how many records, from the first on, a checkpoint under the pinned key vouches
	// for. The others are authentic and consistent, but Unchecked for order and completeness.
	Covered   int64 `json:"covered"`
	Unchecked int64 `json:"unchecked"`

	Signatures    int64 `json:"signatures"`
	Episodes      int64 `json:"episodes"`
	Transitions   int64 `json:"transitions"`
	Dispatches    int64 `json:"dispatches"`
	Unenforced    int64 `json:"unenforced"`    // dispatches under a shadow plan
	Indeterminate int64 `json:"indeterminate"` // dispatches with no result

	Fault *Fault `json:"fault,omitempty"`
}

// Fault names the first record that is not as it should be.
type Fault struct {
	Sequence int64  `json:"sequence"`
	Problem  string `json:"problem"` // "altered", "missing or reordered" or "forged"
	Detail   string `json:"detail"`
}

func (f *Fault) Error() string { return (*rebuild.Fault)(f).Error() }

// ErrEmpty is the error for an archive with nothing in it to check.
var ErrEmpty = errors.New("the archive holds no message, so nothing was checked")

// Audit authenticates every message again under the grants then in force, rebuilds every decision,
// and compares. The archive holds if the error is nil. A bad record gives a *[Fault], which the
// report has too. Time is linear in the archive, and memory grows only by a name for each episode.
func Audit(ctx context.Context, archive io.Reader, pins Pins) (Report, error) {
	if pins.Root == nil {
		return Report{}, errors.New("an audit needs the root's public key")
	}
	if pins.Checkpoint != nil && pins.Consumer == nil {
		return Report{}, errors.New("a checkpoint can be checked only under the consumer's public key")
	}
	a := newAuditor(pins, "", auditSlots)
	err := a.read(ctx, archive)
	if err == nil {
		err = a.complete()
	}
	a.report.Unchecked = a.report.Records - a.report.Covered
	a.report.Fault, _ = errors.AsType[*Fault](err)
	return a.report, err
}

// auditSlots bounds the episodes that an audit holds in memory.
const auditSlots = 16 << 10

// auditor reads one archive.
type auditor struct {
	*rebuild.Rebuilder
	pins   Pins
	kept   storage.Head // of pins.Checkpoint
	report Report
}

func newAuditor(pins Pins, scratch string, cachedSlots int) *auditor {
	a := &auditor{Rebuilder: rebuild.New(pins.Root, scratch, cachedSlots), pins: pins}
	a.Each = a.passed
	return a
}

// also has each see every record that passes.
func (a *auditor) also(each func(storage.Entry) error) {
	a.Each = func(entry storage.Entry, body wire.Body) error {
		if err := a.passed(entry, body); err != nil {
			return err
		}
		return each(entry)
	}
}

func (a *auditor) passed(entry storage.Entry, body wire.Body) error {
	a.count(entry, body)
	if a.pins.Checkpoint == nil {
		return nil
	}
	if entry.Sequence == 0 {
		var err error
		if a.kept, err = a.openCheckpoint(a.pins.Checkpoint); err != nil {
			return err
		}
	}
	if a.kept.Sequence != entry.Sequence {
		return nil
	}
	return a.cover(a.kept)
}

func (a *auditor) count(entry storage.Entry, body wire.Body) {
	r := &a.report
	r.Records = entry.Sequence
	if entry.Signature != nil {
		r.Signatures++
	}
	switch body := body.(type) {
	case *wire.Genesis:
		r.Audience = body.Audience
	case *wire.Plan, *wire.Takeover:
		r.Episodes++
	case *wire.Application:
		r.Transitions += int64(len(body.Transitions))
	case *wire.Intent:
		r.Dispatches++
		r.Indeterminate++
		if !body.Enforced {
			r.Unenforced++
		}
	case *wire.Result:
		r.Indeterminate--
	}
}

func (a *auditor) openCheckpoint(envelope []byte) (storage.Head, error) {
	identity := storage.Identity{Audience: a.report.Audience, Root: a.pins.Root}
	checkpoint, err := store.OpenCheckpoint(envelope, a.pins.Consumer, identity)
	if err != nil {
		detail := err.Error() + " (unless the key or checkpoint given is the wrong one)"
		return checkpoint, &Fault{a.Head().Sequence, rebuild.Forged, detail}
	}
	return checkpoint, nil
}

// cover compares a checkpoint with the last record read.
func (a *auditor) cover(checkpoint storage.Head) error {
	head := a.Head()
	if checkpoint.Sequence > head.Sequence {
		return &Fault{head.Sequence + 1, rebuild.Misplaced, fmt.Sprintf(
			"the archive ends at record %d, and a checkpoint vouches for %d: its tail was cut, or a record dropped",
			head.Sequence, checkpoint.Sequence)}
	}
	if checkpoint != head {
		return &Fault{min(checkpoint.Sequence+1, head.Sequence), rebuild.Altered,
			"the log up to it is not the one that the checkpoint signs; an earlier record may be the cause"}
	}
	a.report.Covered = head.Sequence
	return nil
}

// read takes in the whole archive, holds it to the checkpoints, and releases the scratch file.
func (a *auditor) read(ctx context.Context, archive io.Reader) error {
	_, err := a.Read(ctx, archive)
	if fault, ok := errors.AsType[*rebuild.Fault](err); ok {
		err = (*Fault)(fault)
	}
	if err := cmp.Or(err, a.Close()); err != nil {
		return err
	}
	a.report.Head = a.Head().Chain.Digest()
	if a.Machine() == nil {
		return ErrEmpty
	}
	if a.kept.Sequence > a.Head().Sequence {
		return a.cover(a.kept)
	}
	if a.Trailer() == nil || a.pins.Consumer == nil {
		return nil
	}
	closing, err := a.openCheckpoint(a.Trailer())
	if err != nil {
		return err
	}
	return a.cover(closing)
}

// complete refuses an archive that ends inside a commit, or holds nothing.
func (a *auditor) complete() error {
	if due := a.Due(); len(due) > 0 {
		return &Fault{due[0].Sequence, rebuild.Misplaced,
			fmt.Sprintf("the archive ends where the evidence calls for a record of the kind %q", due[0].Kind)}
	}
	if a.report.Records == 0 {
		return ErrEmpty
	}
	return nil
}
