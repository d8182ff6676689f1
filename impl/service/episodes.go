package service

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

func (v *service) episodes(x *exchange) error {
	summaries, err := v.store.Episodes(x.Context())
	if err != nil {
		return err
	}
	return reply(x, http.StatusOK, summaries)
}

func (v *service) status(x *exchange) error {
	status, err := v.store.Status(x.Context(), x.episode)
	if err != nil {
		return err
	}
	return reply(x, http.StatusOK, status)
}

func (v *service) closeEpisode(x *exchange) error {
	if err := v.store.CloseEpisode(x.Context(), x.episode); err != nil {
		return err
	}
	return v.status(x)
}

// slot reads the slot from the query, which must have the other parameters too.
func (x *exchange) slot(others ...string) (wire.Slot, error) {
	query := x.URL.Query()
	for _, name := range append(others, "visit", "role") {
		if len(query[name]) != 1 {
			return wire.Slot{}, &problem{http.StatusBadRequest, "the query needs " + name + ", once"}
		}
	}
	visit, err := strconv.Atoi(query.Get("visit"))
	if err != nil {
		return wire.Slot{}, &problem{http.StatusBadRequest, "visit must be a whole number"}
	}
	return wire.Slot{Episode: x.episode, Visit: visit, Role: query.Get("role")}, nil
}

// claimed tells an executor that the slot is its own.
type claimed struct {
	Audience string `json:"audience"`
	wire.Slot
	Enforced   bool            `json:"enforced"`
	Transition wire.Transition `json:"transition"`
}

func (v *service) claim(x *exchange) error {
	slot, err := x.slot("operation", "resource", "executor")
	if err != nil {
		return err
	}
	query := x.URL.Query()
	var effect dispatch.Effect
	err = v.queue.read(x, wire.MaxPayload, func(payload []byte) (err error) {
		command := dispatch.Command{Slot: slot, Operation: query.Get("operation"), Resource: query.Get("resource"), Payload: payload}
		effect, err = v.dispatcher.Claim(x.Context(), command, query.Get("executor"))
		return err
	})
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	switch {
	case refused:
		x.outcome, x.reason = "refused", string(refusal.Code)
		if refusal.Code == dispatch.Unpublished || refusal.Code == dispatch.Diverged {
			v.logger.Error("a claim was refused", "error", err)
			return reply(x, http.StatusInternalServerError, refusal)
		}
		return reply(x, http.StatusConflict, refusal)
	case errors.As(err, new(*wire.Rejection)):
		return &problem{http.StatusRequestEntityTooLarge, err.Error()}
	case errors.Is(err, dispatch.ErrSinkName):
		return &problem{http.StatusBadRequest, err.Error()}
	case err != nil:
		return err
	}
	x.outcome = "claimed"
	return reply(x, http.StatusOK, claimed{effect.Audience, slot, effect.Enforced, effect.Transition})
}

type reported struct {
	Ending wire.Ending `json:"ending"`
}

func (v *service) report(x *exchange) error {
	slot, err := x.slot("ending")
	if err != nil {
		return err
	}
	ending := wire.Ending(x.URL.Query().Get("ending"))
	if ending != wire.Done && ending != wire.Failed {
		return &problem{http.StatusBadRequest, "ending must be done or failed"}
	}
	err = v.dispatcher.Report(x.Context(), slot, ending)
	if errors.Is(err, dispatch.ErrNotDispatched) || errors.Is(err, dispatch.ErrSettled) {
		return &problem{http.StatusConflict, err.Error()}
	} else if err != nil {
		return err
	}
	x.outcome = string(ending)
	return reply(x, http.StatusOK, reported{ending})
}
