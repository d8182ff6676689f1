package service

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/tac/tac/impl/wire"
)

// submit handles the route of one kind of message. The body's first line is the envelope, and all
// after that line's end is the payload.
func submit(kind wire.Kind) func(*service, *exchange) error {
	hasPayload := kind == wire.KindRequest || kind == wire.KindReceipt || kind == wire.KindSeries
	limit := int64(kind.Limit() + len("\r\n"))
	if hasPayload {
		limit += wire.MaxPayload
	}
	return func(v *service, x *exchange) error {
		var answer wire.Answer
		err := v.queue.read(x, limit, func(body []byte) (err error) {
			envelope, payload, _ := bytes.Cut(body, []byte("\n"))
			if got := wire.KindOf(envelope); got != "" && got != kind {
				return &wire.Rejection{Reason: wire.Malformed, Detail: fmt.Sprintf("the route takes the kind %s, not %s", kind, got)}
			}
			if !hasPayload && len(bytes.TrimSpace(payload)) > 0 {
				return &wire.Rejection{Reason: wire.Malformed, Detail: "the body must be one line: only a request, a receipt or a series has a payload"}
			}
			answer, err = v.store.Submit(x.Context(), bytes.TrimSuffix(envelope, []byte("\r")), payload)
			return err
		})
		if rejection, ok := errors.AsType[*wire.Rejection](err); ok {
			answer = wire.Answer{Outcome: wire.Rejected, Reason: rejection.Reason, Detail: rejection.Detail}
		} else if err != nil {
			return err
		}
		x.outcome, x.reason = string(answer.Outcome), string(answer.Reason)
		return reply(x, statusOf(answer), answer)
	}
}

func statusOf(answer wire.Answer) int {
	if answer.Held() {
		return http.StatusOK
	}
	switch answer.Reason {
	case "":
		return http.StatusConflict
	case wire.TooLarge:
		return http.StatusRequestEntityTooLarge
	case wire.Malformed:
		return http.StatusBadRequest
	case wire.UnknownKey, wire.KeyDisabled, wire.KeyMismatch, wire.BadSignature, wire.OutOfScope, wire.AgentDisabled:
		return http.StatusForbidden
	}
	return http.StatusUnprocessableEntity
}
