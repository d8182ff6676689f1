package machine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// provisioning is what the root has installed, apart from plans. Prepare reads it without a lock,
// so a change replaces it whole.
type provisioning struct {
	grants snapshot
	kinds  map[wire.Digest]byte // of every key ever installed
	series map[string]standingPlan
}

func (p *provisioning) clone() *provisioning {
	next := &provisioning{p.grants, map[wire.Digest]byte{}, map[string]standingPlan{}}
	maps.Copy(next.kinds, p.kinds)
	maps.Copy(next.series, p.series)
	return next
}

// restore returns p with stored entries added.
func (p *provisioning) restore(entries []storage.Entry) (*provisioning, error) {
	if len(entries) == 0 {
		return p, nil
	}
	p = p.clone()
	for _, entry := range entries {
		var body wire.Body
		if entry.Body != nil {
			var err error
			if body, err = wire.Decode(entry.Kind, entry.Body); err != nil {
				return nil, damaged(entry, err)
			}
		}
		p.fold(body, entry.Note)
	}
	return p, nil
}

// Provisioning returns entries from which [Machine.Resume] gives a new machine all that is installed: the
// grants in force, with a note of every key ever installed, and each series' latest standing plan.
func (m *Machine) Provisioning() []storage.Entry {
	p := m.provisioned.Load()
	entries := []storage.Entry{{Kind: wire.KindGrants, Body: m.Grants()}}
	for _, digest := range slices.Sorted(maps.Keys(p.kinds)) {
		entries[0].Note = append(append(entries[0].Note, p.kinds[digest]), digest...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.series)) {
		entries = append(entries, storage.Entry{Kind: wire.KindSeries, Body: m.Series(name)})
	}
	return entries
}

// checkRoot holds a provisioning message to P1 and P2.
func (m *Machine) checkRoot(in *Input, audience string) wire.Answer {
	if !in.signedBy(m.root) {
		return reject(wire.BadSignature, "the signature is not this store's root's")
	}
	return m.checkAudience(audience)
}

func (m *Machine) checkAudience(audience string) wire.Answer {
	if audience != m.audience {
		return reject(wire.ContextMismatch, fmt.Sprintf("it is for the audience %q, and this store is %q", audience, m.audience))
	}
	return wire.Answer{}
}

// checkVersion holds a snapshot or standing plan to P3.
func checkVersion(offered, current int64, same bool) wire.Answer {
	if same {
		return outcome(wire.Duplicate)
	}
	if offered <= current {
		return reject(wire.StaleVersion, fmt.Sprintf("version %d is installed, so other content needs a higher one", current))
	}
	return wire.Answer{}
}

func (m *Machine) installPlan(in *Input, body *wire.Plan) (wire.Answer, error) {
	e, err := planEpisode(body, in.identity)
	if err != nil {
		return reject(wire.Malformed, "plan."+err.Error()), nil //nolint:nilerr // a faulty plan is answered, not an error
	}
	if answer := m.checkRoot(in, body.Audience); answered(answer) {
		return answer, nil
	}
	existing, err := m.episodes.get(body.Episode)
	if err != nil {
		return wire.Answer{}, err
	}
	if existing != nil && existing.plan == in.identity {
		return outcome(wire.Duplicate), nil
	}
	if existing != nil {
		return reject(wire.PlanFrozen, fmt.Sprintf("the episode %q has another plan", body.Episode)), nil
	}
	m.episodes.add(e)
	m.recordMessage(e, 0, in, nil)
	return outcome(wire.Installed), nil
}
