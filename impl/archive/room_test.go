package archive

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
)

func TestASegmentThatCannotBeWrittenElsewhereGetsNoLink(t *testing.T) {
	d := detour{Archive: storage.ArchiveFile(filepath.Join(t.TempDir(), "archive")), to: t.TempDir()}
	require.ErrorIs(t, d.AddSegment("name", func(io.Writer) error { return syscall.ENOSPC }), syscall.ENOSPC)
	links, _ := os.ReadDir(d.Name() + storage.SegmentsSuffix) // There may be no folder.
	require.Empty(t, links)
}
