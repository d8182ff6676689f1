package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// storeFailures gives the status of each kind of failure, and what the client is told of it.
var storeFailures = []struct {
	cause  error
	status int
	told   string
}{
	{errFault, 500, ""},
	{context.Canceled, 500, ""},
	{context.DeadlineExceeded, 500, ""},
	{io.ErrUnexpectedEOF, 500, ""},
	{os.ErrDeadlineExceeded, 500, ""},
	{fs.ErrPermission, 500, ""},
	{&fs.PathError{Op: "open", Path: "/a/private/path", Err: fs.ErrNotExist}, 500, ""},
	{errors.Join(consumer.ErrUnavailable, io.ErrUnexpectedEOF, os.ErrDeadlineExceeded), 503, " (its database is unavailable)"},
	{syscall.ENOSPC, 500, " (the disk is full)"},
	{consumer.ErrDamaged, 500, " (it is damaged)"},
	{consumer.ErrRolledBack, 500, " (it was rolled back)"},
	{consumer.ErrUnavailable, 503, " (its database is unavailable)"},
	{consumer.ErrWithheld, 503, " (records may have been lost, so it waits for its operator)"},
	{consumer.ErrBusy, 503, " (another process holds its lock, and may be suspended)"},
}

func TestTheClientLearnsTheKindOfAFailureAndTheLogItsText(t *testing.T) {
	for _, failure := range storeFailures {
		serve(t, Options{}, func(t *testing.T, r *running) {
			r.database.set(fmt.Errorf("%w: %w", errFault, failure.cause))
			r.expect("GET /v1/episodes", executorToken, nil, failure.status, `{"error":"the store could not answer`+failure.told+`; sending this again is safe"}`)
			if lines := r.logged("ERROR"); !hasFault(lines) || lines[0].Route != "/v1/episodes" {
				t.Errorf("%v: the log has %+v", failure.cause, lines)
			}
			r.expect("GET /healthz", "", nil, 503, `{"error":"the store does not answer`+failure.told+`"}`)
			if lines := r.logged("ERROR"); len(lines) != 2 || !hasFault(lines[1:]) {
				t.Errorf("%v: the log has %+v", failure.cause, lines)
			}
			r.database.set(nil)
		})
	}
}

func TestNoRouteSucceedsOnAStoreThatFails(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.database.set(errFault)
		r.expect("POST /v1/grants", "", target.Sign(r.Root, r.Grants(2)), 500, "could not answer")
		for _, request := range []string{
			"GET /v1/grants", "GET /v1/series/s", "GET /v1/checkpoint", "GET /v1/episodes/e", "POST /v1/episodes/e/close", report + "done", resolve + "done",
		} {
			r.expect(request, adminToken, nil, 500, "could not answer")
		}
		r.expect(claim, executorToken, p.Payload, 500, "could not answer")
		r.database.set(nil)
	})
}

func TestWithoutASoundArchiveThereIsNoClaimAndNoCheckpoint(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.archive.writing.set(errFault)
		r.expect(claim, executorToken, p.Payload, 500, `{"code":"unpublished","detail":"the service's log says why","transition":{`)
		if lines := r.logged("ERROR"); !hasFault(lines) {
			t.Errorf("the log has %+v", lines)
		}
		r.expect("GET /v1/checkpoint", executorToken, nil, 500, "could not answer")
		r.expect("GET /healthz", "", nil, 503, "the archive is not being published")
		r.archive.writing.set(nil)

		r.expect("GET /v1/checkpoint", executorToken, nil, 200, "")
		file, err := r.archive.Lock()
		require.NoError(t, err)
		_, err = file.WriteAt([]byte(`"compliant":fals`), int64(strings.Index(r.published(), `"compliant":true`)))
		require.NoError(t, errors.Join(err, file.Close()))
		r.expect(claim, executorToken, p.Payload, 500, `{"code":"diverged","detail":"the service's log says why"`)
	})
}

func TestMessagesAndClaimsHaveTheStatusOfAFailureAndCanBeSentAgain(t *testing.T) {
	for _, failure := range storeFailures {
		serve(t, Options{}, func(_ *testing.T, r *running) {
			p := r.Compliant("e", 1, 0)[0]
			r.decide(p)
			for _, step := range []struct {
				request, want string
				body          []byte
			}{{"POST /v1/grants", "installed", target.Sign(r.Root, r.Grants(2))}, {claim, "execute", p.Payload}, {report + "done", "done", nil}} {
				r.database.set(failure.cause)
				r.expect(step.request, executorToken, step.body, failure.status, "could not answer"+failure.told+";")
				r.database.set(nil)
				r.expect(step.request, executorToken, step.body, 200, step.want)
			}
		})
	}
}

func TestNoFailureOfTheArchiveIsHealthyOrLetsAClosureOrACheckpointBeAnswered(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		for i, failure := range storeFailures {
			r.plan(fmt.Sprint(i))
			r.expect("GET /healthz", "", nil, 200, "ok")
			r.archive.writing.set(failure.cause)
			r.expect("GET /healthz", "", nil, 503, "bear out the store"+failure.told+`"`)
			closure := fmt.Sprintf("POST /v1/episodes/%d/close", i)
			for _, request := range []string{closure, closure, "GET /v1/checkpoint"} {
				r.expect(request, adminToken, nil, failure.status, "could not answer"+failure.told+";")
			}
			r.archive.writing.set(nil)
			r.expect(closure, adminToken, nil, 200, `"closed":true`)
			require.Equal(t, i+1, strings.Count(r.published(), `{"closure":`))
		}
	})
}

// forgetful is a log that finds no record of any episode.
type forgetful struct{ storage.Log }

type forgetfulSnapshot struct{ storage.Snapshot }

func (l forgetful) View(work func(storage.Snapshot) error) error {
	return l.Log.View(func(s storage.Snapshot) error { return work(forgetfulSnapshot{s}) })
}

func (forgetfulSnapshot) History(string, int64) ([]storage.Entry, error) { return nil, nil }

func TestAClaimWhoseRecordsTheStoreHasLostIsAFailureWithItsCode(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.grant()
		positions := r.Compliant("e", 1, 0)
		require.NoError(t, errors.Join(r.Run(t.Context(), r.store, positions), r.store.Close()))
		r.store = storetest.Must(consumer.OpenWith(r.dir, consumer.Options{Log: forgetful{r.database}, Archive: r.archive, Key: r.key}))
		r.start(Options{})
		r.expect(claim, executorToken, positions[0].Payload, 500, `"code":"diverged"`)
		require.Len(t, r.logged("ERROR"), 1)
	})
}
