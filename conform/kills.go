package conform

import (
	"context"
	"fmt"
	"time"

	"github.com/tac/tac/target"
)

// heldVisits is how many visits one receipt completes: the most that a plan can have, which gives a kill time to fall among them.
const heldVisits = 64

// checkKills kills the target in the middle of a receipt that completes many visits. It must apply all of them or none.
func checkKills(ctx context.Context, s site) error {
	for episode := range 2 {
		positions := s.world.Compliant(fmt.Sprint("killed-", episode), heldVisits, 0)
		request, receipt := s.world.Pair(positions[0])
		if err := target.Submit(ctx, s, target.Sign(s.world.Root, s.world.Plan(positions)), nil); err != nil {
			return err
		}
		if err := target.Submit(ctx, s, request, positions[0].Payload); err != nil {
			return err
		}
		if err := s.world.Deliver(ctx, s, positions[1:]...); err != nil {
			return err
		}
		if err := s.killUntilApplied(ctx, positions[0], receipt); err != nil {
			return err
		}
	}
	return nil
}

// killUntilApplied sends the receipt again and again, and waits twice as long each time before the kill.
func (s site) killUntilApplied(ctx context.Context, p target.Position, receipt []byte) error {
	for delay := 200 * time.Microsecond; delay < time.Minute; delay *= 2 {
		client, answered := s.Client, make(chan bool, 1)
		go func() {
			answer, _ := client.Submit(ctx, receipt, p.Payload) // The kill is meant to cut it off.
			answered <- answer.Held()
		}()
		time.Sleep(delay)
		if err := s.Restart(ctx); err != nil {
			return err
		}
		acknowledged := <-answered
		switch status, err := s.Status(ctx, p.Episode); {
		case err != nil || status.Frontier == heldVisits:
			return err
		case status.Frontier > 0 || acknowledged:
			return broken("F5", "after a kill, the store holds a receipt and has applied %d of the %d visits that it completes", status.Frontier, heldVisits)
		}
	}
	return broken(Service, "a receipt is not accepted within a minute")
}
