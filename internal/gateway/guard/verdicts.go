package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
)

// Decide records a person's verdict on a call. A denial of a call that is approved and has not run withdraws the approval.
// A nil key stands for approver.key in the store's folder.
func Decide(ctx context.Context, s *consumer.Store, key *wire.PrivateKey, call Call, verdict wire.Verdict) error {
	return withBook(ctx, s, func(b *book) error {
		d := dispatch.New(s)
		return errors.Join(b.decide(ctx, d, key, call, verdict, time.Now()), d.Close())
	})
}

func (b *book) decide(ctx context.Context, d *dispatch.Dispatcher, key *wire.PrivateKey, call Call, verdict wire.Verdict, now time.Time) error {
	key, grant, err := approverOf(ctx, b.store, key)
	if err != nil {
		return err
	}
	switch c := b.Calls[call.Slot]; {
	case call.Ending != "" && call.Verdict == wire.Approve:
		err = errTooLate
	case c == nil && call.Decision != gate.Execute && call.Ending != "": // The store would take a verdict that has no effect.
		err = errors.New("it has already run, in shadow")
	case c == nil: // The store says why it takes no verdict.
	case verdict != wire.Deny:
		err = b.checkApprovable(ctx, c, call, now)
	case c.State == calls.Denied:
		return nil
	case c.Approver != "":
		return b.withdraw(ctx, d, call, grant.Approver)
	}
	if err != nil {
		return err
	}
	if err := submit(ctx, b.store, key, &wire.Approval{
		Audience: b.store.Audience(), Subject: subject, Episode: call.Episode, Visit: call.Visit, Role: call.Role,
		Approver: grant.Approver, KeyID: grant.KeyID, KeyEpoch: grant.KeyEpoch, PayloadDigest: call.PayloadDigest, Verdict: verdict,
	}, nil); err != nil {
		return err
	}
	return d.Publish(ctx)
}

var errTooLate = errors.New("its approval has been used")

// withdraw spends the slot's one intent on nothing. A slot can have no intent if a revoked key has signed it, or while claims
// are withheld, so its denial then takes a slot of its own (C10).
func (b *book) withdraw(ctx context.Context, d *dispatch.Dispatcher, call Call, approver string) error {
	withdrawal := fmt.Sprintf("%s%.200s", calls.Withdrawal, approver)
	switch _, err := d.Claim(ctx, command(call.Slot, call.payload), withdrawal); {
	case spent(err):
		return errTooLate
	case refusedAs(err, dispatch.Revoked) || errors.Is(err, consumer.ErrWithheld):
		if err := b.note(ctx, withdrawal, call.ID, nil); err != nil {
			return err
		}
		if call, err = Find(ctx, b.store, call.ID); call.Ending != "" { // Claims were given out again before the denial was logged.
			return errTooLate
		}
		return err
	case err != nil:
		return err
	}
	return d.Report(context.WithoutCancel(ctx), call.Slot, wire.Failed)
}

func (b *book) checkApprovable(ctx context.Context, c *calls.Call, call Call, now time.Time) error {
	switch {
	case c.State == calls.Denied || c.State == calls.Waiting && !b.Waits(c.Slot):
		return errors.New("a person has denied this call, and that is final")
	case c.State == calls.Replaced || c.State == calls.Approved && c.Lapsed(now):
		return errors.New("it no longer waits under this ID: if the agent sends it again, it gets another")
	}
	p, err := policyWith(ctx, b.store, b.Policy)
	if err != nil {
		return err
	}
	parsed := policy.ParseCall(calls.Line(call.payload))
	o := readOffering(b.store.Dir()) // Without it, a relative path of format 2 is read from the root.
	// Gateways with other servers may share the store, so each checks at the retry that its own is the accepted one.
	at := site{Places: o.Places}
	_, _, findings := at.examine(p, inquiry{parsed, o.tool(parsed.Tool), p.Unlisted(parsed.Method, parsed.Tool), c.Facts})
	if policy.Forbids(findings) {
		return fmt.Errorf("the policy now forbids it: %s", policy.Summarize(findings))
	}
	return nil
}
