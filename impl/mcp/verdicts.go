package mcp

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// Decide signs and submits a person's verdict on a call. A nil key stands for approver.key in the store's folder.
func Decide(ctx context.Context, s *consumer.Store, key *wire.PrivateKey, call Call, verdict wire.Verdict) (err error) {
	if key == nil {
		if key, err = readKey(s, approverKey); err != nil {
			return fmt.Errorf("the approver's key is not in the store's folder: %w", err)
		}
	}
	grants, err := s.Grants(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(grants.Approvers, func(a wire.ApproverGrant) bool { return a.PublicKey == key.Public().Hex() })
	if at < 0 {
		return errors.New("the root has granted this key to no approver")
	}
	if verdict == wire.Deny {
		if err := noteDenial(s, call); err != nil {
			return err
		}
	}
	grant := grants.Approvers[at]
	return submit(ctx, s, key, &wire.Approval{
		Audience: s.Audience(), Subject: subject, Episode: call.Episode, Visit: call.Visit, Role: call.Role,
		Approver: grant.Approver, KeyID: grant.KeyID, KeyEpoch: grant.KeyEpoch, PayloadDigest: call.PayloadDigest, Verdict: verdict,
	}, nil)
}

// verdictOn returns the verdict on the call with an id, or "". A repair can take a call out of the log and leave its slot
// to another, so it also reports whether the log has that very call.
func verdictOn(ctx context.Context, s *consumer.Store, id string) (verdict wire.Verdict, logged bool, err error) {
	entries, err := slotEntries(ctx, s, slotOf(id))
	if err != nil {
		return "", false, err
	}
	for _, e := range entries {
		body, err := wire.Decode(e.Kind, e.Body)
		if err != nil {
			return "", false, err
		}
		switch body := body.(type) {
		case *wire.Request:
			logged = callID(body.Slot(), body.PayloadDigest) == id
		case *wire.Approval:
			verdict = body.Verdict
		}
	}
	return verdict, logged, nil
}

// The log cannot be searched by fingerprint, so each denial leaves a note: a folder named after the call's id, inside one
// named after its fingerprint. It is made before the denial is submitted, and counts only if the log bears it out.

func denialsOf(s *consumer.Store, call policy.Call) string {
	return filepath.Join(s.Dir(), deniedDir, hex.EncodeToString(call.Fingerprint[:]))
}

func noteDenial(s *consumer.Store, call Call) error {
	return durable.MakeFolder(filepath.Join(denialsOf(s, policy.ParseCall(call.payload)), callID(call.Slot, call.PayloadDigest)))
}

// checkNotDenied refuses a call whose like a person has denied.
func checkNotDenied(ctx context.Context, s *consumer.Store, call policy.Call) error {
	notes, err := os.ReadDir(denialsOf(s, call))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, note := range notes {
		verdict, logged, err := verdictOn(ctx, s, note.Name())
		if err != nil {
			return err
		}
		if logged && verdict == wire.Deny {
			return denial(note.Name())
		}
	}
	return nil
}

func denial(id string) error {
	return fmt.Errorf("a person has denied it, under the ID %s, and that is final.", id) //nolint:staticcheck,revive // an agent reads it
}

// recoverDenials notes the log's denials in a folder in which no call has been put aside, such as a restored store's.
// It makes the folder of the waiting calls last, which marks the work as done.
func recoverDenials(ctx context.Context, s *consumer.Store) error {
	done := filepath.Join(s.Dir(), waitingDir)
	if _, err := os.Stat(done); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	episodes, err := s.Episodes(ctx)
	if err != nil {
		return err
	}
	for _, e := range episodes {
		if err := noteDenialsIn(ctx, s, e.Episode); err != nil {
			return fmt.Errorf("reading the denials of %q: %w", e.Episode, err)
		}
	}
	return durable.MakeFolder(done)
}

func noteDenialsIn(ctx context.Context, s *consumer.Store, episode string) error {
	status, err := s.Status(ctx, episode)
	if err != nil {
		return err
	}
	for _, approval := range status.Approvals {
		if approval.Verdict != wire.Deny {
			continue
		}
		call, err := callIn(ctx, s, wire.Slot{Episode: episode, Visit: approval.Visit, Role: approval.Role})
		if err == nil && call != nil {
			err = noteDenial(s, *call)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
