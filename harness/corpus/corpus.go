// Package corpus reads recorded agent calls from JSON Lines, and makes a synthetic corpus of the
// paper's shape. docs/replay.md has the format.
package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// maxLine allows for a whole payload in escapes.
const maxLine = 6*wire.MaxPayload + 1<<16

// Corpus is a set of episodes, in an order that does not depend on the rows'.
type Corpus struct {
	Identity
	Episodes []Episode
}

// Identity is what a report says of a corpus.
type Identity struct {
	Name      string `json:"name"`
	Synthetic bool   `json:"synthetic"`
	SHA256    string `json:"sha256"` // of the text, after unpacking
	// Sources holds what the rows' source fields have before a colon.
	Sources []string `json:"sources,omitempty"`
	// Positions counts the rows that are replayed. Incomplete names each visit that keeps others out.
	Positions  int      `json:"positions"`
	Incomplete []string `json:"incomplete,omitempty"`
}

// Episode is the complete visits at the start of an episode, by visit and then role.
type Episode struct {
	Name  string
	Roles []string
	Rows  []Row
}

// Read reads a file, plain or gzipped. Its error names the line and field at fault.
func Read(path string) (*Corpus, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var text io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		text, err = gzip.NewReader(buffered)
	}
	var c *Corpus
	if err == nil {
		c, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.Name = filepath.Base(path)
	return c, nil
}

func parse(text io.Reader) (*Corpus, error) {
	sum := sha256.New()
	scanner := bufio.NewScanner(io.TeeReader(text, sum))
	scanner.Buffer(nil, maxLine)
	episodes, lines, sources := map[string][]Row{}, map[wire.Slot]int{}, map[string]bool{}
	number := 1
	for ; scanner.Scan(); number++ {
		if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		row, err := parseRow(scanner.Bytes())
		if first := lines[row.Slot]; err == nil && first > 0 {
			err = fmt.Errorf("episode, visit and role are the same as on line %d", first)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, cmp.Or(scanner.Err(), err))
		}
		episodes[row.Episode], lines[row.Slot] = append(episodes[row.Episode], row), number
		if row.source != "" && len(sources) < 10 {
			sources[row.source] = true
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", number, err)
	}
	if len(episodes) == 0 {
		return nil, errors.New("it has no rows")
	}
	c := &Corpus{Identity: Identity{SHA256: fmt.Sprintf("%x", sum.Sum(nil)), Sources: slices.Sorted(maps.Keys(sources))}}
	byLength := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) } // numbers by value
	for _, name := range slices.SortedFunc(maps.Keys(episodes), byLength) {
		if err := c.add(name, episodes[name]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// byRole puts the paper's roles in the paper's order, and others before them by name.
func byRole(a, b string) int {
	return cmp.Or(slices.Index(target.PaperRoles(), a)-slices.Index(target.PaperRoles(), b), cmp.Compare(a, b))
}

func (c *Corpus) add(name string, rows []Row) error {
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(a.Visit-b.Visit, byRole(a.Role, b.Role)) })
	e := Episode{Name: name}
	for _, row := range rows {
		if !slices.Contains(e.Roles, row.Role) {
			e.Roles = append(e.Roles, row.Role)
		}
	}
	if slices.SortFunc(e.Roles, byRole); len(e.Roles) > wire.MaxRoles {
		return fmt.Errorf("the episode %q has %d roles, and the limit is %d", name, len(e.Roles), wire.MaxRoles)
	}
	for visit := 0; len(rows) > 0; visit++ {
		missing := slices.DeleteFunc(slices.Clone(e.Roles), func(role string) bool {
			return slices.ContainsFunc(rows[:min(len(rows), len(e.Roles))], func(r Row) bool { return r.Visit == visit && r.Role == role })
		})
		if len(missing) > 0 {
			c.Incomplete = append(c.Incomplete, fmt.Sprintf("episode %q: visit %d lacks the roles %q, so %d rows from there on are not replayed",
				name, visit, missing, len(rows)))
			break
		}
		e.Rows, rows = append(e.Rows, rows[:len(e.Roles)]...), rows[len(e.Roles):]
	}
	if len(e.Rows) > 0 {
		c.Episodes, c.Positions = append(c.Episodes, e), c.Positions+len(e.Rows)
	}
	return nil
}

func (id Identity) String() string {
	if len(id.Sources) > 0 {
		return fmt.Sprintf("%s (from %s)", id.Name, strings.Join(id.Sources, ", "))
	}
	return id.Name
}
