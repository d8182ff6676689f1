package archive

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/recovery"
)

// lostSink is the sink that an intent names if it was recorded because the true one may be lost.
const lostSink = "unknown (lost in a recovery)"

// rehearsal is a plan that has been run through the audit, with nothing installed.
type rehearsal struct {
	*survey
	identity storage.Identity // has only its Root before the first run
	scratch  string
	consent  recovery.Consent

	plan    recovery.Plan
	end     storage.Head
	redone  int
	reasons map[recovery.Place]string // why a record is unsound, or was refused
	fault   error                     // the first that the audit has found

	observers []wire.ObserverGrant // all that the log, or a record submitted again, has had
	policy    storage.Entry        // its last standing plan
}

// rehearse asks for a plan and runs it, until a run finds nothing that the plan did not know.
func (r *rehearsal) rehearse() error {
	r.tie()
	r.reasons = map[recovery.Place]string{}
	for {
		var refusal error
		r.plan, refusal = recovery.Decide(r.sources, r.floors, r.consent)
		if err := r.run(func(storage.Entry) error { return nil }); !errors.Is(err, errNews) {
			return cmp.Or(err, r.ctx.Err(), refusal) // A survey that was cancelled has not seen every record.
		}
	}
}

// replay gives each the entries of the rehearsed log.
func (r *rehearsal) replay(each func(storage.Entry) error) error {
	err := r.run(each)
	if errors.Is(err, errNews) {
		return errChanged
	}
	return err
}

var errNews = errors.New("a record has failed for the first time")

// run audits the plan's log, and submits its other records again. If it ends in [errNews], another plan is needed.
func (r *rehearsal) run(each func(storage.Entry) error) error {
	log := rebuild.New(r.identity, r.scratch, auditSlots)
	defer log.Close()
	episodes := map[string]struct{}{}
	log.Each = func(entry storage.Entry, body wire.Body) error {
		switch body := body.(type) {
		case *wire.Genesis:
			r.identity.Audience, r.identity.Format, r.observers = body.Audience, body.Format, nil
		case *wire.Grants:
			r.observers = append(r.observers, body.Observers...)
		}
		if entry.Kind == wire.KindSeries {
			r.policy.Sequence, r.policy.Payload = entry.Sequence, bytes.Clone(entry.Payload)
		}
		episodes[entry.Episode] = struct{}{}
		return each(entry)
	}
	for _, span := range r.plan.Log {
		var at recovery.Place
		err := r.read(span, func(p recovery.Place, record wire.Record) error {
			at = p
			return log.Take(record)
		})
		if fault, ok := errors.AsType[*rebuild.Fault](err); ok {
			r.at(at).Unsound, r.fault = true, cmp.Or(r.fault, fmt.Errorf("in %s, %w", r.sources[at.Source].Name, (*Fault)(fault)))
			return errNews
		} else if err != nil {
			return err
		}
	}
	// Publication may have stopped before the events that the last message caused.
	if err := log.Finish(); err != nil {
		return err
	}
	if err := r.redo(log); err != nil {
		return err
	}
	if delete(episodes, ""); r.plan.Blind != "" {
		if err := log.Foreclose(slices.Sorted(maps.Keys(episodes)), lostSink, time.Now().UnixMilli()); err != nil {
			return err
		}
	}
	r.end = log.Head()
	return nil
}

// redo submits the plan's other records again. They are held in memory meanwhile, since it reads each source once.
func (r *rehearsal) redo(log *rebuild.Rebuilder) error {
	strays, turn := make([]wire.Record, len(r.plan.Redo)), map[recovery.Place]int{}
	for i, p := range r.plan.Redo {
		turn[p] = i
	}
	for _, source := range r.plan.Astray {
		whole := recovery.Span{Place: recovery.Place{Source: source}, Count: len(r.sources[source].Records)}
		if err := r.read(whole, func(p recovery.Place, record wire.Record) error {
			if i, wanted := turn[p]; wanted {
				strays[i] = record
			}
			return nil
		}); err != nil {
			return err
		}
	}
	var news error
	r.redone = 0
	for i, p := range r.plan.Redo {
		r.noteObservers(strays[i])
		before := log.Head()
		refusal, err := log.Redo(strays[i])
		if err != nil {
			return err
		}
		if refusal != "" && !r.at(p).Refused {
			r.at(p).Refused, r.reasons[p], news = true, refusal, errNews
		}
		if log.Head() != before {
			r.redone++
		}
	}
	return news
}

// noteObservers notes the keys of grants that are submitted again. Even if those are refused, they may once have been in force.
func (r *rehearsal) noteObservers(stray wire.Record) {
	message, _ := stray.Parse() // What cannot be parsed names no key.
	if message == nil {
		return
	}
	if grants, ok := message.Body.(*wire.Grants); ok {
		r.observers = append(r.observers, grants.Observers...)
	}
}

var losses = map[recovery.Kind]string{
	recovery.Withdrawal: " (it takes authority away, as a violation or a revocation does)",
	recovery.Intent:     " (it is of a dispatch whose effect has not been seen to run)",
	recovery.Unknown:    " (it may be an intent, a violation or a revocation, and so may any that is missing before it)",
}

// refused names each lost record once.
func (r *rehearsal) refused() (lines []string) {
	named := map[string]bool{}
	for _, l := range r.plan.Lost {
		line := fmt.Sprintf("record %d, %s%s", r.at(l.Place).Sequence, cmp.Or(r.reasons[l.Place], "which is damaged"), losses[l.Kind])
		if !named[line] {
			lines, named[line] = append(lines, line), true
		}
	}
	return lines
}

// withheld says why the plan withholds claims, or is empty.
// Messages that are lost could be sent again, and would then win their claims again, unless their receipts no longer count.
func (r *rehearsal) withheld() (reason string) {
	if r.plan.Blind != "" {
		for _, observer := range r.observers {
			reason += store.ReplaceKey(observer) + "\n"
		}
		return r.plan.Blind + "\n" + reason
	} else if r.plan.Withhold {
		return "a recovery has given up a record that may be a violation, a revocation or an intent\n"
	}
	return ""
}

// describe says where the plan takes the log from.
func (r *rehearsal) describe() (text string) {
	for _, span := range r.plan.Log {
		first := r.at(span.Place).Sequence
		text += fmt.Sprintf("records %d to %d from %s\n", first, first+int64(span.Count)-1, r.sources[span.Source].Name)
	}
	if r.plan.Blind != "" {
		text += "every slot that could be claimed becomes indeterminate, and every unfinished episode is closed\n"
	}
	return text
}
