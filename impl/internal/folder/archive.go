package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/storage"
)

// RealPath returns the absolute path of a file without links, or path itself if there is no such file.
func RealPath(path string) string {
	absolute, _ := filepath.Abs(path) // Whoever uses the path meets the cause of an error.
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, path)
}

// Published is a file by which a store remembers that it has had an archive. Its content only takes up room, which a
// prune on a full disk can free.
const Published = "store.published"

// MarkPublished notes that the store in dir has an archive.
func MarkPublished(dir string) error {
	return durable.Replace(filepath.Join(dir, Published), func(w io.Writer) error {
		_, err := w.Write(make([]byte, 128<<10))
		return err
	})
}

// OwnArchive returns the archive of the store in dir. It is made when it is first needed, and never a second time,
// since the first may come back and be restored from. A node may begin a new one, as each copy of its folder does.
func OwnArchive(dir string) storage.Archive {
	return ownArchive{storage.ArchiveFile(filepath.Join(dir, Archive)), dir}
}

type ownArchive struct {
	storage.Archive
	dir string
}

func (a ownArchive) Lock() (storage.File, error) {
	marked := exists(filepath.Join(a.dir, Published))
	if marked && !exists(a.Name()) && !IsNode(a.dir) {
		return nil, fmt.Errorf("the store is %w: its archive %s is missing", storage.ErrDamaged, a.Name())
	}
	file, err := a.Archive.Lock()
	if err != nil || marked {
		return file, err
	}
	if err := MarkPublished(a.dir); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// A note is a text that a recovery leaves for the operator. Its name is the archive's with one of these endings. If the
// archive is a link, the note is kept at both of its ends, so that it survives the loss of either disk.
const (
	Withheld = ".withheld" // says why the store gives out no claim
	Refused  = ".refused"  // lists the records that were given up
)

func notePaths(archive, note string) []string {
	return []string{RealPath(archive) + note, archive + note}
}

// ReadNote returns the lines of a note, or none if there is no such note.
func ReadNote(archive, note string) (text string, err error) {
	for _, path := range notePaths(archive, note) {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		text = MergeLines(text, string(content))
	}
	return text, nil
}

// AddNote adds the lines that a note does not have yet.
func AddNote(archive, note, lines string) error {
	text, err := ReadNote(archive, note)
	if err != nil || lines == "" {
		return err
	}
	for _, path := range notePaths(archive, note) {
		if err := durable.Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, MergeLines(text, lines))
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// RemoveNote removes a note, if there is one. A power cut may bring it back.
func RemoveNote(archive, note string) (err error) {
	for _, path := range notePaths(archive, note) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// MergeLines joins two texts, and leaves out each line that is repeated.
func MergeLines(text, more string) string {
	had := map[string]bool{}
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(text+more, "\n"), func(line string) (repeated bool) {
		repeated, had[line] = had[line], true
		return repeated
	}), "")
}
