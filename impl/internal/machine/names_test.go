package machine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
)

// lookalikes lists texts that would pass for this one if they were read as patterns, paths, lists or escapes, in part or in any case.
func lookalikes(text string) []string {
	texts := []string{"*", "**", ".*", "%", "all", "any", "?" + text[1:], "." + text[1:], fmt.Sprintf("%%%x%s", text[0], text[1:])}
	for _, form := range []string{"%s*", "%s/", "%s/*", "%s/.", "./%s", "/%s", "x/../%s", " %s", "%s ", `"%s"`, "%s,x", "x,%s", "%s|x", "%s.", "%s.x", "%s#0", "%s@x", "%s?x"} {
		texts = append(texts, fmt.Sprintf(form, text))
	}
	texts = append(texts, text+"0", text+"-x", text+"_x", text+"/x", text+"/../x", "x."+text, strings.ToUpper(text), text[1:], text[:len(text)-1])
	return slices.DeleteFunc(texts, func(other string) bool { return other == text || other == "" })
}

func listsOf(a *wire.AgentGrant, o *wire.ObserverGrant, p *wire.ApproverGrant) []*[]string {
	return []*[]string{
		&a.Subjects, &a.Roles, &a.Audiences, &a.Operations, &a.Resources,
		&o.Subjects, &o.Roles, &o.Audiences, &o.EvidenceTypes, &p.Subjects, &p.Roles, &p.Audiences,
	}
}

func TestAGrantCoversOnlyTheVeryTextsThatItLists(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	b.positions = b.world.Compliant("withheld", 1, 3)
	b.install(b.world.Plan(b.positions))
	b.deliverAll()
	p := b.positions[0]
	b.judge(p, wire.Approve, "accepted")
	request, receipt := b.request(p), b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload)
	approval := b.prepare(approver(), b.world.Approval(p, wire.Approve), nil)
	signers := slices.Concat(slices.Repeat([]*machine.Input{request}, 5), slices.Repeat([]*machine.Input{receipt}, 4), slices.Repeat([]*machine.Input{approval}, 3))
	for i, in := range signers {
		for _, others := range []func(string) []string{lookalikes, func(string) []string { return nil }} {
			b.regrant(func(g *wire.Grants) {
				list := listsOf(&g.Agents[0], &g.Observers[0], &g.Approvers[0])[i]
				*list = others((*list)[0])
			})
			b.submit(in, "out_of_scope")
			_, err := b.Permit(orderOf(p))
			require.ErrorContains(t, err, "revoked: ", i)
		}
	}
}

func TestAMessageOrAnOrderMustHaveTheVeryTextsOfItsPlanAndKey(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(g *wire.Grants) {
		for _, list := range listsOf(&g.Agents[0], &g.Observers[0], &g.Approvers[0]) {
			*list = slices.Concat(*list, lookalikes((*list)[0]))
		}
	})
	b.deliverAll()
	p := b.positions[0]
	request, receipt, approval, order := b.world.Request(p), b.world.Receipt(p), b.world.Approval(p, wire.Deny), orderOf(p)
	vary := func(try func(), fields ...*string) {
		for _, field := range fields {
			own := *field
			for _, *field = range lookalikes(own) {
				try()
			}
			*field = own
		}
	}
	for _, c := range []struct {
		key                  *wire.PrivateKey
		body                 wire.Signable
		keyID, name, episode *string
		planned              []*string
	}{
		{b.world.Agents["a"], request, &request.KeyID, &request.Agent, &request.Episode,
			[]*string{&request.Subject, &request.Domain, &request.Audience, &request.Role, &request.Operation, &request.Resource}},
		{b.world.Observer, receipt, &receipt.KeyID, &receipt.Issuer, &receipt.Episode,
			[]*string{&receipt.DecisionClass, &receipt.EvidenceType, &receipt.VerifierVersion}},
		{approver(), approval, &approval.KeyID, &approval.Approver, &approval.Episode, []*string{&approval.Subject}},
	} {
		answered := func(want string) func() { return func() { b.submit(b.prepare(c.key, c.body, p.Payload), want) } }
		vary(answered("unknown_key"), c.keyID)
		vary(answered("key_mismatch"), c.name)
		vary(answered("unknown_episode"), c.episode)
		vary(answered("context_mismatch"), c.planned...)
	}
	refused := func(code string) func() {
		return func() {
			_, err := b.Intend(order)
			require.ErrorContains(t, err, code+": ", "%+v", order)
		}
	}
	vary(refused("not_admitted"), &order.Episode, &order.Role)
	vary(refused("command_mismatch"), &order.Operation, &order.Resource)
	order.Transactional = true
	_, err := b.Intend(order)
	require.NoError(t, err)
	vary(refused("indeterminate"), &order.Sink)
}

