package scenario

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

const (
	audience   = "consumer"
	seriesName = "s"
	// guests is a subject that no plan has, and that each holder's second key is granted.
	guests = "guests"
	// deputy is an agent that is granted every role, and that no plan expects.
	deputy = "deputy"
)

var keys sync.Map // of *wire.PrivateKey, by algorithm and name

// key derives a key from its name, so that a scenario file needs to hold none.
func (s Scenario) key(name string) *wire.PrivateKey {
	name = string(s.Algorithm) + " " + name
	key, known := keys.Load(name)
	if !known {
		seed := sha256.Sum256([]byte(name))
		key, _ = wire.NewPrivateKey(s.Algorithm, seed[:]) // the algorithm has been checked
		keys.Store(name, key)
	}
	return key.(*wire.PrivateKey)
}

func keyID(holder string, key int) string { return fmt.Sprintf("%s/%d", holder, key) }

func (s Scenario) fixture() *target.World {
	return &target.World{Audience: audience, Roles: s.Roles, Ingress: s.key(keyID("ingress", 0))}
}

func (s Scenario) episode(number int) string {
	if s.Series {
		return wire.EpisodeName(seriesName, int64(number))
	}
	return fmt.Sprint("e", number)
}

// position is the proposal of a step's slot, with the step's report.
func (s Scenario) position(step Step) target.Position {
	slot := wire.Slot{Episode: s.episode(step.Episode), Visit: step.Visit, Role: step.Role}
	return target.Position{
		Slot:    slot,
		Payload: fmt.Appendf(nil, `{"operation":"add","resource":%q,"value":7,"slot":%q}`, step.Role, slot),
		Observation: wire.Observation{
			Compliant: !step.Violation, PropertyVeto: step.Veto, RiskBelowThreshold: !step.Risky, RequestedAutonomy: s.Autonomy[step.Visit],
		},
	}
}

func (s Scenario) shadow() *bool {
	if s.Shadow {
		return new(true)
	}
	return nil
}

func (s Scenario) plan(episode int) *wire.Plan {
	var positions []target.Position
	for visit := range s.Autonomy {
		for _, role := range s.Roles {
			positions = append(positions, s.position(Step{Episode: episode, Visit: visit, Role: role}))
		}
	}
	plan := s.fixture().Plan(positions)
	plan.Admission, plan.Controller, plan.Shadow = s.Admission, s.Controller.wire(), s.shadow()
	return plan
}

func (s Scenario) series(version int64, ingress int) *wire.Series {
	series := s.fixture().Series(seriesName, len(s.Autonomy))
	series.Version, series.Controller, series.Shadow = version, s.Controller.wire(), s.shadow()
	series.IngressKey = s.key(keyID("ingress", ingress)).Public().Hex()
	return series
}

// changes lists what a snapshot can do: to one key, to both of a holder's keys, or to all.
var changes = []string{"disable", "drop", "narrow", "disable-both", "restore"}

// standings holds the last change to each key, by key id.
type standings map[string]string

func (old standings) after(step Step) standings {
	next := standings{}
	if step.Change == "restore" {
		return next
	}
	for id, change := range old {
		next[id] = change
	}
	holder := step.Role
	if holder == "" {
		holder = target.Observer
	}
	if step.Change == "disable-both" {
		next[keyID(holder, 0)], next[keyID(holder, 1)] = "disable", "disable"
	} else if step.Change != "" {
		next[keyID(holder, step.Key)] = step.Change
	}
	return next
}

// grants gives each holder a narrow key and a wide one.
func (s Scenario) grants(version int64, changed standings) *wire.Grants {
	subjects := func(id string, key int) []string {
		if changed[id] == "narrow" {
			return []string{guests}
		}
		return []string{target.Subject, guests}[:key+1]
	}
	agent := func(name string, key int, roles []string) wire.AgentGrant {
		id := keyID(name, key)
		return wire.AgentGrant{
			Agent: name, KeyID: id, KeyEpoch: key, Algorithm: s.Algorithm, PublicKey: s.key(id).Public().Hex(),
			Enabled: changed[id] != "disable", Subjects: subjects(id, key), Roles: roles, Audiences: []string{audience},
			Operations: []string{"add", "assign"}[:key+1], Resources: roles, MaxAutonomy: 3,
		}
	}
	grants := &wire.Grants{Audience: audience, Version: version, Agents: []wire.AgentGrant{agent(deputy, 0, s.Roles)}}
	for key := range 2 {
		for _, role := range s.Roles {
			grants.Agents = append(grants.Agents, agent(role, key, []string{role}))
		}
		id := keyID(target.Observer, key)
		grants.Observers = append(grants.Observers, wire.ObserverGrant{
			Issuer: target.Observer, KeyID: id, KeyEpoch: key, Algorithm: s.Algorithm, PublicKey: s.key(id).Public().Hex(),
			Enabled: changed[id] != "disable", Subjects: subjects(id, key), Roles: s.Roles, Audiences: []string{audience},
			EvidenceTypes: []string{target.EvidenceType},
		})
	}
	grants.Agents = slices.DeleteFunc(grants.Agents, func(g wire.AgentGrant) bool { return changed[g.KeyID] == "drop" })
	grants.Observers = slices.DeleteFunc(grants.Observers, func(g wire.ObserverGrant) bool { return changed[g.KeyID] == "drop" })
	return grants
}
