package spthy

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// token is a word, a 'constant' or a sign, with the comment that stands right above it.
type token struct {
	text    string
	comment string
	file    string
	line    int
	offset  int
}

func (t token) isWord() bool {
	return t.text != "" && wordStart.MatchString(t.text[:1])
}

// Source is a theory's text and that of the files it includes.
type Source struct {
	// Main is the theory's own key in Files.
	Main string
	// Files holds each text by path, with LF line ends.
	Files map[string]string

	tokens []token
}

// Load reads the theory at name and what it includes.
func Load(tree fs.FS, name string) (*Source, error) {
	return load(name, func(file string) (string, error) {
		data, err := fs.ReadFile(tree, file)
		return string(data), err
	})
}

// FromText reads a theory that includes nothing.
func FromText(name, text string) (*Source, error) {
	return (&Source{Main: name}).With(map[string][]byte{name: []byte(text)})
}

// With returns the source as it is when the given files are replaced.
func (s *Source) With(replaced map[string][]byte) (*Source, error) {
	return load(s.Main, func(file string) (string, error) {
		if data, ok := replaced[file]; ok {
			return string(data), nil
		}
		if text, ok := s.Files[file]; ok {
			return text, nil
		}
		return "", fmt.Errorf("%s: %w", file, fs.ErrNotExist)
	})
}

func load(name string, read func(string) (string, error)) (*Source, error) {
	source := &Source{Main: name, Files: map[string]string{}}
	return source, source.include(name, read)
}

func (s *Source) include(name string, read func(string) (string, error)) error {
	if _, twice := s.Files[name]; twice {
		return fmt.Errorf("%s is included twice", name)
	}
	text, err := read(name)
	if err != nil {
		return err
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	s.Files[name] = text
	tokens, err := lex(name, text)
	if err != nil {
		return err
	}
	for _, t := range tokens {
		if included := includeLine.FindStringSubmatch(t.text); included == nil {
			s.tokens = append(s.tokens, t)
		} else if err := s.include(path.Join(path.Dir(name), included[1]), read); err != nil {
			return fmt.Errorf("%s:%d: %w", name, t.line, err)
		}
	}
	return nil
}

// IsTheory tells a whole theory from a fragment that theories include.
func (s *Source) IsTheory() bool {
	return len(s.tokens) > 0 && s.tokens[0].text == "theory"
}

// Fingerprint is a hash of the source that ignores comments and layout.
func (s *Source) Fingerprint() string {
	sum := sha256.New()
	for _, t := range s.tokens {
		fmt.Fprintln(sum, t.text)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

var (
	wordStart     = regexp.MustCompile(`^\w`)
	includeLine   = regexp.MustCompile(`^#include\s*"([^"\n]+)"`)
	formalComment = regexp.MustCompile(`^(?s)[A-Za-z]+\{\*.*?\*\}`)
	lexeme        = regexp.MustCompile(`^(?:#include\s*"[^"\n]+"|'[^'\n]*'|--\[|\]->|-->|==>|<=>|\w+(?:-[A-Za-z]\w*)*(?:\.\d+)?|.)`)
)

func lex(file, text string) ([]token, error) {
	var tokens []token
	var comment []string
	line, lastLine := 1, 0 // lastLine is where the previous token or comment ended
	for offset := 0; offset < len(text); {
		rest := text[offset:]
		size, isComment := commentSize(rest)
		if size < 0 {
			return nil, fmt.Errorf("%s:%d: this comment never ends", file, line)
		}
		if line > lastLine+1 {
			comment = nil
		}
		switch {
		case isComment:
			if len(tokens) == 0 || tokens[len(tokens)-1].line != line {
				comment = append(comment, commentLines(rest[:size])...)
			}
			lastLine = line + strings.Count(rest[:size], "\n")
		case strings.ContainsRune(" \t\r\n", rune(rest[0])):
			size = 1
		default:
			size = len(lexeme.FindString(rest))
			tokens = append(tokens, token{rest[:size], strings.Join(comment, "\n"), file, line, offset})
			comment, lastLine = nil, line
		}
		line += strings.Count(rest[:size], "\n")
		offset += size
	}
	return tokens, nil
}

// commentSize measures the comment at the start of text, if any: -1 if it never ends.
func commentSize(text string) (int, bool) {
	if strings.HasPrefix(text, "//") {
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	}
	if !strings.HasPrefix(text, "/*") {
		size := len(formalComment.FindString(text))
		return size, size > 0
	}
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1, true
		}
	}
	return -1, true
}

func commentLines(comment string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimSuffix(comment, "*/")) {
		if line = strings.TrimSpace(strings.TrimLeft(line, "/* \t")); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
