package mcp

import (
	"context"
	"fmt"

	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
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

// requestSlot returns the zero slot for a record that is no request. Pruning leaves such a one for a slot that was
// claimed afterwards.
func requestSlot(record wire.Record) wire.Slot {
	if message, _ := record.Parse(); message != nil {
		if request, ok := message.Body.(*wire.Request); ok {
			return request.Slot()
		}
	}
	return wire.Slot{}
}

// checkNotOpen refuses a call if its like is open in another slot than own. A call of level 0 may be repeated.
func (g *guard) checkNotOpen(ctx context.Context, call policy.Call, own wire.Slot) error {
	if call.Fault != nil || g.policy.Load().Level(call.Tool) == 0 {
		return nil //nolint:nilerr // the policy refuses a faulty call
	}
	records, err := g.store.Log().Unsettled(ctx)
	open := map[int64]policy.Fingerprint{}
	for _, record := range records {
		fingerprint, known := g.unsettled[record.Sequence]
		if !known && requestSlot(record) == own {
			fingerprint = call.Fingerprint
		} else if !known {
			fingerprint = policy.ParseCall(record.Payload).Fingerprint
		}
		if open[record.Sequence] = fingerprint; fingerprint == call.Fingerprint && requestSlot(record) != own {
			err = &openCall{requestSlot(record)}
		}
	}
	g.unsettled = open
	return err
}

func (g *guard) warnOfLost(ctx context.Context) error {
	records, err := g.store.Log().Unsettled(ctx)
	if len(records) > 0 {
		g.logger.Printf("warning: %d calls have not been answered; settle each that is over with, for one: %s",
			len(records), resolveCommand(requestSlot(records[0])))
	}
	return err
}
