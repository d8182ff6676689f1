package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
)

func TestHealthFollowsEachOutageAndEachRecovery(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for i, part := range []*fault{&r.database.fault, &r.archive.writing, &r.database.fault, &r.archive.writing} {
			r.plan(fmt.Sprint(i))
			part.set(errFault)
			r.expect("GET /healthz", "", nil, 503, "")
			r.expect("HEAD /healthz", "", nil, 503, "")
			part.set(nil)
			r.expect("GET /healthz", "", nil, 200, "ok")
		}
	})
}

func TestAnArchiveThatContradictsTheStoreIsUnhealthy(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.decide(r.Compliant("e", 1, 0)[0])
		r.expect("GET /v1/checkpoint", executorToken, nil, 200, "")
		file, err := r.archive.Lock()
		require.NoError(t, err)
		_, err = file.WriteAt([]byte(`"compliant":fals`), int64(strings.Index(r.published(), `"compliant":true`)))
		require.NoError(t, err)
		require.NoError(t, file.Close())
		for range 3 {
			r.expect("GET /healthz", "", nil, 503, "the archive")
		}
	})
}

func TestTheArchiveIsPublishedSecondAfterSecondEvenAfterAnOutage(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		time.Sleep(time.Millisecond)
		for i := range 6 {
			r.plan(fmt.Sprint(i))
			if i == 3 {
				r.archive.writing.set(errFault)
				time.Sleep(2 * time.Second)
				r.archive.writing.set(nil)
			}
			time.Sleep(time.Second)
			require.Contains(t, r.published(), fmt.Sprintf(`"episode":"%d"`, i))
		}
	})
}

func TestRefusedRequestsAreCountedAndLoggedWithoutTheClientsText(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		for range 3 {
			r.expect("GET /v1/episodes/secret?secret", "secret", nil, 401, "")
			r.expect("GET /v1/series/secret", adminToken, nil, 404, "")
			r.expect("secret /v1/plans", adminToken, nil, 405, "")
			r.expect("POST /v1/episodes/secret/secret", adminToken, nil, 404, "")
			r.expect("POST /v1/plans", "", []byte(`{"plan":{"secret":1},"signature":"00"}`), 400, "secret")
			r.expect(report+"secret", adminToken, nil, 400, "")
		}
		_, metrics := r.do("GET /metrics", "", nil)
		for _, labels := range []string{
			`outcome="",reason="",route="/v1/episodes/{episode}",status="401"`, `outcome="",reason="",route="/v1/series/{series}",status="404"`,
			`outcome="",reason="",route="/v1/plans",status="405"`, `outcome="",reason="",route="none",status="404"`,
			`outcome="rejected",reason="malformed",route="/v1/plans",status="400"`,
		} {
			require.Contains(t, metrics, "tac_requests_total{"+labels+"} 3\n")
		}
		require.Len(t, r.logged("INFO"), 3*6+1)
		require.NotContains(t, r.log.String()+metrics, "secret")
	})
}

func TestTheLogOfAFailureHasNoPayloadOrToken(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		p.Payload = []byte("secret")
		r.decide(p)
		request, _ := r.Pair(p)
		r.archive.writing.set(errFault)
		r.expect(claim, adminToken, p.Payload, 500, "unpublished")
		r.archive.writing.set(nil)
		r.database.set(errFault)
		r.expect("POST /v1/requests", adminToken, body(request, "\n", p.Payload), 500, "could not answer")
		r.database.set(nil)
		for _, spelling := range []string{"secret", "c2VjcmV0", "736563726574", "115 101 99"} {
			require.NotContains(t, r.log.String(), spelling)
		}
		require.NotContains(t, r.log.String(), adminToken)
		r.expectQueued(0)
		r.expect(claim, adminToken, p.Payload, 200, "execute")
	})
}

func TestWhileClaimsAreWithheldOnlyTheyAndHealthAreUnavailable(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p, note := r.Compliant("e", 1, 0)[0], folder.Archive+folder.Withheld
		r.expect("GET /healthz", "", nil, 200, "ok")
		r.write(note, "a record was lost\n")
		r.decide(p)
		for range 2 {
			r.expect("GET /healthz", "", nil, 503, "gives out no claim")
			r.expect(claim, adminToken, p.Payload, 503, "waits for its operator")
		}
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"dispatches":[]`)
		require.NoError(t, os.Remove(filepath.Join(r.dir, note)))
		r.expect("GET /healthz", "", nil, 200, "ok")
		r.expect(claim, executorToken, p.Payload, 200, "execute")
		r.write(note, "a record was lost\n")
		r.expect(claim, executorToken, p.Payload, 409, `"code":"indeterminate"`)
		for _, request := range []string{report + "done", resolve + "done", "POST /v1/episodes/e/close", "GET /v1/checkpoint", "GET /v1/grants", "GET /v1/episodes"} {
			r.expect(request, adminToken, nil, 200, "")
		}
	})
}

func TestANoteThatCannotBeReadIsUnhealthyAndItsPathStaysInTheLog(t *testing.T) {
	for _, name := range []string{"archive.jsonl.withheld", "archive.jsonl.owner"} {
		serve(t, Options{}, func(t *testing.T, r *running) {
			require.NoError(t, os.Mkdir(filepath.Join(r.dir, name), 0o700))
			r.expect("GET /healthz", "", nil, 503, `{"error":"the store gives out no claim"}`)
			require.Contains(t, r.log.String(), name)
		})
	}
}

func TestNoTroubleAtTheStartStopsThePublishingOrTheSealing(t *testing.T) {
	for _, failure := range storeFailures {
		prepare(t, 1, func(t *testing.T, r *running) {
			r.grant()
			r.write("archive.jsonl.withheld", "a record was lost\n")
			r.archive.reading.set(failure.cause)
			r.start(Options{})
			require.False(t, r.listener.isClosed())
			r.decide(r.Compliant("e", 1, 0)[0])
			time.Sleep(1500 * time.Millisecond)
			require.Contains(t, r.published(), `{"receipt":`)
			r.archive.reading.set(nil)
			time.Sleep(3 * time.Second)
			require.Len(t, storetest.Must(r.archive.Segments()), 1)
		})
	}
}
