package remote

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/target"
)

// reply is the answer to one request.
type reply struct {
	request string // the method and the path
	status  int
	body    []byte
}

func decode[T any](r reply) (value T, err error) {
	if r.status != http.StatusOK {
		return value, r.unexpected("the status 200")
	}
	if err := json.Unmarshal(r.body, &value); err != nil {
		return value, fmt.Errorf("%w: %w", r.unexpected("its schema"), err)
	}
	return value, nil
}

func (r reply) unexpected(want string) error {
	return fmt.Errorf("%s is answered %d %#.200q, and the description requires %s", r.request, r.status, bytes.TrimSpace(r.body), want)
}

// code is that of a problem or a refusal, and empty for any other body.
func (r reply) code() string {
	var problem struct {
		Code string `json:"code"`
	}
	_ = json.Unmarshal(r.body, &problem)
	return problem.Code
}

func (r reply) noRoute() bool {
	return r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed || r.status == http.StatusNotImplemented
}

func (r reply) unable() error {
	return fmt.Errorf("%w: %s is answered %d", target.ErrUnable, r.request, r.status)
}

// refusal is the error of a claim that did not succeed.
func (r reply) refusal() error {
	var refusal dispatch.Refusal
	if json.Unmarshal(r.body, &refusal) != nil || refusal.Code == "" {
		return r.unexpected("a claim or a refusal")
	}
	want := http.StatusConflict
	if refusal.Code == dispatch.Unpublished || refusal.Code == dispatch.Diverged {
		want = http.StatusInternalServerError
	}
	if r.status != want {
		return r.unexpected(fmt.Sprint("that refusal with the status ", want))
	}
	return &refusal
}
