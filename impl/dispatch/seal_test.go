package dispatch_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// interrupted is an archive that cancels a sealing as it begins its segment, and counts the bytes that are read from then on.
type interrupted struct {
	storage.Archive
	cancel context.CancelFunc
	read   int
}

func (a *interrupted) AddSegment(name string, fill func(io.Writer) error) error {
	a.cancel()
	a.read = 0
	return a.Archive.AddSegment(name, fill)
}

func (a *interrupted) Open() (storage.FileReader, error) {
	file, err := a.Archive.Open()
	return counted{file, &a.read}, err
}

type counted struct {
	storage.FileReader
	read *int
}

func (f counted) ReadAt(into []byte, at int64) (int, error) {
	n, err := f.FileReader.ReadAt(into, at)
	*f.read += n
	return n, err
}

func TestACancelledSealingStopsCopying(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, archive := target.NewWorld(wire.Ed25519, "a"), &interrupted{Archive: new(storage.MemoryArchive), cancel: cancel}
	log := storage.NewMemoryLog(storage.Identity{Audience: w.Audience, Root: w.Root.Public()})
	store, err := consumer.OpenWith(t.TempDir(), consumer.Options{Log: log, Archive: archive, Key: target.NewKey(wire.Ed25519), SegmentBytes: 1})
	require.NoError(t, err)
	positions := w.Compliant("e", 1, 0)
	positions[0].Payload = make([]byte, 256<<10)
	require.NoError(t, errors.Join(target.Submit(ctx, store, target.Sign(w.Root, w.Grants(1)), nil), w.Run(ctx, store, positions)))
	d := dispatch.New(store)
	if err := d.Seal(ctx); !errors.Is(err, context.Canceled) || archive.read > len(positions[0].Payload) {
		t.Errorf("it reads %d more bytes, and ends in %v", archive.read, err)
	}
	require.NoError(t, errors.Join(d.Close(), store.Close()))
}
