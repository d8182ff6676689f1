package folder

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/internal/durable"
)

// A note is a text that a recovery leaves for the operator. Its name is the archive's with one of these endings. If the
// archive is a link, the note is kept at both of its ends, so that it survives the loss of either disk.
const (
	Withheld = ".withheld" // says why the store gives out no claim
	Refused  = ".refused"  // lists the records that were given up
	Migrated = ".migrated" // says at the far end of a link that the archive has become a node's
)

func notePaths(archive, note string) []string {
	return []string{RealPath(archive) + note, archive + note}
}

// readText returns the text of a file, or none if there is no such file.
func readText(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

func writeText(path, text string) error {
	return durable.Replace(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// ReadNote returns the lines of a note, or none if there is no such note.
func ReadNote(archive, note string) (text string, err error) {
	for _, path := range notePaths(archive, note) {
		content, err := readText(path)
		if err != nil {
			return "", err
		}
		text = MergeLines(text, content)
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
		if err := writeText(path, MergeLines(text, lines)); err != nil {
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

// Two stores can link to one archive, once one of them was restored from it. The file beside the archive then has a
// random name, and the store whose own file has the same name is the archive's owner.
const (
	ownerSuffix = ".owner"
	ownName     = "store.name"
)

func ownerFile(dir string) string { return RealPath(filepath.Join(dir, Archive)) + ownerSuffix }

// TakeArchive makes the store in dir the only owner of its archive.
func TakeArchive(dir string) error {
	name := rand.Text() + "\n"
	if err := writeText(filepath.Join(dir, ownName), name); err != nil {
		return err
	}
	return writeText(ownerFile(dir), name)
}

// OwnsArchive reports whether no other store has taken the archive of the store in dir.
func OwnsArchive(dir string) (bool, error) {
	owner, err := readText(ownerFile(dir))
	if owner == "" {
		return true, err
	}
	own, err := readText(filepath.Join(dir, ownName))
	return own == owner, err
}
