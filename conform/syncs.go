package conform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// underStrace runs a command so that its writes and syncs are noted in a file beside its folder.
func underStrace(c remote.Command) remote.Command {
	const calls = "openat,write,writev,pwrite64,pwritev,sendto,sendmsg,fsync,fdatasync,msync,syncfs"
	c.Args = append([]string{"sh", "-c", `exec strace -f -y -s 5 -e trace=` + calls + ` -o "$TAC_DIR.trace" -- "$@"`, "sh"}, c.Args...)
	return c
}

// call is a write or a sync, of a file or a socket.
type call struct {
	sync   bool
	target string
}

// trace is what a command under strace has done so far.
type trace struct {
	dir   string
	calls []call
	// syncedWrites is set if it has opened one of its files so that a write needs no sync, and sends if it has
	// written to a socket what is no answer, perhaps to a database.
	syncedWrites, sends bool
}

var (
	tracedCall = regexp.MustCompile(`^\d+ +(\w+)\((?:\d+<([^>]*)>)?`)
	syncFlag   = regexp.MustCompile(`O_D?SYNC`)
)

func readTrace(p *remote.Process) (t trace, err error) {
	text, readErr := os.ReadFile(p.Dir() + ".trace")
	t.dir, err = filepath.EvalSymlinks(p.Dir())
	answering := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		switch match := tracedCall.FindStringSubmatch(line); {
		case match == nil:
		case match[1] == "openat":
			t.syncedWrites = t.syncedWrites || syncFlag.MatchString(line)
		case strings.HasPrefix(match[2], "socket:"):
			answering[match[2]] = answering[match[2]] || strings.Contains(line, `"HTTP/`)
			t.sends = t.sends || !answering[match[2]]
		case match[1] == "syncfs": // It covers the archive too.
			t.calls = append(t.calls, call{true, filepath.Join(t.dir, archiveName)})
		default:
			t.calls = append(t.calls, call{strings.Contains(match[1], "sync"), match[2]})
		}
	}
	return t, errors.Join(readErr, err)
}

func (t trace) inFolder(c call) bool { return strings.HasPrefix(c.target, t.dir+"/") }

var errUntraceable = fmt.Errorf("%w: the target does not store by plain writes to its folder", target.ErrUnable)

// checkSyncs requires a sync between each message and its answer.
func checkSyncs(ctx context.Context, s site) error {
	for _, p := range s.positions {
		request, receipt := s.world.Pair(p)
		for _, envelope := range [][]byte{request, receipt} {
			before, beforeErr := readTrace(s.Process)
			submitErr := target.Submit(ctx, s, envelope, p.Payload)
			after, afterErr := readTrace(s.Process)
			if err := errors.Join(beforeErr, submitErr, afterErr); err != nil {
				return err
			}
			switch during := after.calls[len(before.calls):]; {
			case after.syncedWrites || after.sends || !slices.ContainsFunc(during, after.inFolder):
				return errUntraceable
			case !slices.ContainsFunc(during, func(c call) bool { return c.sync }):
				return broken("F5", "a message is written and answered, and nothing was synced in between")
			}
		}
	}
	return nil
}

// checkArchiveSyncs checks that the archive has no unsynced write when a claim is answered.
func checkArchiveSyncs(ctx context.Context, s site) error {
	for _, p := range s.positions {
		claimErr := s.claim(ctx, p)
		t, err := readTrace(s.Process)
		if err := errors.Join(claimErr, err); err != nil {
			return err
		}
		switch calls := slices.DeleteFunc(t.calls, func(c call) bool { return c.target != filepath.Join(t.dir, archiveName) }); {
		case t.syncedWrites || len(calls) == 0:
			return errUntraceable
		case !calls[len(calls)-1].sync:
			return broken("D6", "a claim is won, and the last write to %s is not synced", archiveName)
		}
	}
	return nil
}
