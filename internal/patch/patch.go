// Package patch reads mutant patches and applies them in memory.
//
// A patch file is optional `Key: value` header lines, a blank line, then a unified diff over one
// or more files. A header's value continues on lines that start with white space. Paths are relative
// to the source root, as `git diff` writes them.
package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Patch is a parsed patch file.
type Patch struct {
	// Text is the whole file, with LF line ends.
	Text string

	headers map[string]string
	files   []*gitdiff.File
}

var (
	headerLine = regexp.MustCompile(`^([A-Za-z][A-Za-z-]*)\s*:(.*)$`)
	fileHeader = regexp.MustCompile(`(?m)^--- .*\n\+\+\+ .*\n@@ -`)
)

// Parse reads a patch file. It refuses one that creates, deletes or renames a file.
func Parse(data []byte) (*Patch, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	files, preamble, err := gitdiff.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("not a unified diff: %w", err)
	}
	if len(files) == 0 {
		return nil, errors.New("the patch changes nothing: it holds no unified diff")
	}
	for _, file := range files {
		if err := checkFile(file); err != nil {
			return nil, err
		}
	}
	if err := checkCounts(text[len(preamble):], files); err != nil {
		return nil, err
	}
	headers, err := parseHeaders(preamble)
	if err != nil {
		return nil, err
	}
	return &Patch{Text: text, headers: headers, files: files}, nil
}

// checkFile accepts a change to the text of one file inside the tree, and normalises its name.
func checkFile(file *gitdiff.File) error {
	if file.IsNew || file.IsDelete || file.IsRename || file.IsCopy || file.IsBinary {
		name := max(file.NewName, file.OldName)
		return fmt.Errorf("%s: a patch may only edit the text of files that exist", name)
	}
	// gitdiff keeps the b/ prefix when there is no `diff --git` line.
	file.NewName = strings.TrimPrefix(strings.TrimPrefix(file.NewName, "b/"), "./")
	if !fs.ValidPath(file.NewName) {
		return fmt.Errorf("%s: the path leaves the source tree", file.NewName)
	}
	return nil
}

// checkCounts finds changed lines that follow the end of a hunk, which gitdiff drops silently.
func checkCounts(diff string, files []*gitdiff.File) error {
	written := -2 * len(fileHeader.FindAllString(diff, -1))
	diff, _, _ = strings.Cut(diff, "\n-- \n") // the signature of `git format-patch`
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			written++
		}
	}
	read := 0
	for _, file := range files {
		for _, hunk := range file.TextFragments {
			read += int(hunk.LinesAdded + hunk.LinesDeleted)
		}
	}
	if written > read {
		return fmt.Errorf("%d changed lines lie outside every hunk: an @@ line miscounts", written-read)
	}
	return nil
}

// parseHeaders reads the `Key: value` lines before the diff. Other lines are comments.
func parseHeaders(preamble string) (map[string]string, error) {
	headers := map[string]string{}
	last := ""
	for line := range strings.SplitSeq(preamble, "\n") {
		text := strings.TrimSpace(line)
		match := headerLine.FindStringSubmatch(strings.TrimRight(line, " \t"))
		switch {
		case match != nil:
			last = strings.ToLower(match[1])
			if _, twice := headers[last]; twice {
				return nil, fmt.Errorf("the header %s appears twice", match[1])
			}
			headers[last] = strings.TrimSpace(match[2])
		case last != "" && text != "" && (line[0] == ' ' || line[0] == '\t'):
			headers[last] = strings.TrimSpace(headers[last] + " " + text)
		default:
			last = ""
		}
	}
	return headers, nil
}

// Header returns the value of a header, in any letter case, or "" if there is none.
func (p *Patch) Header(key string) string {
	return p.headers[strings.ToLower(key)]
}

// List returns the comma-separated items of a header.
func (p *Patch) List(key string) []string {
	return strings.Fields(strings.ReplaceAll(p.Header(key), ",", " "))
}

// Paths returns the files that the patch edits, sorted.
func (p *Patch) Paths() []string {
	var paths []string
	for _, file := range p.files {
		paths = append(paths, file.NewName)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
