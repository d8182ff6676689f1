package recall

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// damage changes the entry of one kind and slot, or with no change takes it away.
type damage struct {
	kind   wire.Kind
	index  int64
	change func(*storage.Entry)
}

func edit(pattern, with string) func(*storage.Entry) {
	return func(e *storage.Entry) {
		e.Body = regexp.MustCompile(pattern).ReplaceAll(e.Body, []byte(with))
		e.Note = regexp.MustCompile(pattern).ReplaceAll(e.Note, []byte(with))
	}
}

// damaged makes a case of a series whose first two visits of three are applied, and whose store then reads its
// episode with some damage.
func damaged(name string, d damage, play func(*bench, []target.Position)) check.Case {
	return on(name, 1, func(b *bench) {
		positions := b.Compliant("s#0", 3, 0)[:2]
		b.install(b.Root, b.Grants(1))
		b.install(b.Root, b.Series("s", 3))
		for _, p := range positions {
			b.install(b.Ingress, b.Binding("s", 0, p))
		}
		b.deliver(positions...)
		b.alter = func(entries []storage.Entry) []storage.Entry {
			at := slices.IndexFunc(entries, func(e storage.Entry) bool { return e.Kind == d.kind && e.Index == d.index })
			if at >= 0 && d.change == nil {
				return slices.Delete(entries, at, at+1)
			} else if at >= 0 {
				d.change(&entries[at])
			}
			return entries
		}
		if b.err == nil {
			play(b, positions)
		}
	})
}

// Damage has a store read entries that are not the ones that it wrote. It must name one that it cannot load, and
// never act on one that its archive does not bear out.
func Damage() []check.Case {
	return []check.Case{
		damaged("unreadable-body", damage{wire.KindReceipt, 0, edit(`"visit"`, `"vizit"`)}, unloadable(7)),
		damaged("unreadable-note", damage{wire.KindBinding, 0, edit(`"version"`, `"verzion"`)}, unloadable(3)),
		damaged("before-the-first-slot", damage{wire.KindRequest, 0, func(e *storage.Entry) { e.Index = -1 }}, unloadable(6)),
		damaged("after-the-last-slot", damage{wire.KindRequest, 0, func(e *storage.Entry) { e.Index = 3 }}, unloadable(6)),
		damaged("incomplete-visit", damage{wire.KindReceipt, 0, nil}, unloadable(8)),
		damaged("transition-twice", damage{wire.KindApplication, 0, edit(`\[(.*)\]`, "[$1,$1]")}, unloadable(8)),

		damaged("other-request", damage{wire.KindRequest, 0, edit(target.Domain, "other")}, func(b *bench, p []target.Position) {
			request, _ := b.Pair(p[0])
			answer, err := b.store.Submit(b.ctx, request, p[0].Payload)
			b.err = err
			b.demand(answer.Outcome == wire.ConflictingDuplicate, "a request that is not the stored one is answered %s", answer)
			dispatched(0, dispatch.Diverged)(b, p)
		}),
		damaged("other-receipt", damage{wire.KindReceipt, 0, edit(target.Domain, "other")}, dispatched(0, dispatch.Diverged)),
		damaged("other-transition", damage{wire.KindApplication, 0, edit(`"belief":"0"`, `"belief":"1"`)}, dispatched(0, dispatch.Diverged)),
		damaged("other-ledger", damage{wire.KindReceipt, 1, edit(`"compliant":true`, `"compliant":false`)}, dispatched(0, dispatch.Diverged)),
		damaged("other-mode", damage{wire.KindBinding, 0, edit(`"subject":`, `"shadow":true,"subject":`)}, dispatched(0, dispatch.Diverged)),
		// An effect rests on the request, so damage to a binding that it has met changes nothing.
		damaged("other-binding", damage{wire.KindBinding, 1, edit(`"add"`, `"assign"`)}, dispatched(1, "")),
		damaged("no-binding", damage{wire.KindBinding, 1, nil}, dispatched(1, "")),

		damaged("intent-without-request", damage{}, strayIntent(2)),
		damaged("intent-without-slot", damage{}, strayIntent(3)),
		on("later-archive", 0, laterArchive),
		on("later-approval", 0, laterApproval),
		on("later-credit", 1, laterCredit),
		on("notes-of-keys", 0, notesOfKeys),
		on("nothing-installed", 0, nothingInstalled),
	}
}

