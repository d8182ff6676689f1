package mcp

import (
	"context"
	"fmt"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// A client that sends a call again gets a new slot, so the slots alone would not keep it from running twice. A call's
// slot therefore gets its result only once the client has had the answer, and until then no gateway takes its like.

// openCall is the refusal of a call whose like was sent and has no result.
type openCall struct{ slot wire.Slot }

func (o *openCall) Error() string {
	return "the same call was sent before and never answered, so it may have run. It can run again once the operator has looked and run: " +
		resolveCommand(o.slot)
}

// resolveCommand has placeholders, since an agent reads it and the ending is for the operator to find.
func resolveCommand(slot wire.Slot) string {
	return fmt.Sprintf("tacctl resolve --store DIR '%s' %d %s ENDING (done or failed)", slot.Episode, slot.Visit, slot.Role)
}

// unsettledSlot returns the slot of an unsettled request, or of the intent that stands for one that was pruned.
func unsettledSlot(record wire.Record) wire.Slot {
	if message, _ := record.Parse(); message != nil {
		switch body := message.Body.(type) {
		case *wire.Request:
			return body.Slot()
		case *wire.Intent:
			return wire.Slot{Episode: body.Episode, Visit: body.Visit, Role: body.Role}
		}
	}
	return wire.Slot{}
}

// checkNotOpen refuses a call if its like is open in another slot than own, which may be zero.
// A call of level 0 may be repeated.
func (g *guard) checkNotOpen(ctx context.Context, call policy.Call, own wire.Slot) error {
	if call.Fault != nil || g.policy.Load().Level(call.Tool) == 0 {
		return nil //nolint:nilerr // the policy refuses a faulty call
	}
	records, refusal := g.store.Log().Unsettled(ctx)
	open := map[int64]policy.Fingerprint{}
	for _, record := range records {
		fingerprint, known := g.unsettled[record.Sequence]
		switch {
		case known:
		case own != wire.Slot{} && unsettledSlot(record) == own:
			fingerprint = call.Fingerprint
		default:
			var err error
			if fingerprint, err = g.fingerprintOf(ctx, record); err != nil {
				return err
			}
		}
		if open[record.Sequence] = fingerprint; fingerprint == call.Fingerprint && unsettledSlot(record) != own {
			refusal = &openCall{unsettledSlot(record)}
		}
	}
	g.unsettled = open
	return refusal
}

// fingerprintOf returns that of an unsettled call. One whose request was pruned is read from the archive.
func (g *guard) fingerprintOf(ctx context.Context, record wire.Record) (policy.Fingerprint, error) {
	if wire.KindOf(record.Data) == wire.KindIntent {
		slot := unsettledSlot(record)
		call, err := callIn(ctx, g.store, slot)
		if err != nil {
			return policy.Fingerprint{}, fmt.Errorf("it may repeat a call that has no answer and cannot be read (%w). The operator "+
				"can settle that one with: %s", err, resolveCommand(slot))
		}
		if call != nil {
			record.Payload = call.payload
		}
	}
	return policy.ParseCall(record.Payload).Fingerprint, nil
}

func (g *guard) warnOfLost(ctx context.Context) error {
	records, err := g.store.Log().Unsettled(ctx)
	if len(records) > 0 {
		g.logger.Printf("warning: %d calls have not been answered; settle each that is over with, for one: %s",
			len(records), resolveCommand(unsettledSlot(records[0])))
	}
	return err
}
