package stores

import (
	"errors"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/proptest/internal/seam"
)

func filling(text string) func(io.Writer) error {
	return func(w io.Writer) error { return errorOf(io.WriteString(w, text)) }
}

func failing(w io.Writer) error { return errors.Join(filling("half")(w), errFault) }

// meanwhile starts work on another goroutine, and returns once that has had its chance to run. The result waits
// for it. Work that should be blocked, and is not, has ended by then; a sound one passes however slow the machine is.
func meanwhile(work func() error) (result func() error) {
	ended := make(chan error, 1)
	go func() { ended <- errors.Join(play(func() { must(work()) })) }()
	runtime.Gosched()
	time.Sleep(3 * time.Millisecond)
	return func() error { return <-ended }
}

// archiveContract holds an archive to the comments of [storage.Archive].
func archiveContract(a storage.Archive) {
	file := get(a.Lock())
	get(file.WriteAt([]byte("abcd"), 2))
	get(file.WriteAt([]byte("X"), 3))
	must(errors.Join(file.Truncate(5), file.Sync(), file.SyncName()))
	before := get(a.Open())
	defer before.Close()
	equal("the size", get(before.Size()), 5)

	// A writer that waits for the lock must get the file that has replaced the one it waited for.
	waiting := meanwhile(func() error {
		next := get(a.Lock())
		return errors.Join(errorOf(next.WriteAt([]byte("!"), 3)), next.Close())
	})
	fails(file.Replace(failing), errFault)
	equal("the file", string(get(seam.Read(a))), "\x00\x00aXc")
	must(errors.Join(file.Replace(filling("new")), file.Close(), waiting()))
	equal("the file", string(get(seam.Read(a))), "new!")
	equal("the file that was open before", string(get(io.ReadAll(io.NewSectionReader(before, 0, 9)))), "\x00\x00aXc")

	equal("the segments", get(a.Segments()), nil)
	must(errors.Join(a.AddSegment("b", filling("old")), a.AddSegment("a", filling("1")), a.AddSegment("b", filling("2"))))
	fails(a.AddSegment("c", failing), errFault)
	equal("the segments", get(a.Segments()), []string{"a", "b"})
	absent := errorOf(a.OpenSegment("c"))
	fails(absent, fs.ErrNotExist)
	demand(!strings.Contains(absent.Error(), "pruned"), "a segment that never was gives %v", absent)
	segment := get(a.OpenSegment("b"))
	defer segment.Close()
	equal("the segment", string(get(io.ReadAll(segment))), "2")
}
