package storetest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/sqlitedb"
)

// Path names a file in the store's folder.
func (s *Site) Path(name string) string { return filepath.Join(s.Folder, name) }

// Beside names a file in the test's folder.
func (s *Site) Beside(name string) string { return filepath.Join(s.Parent, name) }

// Read returns a file's content.
func (s *Site) Read(path string) string {
	s.t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(s.t, err)
	return string(content)
}

// Write gives a file its content.
func (s *Site) Write(path, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
}

// List returns the names in a folder, sorted and with spaces between them.
func (s *Site) List(dir string) string {
	s.t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(s.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// Execute runs SQL on the SQLite database at path.
func (s *Site) Execute(path, statements string) {
	s.t.Helper()
	db, err := sqlitedb.Open(path, nil)
	require.NoError(s.t, err)
	require.NoError(s.t, errors.Join(Err(db.Exec(statements)), db.Close()))
}

// Damage runs SQL on the store's database, under the handles that have it open.
func (s *Site) Damage(statements string) {
	s.t.Helper()
	s.Execute(s.Path("store.db"), statements)
}

// Tamper is [Site.Damage] and then [Site.Restart].
func (s *Site) Tamper(statements string) {
	s.t.Helper()
	s.Damage(statements)
	s.Restart()
}

// ArchiveText returns the archive's file.
func (s *Site) ArchiveText() string {
	s.t.Helper()
	content, err := seam.Read(s.File)
	require.NoError(s.t, err)
	return string(content)
}

// RewriteArchive changes the archive's file in place, under the handles that have it open.
func (s *Site) RewriteArchive(text string) {
	s.t.Helper()
	require.NoError(s.t, seam.Write(s.File, []byte(text)))
}

// Segments returns the names of the archive's segments.
func (s *Site) Segments() []string {
	s.t.Helper()
	names, err := s.File.Segments()
	require.NoError(s.t, err)
	return names
}

// MoveArchive moves the archive out of the store's folder, as the manual recommends, and returns its path. The link is
// relative, so its text alone does not say where the archive is.
func (s *Site) MoveArchive(name string) string {
	s.t.Helper()
	s.Publish()
	parent, err := filepath.EvalSymlinks(s.Parent)
	require.NoError(s.t, err)
	path := filepath.Join(parent, name)
	require.NoError(s.t, errors.Join(os.Rename(s.File.Name(), path), os.Symlink("../"+name, s.File.Name())))
	return path
}

// Filling returns a function that writes text, for a segment or a new file.
func Filling(text string) func(io.Writer) error {
	return func(w io.Writer) error { return Err(io.WriteString(w, text)) }
}

// Lines splits a text after each line feed.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Swap replaces the first old, which must be there.
func Swap(t *testing.T, text, old, with string) string {
	t.Helper()
	require.Contains(t, text, old)
	return strings.Replace(text, old, with, 1)
}
