package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// Pins is what an auditor holds apart from the archive.
type Pins struct {
	Root *wire.PublicKey
	// Consumer, if set, makes its signatures count: every seal, the checkpoint that ends an export, and Checkpoint.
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
	// Covered is how many records, from the first on, a checkpoint or seal under the pinned key
	// vouches for. The others are authentic and consistent, but Unchecked for order and completeness.
	Covered   int64 `json:"covered"`
	Unchecked int64 `json:"unchecked"`
	// Sealed is the last record of the last seal. Only a seal covers the times of the records.
	Sealed int64 `json:"sealed"`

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
	Problem  string `json:"problem"` // "altered", "missing or reordered", "forged" or "cut off"
	Detail   string `json:"detail"`
}

func (f *Fault) Error() string { return (*rebuild.Fault)(f).Error() }

// ErrEmpty is the error for an archive with nothing in it to check.
var ErrEmpty = errors.New("the archive holds no message, so nothing was checked")

// Audit authenticates every message again under the grants then in force, rebuilds every decision,
// and compares. The archive holds if the error is nil. A bad record gives a *[Fault], which the
// report has too. Time is linear in the archive, and memory grows only by a name for each episode.
//
// A store's own archive may go on from sealed segments. Those are found if archive is the *[os.File] itself.
func Audit(ctx context.Context, archive io.Reader, pins Pins) (Report, error) {
	if pins.Root == nil {
		return Report{}, errors.New("an audit needs the root's public key")
	}
	if pins.Checkpoint != nil && pins.Consumer == nil {
		return Report{}, errors.New("a checkpoint can be checked only under the consumer's public key")
	}
	text := bufio.NewReader(archive)
	start, err := text.Peek(archivefile.BaseBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return Report{}, err
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return Report{}, errors.New("the archive is compressed with gzip: unpack it first")
	case bytes.HasPrefix(start, []byte("\ufeff")):
		return Report{}, errors.New("the archive starts with a byte order mark, as when an editor has saved it: remove that first")
	}
	a := newAuditor(pins, "", auditSlots)
	defer a.Close()
	err = a.audit(ctx, archive, archivefile.ParseBase(start), text)
	a.report.Unchecked = a.report.Records - a.report.Covered
	a.report.Fault, _ = errors.AsType[*Fault](err)
	return a.report, err
}

// audit reads the segments that lead to base, if the source is a file, and then the source's text.
func (a *auditor) audit(ctx context.Context, source io.Reader, base int64, text io.Reader) error {
	if file, ok := source.(*os.File); ok {
		if err := a.readSealed(ctx, storage.ArchiveFile(file.Name()), base); err != nil {
			return err
		}
	}
	if err := a.readLast(ctx, text); err != nil {
		return err
	}
	return a.complete()
}
