package service

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/target"
)

var errFault = errors.New("the test's own fault, in /a/private/path")

// An empty token would be the one that a bare "Bearer" shows.
func TestATokenThatIsEmptyOrMissingStopsTheStart(t *testing.T) {
	for _, name := range []string{"admin.token", "executor.token"} {
		for i, text := range slices.Repeat([]string{"", " \r\n", "missing"}, 2) {
			prepare(t, 0, func(t *testing.T, r *running) {
				if i >= 3 {
					r.write("database.json", "{}")
				}
				if r.write(name, text); text == "missing" {
					require.NoError(t, os.Remove(filepath.Join(r.dir, name)))
				}
				r.start(Options{})
				closed, err := r.listener.isClosed(), r.stop()
				if !closed || err == nil || !strings.Contains(err.Error(), name) || errors.Is(err, fs.ErrNotExist) != (text == "missing") {
					t.Errorf("with %s as %q: %v", name, text, err)
				}
			})
		}
	}
}

func TestANegativeLimitStopsTheStart(t *testing.T) {
	for options, refused := range map[Options]bool{{QueueBytes: -1}: true, {Timeout: -1}: true, {QueueBytes: 1, Timeout: 1}: false} {
		prepare(t, 0, func(t *testing.T, r *running) {
			r.start(options)
			if err := r.stop(); (err != nil) != refused {
				t.Errorf("%+v: %v", options, err)
			}
		})
	}
}

func TestAnArchiveThatCannotBePublishedStopsTheStart(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.archive.writing.set(errFault)
		r.start(Options{})
		if !r.listener.isClosed() || !errors.Is(r.stop(), errFault) {
			t.Errorf("got %v", r.stop())
		}
	})
}

func TestAListenerThatFailsEndsTheService(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, r.listener.Close())
		if err := Serve(ctx, r.store, r.listener, Options{}); !errors.Is(err, net.ErrClosed) || ctx.Err() != nil {
			t.Errorf("got %v, and the context has %v", err, ctx.Err())
		}
	})
}

func TestShutdownFinishesWhatIsUnderWayForTenSeconds(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		plan := target.Sign(r.Root, r.Plan(r.Compliant("late", 1, 0)))
		const head = "POST /v1/plans HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n"
		finishing, stalled := r.connect().send(head, len(plan)), r.connect().send(head, len(plan))
		r.cancel()
		if synctest.Wait(); !r.listener.isClosed() {
			t.Error("it still takes connections")
		}
		time.Sleep(5 * time.Second)
		if got := finishing.send("%s", plan).status(); got != 200 {
			t.Errorf("the request under way gets %d", got)
		}
		stalled.closesAfter(5 * time.Second)
		if !strings.Contains(r.published(), `"episode":"late"`) {
			t.Error("the archive lacks the last plan")
		}
	})
}

func TestShutdownSealsTheArchiveOrWarns(t *testing.T) {
	for _, fault := range []error{nil, errFault} {
		prepare(t, 1, func(t *testing.T, r *running) {
			r.grant()
			r.start(Options{})
			r.archive.sealing.set(fault)
			r.archive.writing.call(sync.OnceValue(func() error {
				time.Sleep(9 * time.Second) // A slow disk still gets its seal.
				return nil
			}))
			r.expect("POST /v1/plans", "", target.Sign(r.Root, r.Plan(r.Compliant("e", 1, 0))), 200, "installed")
			require.NoError(t, r.stop())
			segments, err := r.archive.Segments()
			require.NoError(t, err)
			warnings := r.logged("WARN")
			if fault == nil && (len(segments) != 1 || warnings != nil) || fault != nil && !hasFault(warnings) {
				t.Errorf("with the fault %v there are the segments %q and the warnings %+v", fault, segments, warnings)
			}
		})
	}
}

func TestShutdownFailsIfTheArchiveCannotBePublished(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.grant()
		r.start(Options{})
		r.decide(r.Compliant("e", 1, 0)[0])
		r.archive.writing.set(errFault)
		if err := r.stop(); !errors.Is(err, errFault) {
			t.Errorf("got %v", err)
		}
	})
}

