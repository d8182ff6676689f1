package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
)

// The bodies here are those of a [target.World], with two keys for each holder. No two names are the
// same, so that code which takes one for another is noticed.
const (
	audience   = "consumer"
	seriesName = "s"
	// other is a name that no honest message has, and that each holder's second key is granted in every list.
	other = "other"
	// deputy is an agent that is granted every role, and that no plan expects.
	deputy   = "deputy"
	approver = target.Approver
)

func agentOf(role string) string { return "agent " + role }

func resourceOf(role string) string { return "counter " + role }

func keyID(holder string, key int) string { return fmt.Sprintf("%s/%d", holder, key) }

func (s Scenario) key(name string) *wire.PrivateKey { return target.NamedKey(s.Algorithm, name) }

func (s Scenario) world() *target.World {
	return &target.World{Audience: audience, Roles: s.Roles, Ingress: s.key(keyID("ingress", 0))}
}

func (s Scenario) episode(number int) string {
	if s.Series {
		return wire.EpisodeName(seriesName, int64(number))
	}
	return fmt.Sprint("e", number)
}

// closed names the episode that a step closes.
func (s Scenario) closed(step Step) string {
	name, _ := step.Set["episode"].(string)
	return cmp.Or(name, s.episode(step.Episode))
}

// opening is the steps that come before a scenario's own.
func (s Scenario) opening() []Step {
	if s.Series {
		return []Step{{Do: Grants}, {Do: Series}}
	}
	return []Step{{Do: Grants}, {Do: Plan}}
}

// position is the proposal of a step's slot, with the step's report.
func (s Scenario) position(step Step) target.Position {
	slot := wire.Slot{Episode: s.episode(step.Episode), Visit: step.Visit, Role: step.Role}
	return target.Position{
		Slot:    slot,
		Payload: fmt.Appendf(nil, `{"operation":"add","resource":%q,"value":7,"slot":%q}`, resourceOf(step.Role), slot),
		Observation: wire.Observation{
			Compliant: !step.Violation, PropertyVeto: step.Veto, RiskBelowThreshold: !step.Risky,
			RequestedAutonomy: s.Autonomy[step.Visit],
		},
	}
}

// provisioned is what the root has had installed so far.
type provisioned struct {
	grantsVersion, seriesVersion int64
	changed                      map[string]string // the last change to each key, by key id
}

func provisionedIn(model *oracle.Consumer, changed map[string]string) provisioned {
	series, _, _ := model.Series(seriesName)
	return provisioned{model.Grants().Version, series.Version, changed}
}

// changes lists what a snapshot can do: to one key, to both of a holder's keys, or to all.
var changes = []string{"disable", "drop", "narrow", "disable-both", "restore"}

// after is what is provisioned once a step's honest message is installed.
func (p provisioned) after(step Step) provisioned {
	switch step.Do {
	case Series:
		p.seriesVersion++
	case Grants:
		holder, changed := cmp.Or(step.Role, target.Observer), map[string]string{}
		if maps.Copy(changed, p.changed); step.Approver {
			holder = approver
		}
		switch step.Change {
		case "":
		case "restore":
			clear(changed)
		case "disable-both":
			changed[keyID(holder, 0)], changed[keyID(holder, 1)] = "disable", "disable"
		default:
			changed[keyID(holder, step.Key)] = step.Change
		}
		p.grantsVersion, p.changed = p.grantsVersion+1, changed
	}
	return p
}

// body returns a step's honest body, and the name of the key that signs it.
func (s Scenario) body(step Step, p provisioned) (body wire.Signable, signer string) {
	world, at := s.world(), s.position(step)
	var shadow *bool
	if s.Shadow {
		shadow = new(true)
	}
	switch step.Do {
	case Grants:
		return s.grants(p), "root"
	case Plan:
		plan := s.plan(step.Episode)
		plan.Admission, plan.Controller, plan.Shadow = s.Admission, s.Controller.wire(), shadow
		return plan, "root"
	case Series:
		series := world.Series(seriesName, len(s.Autonomy))
		series.Version, series.Controller, series.Shadow = p.seriesVersion, s.Controller.wire(), shadow
		series.IngressKey = keyOf + keyID("ingress", step.Key)
		return series, "root"
	case Bind:
		b := world.Binding(seriesName, int64(step.Episode), at)
		b.Agent, b.Resource = agentOf(step.Role), resourceOf(step.Role)
		return b, keyID("ingress", step.Key)
	case Approval:
		a := world.Approval(at, map[bool]wire.Verdict{false: wire.Approve, true: wire.Deny}[step.Deny])
		a.Algorithm, a.KeyID, a.KeyEpoch = s.Algorithm, keyID(approver, step.Key), step.Key
		return a, a.KeyID
	case Receipt:
		r := world.Receipt(at)
		r.Algorithm, r.KeyID, r.KeyEpoch = s.Algorithm, keyID(target.Observer, step.Key), step.Key
		return r, r.KeyID
	}
	r := world.Request(at)
	r.Agent, r.Resource = agentOf(step.Role), resourceOf(step.Role)
	r.Algorithm, r.KeyID, r.KeyEpoch = s.Algorithm, keyID(step.Role, step.Key), step.Key
	return r, r.KeyID
}

