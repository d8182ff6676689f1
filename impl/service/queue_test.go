package service

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// upload announces a body, and sends none of it. The status is 100 if the service asks for the body.
func (r *running) upload(size int, token string) (*client, int) {
	r.t.Helper()
	c := r.connect().send("POST /v1/requests HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", token, size)
	return c, c.status()
}

// stall sends the first byte of a body, and no more.
func (r *running) stall(size int, token string) *client {
	r.t.Helper()
	c, status := r.upload(size, token)
	if status != 100 {
		r.t.Fatalf("a body of %d bytes gets the status %d", size, status)
	}
	return c.send("{")
}

func (r *running) expectQueued(bytes int) {
	r.t.Helper()
	r.expect("GET /metrics", "", nil, 200, fmt.Sprintf("\ntac_queue_bytes %g\n", float64(bytes)))
}

func chunked(text []byte) io.Reader { return io.MultiReader(bytes.NewReader(text)) }

func TestManySlowUploadsAreBoundedAndBlockNoSmallMessage(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		var statuses []int
		var uploads []*client
		for range 10 {
			c, status := r.upload(wire.MaxPayload, "")
			statuses, uploads = append(statuses, status), append(uploads, c)
		}
		if !slices.Equal(statuses, append(slices.Repeat([]int{100}, 8), 503, 503)) {
			t.Errorf("statuses: %v", statuses)
		}
		r.decide(r.Compliant("small", 1, 0)[0])
		r.expectQueued(DefaultQueueBytes)
		for _, c := range uploads {
			c.Close()
		}
		r.expectQueued(0)
	})
}

func TestEachRouteHasItsLimit(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		for path, limit := range map[string]int{
			"bindings": wire.KindBinding.Limit(), "approvals": wire.KindApproval.Limit(), "grants": wire.KindGrants.Limit(), "plans": wire.KindPlan.Limit(),
			"requests": wire.KindRequest.Limit() + wire.MaxPayload, "receipts": wire.KindReceipt.Limit() + wire.MaxPayload,
			"series": wire.KindSeries.Limit() + wire.MaxPayload,
		} {
			for size, want := range map[int]int{limit + len("\r\n"): 100, limit + len("\r\n") + 1: 413} {
				c := r.connect().send("POST /v1/%s HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, size)
				if got := c.status(); got != want {
					t.Errorf("%d bytes for %s: %d", size, path, got)
				}
				c.Close()
			}
		}
	})
}

func TestABodyOfUnknownLengthHasTheSameLimit(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		p.Payload = bytes.Repeat([]byte("x"), 2*smallBody)
		r.decide(p)
		request, _ := r.Pair(p)
		if got, text := r.do("POST /v1/requests", "", chunked(body(request, "\n", p.Payload))); got != 200 {
			t.Errorf("a large body: %d %s", got, text)
		}
		for _, kind := range []wire.Kind{wire.KindBinding, wire.KindPlan} {
			for excess, want := range []int{400, 413} {
				text := body([]byte("{}"), "\n", bytes.Repeat([]byte(" "), kind.Limit()-1+excess))
				if got, answer := r.do("POST /v1/"+string(kind)+"s", "", chunked(text)); got != want {
					t.Errorf("%d bytes for a %s: %d %s", len(text), kind, got, answer)
				}
			}
		}
	})
}

func TestABodyOfUnknownLengthIsSmallUntilItShowsOtherwise(t *testing.T) {
	serve(t, Options{QueueBytes: 8 * smallBody}, func(t *testing.T, r *running) {
		c := r.connect().send("POST /v1/plans HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n")
		r.expectQueued(0)
		c.send("1\r\n{\r\n")
		r.expectQueued(smallBody)
		c.send("%x\r\n%s\r\n", smallBody, strings.Repeat(" ", smallBody))
		r.expectQueued(smallBody + wire.KindPlan.Limit() + len("\r\n") + 1)
		if got, text := r.do("POST /v1/grants", "", chunked(target.Sign(r.Root, r.Grants(2)))); got != 200 {
			t.Errorf("a small body, while the large ones have no room: %d %s", got, text)
		}
		c.Close()
	})
}

