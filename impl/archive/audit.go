package archive

import (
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
	a, err := newAuditor(pins, "")
	if err != nil {
		return Report{}, err
	}
	defer a.Close()
	if err = a.read(ctx, archive); err == nil {
		err = a.complete()
	}
	a.report.Unchecked = a.report.Records - a.report.Covered
	if fault, ok := errors.AsType[*rebuild.Fault](err); ok {
		a.report.Fault = (*Fault)(fault)
		return a.report, a.report.Fault
	}
	return a.report, err
}

type auditor struct {
	*rebuild.Rebuilder
	pins   Pins
	kept   *wire.Checkpoint
	report Report
}

func newAuditor(pins Pins, scratch string) (*auditor, error) {
	if pins.Root == nil {
		return nil, errors.New("an audit needs the root's public key")
	}
	if pins.Checkpoint != nil && pins.Consumer == nil {
		return nil, errors.New("a checkpoint can be checked only under the consumer's public key")
	}
	rebuilder, err := rebuild.New(pins.Root, scratch)
	if err != nil {
		return nil, err
	}
	a := &auditor{Rebuilder: rebuilder, pins: pins}
	rebuilder.Each = a.passed
	return a, nil
}

func (a *auditor) passed(entry storage.Entry, body wire.Body) error {
	a.count(entry, body)
	if entry.Sequence == 0 && a.pins.Checkpoint != nil {
		var err error
		if a.kept, err = a.openCheckpoint(a.pins.Checkpoint); err != nil {
			return err
		}
	}
	if a.kept == nil || a.kept.Sequence != entry.Sequence {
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

func (a *auditor) openCheckpoint(envelope []byte) (*wire.Checkpoint, error) {
	checkpoint, err := store.OpenCheckpoint(envelope, a.pins.Consumer, a.report.Audience, a.pins.Root)
	if err != nil {
		return nil, &rebuild.Fault{Sequence: a.Head().Sequence, Problem: rebuild.Forged, Detail: err.Error() + " (unless the key or checkpoint given is the wrong one)"}
	}
	return checkpoint, nil
}

// cover compares a checkpoint with the last record read.
func (a *auditor) cover(checkpoint *wire.Checkpoint) error {
	head := a.Head()
	if checkpoint.Sequence > head.Sequence {
		return &rebuild.Fault{Sequence: head.Sequence + 1, Problem: rebuild.Misplaced, Detail: fmt.Sprintf(
			"the archive ends at record %d, and a checkpoint vouches for %d: its tail was cut, or a record dropped", head.Sequence, checkpoint.Sequence)}
	}
	if checkpoint.Sequence != head.Sequence || checkpoint.Head != head.Chain.Digest() {
		return &rebuild.Fault{Sequence: min(checkpoint.Sequence+1, head.Sequence), Problem: rebuild.Altered,
			Detail: "the log up to it is not the one that the checkpoint signs; an earlier record may be the cause"}
	}
	a.report.Covered = head.Sequence
	return nil
}

// read takes in the whole archive and holds it to the checkpoints.
func (a *auditor) read(ctx context.Context, archive io.Reader) error {
	if err := a.Read(ctx, archive); err != nil {
		return err
	}
	a.report.Head = a.Head().Chain.Digest()
	if a.Machine() == nil {
		return ErrEmpty
	}
	if a.kept != nil && a.kept.Sequence > a.Head().Sequence {
		if err := a.cover(a.kept); err != nil {
			return err
		}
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
		return &rebuild.Fault{Sequence: due[0].Sequence, Problem: rebuild.Misplaced,
			Detail: fmt.Sprintf("the archive ends where the evidence calls for a record of the kind %q", due[0].Kind)}
	}
	if a.report.Records == 0 {
		return ErrEmpty
	}
	return nil
}
