// Command tuples writes the signed tuples of spec/messages.yaml into the Tamarin theories.
//
// In each theory of the folder it is given, it rewrites every line of the form
//
//	name = <...> // signed: Message
//
// A tuple is the message's prefix, then the symbols of its fields in order, each symbol once. Every
// field needs a symbol: a Tamarin variable, "-" to leave the field out, or "+" to put the fields of
// a part in its place. A theory takes a list of parts one entry at a time, and names the list in
// the marker, as in "signed: Grants.agents". A marker that names no list leaves the lists out.
package main

//go:generate go run . ../../../model/tamarin

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/spec"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: tuples THEORY_FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "tuples:", err)
		os.Exit(1)
	}
}

// run rewrites the theories in dir, and writes none of them unless all can be rewritten.
func run(dir string) error {
	formats, err := spec.Messages()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	theories := map[string]string{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".spthy" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if theories[path], err = rewrite(formats, string(text)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(theories) == 0 {
		return fmt.Errorf("%s has no .spthy file", dir)
	}
	for path, text := range theories {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
