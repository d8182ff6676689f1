package service

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/tac/tac/impl/wire"
)

// smallBody is the most that counts as a small body.
const smallBody = 64 << 10

// budget is a number of bytes that requests borrow.
type budget struct {
	limit int64
	used  atomic.Int64
}

// take lets a body that is over the whole limit through when it is alone, so that no limit bars it for good.
func (b *budget) take(n int64) bool {
	if used := b.used.Add(n); used <= b.limit || used == n {
		return true
	}
	b.used.Add(-n)
	return false
}

// queue bounds the bodies in memory. Anyone may fill small and large, so a caller with a token can fall back on reserved.
type queue struct{ small, large, reserved budget }

func newQueue(limit int64) *queue {
	return &queue{small: budget{limit: limit / 4}, large: budget{limit: limit}, reserved: budget{limit: limit / 4}}
}

func (q *queue) used() int64 {
	return q.small.used.Load() + q.large.used.Load() + q.reserved.used.Load()
}

// borrow returns the budget that lends size bytes to the caller, or nil if none can.
func (q *queue) borrow(size int64, caller access) *budget {
	shared := &q.small
	if size > smallBody {
		shared = &q.large
	}
	switch {
	case shared.take(size):
		return shared
	case caller > anyone && q.reserved.take(size):
		return &q.reserved
	}
	return nil
}

// read gives use a body of at most limit bytes. Its room is borrowed before it is read, and until use returns.
func (q *queue) read(x *exchange, limit int64, use func(body []byte) error) error {
	if x.ContentLength > limit {
		return tooLarge(limit)
	}
	sizes := []int64{x.ContentLength}
	if x.ContentLength < 0 { // chunked: small until it shows otherwise
		sizes = []int64{smallBody, limit + 1}
	}
	var body []byte
	if sizes[0] <= smallBody {
		// Room for a small body is borrowed only once it has begun, so that a client which sends nothing holds none.
		var err error
		if body, err = fill(make([]byte, 0, min(sizes[0], 1)), x.Body); err != nil {
			return err
		}
	}
	for _, size := range sizes {
		lender := q.borrow(size, x.access)
		if lender == nil {
			x.ResponseWriter.Header().Set("Retry-After", "1")
			x.ResponseWriter.Header().Set("Connection", "close")
			return refuse(http.StatusServiceUnavailable, "the queue is full; send this again")
		}
		defer lender.used.Add(-size)
		var err error
		if body, err = fill(append(make([]byte, 0, size), body...), x.Body); err != nil {
			return err
		}
		if int64(len(body)) < size {
			break
		}
	}
	if int64(len(body)) > limit {
		return tooLarge(limit)
	}
	return use(body)
}

func tooLarge(limit int64) error {
	return &wire.Rejection{Reason: wire.TooLarge, Detail: fmt.Sprintf("the body is over the limit of %d bytes", limit)}
}

// fill reads until body is at its capacity or the request ends. Unlike io.ReadFull, it tells a whole
// short body from one that was cut off.
func fill(body []byte, r io.Reader) ([]byte, error) {
	for len(body) < cap(body) {
		n, err := r.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case errors.Is(err, io.EOF):
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, refuse(http.StatusRequestTimeout, "the body did not arrive in time")
		case err != nil:
			return nil, refuse(http.StatusBadRequest, "the body was cut off")
		}
	}
	return body, nil
}
