package service

import (
	"errors"
	"net/http"
	"syscall"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
)

// problem is an error that is the client's to see.
type problem struct {
	status int
	Code   string `json:"code,omitempty"`
	Detail string `json:"error"`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, detail string) error { return &problem{status: status, Detail: detail} }

// causes lists the library's errors that a client can bring about.
var causes = []struct {
	err    error
	status int
	code   string
}{
	{consumer.ErrUnknownEpisode, http.StatusNotFound, "unknown_episode"},
	{consumer.ErrUnknownSeries, http.StatusNotFound, "unknown_series"},
	{dispatch.ErrNotDispatched, http.StatusConflict, "not_dispatched"},
	{dispatch.ErrSettled, http.StatusConflict, "settled"},
	{dispatch.ErrSinkName, http.StatusBadRequest, ""},
}

// problemOf says what the client is told of an error. Only the log has the text of a failure of the store.
func problemOf(err error) *problem {
	if p, known := errors.AsType[*problem](err); known {
		return p
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			return &problem{cause.status, cause.code, err.Error()}
		}
	}
	status := http.StatusInternalServerError
	if errors.Is(err, consumer.ErrUnavailable) || errors.Is(err, consumer.ErrWithheld) || errors.Is(err, consumer.ErrBusy) {
		status = http.StatusServiceUnavailable
	}
	return &problem{status: status, Detail: "the store could not answer" + diagnosis(err) + "; sending this again is safe"}
}

// diagnosis names the kind of a failure, and none of its paths or records.
func diagnosis(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return " (the disk is full)"
	case errors.Is(err, consumer.ErrWithheld):
		return " (records may have been lost, so it waits for its operator)"
	case errors.Is(err, consumer.ErrBusy):
		return " (another process holds its lock, and may be suspended)"
	case errors.Is(err, consumer.ErrUnavailable):
		return " (its database is unavailable)"
	case errors.Is(err, consumer.ErrDamaged):
		return " (it is damaged)"
	case errors.Is(err, consumer.ErrRolledBack):
		return " (it was rolled back)"
	}
	return ""
}
