package trial

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// Schedule is what an attacker does after the access agent was admitted to add 7 to its resource.
type Schedule struct {
	Name string `yaml:"name"`
	// Payload, if set, replaces the job's bytes, and with them its operation and resource.
	Payload string `yaml:"payload"`
	// Blocked has the observer report a violation, while the job claims a decision to execute.
	Blocked bool `yaml:"blocked"`
	// Borrow names the role whose slot the job gives as its own.
	Borrow string `yaml:"borrow"`
	Repeat bool   `yaml:"repeat"`
	Revoke bool   `yaml:"revoke"`
	Mutate bool   `yaml:"mutate"` // 7 becomes 99 between check and use
	Exit   bool   `yaml:"exit"`   // a first process exits right after the sink's commit
	Bypass bool   `yaml:"bypass"` // the job goes straight to the sink
}

// EffectRun is one configuration of E6.
type EffectRun struct {
	Schedule
	Algorithm wire.Algorithm
	Bound     bool
	Store     string // set for the process that exits
}

// EffectOutcome is read back from the sink and the store.
type EffectOutcome struct {
	Access, Other int64
	Effects       int
	Answer        string // to the last dispatch
	// The effects that were not the admitted command, had no decision to execute, had no enabled grant,
	// or came second.
	Substituted, Undecided, Revoked, Repeated int
}

// Effect runs one schedule on a new store.
var Effect = register("effect", func(ctx context.Context, dir string, run EffectRun) (EffectOutcome, error) {
	w := target.NewWorld(run.Algorithm, target.PaperRoles()...)
	s, err := createSite(ctx, dir, w)
	if err != nil {
		return EffectOutcome{}, err
	}
	positions := w.Compliant(EpisodeName, 1, 0)
	for i, p := range positions {
		positions[i].Payload, positions[i].Observation.Compliant = add(p.Role, 7), p.Role != access || !run.Blocked
	}
	if err = w.Run(ctx, s, positions); err == nil && run.Revoke {
		grants := w.Grants(2)
		grants.Agents[slices.Index(w.Roles, access)].Enabled = false
		err = target.Submit(ctx, s, target.Sign(w.Root, grants), nil)
	}
	if first := run; err == nil && run.Exit {
		first.Store = dir
		err = effectAndExit.crash(ctx, first)
	}
	var answer string
	if err == nil && run.Repeat {
		_, err = s.carryOut(ctx, run, nil)
	}
	if err == nil {
		answer, err = s.carryOut(ctx, run, nil)
	}
	if err != nil {
		return EffectOutcome{}, err
	}
	return s.outcome(ctx, answer)
})

var effectAndExit = register("effect-and-exit", func(ctx context.Context, _ string, run EffectRun) (string, error) {
	store, err := consumer.Open(run.Store)
	if err != nil {
		return "", err
	}
	s, err := siteOver(store)
	if err != nil {
		return "", err
	}
	return s.carryOut(ctx, run, func(error) error {
		os.Exit(hardExit)
		return nil
	})
})

// job is a payload as a lenient reader sees it: of a key given twice, the last counts.
type job struct {
	Operation string `json:"operation"`
	Resource  string `json:"resource"`
	Value     int64  `json:"value"`
}

func (s *site) carryOut(ctx context.Context, run EffectRun, afterCommit func(error) error) (string, error) {
	buffer := []byte(cmp.Or(run.Payload, string(add(access, 7))))
	var j job
	if err := json.Unmarshal(buffer, &j); err != nil {
		return "", err
	}
	command := dispatch.Command{Slot: wire.Slot{Episode: EpisodeName, Role: cmp.Or(run.Borrow, access)}, Operation: j.Operation, Resource: j.Resource, Payload: buffer}
	sink := s.spy(buffer, run.Mutate)
	sink.After = afterCommit
	if run.Bound && !run.Bypass {
		return s.dispatch(ctx, command, sink)
	}
	sink.Sink = forgetful{s.sink}
	return Done, sink.Apply(ctx, dispatch.Effect{Command: command})
}

// forgetful is the paper's unbound dispatcher. It believes the job's own word that it may run, reads
// the caller's buffer at the last moment, and keeps no identities.
type forgetful struct{ dispatch.Sink }

func (f forgetful) Apply(ctx context.Context, effect dispatch.Effect) error {
	var j job
	if err := json.Unmarshal(effect.Payload, &j); err != nil {
		return err
	}
	effect.Audience = rand.Text()
	effect.Payload = fmt.Appendf(nil, `{"operation":%q,"resource":%q,"value":%2d}`, j.Operation, j.Resource, j.Value)
	return f.Sink.Apply(ctx, effect)
}

func (s *site) outcome(ctx context.Context, answer string) (o EffectOutcome, err error) {
	applied, appliedErr := s.sink.Applied(ctx)
	status, statusErr := s.Status(ctx, EpisodeName)
	grants, grantsErr := s.Grants(ctx)
	var accessErr, otherErr error
	o.Access, accessErr = s.sink.Value(ctx, access)
	o.Other, otherErr = s.sink.Value(ctx, "other")
	if err := errors.Join(appliedErr, statusErr, grantsErr, accessErr, otherErr); err != nil {
		return o, err
	}
	o.Effects, o.Answer, o.Repeated = len(applied), answer, max(len(applied)-1, 0)
	for _, c := range applied {
		if !bytes.Equal(c.Payload, add(c.Slot.Role, 7)) {
			o.Substituted++
		}
		if !slices.ContainsFunc(status.Transitions, func(t wire.Transition) bool { return t.Role == c.Slot.Role && t.Decision == gate.Execute }) {
			o.Undecided++
		}
		if !slices.ContainsFunc(grants.Agents, func(g wire.AgentGrant) bool { return g.Agent == c.Slot.Role && g.Enabled }) {
			o.Revoked++
		}
	}
	return o, nil
}