func TestAnEpisodesNumberHasOneSpelling(t *testing.T) {
	b := newBench(t, roomy)
	b.install(b.world.Series("s", 1))
	b.open(0, 1)
	for _, name := range []string{"s#00", "s#+0", "s#-0", "s#0x0", "s# 0", "s#", "s", "s#01", "s#+1"} {
		positions := b.world.Compliant(name, 1, 3)
		b.submit(b.request(positions[0]), "unknown_episode")
		b.install(b.world.Plan(positions))
	}
	b.deliverAll()
	b.open(1, 1)
	require.Equal(t, "[{1 0} {1 0}]", b.evidence("s#1"))
}

func TestTextsThatRunTogetherAlikeStillDiffer(t *testing.T) {
	b := newBench(t, roomy)
	for i, between := range []string{"", ",", " ", "/", "|", ";", `","`} {
		name := fmt.Sprint("s", i)
		first, second := []string{"a" + between + "b", "c"}, []string{"a", "b" + between + "c"}
		series := b.world.Series(name, 1)
		series.Roles = first
		b.install(series)
		series.Version, series.Roles = 2, second
		b.submit(b.prepare(b.world.Root, series, nil), "plan_frozen")

		binding := b.world.Binding(name, 0, b.positions[0])
		binding.Role, binding.Operation, binding.Resource = "c", first[0], first[1]
		b.submit(b.prepare(b.world.Ingress, binding, nil), "installed")
		binding.Operation, binding.Resource = second[0], second[1]
		b.submit(b.prepare(b.world.Ingress, binding, nil), "conflicting_duplicate")
	}
}

func TestAControllerIsFrozenAsItWasWritten(t *testing.T) {
	b := newBench(t, roomy)
	spellings := []wire.Controller{
		{}, {Earn: "compliant"}, {PriorWeight: "2"}, {PriorWeight: "2/1"}, {Window: new(1)}, {Window: new(257)},
		{Beta: strings.Fields("0 1/5 9/20 7/10")}, {Beta: strings.Fields("0 1/5 9/20 14/20")}, {Nu: strings.Fields("1 4/5 1/2 1/4")},
	}
	for i, installed := range spellings {
		series := b.world.Series(fmt.Sprint("s", i), 1)
		series.Controller, series.Controller.Rule = installed, "tac"
		b.install(series)
		for j, offered := range spellings {
			series.Version++
			series.Controller, series.Controller.Rule = offered, "tac"
			b.submit(b.prepare(b.world.Root, series, nil), map[bool]string{true: "installed", false: "plan_frozen"}[i == j])
		}
	}
}

