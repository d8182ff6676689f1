package oracle

import "testing"

func standing(t *testing.T) *world {
	t.Helper()
	w := provisioned(t)
	w.want("installed", w.SubmitSeries(series(2), byRoot))
	return w
}

func (w *world) bind(want string, number int64, visit int, role string, edits ...func(*Binding)) {
	w.t.Helper()
	w.want(want, w.SubmitBinding(binding(number, visit, role, edits...), byIngress))
}

func TestSeriesVersions(t *testing.T) {
	w := standing(t)
	windowed := func(s *Series) { s.Controller.Window = 7 }
	w.want("malformed", w.SubmitSeries(series(3, func(s *Series) { s.EpisodeVisits = 65 }), byRoot))
	w.want("bad_signature", w.SubmitSeries(series(3), byIngress))
	w.want("duplicate", w.SubmitSeries(series(2), byRoot))
	w.want("stale_version", w.SubmitSeries(series(1), byRoot))
	w.want("stale_version", w.SubmitSeries(series(2, windowed), byRoot))
	w.want("plan_frozen", w.SubmitSeries(series(3, windowed), byRoot))
	w.want("plan_frozen", w.SubmitSeries(series(3, func(s *Series) { s.Roles = []string{"b", "a"} }), byRoot))
	for _, earn := range []string{"approved", "compliant"} {
		w.want("plan_frozen", w.SubmitSeries(series(3, func(s *Series) { s.Controller.Earn = earn }), byRoot))
	}

	w.bind("installed", 0, 0, "a")
	newer := series(3, func(s *Series) { s.IngressKey, s.Domain, s.EpisodeVisits = "next", "other", 3 })
	w.want("installed", w.SubmitSeries(newer, byRoot))
	w.bind("bad_signature", 0, 1, "a")
	byNext := Envelope{SignedBy: "next"}
	w.want("context_mismatch", w.SubmitBinding(binding(0, 2, "a"), byNext))
	w.want("admitted", w.SubmitRequest(request(Slot{"s#0", 0, "a"}), byAgent))
	w.seal("s#0")
	w.want("installed", w.SubmitBinding(binding(1, 2, "a"), byNext))
	w.want("context_mismatch", w.SubmitRequest(request(Slot{"s#1", 2, "a"}), byAgent))
}

func TestOnlyThePolicyIsKeptWithAStandingPlan(t *testing.T) {
	for sent, kept := range map[string]string{"policy": "policy", "other": "", "": ""} {
		w := provisioned(t)
		w.want("installed", w.SubmitSeries(series(1), Envelope{SignedBy: "root", PayloadDigest: sent}))
		w.logEndsWith(Record{Kind: "series", PayloadDigest: kept})
	}
}

func TestBindingOrder(t *testing.T) {
	w := standing(t)
	elsewhere := func(b *Binding) { b.Audience = "other" }
	w.want("installed", w.SubmitPlan(plan(func(p *Plan) { p.Episode = "s#7" }), byRoot))
	w.seal("s#7")
	w.want("too_large", w.SubmitBinding(binding(-1, 0, "a"), Envelope{TooLarge: true}))
	w.bind("malformed", -1, 0, "a")
	w.want("unknown_key", w.SubmitBinding(binding(0, 0, "a", func(b *Binding) { b.Series = "x" }), Envelope{}))
	w.want("bad_signature", w.SubmitBinding(binding(7, 0, "a", elsewhere), byRoot))
	w.bind("context_mismatch", 7, 0, "a", elsewhere)
	w.bind("plan_frozen", 7, 9, "a")
	w.bind("unknown_episode", 8, 9, "a")
	w.bind("unknown_episode", 1, 9, "a")
	w.bind("context_mismatch", 0, 9, "a")
	w.want("unknown_episode", w.SubmitRequest(request(Slot{"s#0", 0, "a"}), byAgent))
	w.bind("installed", 0, 0, "a")
	w.bind("predecessor_open", 1, 9, "a")
	w.want("unbound_slot", w.SubmitRequest(request(Slot{"s#0", 0, "b"}), byAgent))
	w.want("unbound_slot", w.SubmitReceipt(receipt(Slot{"s#0", 0, "b"}, good), byObserver))
	w.want("plan_frozen", w.SubmitPlan(plan(func(p *Plan) { p.Episode = "s#0" }), byRoot))
	w.seal("s#0")
	w.bind("duplicate", 0, 0, "a")
	w.bind("conflicting_duplicate", 0, 0, "a", func(b *Binding) { b.RequestedAutonomy = 1 })
	w.bind("episode_closed", 0, 0, "b")
	w.bind("context_mismatch", 1, 0, "x")
	w.bind("installed", 1, 0, "a")
}

func TestSeriesHandsOnItsLedger(t *testing.T) {
	w := standing(t)
	for visit := range 2 {
		for _, role := range []string{"a", "b"} {
			w.bind("installed", 0, visit, role)
			w.exchange(Slot{"s#0", visit, role}, good)
		}
	}
	w.bind("installed", 1, 0, "a")
	w.exchange(Slot{"s#1", 0, "a"}, bad)
	w.seal("s#1")
	equal(t, "closed early", w.status("s#1"), Status{
		Closed: true, Requests: 1, Receipts: 1, Missing: []string{"b"},
		Ledger: map[string]Evidence{"a": {"2", "0"}, "b": {"2", "0"}}, Transitions: []Transition{},
	})
	carried := map[string]Evidence{"a": {"2", "1"}, "b": {"2", "0"}}
	w.bind("installed", 2, 0, "a")
	equal(t, "carried", w.status("s#2").Ledger, carried)
	w.seal("s#2")
	w.bind("installed", 3, 0, "a")
	equal(t, "carried only once", w.status("s#3").Ledger, carried)
}
