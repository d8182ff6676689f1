package archive

import (
	"bytes"
	"io/fs"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// badDisk fails to read its second page.
type badDisk struct{ cause error }

func (d badDisk) ReadAt(p []byte, at int64) (int, error) {
	if at == pageBytes {
		return 0, &fs.PathError{Op: "read", Err: d.cause}
	}
	return copy(p, bytes.Repeat([]byte{byte(1 + at/pageBytes)}, len(p))), nil
}

// boundedDisk has room for three pages.
type boundedDisk struct{ bytes.Buffer }

func (d *boundedDisk) Write(p []byte) (int, error) {
	if d.Len()+len(p) > 3*pageBytes {
		return 0, syscall.ENOSPC
	}
	return d.Buffer.Write(p)
}

func TestOnlyAPageThatTheDiskCannotReadIsCopiedAsZeros(t *testing.T) {
	for _, last := range []int{1, pageBytes} {
		var copied boundedDisk
		require.NoError(t, copyPages(&copied, badDisk{syscall.EIO}, int64(2*pageBytes+last), syscall.EIO))
		require.Equal(t, slices.Concat(bytes.Repeat([]byte{1}, pageBytes), make([]byte, pageBytes), bytes.Repeat([]byte{3}, last)), copied.Bytes())
	}
	require.ErrorIs(t, copyPages(new(bytes.Buffer), badDisk{syscall.EACCES}, 2*pageBytes, syscall.EIO), syscall.EACCES)
	require.ErrorIs(t, copyPages(new(bytes.Buffer), badDisk{syscall.EIO}, 2*pageBytes, nil), syscall.EIO)
	require.ErrorIs(t, copyPages(new(boundedDisk), badDisk{syscall.EIO}, 4*pageBytes, syscall.EIO), syscall.ENOSPC)
}
