package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
)

// lostCalls holds the calls that were sent and never answered. A client that sends one again gets a
// new slot, so the slots alone would not keep it from running twice.
type lostCalls struct {
	mu    sync.Mutex
	slots map[[sha256.Size]byte][]wire.Slot // by fingerprint
}

func (l *lostCalls) add(slot wire.Slot, message []byte) {
	fingerprint := policy.ParseCall(message).Fingerprint()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.slots == nil {
		l.slots = map[[sha256.Size]byte][]wire.Slot{}
	}
	l.slots[fingerprint] = append(l.slots[fingerprint], slot)
}

func (l *lostCalls) like(call policy.Call) []wire.Slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.slots) == 0 {
		return nil
	}
	return l.slots[call.Fingerprint()]
}

func (g *guard) indeterminate(ctx context.Context, episode string) ([]wire.Slot, error) {
	status, err := g.store.Status(ctx, episode)
	var slots []wire.Slot
	for _, d := range status.Dispatches {
		if d.State == consumer.Indeterminate {
			slots = append(slots, wire.Slot{Episode: episode, Visit: d.Visit, Role: d.Role})
		}
	}
	return slots, err
}

// checkNotLost refuses a repeat of a lost call until the operator resolves that. Level 0 may be repeated.
func (g *guard) checkNotLost(ctx context.Context, call policy.Call) error {
	if g.policy.Level(call.Tool) == 0 {
		return nil
	}
	for _, slot := range g.lost.like(call) {
		open, err := g.indeterminate(ctx, slot.Episode)
		if err != nil {
			return err
		}
		if slices.Contains(open, slot) {
			return fmt.Errorf("the same call was sent before and never answered, so it may have run. It can run again once the operator has looked and run: %s", resolveCommand(slot))
		}
	}
	return nil
}

// resolveCommand has placeholders, since an agent reads it and the ending is for the operator to find.
func resolveCommand(slot wire.Slot) string {
	return fmt.Sprintf("tacctl resolve --store DIR '%s' %d %s ENDING (done or failed)", slot.Episode, slot.Visit, slot.Role)
}

// findLost reads back the calls that earlier runs left indeterminate.
func (g *guard) findLost(ctx context.Context) error {
	requests, err := g.store.Log().Unsettled(ctx)
	for i, record := range requests {
		message, err := record.Parse()
		if err != nil {
			return err
		}
		request, ok := message.Body.(*wire.Request)
		if !ok { // The gateway claims a slot at once, so this one was claimed by someone else.
			continue
		}
		if g.lost.add(request.Slot(), record.Payload); i == 0 {
			g.logger.Printf("warning: %d earlier calls were never answered; settle each with, for one: %s", len(requests), resolveCommand(request.Slot()))
		}
	}
	return err
}