// hasFault reports whether there is one line, and it names errFault.
func hasFault(lines []logLine) bool {
	return len(lines) == 1 && strings.Contains(lines[0].Error, errFault.Error())
}

func TestTheArchiveIsPublishedEachSecondAndAnOutageIsLoggedOnce(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.decide(r.Compliant("e", 1, 0)[0])
		if time.Sleep(1500 * time.Millisecond); !strings.Contains(r.published(), `{"receipt":`) {
			t.Error("the archive lacks the receipt")
		}
		for outage := range 2 {
			r.database.set(errFault)
			time.Sleep(3 * time.Second)
			r.database.set(nil)
			time.Sleep(3 * time.Second)
			if lines := r.logged("ERROR"); len(lines) != outage+1 || !hasFault(lines[outage:]) {
				t.Fatalf("after outage %d the log has %+v", outage+1, lines)
			}
		}
	})
}

func TestAnArchiveThatCannotBeReadIsLoggedAtTheStart(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.archive.reading.set(errFault)
		if r.start(Options{}); !hasFault(r.logged("ERROR")) {
			t.Errorf("the log has %+v", r.logged("ERROR"))
		}
	})
}

func TestAShutdownDuringTheFirstReadingIsNoError(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r.archive.reading.call(func() error {
			cancel()
			return ctx.Err()
		})
		require.NoError(t, Serve(ctx, r.store, r.listener, Options{Logger: slog.New(slog.NewJSONHandler(&r.log, nil))}))
		if lines := r.logged("ERROR"); lines != nil {
			t.Errorf("the log has %+v", lines)
		}
	})
}

// failingOnce is a listener that has run out of descriptors for a moment.
type failingOnce struct {
	net.Listener
	failed bool
}

func (l *failingOnce) Accept() (net.Conn, error) {
	if l.failed {
		return l.Listener.Accept()
	}
	l.failed = true
	return nil, syscall.EMFILE
}

func TestTheServersOwnComplaintsGoToTheLog(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		require.NoError(t, Serve(ctx, r.store, &failingOnce{Listener: r.listener}, Options{Logger: slog.New(slog.NewJSONHandler(&r.log, nil))}))
		if lines := r.logged("WARN"); len(lines) != 1 || !strings.Contains(lines[0].Msg, syscall.EMFILE.Error()) {
			t.Errorf("the log has %+v", lines)
		}
	})
}

func TestAClaimThatIsUnderWayAtShutdownIsFinishedAndPublished(t *testing.T) {
	serve(t, Options{Timeout: time.Hour}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		const head = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
		finishing, stalled := r.connect().send(head, claim, executorToken, len(p.Payload)), r.connect().send(head, claim, adminToken, 1)
		r.cancel()
		time.Sleep(9 * time.Second)
		require.Equal(t, 200, finishing.send("%s", p.Payload).status())
		require.Contains(t, r.published(), `{"intent":`)
		stalled.closesAfter(time.Second)
	})
}

func TestTheGraceStartsWithTheShutdownAndIsNotCutByTheTimeLimit(t *testing.T) {
	prepare(t, 1, func(t *testing.T, r *running) {
		r.start(Options{Timeout: time.Second})
		time.Sleep(time.Minute + time.Millisecond)
		grants, release := target.Sign(r.Root, r.Grants(1)), make(chan struct{})
		r.archive.writing.once(func() { <-release })
		c := r.connect().send("POST /v1/grants HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(grants), grants)
		r.cancel()
		time.Sleep(9 * time.Second)
		close(release)
		require.Equal(t, 200, c.status())
		require.NoError(t, r.stop())
		require.Empty(t, r.logged("WARN"))
	})
}

func TestWhatWasAnsweredIsPublishedWhenTheListenerFails(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.grant()
		r.start(Options{})
		r.decide(r.Compliant("e", 1, 0)[0])
		require.NoError(t, r.listener.Close())
		synctest.Wait()
		require.ErrorIs(t, r.stop(), net.ErrClosed)
		require.Contains(t, r.published(), `{"receipt":`)
	})
}
