package bridge

import (
	"bytes"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
)

// Control is one way to corrupt a sound log. The checker must reject every log so corrupted.
type Control struct {
	Name     string `json:"name"`
	Tried    int    `json:"tried"`
	Rejected int    `json:"rejected"`
	// Reason is why the first was rejected.
	Reason string `json:"reason,omitempty"`
}

// triesPerControl bounds the time that the controls add to a long campaign.
const triesPerControl = 3

// corruption replaces one record of some kind, in an episode of the theory's shape.
type corruption struct {
	name string
	kind wire.Kind
	// replace returns what takes the place of the last of the entries, or nil if it does not fit.
	replace func(entries []abstract.Entry) []wire.Record
}

var corruptions = []corruption{
	{"a request admitted twice", wire.KindRequest, twice},
	{"a receipt accepted twice", wire.KindReceipt, twice},
	{"a visit applied twice", wire.KindApplication, twice},
	{"a slot dispatched twice", wire.KindIntent, twice},
	{"a forged request", wire.KindRequest, forged},
	{"a forged receipt", wire.KindReceipt, forged},
	{"a request with other bytes", wire.KindRequest, otherPayload},
	{"a request after closure", wire.KindRequest, afterClosure},
	{"a receipt after closure", wire.KindReceipt, afterClosure},
	{"a receipt after its key was revoked", wire.KindReceipt, afterRevocation},
	{"a dispatch after its keys were revoked", wire.KindIntent, afterRevocation},
	{"a visit applied out of order", wire.KindApplication, laterVisit},
	{"a dispatch before any decision", wire.KindRequest, dispatchedAtOnce},
	{"an execute decision on a bad report", wire.KindApplication, overruled},
	{"an effect without an intent", wire.KindIntent, effectInstead},
}

// control tries, on a sound log, each corruption that has tries left and fits.
func (c *Checker) control(log abstract.Log) {
	entries, err := log.Parse()
	if err != nil {
		return // the log has passed, so it parses
	}
	shaped := map[string]bool{}
	for _, entry := range entries {
		if plan, ok := entry.Body.(*wire.Plan); ok {
			shaped[plan.Episode] = len(abstract.RoleLists([]abstract.Entry{entry})) > 0
		}
	}
	// One log at a time, or two could both take a control's last try, and the tally would vary.
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, corruption := range corruptions {
		if c.result.Controls[i].Tried >= triesPerControl {
			continue
		}
		if records := corruption.apply(log.Records, entries, shaped); records != nil {
			_, err := c.model.check(abstract.Log{Root: log.Root, Records: records})
			c.result.Controls[i].note(err)
		}
	}
}

func (c *Control) note(rejection error) {
	c.Tried++
	if rejection == nil {
		return
	}
	if c.Rejected++; c.Reason == "" {
		c.Reason = rejection.Error()
	}
}

// apply cuts the log at the corrupted record, so that only the corruption itself can be rejected.
func (c corruption) apply(records []wire.Record, entries []abstract.Entry, shaped map[string]bool) []wire.Record {
	for i, entry := range entries {
		if entry.Body.Kind() == c.kind && shaped[abstract.EpisodeOf(entry.Body)] {
			if replacement := c.replace(entries[:i+1]); replacement != nil {
				return slices.Concat(records[:i], replacement)
			}
		}
	}
	return nil
}

func last(entries []abstract.Entry) abstract.Entry { return entries[len(entries)-1] }

func event(body wire.Body) wire.Record {
	return wire.Record{Data: wire.Frame(nil, body.Kind(), wire.Encode(body), nil)}
}

func twice(entries []abstract.Entry) []wire.Record {
	return []wire.Record{last(entries).Record, last(entries).Record}
}

func forged(entries []abstract.Entry) []wire.Record {
	entry := last(entries)
	signature := bytes.Clone(entry.Signature)
	signature[0] ^= 1
	return []wire.Record{{Data: wire.Frame(nil, entry.Body.Kind(), entry.Canonical(), signature), Payload: entry.Payload}}
}

func otherPayload(entries []abstract.Entry) []wire.Record {
	return []wire.Record{{Data: last(entries).Data, Payload: append(bytes.Clone(last(entries).Payload), '!')}}
}

func afterClosure(entries []abstract.Entry) []wire.Record {
	return []wire.Record{event(&wire.Closure{Episode: abstract.EpisodeOf(last(entries).Body)}), last(entries).Record}
}

// afterRevocation puts in a snapshot that disables every observer. The theory asks for no signature
// on a disabling, so the old one will do.
func afterRevocation(entries []abstract.Entry) []wire.Record {
	for _, entry := range slices.Backward(entries) {
		if current, ok := entry.Body.(*wire.Grants); ok {
			next := *current
			next.Observers = slices.Clone(next.Observers)
			for i := range next.Observers {
				next.Observers[i].Enabled = false
			}
			return []wire.Record{{Data: wire.Frame(nil, wire.KindGrants, wire.Encode(&next), entry.Signature)}, last(entries).Record}
		}
	}
	return nil
}

// laterVisit applies visit 1 first, where its receipts were waiting.
func laterVisit(entries []abstract.Entry) []wire.Record {
	applied := *last(entries).Body.(*wire.Application)
	waiting := 0
	for _, entry := range entries {
		if receipt, ok := entry.Body.(*wire.Receipt); ok && receipt.Episode == applied.Episode && receipt.Visit == applied.Visit+1 {
			waiting++
		}
	}
	if waiting < len(applied.Transitions) {
		return nil
	}
	applied.Visit++
	applied.Transitions = slices.Clone(applied.Transitions)
	for i := range applied.Transitions {
		applied.Transitions[i].Decision = "block"
	}
	return []wire.Record{event(&applied)}
}

func dispatchedAtOnce(entries []abstract.Entry) []wire.Record {
	r := last(entries).Body.(*wire.Request)
	return []wire.Record{last(entries).Record, event(&wire.Intent{Episode: r.Episode, Visit: r.Visit, Role: r.Role, Sink: "sink", Enforced: true})}
}

func overruled(entries []abstract.Entry) []wire.Record {
	applied := *last(entries).Body.(*wire.Application)
	applied.Transitions = slices.Clone(applied.Transitions)
	for i, transition := range applied.Transitions {
		if transition.Decision != "execute" && transition.Reason != "above_ceiling" {
			applied.Transitions[i].Decision = "execute"
			return []wire.Record{event(&applied)}
		}
	}
	return nil
}

func effectInstead(entries []abstract.Entry) []wire.Record {
	intent := last(entries).Body.(*wire.Intent)
	return []wire.Record{event(&wire.Result{Episode: intent.Episode, Visit: intent.Visit, Role: intent.Role, Ending: wire.Done})}
}
