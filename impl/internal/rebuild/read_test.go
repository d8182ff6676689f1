package rebuild

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/require"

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

func TestReadingLeavesTheProcessItsCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	r, archive := snapshots(t, 1)
	require.NoError(t, r.Read(t.Context(), archive))
	require.Equal(t, 2, runtime.GOMAXPROCS(0))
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

// In a bubble, a chunk that is never prepared is reported at once as a deadlock.
func TestReadingTakesEveryChunkInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, archive := snapshots(t, chunkLines+2)
		require.NoError(t, r.Read(t.Context(), iotest.HalfReader(archive)))
		require.EqualValues(t, chunkLines+2, r.Head().Sequence)
	})
}

// ending returns a rebuilder, and an archive for it of two records whose last line feed is replaced by tail.
func ending(t *testing.T, tail string) (*Rebuilder, []byte) {
	t.Helper()
	r, archive := snapshots(t, 1)
	text, err := io.ReadAll(archive)
	require.NoError(t, err)
	return r, append(text[:len(text)-1], tail...)
}

func TestReadTakesALastLineWithoutItsLineFeedAndSkipsBlankOnes(t *testing.T) {
	for _, tail := range []string{"", "\n", "\r\n\n \n"} {
		r, text := ending(t, tail)
		require.NoError(t, r.Read(t.Context(), bytes.NewReader(text)))
		require.EqualValues(t, 1, r.Head().Sequence)
	}
}

func TestReadTellsACutLineFromADamagedOne(t *testing.T) {
	for tail, problem := range map[string]string{"\n{": CutOff, "\n{\n": Altered} {
		r, text := ending(t, tail)
		var fault *Fault
		require.ErrorAs(t, r.Read(t.Context(), bytes.NewReader(text)), &fault)
		require.Equal(t, Fault{2, problem, fault.Detail}, *fault)
		require.Contains(t, fault.Detail, "line")
	}
}

func TestFollowLeavesALineUntilItHasItsLineFeed(t *testing.T) {
	r, text := ending(t, "\n")
	n, err := r.Follow(t.Context(), bytes.NewReader(text[:len(text)-1]))
	require.NoError(t, err)
	require.EqualValues(t, bytes.IndexByte(text, '\n')+1, n)
	require.Zero(t, r.Head().Sequence)
	_, err = r.Follow(t.Context(), bytes.NewReader(text[n:]))
	require.NoError(t, err)
	require.EqualValues(t, 1, r.Head().Sequence)
}

func TestFollowGoesOnWhereItWasCancelled(t *testing.T) {
	const n = 8 * chunkLines
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // It then reads only a few chunks ahead.
	r, archive := snapshots(t, n)
	text, err := io.ReadAll(archive)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.Each = func(entry storage.Entry, _ wire.Body) error {
		if entry.Sequence == 1 {
			cancel()
		}
		return nil
	}
	taken, err := r.Follow(ctx, bytes.NewReader(text))
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, r.Read(t.Context(), bytes.NewReader(text[taken:])))
	require.EqualValues(t, n, r.Head().Sequence)
}
