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

// queue bounds the bodies in memory.
type queue struct{ small, large budget }

func newQueue(limit int64) *queue {
	return &queue{small: budget{limit: limit / 4}, large: budget{limit: limit}}
}

// read gives use a body of at most limit bytes. Its room is borrowed before it is read, and until use returns.
func (q *queue) read(x *exchange, limit int64, use func(body []byte) error) error {
	tooLarge := &wire.Rejection{Reason: wire.TooLarge, Detail: fmt.Sprintf("the body is over the limit of %d bytes", limit)}
	if x.ContentLength > limit {
		return tooLarge
	}
	sizes := []int64{x.ContentLength}
	if x.ContentLength < 0 { // chunked: small until it shows otherwise
		sizes = []int64{smallBody, limit + 1}
	}
	var body []byte
	for _, size := range sizes {
		b := &q.small
		if size > smallBody {
			b = &q.large
		}
		if !b.take(size) {
			x.ResponseWriter.Header().Set("Retry-After", "1")
			x.ResponseWriter.Header().Set("Connection", "close")
			return refuse(http.StatusServiceUnavailable, "the queue is full; send this again")
		}
		defer b.used.Add(-size)
		var err error
		if body, err = fill(append(make([]byte, 0, size), body...), x.Body); err != nil {
			return err
		}
		if int64(len(body)) < size {
			break
		}
	}
	if int64(len(body)) > limit {
		return tooLarge
	}
	return use(body)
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
