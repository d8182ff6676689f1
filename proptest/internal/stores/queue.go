package stores

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func submitAll(s *site) {
	positions := s.Compliant("e", 1, 0)
	request, receipt := s.Pair(positions[0])
	plan, payload, junk := consumer.Message{Envelope: target.Sign(s.Root, s.Plan(positions))}, positions[0].Payload, consumer.Message{Envelope: []byte("{")}
	asked, assessed := consumer.Message{Envelope: request, Payload: payload}, consumer.Message{Envelope: receipt, Payload: payload}
	for _, c := range []struct {
		messages       []consumer.Message
		calls, answers string
	}{
		{nil, "", ""},
		{[]consumer.Message{junk, plan}, "", "malformed"},
		{[]consumer.Message{plan, assessed, asked, junk}, "Update Answer", "installed no_request"},
		{[]consumer.Message{plan, asked, assessed, junk, plan}, "Update Answer", "duplicate admitted accepted malformed"},
	} {
		var words []string
		s.making(c.calls, func() {
			for _, answer := range get(s.SubmitAll(s.ctx, c.messages...)) {
				demand(answer.Reason == "" || answer.Detail != "", "a rejection has no detail")
				words = append(words, strings.TrimPrefix(string(answer.Outcome)+string(answer.Reason), "rejected"))
			}
		})
		equal("the answers", strings.Join(words, " "), c.answers)
	}
}

// largeEnvelopes holds the order of the checks to W2: above 64 KiB, nothing is built that the root has not signed.
func largeEnvelopes(s *site) {
	answer := func(key *wire.PrivateKey, size int, payload []byte) wire.Answer {
		frame := len(target.SignAnyway(key, wire.KindGrants, wire.KindGrants.Prefix(), nil))
		body := []byte("{" + strings.Repeat(" ", size-frame-2) + "}")
		return get(s.Submit(s.ctx, target.SignAnyway(key, wire.KindGrants, wire.KindGrants.Prefix(), body), payload))
	}
	for _, c := range []struct {
		key     *wire.PrivateKey
		size    int
		payload int
		reason  wire.Reason
		detail  string
	}{
		{s.Ingress, 64 << 10, 0, wire.Malformed, ""},
		{s.Ingress, 64<<10 + 1, 0, wire.BadSignature, "root's"},
		{s.Root, 64<<10 + 1, 0, wire.Malformed, ""},
		{s.Root, 1000, wire.MaxPayload, wire.Malformed, ""},
		{s.Root, 1000, wire.MaxPayload + 1, wire.TooLarge, "the payload has"},
	} {
		got := answer(c.key, c.size, make([]byte, c.payload))
		demand(got.Reason == c.reason && strings.Contains(got.Detail, c.detail), "%d bytes are answered %s", c.size, got)
	}
	huge := slices.Concat([]byte(`{"grants":`), make([]byte, wire.KindGrants.Limit()))
	for size, reason := range map[int]wire.Reason{len(huge): wire.TooLarge, wire.KindGrants.Limit(): wire.BadSignature} {
		equal("the reason", get(s.Submit(s.ctx, huge[:size], nil)).Reason, reason)
	}
}

// sharedCommit has calls wait behind a commit. They share the next one, and closing the store waits for them all.
func sharedCommit(s *site) {
	s.episode("e", 1)
	var waiting []func() error
	s.at("Update 1", func() {
		waiting = append(waiting, meanwhile(func() error { return errorOf(s.Status(s.ctx, "e")) }))
		for i := range 2 {
			plan := s.Plan(s.Compliant(fmt.Sprint("f", i), 1, 0))
			waiting = append(waiting, meanwhile(func() error { return target.Submit(s.ctx, s, target.Sign(s.Root, plan), nil) }))
		}
		waiting = append(waiting, meanwhile(func() error {
			must(s.Close())
			equal("the last record when the store closes", get(s.log.Head(s.ctx)).Sequence >= 6, true)
			return nil
		}))
		equal("the last record while they wait", get(s.log.Head(s.ctx)).Sequence, 5)
	})
	must(s.CloseEpisode(s.ctx, "e"))
	closed := false // A call that had not queued up yet, on a very slow machine, finds the store closed.
	for _, result := range waiting {
		if err := result(); errors.Is(err, consumer.ErrClosed) {
			closed = true
		} else {
			must(err)
		}
	}
	demand(closed || get(s.log.Head(s.ctx)).Sequence == 8, "an acknowledged plan is not in the log")
	demand(strings.Count(strings.Join(s.calls, " "), "View") <= 1, "one call has only read, and the log is asked for %s", s.calls)
}

// abandonedCommit has one call panic. The calls that share its commit must fail, and leave nothing behind.
func abandonedCommit(s *site) {
	s.episode("e", 1)
	var panicked, closure func() error
	s.at("View 1", func() {
		closure = meanwhile(func() error { return s.CloseEpisode(s.ctx, "e") })
		panicked = meanwhile(func() error { return s.Inspect(s.ctx, func(storage.Snapshot) error { panic(ending{errFault}) }) })
	})
	get(s.Status(s.ctx, "e"))
	closureErr, panickedErr := closure(), panicked()
	demand(panickedErr != nil, "a call that panicked has succeeded")
	equal("whether the episode is closed", get(s.Status(s.ctx, "e")).Closed, closureErr == nil)
}

// blindLog is a log whose updates cannot read the episode "blind".
type blindLog struct{ storage.Log }

type blindTx struct{ storage.Tx }

func (l blindLog) Update(work func(storage.Tx) error) error {
	return l.Log.Update(func(tx storage.Tx) error { return work(blindTx{tx}) })
}

func (tx blindTx) History(episode string, after int64) ([]storage.Entry, error) {
	if episode == "blind" {
		return nil, errFault
	}
	return tx.Tx.History(episode, after)
}

// failedRead demands that nothing is committed in a transaction in which a read has failed, since SQLite and PostgreSQL
// may both have rolled back by then.
func failedRead(s *site) {
	s.log = blindLog{s.log}
	s.restart()
	plan := func(name string) consumer.Message {
		return consumer.Message{Envelope: target.Sign(s.Root, s.Plan(s.Compliant(name, 1, 0)))}
	}
	fails(errorOf(s.SubmitAll(s.ctx, plan("e"), plan("blind"))), errFault)
	equal("the last record", get(s.log.Head(s.ctx)).Sequence, 1)

	var installed, inspected func() error
	s.at("View 1", func() {
		installed = meanwhile(func() error { return errorOf(s.SubmitAll(s.ctx, plan("e"))) })
		inspected = meanwhile(func() error { return s.Inspect(s.ctx, func(storage.Snapshot) error { return errFault }) })
	})
	get(s.Store.Grants(s.ctx))
	fails(inspected(), errFault)
	failed := installed() != nil
	shared := strings.Count(strings.Join(s.calls, " "), "View") == 1 // On a very slow machine, the two have not met.
	equal("whether the other call fails", failed, shared)
	s.episode("f", 1)
}
