package oracle

import "testing"

func command(s Slot, edits ...func(*Command)) Command {
	return edited(Command{Slot: s, Operation: "add", Resource: "counter", PayloadDigest: "payload", Sink: "sink"}, edits...)
}

func transactional(c *Command) { c.Transactional = true }

func (w *world) refuses(refusal string, cmd Command) {
	w.t.Helper()
	equal(w.t, "verdict", w.Dispatch(cmd), Verdict{Refusal: refusal})
	w.changed(false)
}

func (w *world) permits(cmd Command, retry bool) {
	w.t.Helper()
	equal(w.t, "verdict", w.Dispatch(cmd), Verdict{Retry: retry})
	w.changed(!retry)
}

func TestDispatchOrder(t *testing.T) {
	w := provisioned(t)
	second := Slot{"e", 1, "a"}
	w.refuses("not_admitted", command(Slot{"unknown", 0, "a"}))
	w.refuses("not_admitted", command(first))
	w.exchange(second, Observation{Compliant: true})
	w.refuses("command_mismatch", command(second, func(c *Command) { c.Operation = "other" }))
	w.refuses("command_mismatch", command(second, func(c *Command) { c.Resource = "other" }))
	w.refuses("command_mismatch", command(second, func(c *Command) { c.PayloadDigest = "other" }))
	w.refuses("undecided", command(second))
	w.exchange(first, good)
	w.seal("e")
	w.regrant(disableAgent)
	w.refuses("not_permitted", command(second))
	w.refuses("revoked", command(first))
	equal(t, "no intent", w.Resolve(first, "done"), ErrNoIntent)
	w.regrant()
	w.permits(command(first), false)
	w.regrant(disableAgent)
	w.refuses("indeterminate", command(first))
	equal(t, "an unknown ending is refused", w.Resolve(first, "maybe") != nil, true)
	must(t, w.Resolve(first, "failed"))
	w.changed(true)
	equal(t, "final", w.Finish(first, "done"), ErrFinal)
	w.refuses("duplicate", command(first))
	equal(t, "execution", w.Execution(first), Execution{Intent: true, Sink: "sink", Enforced: true, Ending: "failed", Resolved: true})
}

func TestTransactionalSinkIsAskedAgain(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, good)
	w.permits(command(first, transactional), false)
	w.refuses("indeterminate", command(first, transactional, func(c *Command) { c.Sink = "other" }))
	w.regrant(disableObserver)
	w.refuses("revoked", command(first, transactional))
	w.regrant()
	w.permits(command(first, transactional), true)
	must(t, w.Finish(first, "done"))
	w.changed(true)
	w.refuses("duplicate", command(first, transactional))
}

func TestAnExternalClaimIsNotResumedByATransactionalSinkOfItsName(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, good)
	w.permits(command(first), false)
	w.refuses("indeterminate", command(first, transactional))
}

func TestDispatchNeedsTheVeryKeys(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, good)
	for _, edit := range []func(*Grants){
		rotateAgent, rotateObserver,
		func(g *Grants) { g.Agents[0].Agent = "other" },
		func(g *Grants) { g.Observers[0].Issuer = "other" },
		func(g *Grants) { g.Agents[0].Operations = nil },
		func(g *Grants) { g.Observers[0].EvidenceTypes = nil },
	} {
		w.regrant(edit)
		w.refuses("revoked", command(first))
	}
	w.regrant(func(g *Grants) { g.Agents[0].KeyID, g.Observers[0].KeyEpoch = "renamed", 9 })
	w.permits(command(first), false)
}

func TestShadowDispatchesAnyDecision(t *testing.T) {
	w := provisioned(t, func(p *Plan) { p.Shadow = new(true) })
	w.exchange(Slot{"e", 1, "a"}, good)
	w.refuses("undecided", command(Slot{"e", 1, "a"}))
	w.exchange(first, bad)
	w.permits(command(first), false)
	equal(t, "execution", w.Execution(first), Execution{Intent: true, Sink: "sink"})
}
