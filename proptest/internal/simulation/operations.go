package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// operations are what an actor can do.
var operations = map[string]func(ctx context.Context, a *actor, n int) error{
	"deliver":  deliver,
	"revoke":   revoke,
	"dispatch": func(ctx context.Context, a *actor, n int) error { return a.dispatch(ctx, a.recent(n), false) },
	"transact": func(ctx context.Context, a *actor, n int) error { return a.dispatch(ctx, a.recent(n), true) },
	"publish":  func(ctx context.Context, a *actor, _ int) error { return a.dispatcher.Publish(ctx) },
	"seal":     func(ctx context.Context, a *actor, _ int) error { return a.dispatcher.Seal(ctx) },
	"check": func(ctx context.Context, a *actor, _ int) error {
		_, err := archive.Check(ctx, a.store)
		return err
	},
	"backup": func(ctx context.Context, a *actor, _ int) error {
		dir, prunes := a.newFolder(), a.prunes
		err := archive.Backup(ctx, a.store, dir)
		if err == nil {
			a.backup, a.prunesBeforeBackup = dir, prunes
		}
		return err
	},
	"prune": func(ctx context.Context, a *actor, _ int) error {
		a.prunes++
		defer func() { a.prunes++ }() // A backup that begins meanwhile does not count as a later one.
		_, err := archive.Prune(ctx, a.store, filepath.Join(a.root, coldDisk))
		return err
	},
}

const episodeVisits = 3

func (w *world) positions(slot int) []target.Position {
	return w.Compliant(fmt.Sprint("e", slot/episodeVisits), episodeVisits, 0)
}

// recent mostly chooses one of the last slots, and sometimes any.
func (w *world) recent(n int) int {
	if n%5 == 4 {
		return n % (w.delivered + 1)
	}
	return max(w.delivered-1-n%5/2, 0)
}

// deliver sends the next slot's messages, or sometimes an earlier slot's again.
func deliver(ctx context.Context, a *actor, n int) error {
	slot := a.delivered
	if n%4 == 3 {
		slot = a.recent(n)
	}
	positions := a.positions(slot)
	p := positions[slot%episodeVisits]
	request, receipt := a.Pair(p)
	for _, m := range []consumer.Message{
		{Envelope: target.Sign(a.Root, a.Plan(positions))}, {Envelope: request, Payload: p.Payload}, {Envelope: receipt, Payload: p.Payload},
	} {
		if held, err := a.submit(ctx, m); !held {
			return err
		}
	}
	a.delivered = max(a.delivered, slot+1)
	return nil
}

func (a *actor) submit(ctx context.Context, m consumer.Message) (held bool, err error) {
	answer, err := a.store.Submit(ctx, m.Envelope, m.Payload)
	if answer.Held() && a.damaged != database {
		a.acknowledged[string(m.Envelope)] = true
	}
	return answer.Held(), err
}

// revoke installs a snapshot that disables the agent or the observer, or enables both again.
func revoke(ctx context.Context, a *actor, n int) error {
	a.version++
	grants, disables := a.Grants(a.version), a.revocation == nil
	grants.Agents[0].Enabled, grants.Observers[0].Enabled = !disables || n%2 == 0, !disables || n%2 == 1
	a.revocation = nil
	envelope := target.Sign(a.Root, grants)
	held, err := a.submit(ctx, consumer.Message{Envelope: envelope})
	if held && disables && grants.Version == a.version {
		a.revocation = &envelope
	}
	return err
}

func (a *actor) dispatch(ctx context.Context, slot int, transactional bool) error {
	command := a.positions(slot)[slot%episodeVisits].Command()
	s := &sink{actor: a, transactional: transactional, revokedBy: a.revocation, appliedBefore: a.committed[command.Slot]}
	_, err := a.dispatcher.Dispatch(ctx, command, s)
	return cmp.Or(s.violation, err)
}

// sink serves one dispatch, and knows how things stood when that began.
type sink struct {
	*actor
	transactional, appliedBefore bool
	revokedBy                    *[]byte
	violation                    error
}

func (s *sink) Name() string { return "sink" }

func (s *sink) Transactional() bool { return s.transactional }

func (s *sink) Apply(_ context.Context, e dispatch.Effect) error {
	if s.violation = s.check(e.Slot); s.violation != nil {
		return s.violation
	}
	if err := s.hook("Apply"); err != nil {
		if s.transactional && !s.appliedBefore {
			return errors.Join(dispatch.ErrIndeterminate, err)
		}
		return err // This is all that a refused connection says.
	}
	if s.transactional && s.committed[e.Slot] {
		return dispatch.ErrApplied
	}
	if s.effects[e.Slot] {
		s.violation = check.Violated("the effect of %s runs twice", e.Slot)
	}
	s.effects[e.Slot], s.committed[e.Slot] = true, s.transactional
	if err := s.hook("Answer"); err != nil {
		return errors.Join(dispatch.ErrIndeterminate, err)
	}
	return nil
}

func (s *sink) check(slot wire.Slot) error {
	if s.revokedBy != nil && s.revokedBy == s.revocation {
		return check.Violated("%s runs, although a key was revoked before its dispatch began", slot)
	}
	intent := wire.Encode(&wire.Intent{
		Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Sink: s.Name(), Transactional: s.transactional, Enforced: true,
	})
	if s.struck != kill && !s.archived(intent) {
		return check.Violated("%s runs, and its intent is not on disk in the archive", slot)
	}
	if s.struck != kill {
		s.actedOn = intent
	}
	return nil
}

// keepsIntent demands that no operation takes the last effect's intent out of the archive again.
func (w *world) keepsIntent() error {
	if w.actedOn == nil || w.damaged != "" || bytes.Contains(w.disk.Former, w.actedOn) { // It may be in a segment.
		return nil
	}
	content, err := seam.Read(w.archive())
	if err == nil && !bytes.Contains(content, w.actedOn) {
		return check.Violated("an effect has run, and the archive has lost its intent: %s", w.actedOn)
	}
	return err
}

func (w *world) archived(data []byte) bool {
	return bytes.Contains(w.disk.Synced, data) || bytes.Contains(w.disk.Former, data)
}
