package mutants

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tac/tac/internal/scratch"
)

// An input is "$NAME" for a variable, a relative path for a file of the tree, and an absolute path for any other file.

// inputs describes what a test read, by the log that Go's own test cache goes by. The test ran in dir, inside a
// copy of the tree, and what it found in its temporary folders is of its own making.
func (b *Builder) inputs(log, dir, tree string, temporary ...string) map[string]string {
	text, _ := os.ReadFile(log) // A test that crashes leaves no log, and its clean run has one.
	inputs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		action, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch action {
		case "getenv":
			if name != "TMPDIR" && name != "PWD" && name != scratch.Variable {
				inputs["$"+name] = b.describe("$" + name)
			}
		case "chdir":
			dir = name
		case "open", "stat":
			if !filepath.IsAbs(name) {
				name = filepath.Join(dir, name)
			}
			if !within(name, append(temporary, b.dir, "/dev", "/proc", "/sys")...) || within(name, tree) {
				name = strings.TrimPrefix(name, tree+"/")
				inputs[name] = b.describe(name)
			}
		}
	}
	return inputs
}

func (b *Builder) stillRead(inputs map[string]string) bool {
	for input, was := range inputs {
		if b.describe(input) != was {
			return false
		}
	}
	return true
}

// describe returns a text that changes when an input does. The tree's files count by their content, and its
// folders by their names. Other files, such as the programs on PATH, count by their size and time.
func (b *Builder) describe(input string) string {
	description, _ := b.descriptions.get(input, func() (string, error) {
		if name, isVariable := strings.CutPrefix(input, "$"); isVariable {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(os.Getenv(name)))), nil
		}
		if filepath.IsAbs(input) {
			info, err := os.Stat(input)
			if err != nil || info.IsDir() {
				return fmt.Sprint(err), nil
			}
			return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
		}
		content, err := os.ReadFile(filepath.Join(b.root, input))
		entries, _ := os.ReadDir(filepath.Join(b.root, input)) // A file has none.
		for _, entry := range entries {
			content = fmt.Appendln(content, entry.Name())
		}
		return fmt.Sprintf("%t %x", err == nil, sha256.Sum256(content)), nil
	})
	return description
}
