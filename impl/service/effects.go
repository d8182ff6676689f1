package service

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

// slot reads the slot from the query, which must have the other parameters too.
func (x *exchange) slot(others ...string) (wire.Slot, error) {
	query, err := x.query()
	if err != nil {
		return wire.Slot{}, err
	}
	for _, name := range append(others, "visit", "role") {
		if len(query[name]) != 1 {
			return wire.Slot{}, refuse(http.StatusBadRequest, "the query needs "+name+", once")
		}
	}
	visit, err := strconv.Atoi(query.Get("visit"))
	if err != nil {
		return wire.Slot{}, refuse(http.StatusBadRequest, "visit must be a whole number")
	}
	return wire.Slot{Episode: x.name, Visit: visit, Role: query.Get("role")}, nil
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
			refusal.Detail = "the service's log says why" // The store's own text may have paths and records.
			return reply(x, http.StatusInternalServerError, refusal)
		}
		return reply(x, http.StatusConflict, refusal)
	case errors.As(err, new(*wire.Rejection)):
		return refuse(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return err
	}
	x.outcome = "claimed"
	return reply(x, http.StatusOK, claimed{effect.Audience, slot, effect.Enforced, effect.Transition})
}

type reported struct {
	Ending wire.Ending `json:"ending"`
}

func (v *service) report(x *exchange) error { return x.settle(v.dispatcher.Report) }

func (v *service) resolve(x *exchange) error {
	return x.settle(func(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
		return dispatch.Resolve(ctx, v.store, slot, ending)
	})
}

// settle records the ending that the query gives.
func (x *exchange) settle(record func(context.Context, wire.Slot, wire.Ending) error) error {
	slot, err := x.slot("ending")
	if err != nil {
		return err
	}
	ending := wire.Ending(x.URL.Query().Get("ending"))
	if ending != wire.Done && ending != wire.Failed {
		return refuse(http.StatusBadRequest, "ending must be done or failed")
	}
	if err := record(x.Context(), slot, ending); err != nil {
		return err
	}
	x.outcome = string(ending)
	return reply(x, http.StatusOK, reported{ending})
}
