package abstract

import (
	"fmt"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// Approval rewrites logs as steps of the approval theory. They must have its shape: one episode with one role, whose
// commands are all above level 0.
func Approval(theory *spthy.Theory, logs ...Log) (Run, error) {
	b := newBuilder(theory)
	for _, log := range logs {
		entries, err := log.Parse()
		if err != nil {
			return Run{}, err
		}
		s := &approvalStore{builder: b, keys: map[string]Key{}, disabled: map[Key]bool{}, slots: map[int]spthy.Binding{}, executed: map[int]bool{}}
		for _, entry := range entries {
			s.record(entry)
		}
	}
	return b.Run, b.err
}

// approvalStore translates one log.
type approvalStore struct {
	*builder
	keys     map[string]Key // of the approvers, by id
	disabled map[Key]bool
	slots    map[int]spthy.Binding // what each visit's receipt says
	executed map[int]bool
	approved int // the visit of the last approval
}

func slotAt(visit int) spthy.Binding { return spthy.Binding{"slot": name(fmt.Sprint("visit", visit))} }

func (s *approvalStore) record(entry Entry) {
	switch body := entry.Body.(type) {
	case *wire.Grants:
		for _, grant := range body.Approvers {
			s.grant(grant)
		}
	case *wire.Receipt:
		body.Observation.RiskBelowThreshold = true // A risk is no bar to an approval.
		s.slots[body.Visit] = merge(slotAt(body.Visit), spthy.Binding{"payload": payload(body.PayloadDigest), "report": verdict(body.Observation)})
	case *wire.Application:
		s.executed[body.Visit] = body.Transitions[0].Decision == gate.Execute
		s.step(map[bool]string{true: "Execute", false: "Withhold"}[s.executed[body.Visit]], s.slots[body.Visit])
	case *wire.Approval:
		key := s.keys[body.KeyID]
		fields := merge(slotAt(body.Visit), spthy.Binding{"payload": payload(body.PayloadDigest), "verdict": constant(string(body.Verdict))})
		sig := s.signature(key.signed(entry), key, "Sign_Approval", "approval", merge(fields, spthy.Binding{"sk": key.secret()}))
		s.step("Accept_Approval", fields, sig, spthy.Binding{"key": key.public()})
		s.approved = body.Visit
	case *wire.Credit:
		s.step("Credit", slotAt(s.approved))
	case *wire.Intent:
		digest := spthy.Binding{"digest": spthy.Apply("h", s.slots[body.Visit]["payload"])}
		s.step(map[bool]string{true: "Run_Earned", false: "Run_Approved"}[s.executed[body.Visit]], slotAt(body.Visit), digest)
	}
}

func (s *approvalStore) grant(grant wire.ApproverGrant) {
	key := Key{grant.Algorithm, grant.PublicKey}
	if _, known := s.keys[grant.KeyID]; !known {
		s.keys[grant.KeyID] = key
		s.makeKey("Make_Key", "sk", key)
		s.step("Grant_Approver", spthy.Binding{"sk": key.secret()})
	}
	if !grant.Enabled && !s.disabled[key] {
		s.disabled[key] = true
		s.step("Disable_Approver", spthy.Binding{"key": key.public()})
	}
}
