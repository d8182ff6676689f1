package mutants

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// lineChanges holds the ranges of changed lines, by file.
type lineChanges map[string][]lineRange

type lineRange struct{ first, last int }

func (c lineChanges) touch(file string, first, last int) bool {
	return slices.ContainsFunc(c[file], func(r lineRange) bool { return r.first <= last && first <= r.last })
}

// changedLines compares the files as they are now with a revision. A file that git does not track is all
// new, and where lines were only removed, the two beside the gap count.
func changedLines(ctx context.Context, root, revision string) (lineChanges, error) {
	diff, diffErr := git(ctx, root, "diff", "--unified=0", "--relative", "--no-color", "--no-ext-diff", "--no-textconv",
		"--src-prefix=a/", "--dst-prefix=b/", "--end-of-options", revision, "--", "*.go")
	if diffErr != nil {
		return nil, fmt.Errorf("comparing with %q: %w", revision, diffErr)
	}
	untracked, untrackedErr := git(ctx, root, "ls-files", "-z", "--others", "--exclude-standard")
	files, _, parseErr := gitdiff.Parse(bytes.NewReader(diff))
	changed := lineChanges{}
	for _, file := range files {
		for _, hunk := range file.TextFragments {
			r := lineRange{int(hunk.NewPosition), int(hunk.NewPosition + hunk.NewLines - 1)}
			if hunk.NewLines == 0 {
				r.last = r.first + 1
			}
			changed[file.NewName] = append(changed[file.NewName], r)
		}
	}
	for file := range strings.SplitSeq(string(untracked), "\x00") {
		changed[file] = []lineRange{{1, math.MaxInt}}
	}
	return changed, errors.Join(untrackedErr, parseErr)
}

func git(ctx context.Context, root string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = root
	out, err := command.Output()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		first, _, _ := strings.Cut(string(exited.Stderr), "\n")
		return nil, errors.New(first)
	}
	return out, err
}
