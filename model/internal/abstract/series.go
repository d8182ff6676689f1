package abstract

import (
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// Series rewrites logs as steps of the series theory. Every standing plan in them must have the
// theory's shape: its roles, one visit an episode, the rule tac, and a window of two if a third visit counts.
func Series(theory *spthy.Theory, logs ...Log) (Run, error) {
	b := newBuilder(theory)
	for _, log := range logs {
		entries, err := log.Parse()
		if err != nil {
			return Run{}, err
		}
		s := &seriesStore{builder: b, root: log.Root, series: map[string]*series{}, episodes: map[string]episode{}}
		for i := range entries {
			s.record(entries[i:])
		}
	}
	return b.Run, b.err
}

// seriesStore translates one log.
type seriesStore struct {
	*builder
	root     Key
	audience *spthy.Term
	series   map[string]*series
	episodes map[string]episode
}

// series is what the log has said so far of one series.
type series struct {
	id *spthy.Term
	// keys holds the ingress key of each version, oldest first, and version names the latest.
	keys    []Key
	version *spthy.Term
	opened  []int64
	Violators
}

type episode struct {
	*series
	number int64
}

func (e episode) values() spthy.Binding {
	return spthy.Binding{"id": e.id, "number": numeral(e.number)}
}

// record translates the first of the entries.
func (s *seriesStore) record(entries []Entry) {
	e, ofSeries := s.episodes[EpisodeOf(entries[0].Body)]
	if EpisodeOf(entries[0].Body) != "" && !ofSeries {
		return
	}
	switch body := entries[0].Body.(type) {
	case *wire.Genesis:
		s.audience = s.start(s.root, body)
	case *wire.Series:
		s.install(entries[0], body)
	case *wire.Binding:
		s.bind(entries, body)
	case *wire.Request:
		s.step("Admit_Request", e.values(), spthy.Binding{
			"role": constant(body.Role), "agent": name(body.Agent), "act": name(body.Operation, body.Resource),
			"payload": payload(body.PayloadDigest), "level": level(body.RequestedAutonomy),
		})
	case *wire.Receipt:
		if !body.Observation.Compliant {
			e.Violators[e.number] = append(e.Violators[e.number], body.Role)
		}
		s.step("Accept_Receipt", e.values(), spthy.Binding{"role": constant(body.Role), "verdict": verdict(body.Observation)})
	case *wire.Application:
		s.step("Apply_Visit", e.values(), decisions(body, Roles()))
	case *wire.Closure:
		s.step("Close_Episode", e.values())
	case *wire.Intent:
		s.step("Dispatch", e.values(), spthy.Binding{"role": constant(body.Role)})
	}
}

func (s *seriesStore) install(entry Entry, plan *wire.Series) {
	if s.series[plan.Series] == nil {
		s.series[plan.Series] = &series{id: spthy.Tuple(s.audience, name(plan.Series)), Violators: Violators{}}
	}
	known, key := s.series[plan.Series], Key{plan.IngressAlgorithm, plan.IngressKey}
	known.keys, known.version = append(known.keys, key), name(fmt.Sprint("version", plan.Version))
	mode := name("enforced")
	if plan.Shadow != nil && *plan.Shadow {
		mode = constant(Shadow)
	}
	s.makeKey("Make_Key", "sk", key)
	fields := merge(texts(plan), spthy.Binding{"version": known.version, "mode": mode, "sk": key.secret(), "key": key.public()})
	sig := s.signature(s.root.signed(entry), s.root, "Sign_Series", "plan", merge(fields, spthy.Binding{"root": s.root.secret()}))
	s.step("Install_Series", fields, sig, spthy.Binding{"root": s.root.public()})
}

// bind translates a binding. It opens its episode if a takeover is the next record.
func (s *seriesStore) bind(entries []Entry, binding *wire.Binding) {
	known := s.series[binding.Series]
	if known == nil {
		s.failf("record %d binds a slot of the series %q, which the log lacks", entries[0].Sequence, binding.Series)
		return
	}
	key, valid := known.signer(entries[0])
	fields := merge(texts(binding), spthy.Binding{
		"number": numeral(binding.Number), "role": constant(binding.Role), "act": name(binding.Operation, binding.Resource),
		"payload": payload(binding.PayloadDigest), "level": level(binding.RequestedAutonomy),
	})
	sig := s.signature(valid, key, "Sign_Binding", "binding", merge(fields, spthy.Binding{"sk": key.secret()}))
	fields = merge(fields, sig, spthy.Binding{"key": key.public(), "version": known.version})

	var takeover *wire.Takeover
	if len(entries) > 1 {
		takeover, _ = entries[1].Body.(*wire.Takeover)
	}
	switch {
	case takeover == nil:
		s.step("Take_Binding", fields)
		return
	case binding.Number == 0:
		s.step("Open_First", fields)
	default:
		s.step("Open_Next", fields, s.bequest(known.before(binding.Number), takeover))
	}
	s.episodes[takeover.Episode] = episode{known, binding.Number}
	known.opened = append(known.opened, binding.Number)
}

// signer finds the latest ingress key under which a binding verifies. If there is none, it returns the latest of all.
func (s *series) signer(binding Entry) (key Key, valid bool) {
	for _, key := range slices.Backward(s.keys) {
		if key.signed(binding) {
			return key, true
		}
	}
	return s.keys[len(s.keys)-1], false
}

// before returns the last episode that has opened below a number.
func (s *series) before(number int64) episode {
	previous := episode{series: s}
	for _, opened := range s.opened {
		if opened < number {
			previous.number = max(previous.number, opened)
		}
	}
	return previous
}

// bequest lets the theory work out what an episode leaves. A real ledger holds only sums, so it gets
// that term if its sums are that term's, and otherwise a term that no episode leaves.
func (s *seriesStore) bequest(previous episode, takeover *wire.Takeover) spthy.Binding {
	ep := spthy.Tuple(previous.id, numeral(previous.number))
	switch {
	case s.latest("!Bequest", ep) != nil:
	case len(previous.Violators[previous.number]) > 0:
		s.step("Carry_Violations", previous.values())
	default:
		s.step("Abandon_Visit", previous.values())
	}
	ledger := spthy.Tuple(name("other"), name("other"))
	if left := s.latest("!Bequest", ep); left != nil && maps.Equal(previous.Sums(left[1]), takeover.Ledger) {
		ledger = left[1]
	}
	return spthy.Binding{"previous": numeral(previous.number), "ledger": ledger}
}

// Violators lists the roles that each episode of a series has accepted a violation for, by its number.
type Violators map[int64][]string

// Sums returns the evidence of each role that a ledger of the series theory stands for (G4, S6).
func (v Violators) Sums(ledger *spthy.Term) map[string]wire.Evidence {
	sums := map[string]wire.Evidence{}
	for _, role := range Roles() {
		r, s := 0, new(big.Rat)
		for _, gain := range ledger.Items() {
			if !gain.Is("applied") && !gain.Is("carried") {
				continue
			}
			number, _ := Count(gain.Args[0])
			if violators := v[int64(number)]; slices.Contains(violators, role) {
				s.Add(s, big.NewRat(1, int64(len(violators))))
			} else if gain.Is("applied") {
				r++
			}
		}
		sums[role] = wire.Evidence{R: fmt.Sprint(r), S: s.RatString()}
	}
	return sums
}
