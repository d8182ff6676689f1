package service

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// once has something happen at the next call, and at no later one.
func (f *fault) once(happen func()) {
	var done atomic.Bool
	f.call(func() error {
		if !done.Swap(true) {
			happen()
		}
		return nil
	})
}

func TestABodyOfEachKindKeepsItsRoomAndItsBytesThroughASlowCommit(t *testing.T) {
	for _, size := range []int{100, 2 * smallBody} {
		for _, framing := range []string{"Content-Length: %d\r\n\r\n%s", "Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"} {
			serve(t, Options{}, func(t *testing.T, r *running) {
				p := r.Compliant("e", 1, 0)[0]
				p.Payload = bytes.Repeat([]byte("x"), size)
				request, receipt := r.Pair(p)
				r.submit(r.Root, r.Plan([]target.Position{p}))
				for i, text := range [][]byte{body(request, "\n", p.Payload), body(receipt, "\n", p.Payload), p.Payload} {
					route, release := []string{"POST /v1/requests", "POST /v1/receipts", claim}[i], make(chan struct{})
					r.database.once(func() { <-release })
					c := r.connect().send("%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n"+framing, route, executorToken, len(text), text)
					r.expect("POST /v1/requests", "", bytes.Repeat([]byte("y"), len(text)), 400, "malformed")
					time.Sleep(5 * time.Minute)
					_, metrics := r.do("GET /metrics", "", nil)
					close(release)
					var queued float64
					_, err := fmt.Sscanf(metrics[strings.Index(metrics, "\ntac_queue_bytes")+1:], "tac_queue_bytes %g", &queued)
					require.NoError(t, err)
					require.GreaterOrEqual(t, int(queued), len(text), route)
					require.Equal(t, 200, c.status(), route)
					r.expectQueued(0)
				}
			})
		}
	}
}

func TestACheckpointCoversNothingThatCameAfterTheArchiveWasPublished(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		rival, err := consumer.OpenWith(r.dir, consumer.Options{Log: r.database.Log, Archive: r.archive.Archive})
		require.NoError(t, err)
		plan := target.Sign(r.Root, r.Plan(r.Compliant("e", 1, 0)))
		r.database.once(func() { err = target.Submit(t.Context(), rival, plan, nil) })
		_, text := r.do("GET /v1/checkpoint", executorToken, nil)
		require.NoError(t, err)
		message, err := wire.Parse([]byte(strings.TrimSuffix(text, "\n")))
		require.NoError(t, err)
		require.Contains(t, r.published(), string(message.Body.(*wire.Checkpoint).Head))
	})
}

func TestOfManyClaimsThatWaitTogetherOneSucceeds(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p, release := r.Compliant("e", 1, 0)[0], make(chan struct{})
		r.decide(p)
		r.database.once(func() { <-release })
		var clients []*client
		for range 70 {
			const head = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
			clients = append(clients, r.connect().send(head, claim, executorToken, len(p.Payload), p.Payload))
		}
		close(release)
		synctest.Wait()
		statuses := map[int]int{}
		for _, c := range clients {
			statuses[c.status()]++
		}
		require.Equal(t, map[int]int{200: 1, 409: 69}, statuses)
	})
}

func TestAClaimWhoseAnswerIsLostIsNotGivenOutAgain(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		const head = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
		r.connect().send(head, claim, executorToken, len(p.Payload), p.Payload).Close()
		time.Sleep(15 * time.Minute)
		r.expect(claim, executorToken, p.Payload, 409, `"code":"indeterminate"`)
	})
}

func TestAFullQueueStopsNoRouteThatHasNoBody(t *testing.T) {
	serve(t, Options{QueueBytes: 4 * smallBody}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.expect(claim, executorToken, p.Payload, 200, "execute")
		for _, size := range []int{4 * smallBody, smallBody, smallBody} {
			r.stall(size, executorToken)
		}
		r.expect(claim, executorToken, p.Payload, 503, "the queue is full")
		for _, request := range []string{"GET /healthz", "GET /v1/episodes", report + "done", resolve + "done", "POST /v1/episodes/e/close"} {
			r.expect(request, adminToken, nil, 200, "")
		}
	})
}

// oneWay is the service's end of a connection whose requests come through a pipe of their own.
type oneWay struct {
	net.Conn
	requests net.Conn
}

func (c oneWay) Read(into []byte) (int, error) { return c.requests.Read(into) }

func (c oneWay) SetReadDeadline(deadline time.Time) error {
	return c.requests.SetReadDeadline(deadline)
}

// sendLast sends a text on a new connection, whose client can still read after it has shut the sending half.
func (r *running) sendLast(format string, args ...any) (c *client, shut func()) {
	own, theirs := net.Pipe()
	sending, requests := net.Pipe()
	r.t.Cleanup(func() { own.Close() })
	r.listener.arriving <- oneWay{theirs, requests}
	(&client{Conn: sending}).send(format, args...)
	return &client{own, r.t, bufio.NewReader(own)}, func() {
		sending.Close()
		synctest.Wait()
	}
}

func TestAClaimWhoseClientStopsSendingIsAnsweredAsItWasRecorded(t *testing.T) {
	for lock, want := range []int{500, 200} { // The intent is committed between the two.
		serve(t, Options{}, func(t *testing.T, r *running) {
			p, release, locks := r.Compliant("e", 1, 0)[0], make(chan struct{}), 0
			r.decide(p)
			r.archive.writing.call(func() error {
				if locks++; locks == lock+1 {
					<-release
				}
				return nil
			})
			c, shut := r.sendLast("%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", claim, executorToken, len(p.Payload), p.Payload)
			shut()
			close(release)
			require.Equal(t, want, c.status())
			r.expect("GET /v1/episodes/e", executorToken, nil, 200, []string{`"dispatches":[]`, `"state":"indeterminate"`}[lock])
		})
	}
}

func TestAMessageWhoseClientStopsSendingTooSoonChangesNothing(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		text := body(target.Sign(r.Root, r.Series("s", 1)), "\n", []byte("pol"))
		for _, framing := range []string{"Content-Length: %d\r\n\r\n%s", "Transfer-Encoding: chunked\r\n\r\n%x\r\n%s"} {
			c, shut := r.sendLast("POST /v1/series HTTP/1.1\r\nHost: x\r\n"+framing, len(text)+3, text)
			shut()
			require.Equal(t, 400, c.status())
			r.expect("GET /v1/series/s", executorToken, nil, 404, "unknown_series")
		}
	})
}

func TestAFailureIsAnsweredAsOneToAClientThatHasStoppedSending(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		grants, release := target.Sign(r.Root, r.Grants(2)), make(chan error)
		r.archive.writing.call(func() error { return <-release })
		c, shut := r.sendLast("POST /v1/grants HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(grants), grants)
		shut()
		release <- errFault
		close(release)
		require.Equal(t, 500, c.status())
	})
}
