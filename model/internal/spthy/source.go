package spthy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Source is a theory's text and that of the files it includes.
type Source struct {
	// Main is the theory's own key in Files.
	Main string
	// Files holds each text by path, with LF line ends.
	Files map[string]string

	// defines are the names that #ifdef finds set before the first #define.
	defines []string
	// tokens are those that Tamarin reads: includes are resolved, and conditions applied.
	tokens []token
}

// Load reads the theory at name and what it includes.
func Load(tree fs.FS, name string) (*Source, error) {
	return load(name, nil, func(file string) ([]byte, error) { return fs.ReadFile(tree, file) })
}

// Open reads a theory from anywhere on the disk, with the given names set for #ifdef.
func Open(name string, defines []string) (*Source, error) {
	return load(filepath.Clean(name), defines, os.ReadFile)
}

// FromText reads a theory that includes nothing.
func FromText(name, text string) (*Source, error) {
	return (&Source{Main: name}).With(map[string][]byte{name: []byte(text)})
}

// With returns the source as it is when the given files are replaced.
func (s *Source) With(replaced map[string][]byte) (*Source, error) {
	return load(s.Main, s.defines, func(file string) ([]byte, error) {
		if data, ok := replaced[file]; ok {
			return data, nil
		}
		if text, ok := s.Files[file]; ok {
			return []byte(text), nil
		}
		return nil, fmt.Errorf("%s: %w", file, fs.ErrNotExist)
	})
}

type loader struct {
	*Source
	read    func(string) ([]byte, error)
	defined map[string]bool
}

func load(name string, defines []string, read func(string) ([]byte, error)) (*Source, error) {
	l := loader{&Source{Main: name, Files: map[string]string{}, defines: defines}, read, map[string]bool{}}
	for _, define := range defines {
		l.defined[define] = true
	}
	return l.Source, l.include(name)
}

func (l loader) include(name string) error {
	if _, twice := l.Files[name]; twice {
		return fmt.Errorf("%s is included twice", name)
	}
	data, err := l.read(name)
	if err != nil {
		return err
	}
	l.Files[name] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	tokens, err := lex(name, l.Files[name])
	if err != nil {
		return err
	}
	p := &parser{tokens: tokens}
	var branches []bool // for each open #ifdef, whether its current branch is read
	for p.peek() != "" {
		t := p.peekAt(0)
		p.at++
		switch last := len(branches) - 1; {
		case t.text == "#ifdef":
			branches = append(branches, p.isDefined(l.defined))
		case t.text == "#else" && last >= 0:
			branches[last] = !branches[last]
		case t.text == "#endif" && last >= 0:
			branches = branches[:last]
		case slices.Contains(branches, false):
		case t.text == "#define":
			l.defined[p.word()] = true
		case strings.HasPrefix(t.text, "#include"):
			if err := l.include(includedPath(name, includeLine.FindStringSubmatch(t.text)[1])); err != nil {
				return fmt.Errorf("%s:%d: %w", name, t.line, err)
			}
		default:
			l.tokens = append(l.tokens, t)
		}
	}
	return p.err
}

func includedPath(from, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(from), name)
}

// isDefined evaluates what follows #ifdef: names, joined by |, & and not.
func (p *parser) isDefined(defined map[string]bool) bool {
	some, all := false, p.flag(defined)
	for p.peek() == "&" || p.peek() == "|" {
		if p.accept("|") {
			some, all = some || all, true
		} else {
			p.at++
		}
		all = p.flag(defined) && all
	}
	return some || all
}

func (p *parser) flag(defined map[string]bool) bool {
	switch {
	case p.accept("not"):
		return !p.flag(defined)
	case p.accept("("):
		defer p.expect(")")
		return p.isDefined(defined)
	}
	return defined[p.word()]
}

// IsTheory tells a whole theory from a fragment that theories include.
func (s *Source) IsTheory() bool { return textAt(s.tokens, 0) == "theory" }

// Fingerprint is a hash of the source that ignores comments and layout.
func (s *Source) Fingerprint() string { return fingerprint(s.tokens) }

func fingerprint(tokens []token) string {
	var text []byte
	for _, t := range tokens {
		text = append(append(text, t.text...), '\n')
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// edit replaces one token. Comments and line numbers stay as they are.
type edit struct {
	at   token
	text string
}

// replace returns the edits that put text in the place of some tokens.
func replace(tokens []token, text string) []edit {
	edits := make([]edit, len(tokens))
	for i, t := range tokens {
		edits[i].at = t
	}
	edits[0].text = text
	return edits
}

// dropItem returns the edits that take an item, and one comma, out of a list.
func dropItem(list, item []token) []edit {
	start := slices.Index(list, item[0])
	switch end := start + len(item); {
	case textAt(list, end) == ",":
		item = list[start : end+1]
	case textAt(list, start-1) == ",":
		item = list[start-1 : end]
	}
	return replace(item, "")
}

func (s *Source) edited(edits []edit) (*Source, error) {
	if len(edits) == 0 {
		return s, nil
	}
	edits = slices.SortedFunc(slices.Values(edits), func(a, b edit) int { return cmp.Compare(b.at.offset, a.at.offset) })
	texts := maps.Clone(s.Files)
	for _, e := range edits {
		text := texts[e.at.file]
		texts[e.at.file] = text[:e.at.offset] + e.text + text[e.at.offset+len(e.at.text):]
	}
	files := map[string][]byte{}
	for name, text := range texts {
		files[name] = []byte(text)
	}
	return s.With(files)
}
