package spthy

import (
	"slices"
	"strings"
)

// Flat returns the theory as one text, with each included file in the place of its #include.
func (s *Source) Flat() string {
	var text strings.Builder
	for _, name := range s.defines {
		text.WriteString("// Read this theory with --defines=" + name + "\n")
	}
	s.writeFlat(&text, s.Main, map[string]bool{})
	return text.String()
}

func (s *Source) writeFlat(out *strings.Builder, file string, open map[string]bool) {
	text, from := s.Files[file], 0
	tokens, _ := lex(file, text) // The file was lexed when it was loaded.
	open[file] = true
	for _, t := range tokens {
		match := includeLine.FindStringSubmatch(t.text)
		if match == nil {
			continue
		}
		out.WriteString(text[from:t.offset])
		if included := includedPath(file, match[1]); !open[included] { // A file that #ifdef skips was never read, and is empty.
			s.writeFlat(out, included, open)
		}
		out.WriteString("\n")
		from = t.offset + len(t.text)
	}
	out.WriteString(text[from:])
	delete(open, file)
}

// Quoted lists the texts in double quotes, as they are written. Among them are the names of oracles.
func (s *Source) Quoted() (texts []string) {
	var open *token
	for i, t := range s.tokens {
		switch {
		case t.text != `"`:
		case open == nil || open.file != t.file:
			open = &s.tokens[i]
		default:
			texts, open = append(texts, s.Files[t.file][open.offset+1:t.offset]), nil
		}
	}
	return texts
}

// FromPrint reads a theory that Tamarin has printed. It prints macros without the commas that it needs between them.
func FromPrint(name, text string) (*Source, error) {
	source, err := FromText(name, text)
	if err != nil {
		return nil, err
	}
	tokens := source.tokens
	start := indexOf(tokens, "macros")
	if start < 0 {
		return source, nil
	}
	var edits []edit
	for i := start + 3; i < len(tokens) && !slices.Contains([]string{"rule", "lemma", "restriction"}, tokens[i].text); i++ {
		if _, size := callAt(tokens[i:]); size > 0 && textAt(tokens, i+size) == "=" && tokens[i-1].text != "," {
			edits = append(edits, edit{tokens[i], ", " + tokens[i].text})
		}
	}
	return source.edited(edits)
}