func TestEachEpisodeOfASeriesKeepsEveryTermOfItsVersion(t *testing.T) {
	b := newBench(t, 0)
	versions := []string{"1", "2", "3"}
	b.regrant(func(g *wire.Grants) {
		g.Observers[0].Subjects, g.Observers[0].EvidenceTypes, g.Agents[0].Subjects = versions, versions, versions
	})
	for number, v := range versions {
		s := b.world.Series("s", 1)
		s.Version, s.Roles, s.PolicyDigest = int64(number+1), []string{"a"}, wire.Sum([]byte(v))
		s.Subject, s.Domain, s.DecisionClass, s.EvidenceType, s.VerifierVersion = v, v, v, v, v
		b.install(s)
		p := b.world.Compliant(wire.EpisodeName("s", int64(number)), 1, 0)[0]
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", int64(number), p), nil), "installed")
		q, r := b.world.Request(p), b.world.Receipt(p)
		q.Subject, q.Domain, q.PolicyDigest = v, v, s.PolicyDigest
		r.Subject, r.Domain, r.PolicyDigest, r.DecisionClass, r.EvidenceType, r.VerifierVersion = v, v, s.PolicyDigest, v, v, v
		b.submit(b.prepare(b.world.Agents["a"], q, p.Payload), "admitted")
		b.submit(b.prepare(b.world.Observer, r, p.Payload), "accepted")
	}
	for granted, v := range versions {
		b.regrant(func(g *wire.Grants) {
			g.Observers[0].Subjects, g.Observers[0].EvidenceTypes, g.Agents[0].Subjects = []string{v}, []string{v}, []string{v}
		})
		for number := range versions {
			_, err := b.Permit(orderOf(b.world.Compliant(fmt.Sprint("s#", number), 1, 0)[0]))
			require.Equal(t, number == granted, err == nil, "episode %d under the grants of version %s: %v", number, v, err)
		}
	}
}

func TestAGrantCoversNoTextThatResemblesOrExtendsItsOwn(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	p := b.positions[0]
	q, r, a := b.world.Request(p), b.world.Receipt(p), b.world.Approval(p, wire.Approve)
	for _, c := range []struct {
		key    *wire.PrivateKey
		body   wire.Signable
		fields []*string
	}{
		{b.world.Agents["a"], q, []*string{&q.Subject, &q.Role, &q.Audience, &q.Operation, &q.Resource}},
		{b.world.Observer, r, []*string{&r.Subject, &r.Role, &r.Audience, &r.EvidenceType}},
		{approver(), a, []*string{&a.Subject, &a.Role, &a.Audience}},
	} {
		for _, field := range c.fields {
			own := *field
			for _, *field = range lookalikes(own) {
				b.submit(b.prepare(c.key, c.body, p.Payload), "out_of_scope")
			}
			*field = own
		}
	}
}

func TestDroppingAResourceRevokesItThoughOneLikeItStays(t *testing.T) {
	b := newBench(t, roomy)
	for i, resource := range append(lookalikes("a"), "a:x", `a\x`) {
		b.regrant(func(g *wire.Grants) { g.Agents[0].Resources = []string{"a", resource} })
		b.positions = b.world.Compliant(fmt.Sprint(i), 1, 0)
		p, plan := b.positions[0], b.world.Plan(b.positions)
		proposal, request, order := plan.Visits[0]["a"], b.world.Request(p), orderOf(p)
		proposal.Resource, request.Resource, order.Resource = resource, resource, resource
		plan.Visits[0]["a"] = proposal
		b.install(plan)
		b.submit(b.prepare(b.world.Agents["a"], request, p.Payload), "admitted")
		b.submit(b.receipt(p), "accepted")
		b.deliver(1)
		b.claim(order, "")
		b.regrant(func(*wire.Grants) {})
		b.claim(order, machine.Revoked)
	}
}

func TestProvisioningMustNameTheVeryAudienceOfItsStore(t *testing.T) {
	b := newBench(t, roomy)
	b.install(b.world.Series("s", 1))
	for _, b.world.Audience = range lookalikes(b.world.Audience) {
		for _, body := range []wire.Signable{b.world.Grants(2), b.world.Plan(b.world.Compliant("new", 1, 0)), b.world.Series("t", 1)} {
			b.submit(b.prepare(b.world.Root, body, nil), "context_mismatch")
		}
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 0, b.positions[0]), nil), "context_mismatch")
	}
}
