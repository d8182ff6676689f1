package stores

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// The cases in this file are about an archive that must be written, and cannot be.

// violation delivers a slot that its observer finds not compliant.
func (s *site) violation(episode string) {
	positions := s.Compliant(episode, 1, 0)
	positions[0].Observation.Compliant = false
	must(s.Run(s.ctx, s, positions))
}

// withdrawals requires that just the messages which take authority away are on disk in the archive when they are answered.
func withdrawals(s *site) {
	archived := func(what string, want bool) {
		last := s.records()[len(s.records())-1]
		equal("whether "+what+" is archived", strings.Contains(string(s.disk.Synced), string(last.Data)), want)
	}
	archived("a snapshot", true)
	blocked := s.Compliant("e", 2, 3)
	must(s.Run(s.ctx, s, blocked))
	archived("a compliant receipt", false)
	s.violation("f")
	archived("a violation", true)
	grants, approver := s.Grants(2), target.NamedKey(wire.Ed25519, target.Approver)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
	}}
	s.install(grants)
	for i, verdict := range []wire.Verdict{wire.Approve, wire.Deny} {
		must(target.Submit(s.ctx, s, target.Sign(approver, s.Approval(blocked[i], verdict)), nil))
		archived(string(verdict), verdict == wire.Deny)
	}
	s.install(s.Series("s", 1))
	archived("a standing plan", true)
	must(s.CloseEpisode(s.ctx, "e"))
	archived("a closure", true)

	// One that could not be archived gets no answer, and is archived when it is sent again, even with another after it.
	revocation, plan := target.Sign(s.Root, s.Grants(3)), target.Sign(s.Root, s.Plan(s.Compliant("g", 1, 0)))
	s.failAt("Lock 1")
	fails(errorOf(s.Submit(s.ctx, revocation, nil)), errFault)
	get(s.SubmitAll(s.ctx, consumer.Message{Envelope: revocation}, consumer.Message{Envelope: plan}))
	archived("a duplicate", true)
	s.making("Update Answer", func() { get(s.Submit(s.ctx, target.Sign(s.Root, s.Grants(1)), nil)) })
	s.failAt("Answer 1")
	fails(errorOf(s.Submit(s.ctx, target.Sign(s.Root, s.Grants(4)), nil)), errFault)
}

// withdrawalLostInAFailover has the log lose a commit before it is published. Its message must then get no answer.
func withdrawalLostInAFailover(s *site) {
	s.episode("e", 1)
	s.publish()
	for _, withdraw := range []func() error{
		func() error { return errorOf(s.Submit(s.ctx, target.Sign(s.Root, s.Grants(2)), nil)) },
		func() error { return s.CloseEpisode(s.ctx, "e") },
	} {
		s.at("Lock 1", func() { execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 5") })
		fails(withdraw(), consumer.ErrRolledBack)
		s.restart()
	}
}

func withdrawalDuringASeal(s *site) {
	own := s.handle
	s.handle = s.another()
	own.at("AddSegment 1", s.revoke)
	must(own.dispatcher.Seal(s.ctx))
	demand(strings.Contains(string(s.disk.Synced), `"enabled":false`), "the revocation is not in the file that goes on from the seal")
}

func diskNotMounted(s *site) {
	p, path := s.episode("e", 1)[0], s.offDisk()
	must(os.Rename(path, s.beside("away")))
	refused(s.claim(p), dispatch.Unpublished, "a link to ../off-disk", "mount")
	fails(s.file.AddSegment("x", filling("x")), fs.ErrNotExist, "mount")
	fails(errorOf(s.file.OpenSegment("x")), fs.ErrNotExist, "mount")
	must(s.stop())
	fails(errorOf(repairFolder(s.ctx, s.dir, nil)), fs.ErrNotExist, "mount")
	equal("the mount point", names(s.root), "away store")
	must(os.Rename(s.beside("away"), path))
	s.restart()
	must(s.claim(p))
}

func neverBegunAgain(s *site) {
	store := get(s.Create(s.ctx, s.dir))
	s.later(store.Close)
	path, mark := get(archive.Publish(s.ctx, store)), get(os.Stat(s.path("store.published")))
	get(archive.Publish(s.ctx, store))
	demand(os.SameFile(mark, get(os.Stat(s.path("store.published")))) && mark.Size() > 0, "the reserve is written again, or is empty")
	must(os.Remove(path))
	fails(errorOf(archive.Publish(s.ctx, store)), storage.ErrDamaged, path+" is missing")
	fails(errorOf(os.Stat(path)), fs.ErrNotExist)

	must(errors.Join(os.Remove(s.path("store.published")), os.Symlink("nowhere", path)))
	fails(errorOf(archive.Publish(s.ctx, store)), fs.ErrNotExist, "mount")
}

// suspendedPublisher has the archive's lock held. Those who wait behind the first caller fail with it.
func suspendedPublisher(s *site) {
	p, holder := s.episode("e", 1)[0], get(s.file.Lock())
	s.file = storage.PatientArchiveFile(s.file.Name(), 20*time.Millisecond)
	s.restart()
	var second func() error
	s.at("Lock 1", func() {
		started := make(chan struct{})
		second = meanwhile(func() error {
			close(started)
			return s.dispatcher.Publish(s.ctx)
		})
		<-started
		time.Sleep(20 * time.Millisecond)
	})
	s.traps["Lock 2"] = func() error { return errFault }
	fails(s.dispatcher.Publish(s.ctx), storage.ErrBusy, "suspended", "20ms")
	fails(second(), storage.ErrBusy)
	clear(s.traps)
	refused(s.claim(p), dispatch.Unpublished, "suspended")
	must(holder.Close())
	must(s.claim(p))

	s.at("Lock 1", func() {
		second = meanwhile(func() error { return s.dispatcher.Publish(s.ctx) })
		must(errFault)
	})
	fails(s.dispatcher.Publish(s.ctx), errFault)
	must(second())
}

// suspendedWriter has a commit give up on the database's lock. Those who wait behind it fail with it, and with no other error.
func suspendedWriter(s *site) {
	for _, cause := range []error{storage.ErrBusy, errFault} {
		var commits atomic.Int64
		var second func() error
		plan := target.Sign(s.Root, s.Plan(s.Compliant("e", 1, 0)))
		s.log.(*storage.MemoryLog).Inject(storage.LogFaults{Commit: func() error {
			if commits.Add(1) > 1 {
				return nil
			}
			started := make(chan struct{})
			second = meanwhile(func() error {
				close(started)
				return errorOf(s.Status(s.ctx, "none"))
			})
			<-started
			time.Sleep(30 * time.Millisecond)
			return cause
		}})
		fails(errorOf(s.Submit(s.ctx, plan, nil)), cause)
		fails(second(), map[error]error{storage.ErrBusy: storage.ErrBusy, errFault: consumer.ErrUnknownEpisode}[cause])
	}
}
