package rebuild

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/target/forge"
)

// snapshots returns a rebuilder, and an archive of n snapshots of grants for it.
func snapshots(t *testing.T, n int64) (*Rebuilder, io.Reader) {
	root, err := wire.GenerateKey(wire.Ed25519)
	if err != nil {
		t.Fatal(err)
	}
	identity := storage.Identity{Audience: "a", Root: root.Public()}
	genesis := identity.Genesis()
	records := []wire.Record{genesis.Record()}
	for i := range n {
		envelope, err := wire.Sign(root, &wire.Grants{Audience: "a", Version: i + 1})
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, wire.Record{Data: envelope})
	}
	r := New(identity, t.TempDir(), 100)
	t.Cleanup(func() { _ = r.Close() })
	return r, bytes.NewReader(forge.Archive(records))
}

func TestACancelledReadingStopsEarly(t *testing.T) {
	const n = 4 * chunkLines
	r, archive := snapshots(t, n)
	ctx, cancel := context.WithCancel(t.Context())
	r.Each = func(storage.Entry, wire.Body) error {
		cancel()
		return nil
	}
	if err := r.Read(ctx, archive); !errors.Is(err, context.Canceled) || r.Head().Sequence == n {
		t.Errorf("it reads up to record %d, and ends in %v", r.Head().Sequence, err)
	}
}

func TestAChunkEndsAtItsSize(t *testing.T) {
	scanner := bufio.NewScanner(strings.NewReader(strings.Repeat(strings.Repeat("x", chunkBytes/2)+"\n", chunkLines)))
	scanner.Buffer(nil, archivefile.MaxLine)
	var c chunk
	if c.fill(scanner, chunkLines); len(c.text) > chunkBytes {
		t.Errorf("it has %d bytes", len(c.text))
	}
}

func TestASpareChunkKeepsNoMessageAndNoLongLine(t *testing.T) {
	r, archive := snapshots(t, 2)
	if err := r.Read(t.Context(), archive); err != nil {
		t.Fatal(err)
	}
	long := &chunk{text: make([]byte, archivefile.MaxLine), ready: make(chan struct{})}
	long.prepare(nil)
	if err := r.consume(long); err != nil {
		t.Fatal(err)
	}
	for _, c := range r.spare {
		if c == long || slices.ContainsFunc(c.lines, func(l line) bool { return l.message != nil }) {
			t.Errorf("one has %d bytes and %d lines", len(c.text), len(c.lines))
		}
	}
}
