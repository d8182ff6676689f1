package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Apply returns the new contents, by path, of the files that the patch changes. It only reads tree.
//
// A hunk is found by its content, so it survives edits elsewhere in the file. It must match in
// exactly one place, or else at the line that it states.
func (p *Patch) Apply(tree fs.FS) (map[string][]byte, error) {
	hunks := map[string][]*gitdiff.TextFragment{}
	for _, file := range p.files {
		hunks[file.NewName] = append(hunks[file.NewName], file.TextFragments...)
	}
	changed := map[string][]byte{}
	for _, path := range p.Paths() {
		data, err := fs.ReadFile(tree, path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the patch does not apply: the source has no file %s", path)
		}
		if err != nil {
			return nil, err
		}
		before := strings.ReplaceAll(string(data), "\r\n", "\n")
		after, err := applyHunks(before, hunks[path])
		if err != nil {
			return nil, fmt.Errorf("the patch does not apply to %s: %w", path, err)
		}
		if after != before {
			changed[path] = []byte(after)
		}
	}
	if len(changed) == 0 {
		return nil, errors.New("the patch changes nothing")
	}
	return changed, nil
}

// edit replaces the lines from start up to end.
type edit struct {
	start, end int
	lines      []string
}

func applyHunks(text string, hunks []*gitdiff.TextFragment) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	var edits []edit
	for i, hunk := range hunks {
		found, err := locate(lines, hunk)
		if err != nil {
			return "", fmt.Errorf("hunk %d (line %d) %w", i+1, hunk.OldPosition, err)
		}
		edits = append(edits, found)
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var result []string
	done := 0
	for _, e := range edits {
		if e.start < done {
			return "", fmt.Errorf("two hunks overlap at line %d", e.start+1)
		}
		result = append(append(result, lines[done:e.start]...), e.lines...)
		done = e.end
	}
	return strings.Join(append(result, lines[done:]...), ""), nil
}

func locate(lines []string, hunk *gitdiff.TextFragment) (edit, error) {
	var before, after []string
	for _, line := range hunk.Lines {
		if line.Old() {
			before = append(before, line.Line)
		}
		if line.New() {
			after = append(after, line.Line)
		}
	}
	if len(before) == 0 {
		return edit{}, errors.New("has no context lines to find it by")
	}
	var starts []int
	for i := 0; i+len(before) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(before)], before) {
			starts = append(starts, i)
		}
	}
	start := int(hunk.OldPosition) - 1
	switch {
	case len(starts) == 0:
		return edit{}, mismatch(lines, before)
	case len(starts) == 1:
		start = starts[0]
	case !slices.Contains(starts, start):
		return edit{}, fmt.Errorf("matches in %d places, none at that line: add context", len(starts))
	}
	return edit{start: start, end: start + len(before), lines: after}, nil
}

// mismatch says why the wanted lines are not among lines.
func mismatch(lines, wanted []string) error {
	for _, line := range wanted {
		if !slices.Contains(lines, line) {
			return fmt.Errorf("matches nowhere: the file has no line %q", strings.TrimSuffix(line, "\n"))
		}
	}
	return errors.New("matches nowhere: its lines are no longer next to each other")
}
