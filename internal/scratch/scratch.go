// Package scratch makes temporary folders for checks that need files, but no real disk.
package scratch

import (
	"errors"
	"os"
)

// Variable names the folder in which [Dir] makes its folders. A child process inherits it.
const Variable = "TAC_SCRATCH"

// memory is the file system that Linux keeps in memory, where a sync costs nothing.
const memory = "/dev/shm"

// Dir makes a new folder, in memory where the system allows it. The caller removes it.
func Dir() (string, error) {
	if parent := os.Getenv(Variable); parent != "" {
		return os.MkdirTemp(parent, "")
	}
	if dir, err := os.MkdirTemp(memory, "tac-"); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", "tac-")
}

// Confine puts every later temporary folder of this process and its children inside two new ones,
// one on disk and one in memory. Calling remove then leaves nothing behind, however a child ended.
func Confine() (remove func() error, err error) {
	fast, err := Dir()
	if err != nil {
		return nil, err
	}
	disk, err := os.MkdirTemp("", "tac-")
	if err != nil {
		return nil, errors.Join(err, os.Remove(fast))
	}
	remove = func() error { return errors.Join(os.RemoveAll(fast), os.RemoveAll(disk)) }
	return remove, errors.Join(os.Setenv(Variable, fast), os.Setenv("TMPDIR", disk))
}
