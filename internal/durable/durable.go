// Package durable writes files so that they are whole and on disk before anyone relies on them.
package durable

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Sync flushes a file or a folder to disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Build makes a new file, mode 0600, from what fill leaves in the empty file that it is given the name of.
// It never replaces a file, and leaves none behind if fill fails.
func Build(path string, fill func(partial string) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return build(path, fill, os.Link)
}

// build has place give the finished file its name.
func build(path string, fill func(partial string) error, place func(partial, path string) error) error {
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return fmt.Errorf("making %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(fill(partial.Name()), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := place(partial.Name(), path); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// Create is Build for content that is written from start to end.
func Create(path string, fill func(io.Writer) error) error { return Build(path, streamed(fill)) }

// Replace is Create for a file that may exist. A crash leaves the old one or the new.
func Replace(path string, fill func(io.Writer) error) error {
	return build(path, streamed(fill), os.Rename)
}

// writeBuffer is how many bytes of a new file are gathered for one write.
const writeBuffer = 128 << 10

func streamed(fill func(io.Writer) error) func(string) error {
	return func(partial string) error {
		file, err := os.OpenFile(partial, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(file, writeBuffer)
		return cmp.Or(fill(buffered), buffered.Flush(), file.Close())
	}
}

// Link replaces a file in dir with a symbolic link to target. A crash leaves the one or the other.
func Link(dir, name, target string) error {
	partial := filepath.Join(dir, ".partial-"+rand.Text())
	if err := os.Symlink(target, partial); err != nil {
		return err
	}
	return Rename(partial, filepath.Join(dir, name))
}

// Rename gives a file another name in its folder, on disk.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return Sync(filepath.Dir(to))
}

// MakeFolder makes a folder and those above it, mode 0700, unless they exist.
func MakeFolder(path string) error {
	parent := filepath.Dir(filepath.Clean(path))
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(MakeFolder(parent), os.Mkdir(path, 0o700))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Sync(parent)
}

// Write is Build for content in memory.
func Write(path string, content []byte) error {
	return Build(path, func(partial string) error { return os.WriteFile(partial, content, 0) })
}

// Folder makes a folder, mode 0700, and has fill Create its files. The path must not exist, or be
// an empty folder. If fill fails, the folder is left empty, unless another process was filling it.
func Folder(path string, fill func() error) error {
	if entries, err := os.ReadDir(path); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: %w", path, fs.ErrExist)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeFolder(path); err != nil {
		return err
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return err
	}
	err := fill()
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = errors.Join(err, empty(path, ""))
	}
	return err
}

// empty removes all from a folder but the file of that name.
func empty(path, spare string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Name() != spare {
			err = errors.Join(err, os.RemoveAll(filepath.Join(path, entry.Name())))
		}
	}
	return err
}

// Resumable is Folder for a fill that may be killed. The folder's first file has the name marker, and fill must rename
// that file as its last step. A folder that still has it is emptied and filled again.
func Resumable(path, marker string, fill func() error) error {
	name := filepath.Join(path, marker)
	if _, err := os.Lstat(name); err == nil {
		if err := empty(path, marker); err != nil {
			return err
		}
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return Folder(path, func() error {
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return cmp.Or(file.Close(), fill())
	})
}
