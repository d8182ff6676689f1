package folder

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/durable"
)

// RealPath returns the absolute path of a file without links, or path itself if there is no such file.
func RealPath(path string) string {
	absolute, _ := filepath.Abs(path) // Whoever uses the path meets the cause of an error.
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, path)
}

// Published is a file by which a store remembers that it has had an archive, and how far that went. It starts with the
// number of the last published record, followed by that number's complement. The rest only takes up room, which a
// prune on a full disk can free.
const Published = "store.published"

const (
	numberBytes  = 16
	reserveBytes = 128 << 10
)

func encodeNumber(n int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(n)), ^uint64(n))
}

// MarkPublished notes that the store in dir has an archive, which has reached the record last.
func MarkPublished(dir string, last int64) error {
	return durable.Replace(filepath.Join(dir, Published), func(w io.Writer) error {
		_, err := w.Write(append(encodeNumber(last), make([]byte, reserveBytes)...))
		return err
	})
}

// LastPublished returns a record that the archive of the store in dir has reached. A file that is missing or damaged
// shows nothing, and gives 0.
func LastPublished(dir string) int64 {
	var stored [2]int64
	content, _ := os.ReadFile(filepath.Join(dir, Published))
	_, _ = binary.Decode(content, binary.BigEndian, &stored)
	if stored[0] != ^stored[1] {
		return 0
	}
	return stored[0]
}

// FreeReserve gives the disk the room that [Published] takes up.
func FreeReserve(dir string) {
	_ = os.Truncate(filepath.Join(dir, Published), numberBytes) // The store of an earlier release has no such reserve.
}

// OwnArchive returns the archive of the store in dir. It is made when it is first needed, and never a second time,
// since the first may come back and be restored from. A node may begin a new one, as each copy of its folder does.
func OwnArchive(dir string) storage.Archive {
	archive := storage.ArchiveFile(filepath.Join(dir, Archive))
	if IsNode(dir) {
		return archive
	}
	return ownArchive{archive, dir}
}

type ownArchive struct {
	storage.Archive
	dir string
}

func (a ownArchive) Lock() (storage.File, error) {
	marked := Exists(filepath.Join(a.dir, Published))
	if marked && !Exists(a.Name()) {
		return nil, fmt.Errorf("the store is %w: its archive %s is missing", storage.ErrDamaged, a.Name())
	}
	file, err := a.Archive.Lock()
	if err != nil || marked {
		return file, err
	}
	if err := MarkPublished(a.dir, 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (a ownArchive) Reached() int64 { return LastPublished(a.dir) }

// Reach neither syncs nor reports a failure, because an earlier number is true as well.
func (a ownArchive) Reach(last int64) {
	file, _ := os.OpenFile(filepath.Join(a.dir, Published), os.O_WRONLY, 0) // Without a file, the next calls do nothing.
	_, _ = file.WriteAt(encodeNumber(last), 0)
	_ = file.Close()
}