func unloadable(record int) func(*bench, []target.Position) {
	return func(b *bench, _ []target.Position) {
		_, err := b.store.Status(b.ctx, "s#0")
		want := fmt.Sprintf("record %d is damaged", record)
		b.demand(err != nil && strings.Contains(err.Error(), want), "the error is %v, and should say that %s", err, want)
	}
}

// dispatched demands a refusal of a visit's command, or its effect if the code is empty.
func dispatched(visit int, code dispatch.Code) func(*bench, []target.Position) {
	return func(b *bench, positions []target.Position) {
		_, err := b.store.Dispatch(b.ctx, positions[visit].Command(), target.Idle("sink"))
		refusal := new(dispatch.Refusal)
		b.demand(err == nil && code == "" || errors.As(err, &refusal) && refusal.Code == code,
			"the dispatch gives the error %v, and should give the refusal %q", err, code)
	}
}

// strayIntent audits the log with an intent added for a visit that has no request.
func strayIntent(visit int) func(*bench, []target.Position) {
	return func(b *bench, _ []target.Position) {
		var records []wire.Record
		records, b.err = target.Records(b.ctx, b.store, 0)
		intent := wire.Encode(&wire.Intent{Episode: "s#0", Visit: visit, Role: "a", Sink: "sink", Enforced: true})
		text := forge.Archive(append(records, wire.Record{Data: wire.Frame(nil, wire.KindIntent, intent, nil)}))
		_, err := archive.Audit(b.ctx, bytes.NewReader(text), archive.Pins{Root: b.Root.Public()})
		b.demand(err != nil && strings.Contains(err.Error(), string(dispatch.NotAdmitted)), "the audit gives the error %v", err)
	}
}

// laterArchive lets a reconstruction be ahead of the store that asks, but never behind it, even with equal ledgers.
func laterArchive(b *bench) {
	positions := b.Compliant("e", 2, 0)
	plan := b.Plan(positions)
	plan.Controller.Rule = "static"
	b.install(b.Root, b.Grants(1))
	b.install(b.Root, plan)
	var bases [2]machinetest.Basis
	for i, p := range positions {
		b.deliver(p)
		bases[i] = b.basis(positions[0])
	}
	b.demand(bases[0].Agrees(bases[1]), "a permission disagrees with the same one a visit later")
	b.demand(!bases[1].Agrees(bases[0]), "a permission agrees with a reconstruction that lacks one of its visits")
}

// notesOfKeys pins how a log remembers each key's kind (P4), since released stores hold that form.
func notesOfKeys(b *bench) {
	want := []string{"a" + string(b.Agents["a"].Public().Digest()), "o" + string(b.Observer.Public().Digest())}
	slices.SortFunc(want, func(x, y string) int { return strings.Compare(x[1:], y[1:]) })
	want = append(want, "p"+string(approver().Public().Digest()))
	b.install(b.Root, b.Grants(1))
	b.install(b.Root, b.withApprover(2))
	var notes []byte
	b.do(func() error {
		return b.View(func(s storage.Snapshot) error {
			entries, err := s.Provisioning(0)
			for _, entry := range entries {
				notes = append(notes, entry.Note...)
			}
			return err
		})
	})
	b.demand(string(notes) == strings.Join(want, ""), "the notes of two snapshots are %q, and should be %q", notes, want)
}

// nothingInstalled asks a store whose log holds only its genesis record.
func nothingInstalled(b *bench) {
	b.do(func() error {
		grants, err := b.store.Grants(b.ctx)
		b.demand(err != nil || grants.Version == 0, "the grants are %+v", grants)
		return errors.Join(err, b.err)
	})
	b.do(func() error {
		checkpoint, err := b.store.Checkpoint(b.ctx)
		if err != nil {
			return err
		}
		answer, err := b.store.Submit(b.ctx, checkpoint, nil)
		b.demand(err != nil || answer.Reason == wire.Malformed, "its own checkpoint is answered %s", answer)
		return errors.Join(err, b.err)
	})
}
