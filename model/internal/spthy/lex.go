package spthy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
	first, _ := utf8.DecodeRuneInString(t.text)
	return isInWord(first)
}

func (t token) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", t.file, t.line, fmt.Sprintf(format, args...))
}

func indexOf(tokens []token, text string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.text == text })
}

// textAt returns the text of a token, or "" past either end.
func textAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

// spell writes tokens on one line, in the usual layout.
func spell(tokens []token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && (tokens[i-1].text == "," || tokens[i-1].isWord() && t.isWord()) {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}

var (
	includeLine   = regexp.MustCompile(`^#include\s*"([^"\n]+)"`)
	formalComment = regexp.MustCompile(`^(?s)[A-Za-z]+\{\*.*?\*\}`)
	longSign      = regexp.MustCompile(`^(?:#include\s*"[^"\n]+"|#(?:ifdef|define|else|endif)\b|'[^'\n]*'|--\[|\]->|-->|==>|<=>)`)
	wordEnding    = regexp.MustCompile(`^(?:-[A-Za-z]\w*)*(?:\.\d+)?`)
)

func isInWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// tokenSize measures the token at the start of text. It asks a regular expression only where that could match, since those are slow.
func tokenSize(text string) int {
	first, width := utf8.DecodeRuneInString(text)
	switch rest := strings.TrimLeftFunc(text, isInWord); {
	case strings.ContainsRune("#'-]=<", first):
		return max(width, len(longSign.FindString(text)))
	case !isInWord(first):
		return width
	case strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "."):
		return len(text) - len(rest) + len(wordEnding.FindString(rest))
	default:
		return len(text) - len(rest)
	}
}

func lex(file, text string) ([]token, error) {
	tokens := make([]token, 0, len(text)/4)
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
		switch first, width := utf8.DecodeRuneInString(rest); {
		case isComment:
			if len(tokens) == 0 || tokens[len(tokens)-1].line != line {
				comment = append(comment, commentLines(rest[:size])...)
			}
			lastLine = line + strings.Count(rest[:size], "\n")
		case unicode.IsSpace(first):
			size = width
		default:
			size = tokenSize(rest)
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
		if !strings.HasPrefix(strings.TrimLeftFunc(text, unicode.IsLetter), "{*") {
			return 0, false
		}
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
