package calls

import (
	"bytes"
	"crypto/sha512"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// testLog writes the records that a gateway's store would, and gives each to an index. The index checks no signature, so
// none is real.
type testLog struct {
	*Index
	t   *testing.T
	now time.Time
	// next is the number of the slot for the next visit.
	next int64
}

const filler = "-" // for a field that the index does not read

var (
	somePolicy = wire.Sum([]byte("policy"))

	supervised   = wire.Controller{Rule: "tac", Earn: "approved", Window: new(7)}
	unsupervised = wire.Controller{Rule: "tac"}

	clean     = wire.Observation{Compliant: true, RiskBelowThreshold: true}
	risky     = wire.Observation{Compliant: true}
	vetoed    = wire.Observation{Compliant: true, RiskBelowThreshold: true, PropertyVeto: true}
	violation = wire.Observation{RiskBelowThreshold: true}
)

func emptyLog(t *testing.T) *testLog {
	return &testLog{Index: New(), t: t, now: time.Date(2026, 12, 24, 18, 0, 0, 0, time.UTC)}
}

// logOf has the usual grants and a standing plan with that controller.
func logOf(t *testing.T, controller wire.Controller) *testLog {
	l := emptyLog(t)
	l.write(usualGrants())
	l.write(standingPlan(Series, controller))
	return l
}

// record returns the next record of the log.
func (l *testLog) record(body wire.Body, payload []byte) wire.Record {
	var signature []byte
	if body.Kind().Prefix() != "" {
		signature = []byte{1}
	}
	return l.recordOf(wire.Frame(nil, body.Kind(), wire.Encode(body), signature), payload)
}

func (l *testLog) recordOf(data, payload []byte) wire.Record {
	return wire.Record{
		Sequence: l.Head.Sequence + 1, Chain: l.Head.Chain.Link(sha512.Sum384(data)), Data: data, Payload: payload, Time: l.now.UnixMilli(),
	}
}

func (l *testLog) write(body wire.Body) {
	l.t.Helper()
	require.NoError(l.t, l.Apply(l.record(body, nil)))
}

// keyOf returns a public key of its own for each name.
func keyOf(name string) *wire.PublicKey {
	key, _ := wire.NewPrivateKey(wire.Ed25519, append([]byte(name), bytes.Repeat([]byte{0}, 32-len(name))...)) // The seed has the right length.
	return key.Public()
}

// usualGrants has an agent, an observer, and the approvers ann and bob. Each key's ID is its holder's name.
func usualGrants() *wire.Grants {
	roles, none := []string{"other", Role}, []string{}
	grants := &wire.Grants{
		Schema: wire.KindGrants.Prefix(), Audience: filler, Version: 1,
		Agents: []wire.AgentGrant{{
			Agent: filler, KeyID: "agent", Algorithm: wire.Ed25519, PublicKey: keyOf("agent").Hex(), Enabled: true, Roles: roles,
			Audiences: none, Operations: none, Resources: none, Subjects: none,
		}},
		Observers: []wire.ObserverGrant{{
			Issuer: filler, KeyID: "observer", Algorithm: wire.Ed25519, PublicKey: keyOf("observer").Hex(), Enabled: true, Roles: roles,
			Audiences: none, EvidenceTypes: none, Subjects: none,
		}},
	}
	for _, name := range []string{"ann", "bob"} {
		grants.Approvers = append(grants.Approvers, wire.ApproverGrant{
			Approver: filler, KeyID: name, Algorithm: wire.Ed25519, PublicKey: keyOf(name).Hex(), Enabled: true, Roles: roles,
			Audiences: none, Subjects: none,
		})
	}
	return grants
}

func standingPlan(series string, controller wire.Controller) *wire.Series {
	return &wire.Series{
		Schema: wire.KindSeries.Prefix(), Series: series, Controller: controller, PolicyDigest: somePolicy, Roles: []string{Role},
		EpisodeVisits: EpisodeVisits, Version: 1, IngressAlgorithm: wire.Ed25519, IngressKey: keyOf("ingress").Hex(), PayloadBinding: "sha384",
		Audience: filler, DecisionClass: filler, Domain: filler, EvidenceType: filler, Subject: filler, VerifierVersion: filler,
	}
}

func (l *testLog) setsShadow(shadow bool) {
	l.t.Helper()
	plan := standingPlan(Series, l.Controller)
	plan.Shadow = &shadow
	l.write(plan)
}

func takeover(episode string) *wire.Takeover {
	return &wire.Takeover{Episode: episode, Version: 1, Ledger: map[string]wire.Evidence{Role: {R: "0", S: "0"}}}
}

func binding(series string, n int64, operation string, payload []byte) *wire.Binding {
	return &wire.Binding{
		Schema: wire.KindBinding.Prefix(), Series: series, Number: n / EpisodeVisits, Visit: int(n % EpisodeVisits), Role: Role,
		Operation: operation, PayloadDigest: wire.Sum(payload), Agent: filler, Audience: filler, Resource: filler,
	}
}

func request(slot wire.Slot, payload []byte) *wire.Request {
	return &wire.Request{
		Schema: wire.KindRequest.Prefix(), Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, EventID: slot.String(),
		PayloadDigest: wire.Sum(payload), PolicyDigest: somePolicy, Algorithm: wire.Ed25519, KeyID: "agent", KeyEpoch: 63,
		Agent: filler, Audience: filler, Client: filler, Domain: filler, Operation: filler, Resource: filler, Subject: filler,
	}
}

func receipt(slot wire.Slot, seen wire.Observation) *wire.Receipt {
	return &wire.Receipt{
		Schema: wire.KindReceipt.Prefix(), Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, EventID: slot.String(), Observation: seen,
		PayloadDigest: wire.Sum(nil), PolicyDigest: somePolicy, PayloadBinding: "sha384", Algorithm: wire.Ed25519, KeyID: "observer", KeyEpoch: 63,
		Audience: filler, DecisionClass: filler, Domain: filler, EvidenceType: filler, Issuer: filler, Subject: filler, VerifierVersion: filler,
	}
}

func application(slot wire.Slot, decision string) *wire.Application {
	return &wire.Application{Episode: slot.Episode, Visit: slot.Visit, Transitions: []wire.Transition{{
		Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Decision: decision, Reason: "ok",
		Belief: "0", Disbelief: "0", Uncertainty: "1", R: "0", S: "0", RAfter: "0", SAfter: "0",
	}}}
}

func credit(episode string) *wire.Credit {
	return &wire.Credit{Episode: episode, Role: Role, Evidence: wire.Evidence{R: "1", S: "0"}}
}

// requests binds the next slot to a payload, and admits its request.
func (l *testLog) requests(payload []byte) wire.Slot {
	l.t.Helper()
	slot := Slot(l.next)
	l.write(binding(Series, l.next, "call", payload))
	require.NoError(l.t, l.Apply(l.record(request(slot, payload), payload)))
	l.next++
	return slot
}

func (l *testLog) visits(f Facts, seen wire.Observation, decision string) wire.Slot {
	l.t.Helper()
	slot := l.requests(Payload([]byte("{}"), f))
	l.write(receipt(slot, seen))
	l.write(application(slot, decision))
	return slot
}

func (l *testLog) defers(f Facts) wire.Slot {
	l.t.Helper()
	return l.visits(f, risky, gate.Defer)
}

func (l *testLog) says(approver string, verdict wire.Verdict, slot wire.Slot) wire.Slot {
	l.t.Helper()
	l.write(&wire.Approval{
		Schema: wire.KindApproval.Prefix(), Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Verdict: verdict, KeyID: approver, KeyEpoch: 63,
		Algorithm: wire.Ed25519, PayloadDigest: wire.Sum(nil), Approver: filler, Audience: filler, Subject: filler,
	})
	if verdict == wire.Approve {
		l.write(credit(slot.Episode))
	}
	return slot
}

func (l *testLog) approves(f Facts) wire.Slot {
	l.t.Helper()
	return l.says("ann", wire.Approve, l.defers(f))
}

func (l *testLog) denies(f Facts) wire.Slot {
	l.t.Helper()
	return l.says("ann", wire.Deny, l.defers(f))
}

func (l *testLog) claims(slot wire.Slot, sink string) wire.Slot {
	l.t.Helper()
	l.write(&wire.Intent{Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Sink: sink})
	return slot
}

// opens has a call run unasked, and leaves it without a result.
func (l *testLog) opens(f Facts) wire.Slot {
	l.t.Helper()
	return l.claims(l.visits(f, clean, gate.Execute), "mcp server")
}

func (l *testLog) ends(slot wire.Slot, ending wire.Ending) {
	l.t.Helper()
	l.write(&wire.Result{Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Ending: ending})
}

// earns has a call approved and run.
func (l *testLog) earns(approver string, f Facts) {
	l.t.Helper()
	l.ends(l.claims(l.says(approver, wire.Approve, l.defers(f)), "mcp server"), wire.Done)
}

// stateOf returns how far the call in a slot has come, or gone if the index no longer has it.
func (l *testLog) stateOf(slot wire.Slot) State {
	if c := l.Calls[slot]; c != nil {
		return c.State
	}
	return gone
}

const gone State = -1

// trust lists what has been earned, as "tool in place: approvals".
func (l *testLog) trust() (all []string) {
	for _, s := range l.Standings() {
		all = append(all, fmt.Sprintf("%s in %s: %d", s.Tool, s.Place.Digest, s.Approvals()))
	}
	return all
}

// callOf returns the facts of a call of a tool on a file in /work, made in the place "here".
func callOf(tool, file string) Facts {
	return Facts{
		Tool: tool, Exact: tool + " " + file, Shape: tool + " a path", Names: [][]string{{"/work/" + file, file}},
		Place: Place{Digest: "here", Folders: []string{"/work"}},
	}
}

func (f Facts) in(place string) Facts {
	f.Place.Digest = place
	return f
}

// respelt is the same call, written in another way.
func (f Facts) respelt() Facts {
	f.Exact += ", respelt"
	return f
}

// leadingTo is a call that is written the same, and whose path has those names.
func (f Facts) leadingTo(names ...string) Facts {
	f.Names = [][]string{names}
	return f
}

var writeA, writeB, moveA = callOf("write", "a"), callOf("write", "b"), callOf("move", "a")
