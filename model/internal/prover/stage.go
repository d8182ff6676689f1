package prover

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// stage writes a theory's files under scratch, each at its absolute path so that includes still meet, and
// returns the path of the main one.
func stage(scratch string, input Input) (main string, err error) {
	folders := map[string]bool{}
	for name, text := range input.Source.Files {
		original, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		file := filepath.Join(scratch, original)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return "", err
		}
		if name == input.Source.Main {
			main = file
		}
		if input.Own {
			// An oracle may lie in the folder above, as "../oracle".
			folders[filepath.Dir(original)], folders[filepath.Dir(filepath.Dir(original))] = true, true
		}
	}
	for folder := range folders {
		if err := linkEntries(folder, filepath.Join(scratch, folder)); err != nil {
			return "", err
		}
	}
	return main, nil
}

// linkEntries makes each entry of one folder appear in another, unless that has one of the same name.
func linkEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	for _, entry := range entries {
		err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
