package stores

import (
	"context"
	"errors"
	"strings"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// Dispatching puts a failure, a rival or damage at each moment of a dispatch.
func Dispatching() []check.Case {
	decided := func(on func(string, func(*site)) check.Case, name string, run func(*site, target.Position)) check.Case {
		return on(name, func(s *site) { run(s, s.episode("e", 1)[0]) })
	}
	return append([]check.Case{
		decided(inMemory, "calls", func(s *site, p target.Position) {
			s.making("Lock WriteAt Open Update Answer Lock WriteAt SyncName Sync", func() { must(s.claim(p)) })
			s.making("", func() { refused(s.claim(p), dispatch.Indeterminate) })
		}),
		decided(inMemory, "sink-name", func(s *site, p target.Position) {
			fails(errorOf(s.dispatcher.Claim(s.ctx, s.Compliant("none", 1, 0)[0].Command(), "")), dispatch.ErrSinkName)
			says(s.dispatcher.Report(s.ctx, p.Slot, "maybe"), `not as "maybe"`)
		}),
		decided(onDisk, "archive-lacks-the-request", archiveLacksTheRequest),
		decided(inMemory, "cancelled", cancelledDispatch),
		decided(inMemory, "unpublished-intent", unpublishedIntent),
		decided(inMemory, "sink-answers", sinkAnswers),
		decided(inMemory, "result-not-recorded", func(s *site, p target.Position) {
			s.failAt("Update 2")
			effect, err := s.dispatcher.Dispatch(s.ctx, p.Command(), target.Idle("sink"))
			fails(err, dispatch.ErrIndeterminate, "ended as done", errFault.Error())
			equal("the effect's slot", effect.Slot, p.Slot)
		}),
		decided(inMemory, "closing-publishes", func(s *site, _ target.Position) {
			must(s.dispatcher.Close())
			s.published()
		}),
		decided(onDisk, "lost-intent", func(s *site, p target.Position) {
			must(s.run(p))
			s.episode("f", 1)
			s.publish()
			s.tamper("DELETE FROM log WHERE kind IN ('intent', 'result')")
			refused(s.run(p), dispatch.Diverged, "dispatched before")
		}),
		decided(onDisk, "lost-revocation", func(s *site, p target.Position) {
			s.revoke()
			must(s.CloseEpisode(s.ctx, "e"))
			s.publish()
			s.tamper("DELETE FROM log WHERE sequence = 6")
			refused(s.run(p), dispatch.Diverged, "no longer enabled")
		}),
		decided(onDisk, "lost-evidence", lostEvidence),
		decided(onDisk, "rolled-back-under-a-dispatch", func(s *site, p target.Position) {
			s.at("Lock 2", func() { execute(s.path("store.db"), "DELETE FROM log WHERE kind = 'intent'") })
			refused(s.run(p), dispatch.Unpublished, "its own commit")
		}),
		decided(onDisk, "revocation-lost-under-a-dispatch", func(s *site, p target.Position) { lostUnderADispatch(s, p, false) }),
		decided(onDisk, "revocation-lost-under-a-retry", func(s *site, p target.Position) { lostUnderADispatch(s, p, true) }),
		decided(inMemory, "archive-cut-under-a-dispatch", func(s *site, p target.Position) {
			s.at("Open 1", func() { s.rewrite(strings.Join(lines(s.text())[:5], "")) })
			refused(s.run(p), dispatch.Diverged, "has lost record 5")
			must(s.run(p))
		}),
		decided(inMemory, "line-under-way", func(s *site, p target.Position) {
			s.at("Open 1", func() { s.rewrite(s.text() + `{"sequence":6`) })
			must(s.run(p))
		}),
		decided(inMemory, "log-unavailable", func(s *site, p target.Position) {
			s.at("Head 1", func() { must(storage.ErrUnavailable) })
			fails(s.run(p), storage.ErrUnavailable)
		}),
		decided(inMemory, "archive-unreadable", func(s *site, p target.Position) {
			s.failAt("Open 1")
			fails(s.run(p), errFault)
			s.rewrite(swap(s.text(), `"enabled":true`, `"enabled":True`))
			fails(s.dispatcher.CatchUp(s.ctx), storage.ErrDamaged, "record 1")
			s.rewrite(swap(s.text(), `"enabled":True`, `"enabled":true`))
			must(s.dispatcher.CatchUp(s.ctx))
		}),
	}, rivals()...)
}

func (s *site) state(p target.Position) string {
	for _, d := range get(s.Status(s.ctx, p.Episode)).Dispatches {
		if d.Visit == p.Visit {
			return d.State
		}
	}
	return "not dispatched"
}

// twice is a transactional sink that gives each of its answers in turn.
type twice struct{ answers []error }

func (*twice) Name() string { return "twice" }

func (*twice) Transactional() bool { return true }

func (t *twice) Apply(context.Context, dispatch.Effect) error {
	demand(len(t.answers) > 0, "the sink is asked once too often")
	answer := t.answers[0]
	t.answers = t.answers[1:]
	return answer
}

func (s *site) transact(p target.Position, answers ...error) error {
	return errorOf(s.dispatcher.Dispatch(s.ctx, p.Command(), &twice{answers}))
}

// rivals has another handle act between a dispatch's checks. That is no damage, and has its own refusal.
func rivals() (cases []check.Case) {
	for _, moment := range []string{"Lock 1", "Update 1"} {
		for _, c := range []struct {
			code dispatch.Code
			act  func(*site, target.Position)
		}{
			{dispatch.Revoked, func(s *site, _ target.Position) { s.revoke() }},
			{dispatch.Indeterminate, func(s *site, p target.Position) { must(s.claim(p)) }},
			{dispatch.Duplicate, func(s *site, p target.Position) { must(s.run(p)) }},
			{"", func(s *site, _ target.Position) { s.episode("f", 1) }},
		} {
			cases = append(cases, inMemory("rival-"+string(c.code)+"-"+strings.Fields(moment)[0], func(s *site) {
				p, own := s.episode("e", 1)[0], s.handle
				s.handle = s.another()
				own.at(moment, func() { c.act(s, p) })
				if _, err := own.dispatcher.Claim(s.ctx, p.Command(), "first"); c.code == "" {
					must(err)
				} else {
					refused(err, c.code)
				}
			}))
		}
	}
	return cases
}

func cancelledDispatch(s *site, p target.Position) {
	for _, moment := range []string{"Lock 1", "Open 1"} {
		ctx, cancel := context.WithCancel(s.ctx)
		s.at(moment, cancel)
		fails(errorOf(s.dispatcher.Claim(ctx, p.Command(), "executor")), context.Canceled)
		equal("the slot", s.state(p), "not dispatched")
	}
	// Once its intent is committed, a dispatch goes on.
	ctx, cancel := context.WithCancel(s.ctx)
	s.at("Answer 1", cancel)
	equal("the error", errorOf(s.dispatcher.Dispatch(ctx, p.Command(), target.Idle("sink"))), nil)
	equal("the slot", s.state(p), "done")

	p = s.episode("f", 1)[0]
	ctx, cancel = context.WithCancel(s.ctx)
	_, err := s.dispatcher.Dispatch(ctx, p.Command(), dispatch.Func("sink", func(context.Context, dispatch.Effect) error {
		cancel()
		return errFault
	}))
	fails(err, dispatch.ErrIndeterminate, errFault.Error())
	equal("the slot", s.state(p), consumer.Indeterminate)
}

func unpublishedIntent(s *site, p target.Position) {
	s.failAt("Lock 1")
	refused(s.run(p), dispatch.Unpublished, errFault.Error())
	equal("the slot", s.state(p), "not dispatched")
	s.failAt("Sync 1")
	refused(s.transact(p), dispatch.Unpublished)
	equal("the slot", s.state(p), consumer.Indeterminate)
	must(s.transact(p, nil))

	p = s.episode("f", 1)[0]
	s.failAt("Sync 1")
	refused(s.run(p), dispatch.Unpublished)
	equal("the slot", s.state(p), "failed")
}

// sinkAnswers has a sink commit and lose its answer. A retry that fails then says nothing of the effect.
func sinkAnswers(s *site, p target.Position) {
	fails(s.transact(p, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
	fails(s.transact(p, errFault), dispatch.ErrIndeterminate, errFault.Error())
	equal("the slot", s.state(p), consumer.Indeterminate)
	err := s.transact(p, dispatch.ErrApplied)
	refused(err, dispatch.Duplicate, "committed this effect before")
	refusal, _ := errors.AsType[*dispatch.Refusal](err)
	equal("the refusal's transition", refusal.Transition, &get(s.Status(s.ctx, "e")).Transitions[0])
	equal("the slot", s.state(p), "done")

	p = s.episode("f", 1)[0]
	fails(s.transact(p, errFault), errFault)
	equal("the slot", s.state(p), "failed")
}

// lostEvidence must not make damage look like the caller's mistake, nor a record that has just come like damage.
func lostEvidence(s *site, p target.Position) {
	late := s.Compliant("late", 1, 0)
	own := s.handle
	s.handle = s.another()
	own.at("Open 1", func() {
		s.episode("late", 1)
		s.publish()
	})
	refused(errorOf(own.dispatcher.Claim(s.ctx, late[0].Command(), "executor")), dispatch.NotAdmitted)
	for _, rows := range []string{"5", "2, 3, 4"} {
		s.tamper("DELETE FROM log WHERE sequence IN (" + rows + ")")
		refused(s.claim(p), dispatch.Diverged, "does not find")
	}
}

// archiveLacksTheRequest has the store find a slot in records of another episode, while the log goes on.
func archiveLacksTheRequest(s *site, p target.Position) {
	s.tamper("UPDATE episodes SET name = 'other'")
	other := s.another()
	s.at("Lock 1", func() { must(s.Run(s.ctx, other, s.Compliant("f", 1, 0))) })
	p.Episode = "other"
	refused(s.run(p), dispatch.Diverged, "no admitted request")
}

// lostUnderADispatch has the store lose a revocation that came after the reconstruction had agreed.
func lostUnderADispatch(s *site, p target.Position, retry bool) {
	if retry {
		fails(s.transact(p, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
	}
	own := s.handle
	s.handle = s.another()
	own.at("Update 1", func() {
		s.revoke()
		must(s.CloseEpisode(s.ctx, "e"))
		s.publish()
		execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 1 AND kind = '"+string(wire.KindGrants)+"'")
	})
	refused(errorOf(own.dispatcher.Dispatch(s.ctx, p.Command(), &twice{})), dispatch.Diverged, "no longer enabled")
}