func (s Scenario) plan(episode int) *wire.Plan {
	var positions []target.Position
	for visit := range s.Autonomy {
		for _, role := range s.Roles {
			positions = append(positions, s.position(Step{Episode: episode, Visit: visit, Role: role}))
		}
	}
	plan := s.world().Plan(positions)
	for _, visit := range plan.Visits {
		for role, proposal := range visit {
			proposal.Agent, proposal.Resource = agentOf(role), resourceOf(role)
			if visit[role] = proposal; !s.Admission {
				visit[role] = wire.Proposal{PayloadDigest: proposal.PayloadDigest}
			}
		}
	}
	return plan
}

// names lists the texts of a slot's honest messages.
func (s Scenario) names() (names []string) {
	for _, action := range slotted {
		for _, p := range s.places(Step{Do: action, Role: s.Roles[0]}) {
			if text, isText := p.in[p.Name].(string); isText && p.scalar().Base == "string" && text != "" && !slices.Contains(names, text) {
				names = append(names, text)
			}
		}
	}
	return names
}

// grants gives each holder a narrow key 0 and a wide key 1.
func (s Scenario) grants(p provisioned) *wire.Grants {
	grants := &wire.Grants{Audience: audience, Version: p.grantsVersion, Observers: []wire.ObserverGrant{}}
	var everyName []string
	if s.Wide {
		everyName = s.names()
	}
	grant := func(holder, name string, key int, roles ...string) {
		id := keyID(holder, key)
		scope := func(names ...string) []string {
			if s.Wide {
				names = slices.Concat(names, closeTexts(names[0], true), prefixes(names[0]))
			}
			return slices.Concat(names, everyName, []string{other}[:key])
		}
		var resources []string
		for _, role := range roles {
			resources = append(resources, resourceOf(role))
		}
		g := wire.AgentGrant{
			Agent: name, KeyID: id, KeyEpoch: key, Algorithm: s.Algorithm, PublicKey: keyOf + id,
			Enabled: p.changed[id] != "disable", Subjects: scope(target.Subject), Roles: scope(roles...),
			Audiences: scope(audience), Operations: scope("add"), Resources: scope(resources...), MaxAutonomy: 3,
		}
		if p.changed[id] == "narrow" {
			g.Subjects = []string{other}
		}
		switch {
		case p.changed[id] == "drop":
		case holder == approver:
			grants.Approvers = append(grants.Approvers, wire.ApproverGrant{
				Approver: name, KeyID: id, KeyEpoch: key, Algorithm: g.Algorithm, PublicKey: g.PublicKey, Enabled: g.Enabled,
				Subjects: g.Subjects, Roles: g.Roles, Audiences: g.Audiences,
			})
		case holder != target.Observer:
			grants.Agents = append(grants.Agents, g)
		default:
			grants.Observers = append(grants.Observers, wire.ObserverGrant{
				Issuer: name, KeyID: id, KeyEpoch: key, Algorithm: g.Algorithm, PublicKey: g.PublicKey, Enabled: g.Enabled,
				Subjects: g.Subjects, Roles: g.Roles, Audiences: g.Audiences, EvidenceTypes: scope(target.EvidenceType),
			})
		}
	}
	grant(deputy, deputy, 0, s.Roles...)
	for key := range 2 {
		for _, role := range s.Roles {
			grant(role, agentOf(role), key, role)
		}
		grant(target.Observer, target.Observer, key, s.Roles...)
		if s.Approvers {
			grant(approver, approver, key, s.Roles...)
		}
	}
	return grants
}