func TestStalledStrangersKeepOutNoCallerWithAToken(t *testing.T) {
	serve(t, Options{QueueBytes: 40 * smallBody}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.upload(smallBody, "")
		r.expectQueued(0) // A small body that has not begun holds no room.
		r.decide(p)
		for range 10 {
			r.stall(smallBody, "")
		}
		r.stall(38*smallBody, "")
		r.stall(2*smallBody, "")
		r.expectQueued(50 * smallBody)

		revocation := target.Sign(r.Root, r.Grants(2))
		r.expect("POST /v1/grants", "", revocation, 503, "the queue is full")
		r.expectHeader("Retry-After", "1")
		r.expectHeader("Connection", "close")
		r.expect("POST /v1/grants", "", nil, 400, "malformed") // An empty body needs no room.
		r.expect("POST /v1/grants", adminToken, revocation, 200, "installed")
		r.expect(claim, executorToken, make([]byte, 11*smallBody), 409, "command_mismatch")
		r.expect(claim, executorToken, p.Payload, 200, "execute")

		r.stall(8*smallBody, executorToken)
		r.stall(2*smallBody, executorToken)
		r.expectQueued(60 * smallBody)
		r.expect("POST /v1/grants", adminToken, revocation, 503, "the queue is full")
	})
}

func TestABodyThatIsCutOffIsRefused(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		grants := target.Sign(r.Root, r.Grants(2))
		const head = "POST /v1/grants HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
		for _, chunks := range []string{"", fmt.Sprintf("%x\r\n%s\r\n", len(grants), grants)} {
			if response, text := r.connect().send(head+"%sno chunk\r\n", chunks).answer(nil); response.StatusCode != 400 || !strings.Contains(text, "cut off") {
				t.Errorf("got %d %s", response.StatusCode, text)
			}
		}
		r.expect("GET /v1/grants", executorToken, nil, 200, `"version":1`)
	})
}

func TestABodyIsSmallUpTo64KiB(t *testing.T) {
	serve(t, Options{QueueBytes: 1 << 20}, func(t *testing.T, r *running) {
		r.stall(1<<20, "")
		for size, want := range map[int]int{64 << 10: 100, 64<<10 + 1: 503} {
			if _, got := r.upload(size, "a wrong token"); got != want {
				t.Errorf("a body of %d bytes gets %d", size, got)
			}
		}
		r.expectQueued(1 << 20)
	})
}

func TestABodyHoldsItsRoomUntilItIsCommitted(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		plan, release := target.Sign(r.Root, r.Plan(r.Compliant("e", 1, 0))), make(chan struct{})
		r.database.call(func() error {
			<-release
			return nil
		})
		c := r.connect().send("POST /v1/plans HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(plan), plan)
		r.expectQueued(len(plan))
		if close(release); c.status() != 200 {
			t.Error("the plan was not installed")
		}
		r.expectQueued(0)
	})
}

func TestRoomIsGivenBackToWhereItCameFrom(t *testing.T) {
	serve(t, Options{QueueBytes: 8 * smallBody}, func(t *testing.T, r *running) {
		large := make([]byte, 2*smallBody)
		for range 3 {
			stranger := r.stall(8*smallBody, "")
			if got, _ := r.do("POST /v1/requests", "", chunked(large)); got != 503 {
				t.Errorf("a body that turns out large gets %d", got)
			}
			r.expect("POST /v1/requests", adminToken, large, 400, "malformed")
			r.expect("POST /v1/requests", "", large, 503, "the queue is full")
			r.expectQueued(8 * smallBody)
			stranger.Close()
			r.expectQueued(0)
		}
	})
}

func TestABodyThatArrivesByteByByteIsWhole(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		if got, text := r.do("POST /v1/grants", "", iotest.OneByteReader(bytes.NewReader(target.Sign(r.Root, r.Grants(2))))); got != 200 {
			t.Errorf("got %d %s", got, text)
		}
	})
}

func TestAClaimWhoseBodyEndsEarlyTakesNothing(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		const head = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
		r.connect().send(head, claim, executorToken, len(p.Payload)+1, p.Payload).Close()
		r.expect("GET /metrics", "", nil, 200, `route="/v1/episodes/{episode}/claim",status="400"} 1`)
		r.expect(claim, executorToken, p.Payload, 200, "execute")
	})
}

func TestABodyNeedsRoomForAllOfItUnlessItIsAlone(t *testing.T) {
	serve(t, Options{QueueBytes: 8 * smallBody}, func(t *testing.T, r *running) {
		r.stall(2*smallBody, "")
		for _, size := range []int{6*smallBody + 1, wire.MaxPayload} {
			_, status := r.upload(size, "")
			require.Equal(t, 503, status, size)
		}
		r.stall(6*smallBody, "")
	})
}
