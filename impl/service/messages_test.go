package service

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func TestEachRouteTakesItsOwnKindOfMessageAndNoOther(t *testing.T) { sendEachKind(t, "") }

func TestAStoreThatWithholdsTakesEachKindOfMessage(t *testing.T) { sendEachKind(t, "a reason\n") }

func sendEachKind(t *testing.T, withheld string) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		if withheld != "" {
			r.write("archive.jsonl.withheld", withheld)
		}
		p, approver, grants := r.Compliant("s#0", 1, 3)[0], target.NewKey(wire.Ed25519), r.Grants(2)
		p.Payload = nil
		grants.Approvers = []wire.ApproverGrant{{
			Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
			Subjects: []string{target.Subject}, Roles: r.Roles, Audiences: []string{r.Audience},
		}}
		request, receipt := r.Pair(p)
		messages := []struct {
			route, outcome string
			payload        bool
			envelope       []byte
		}{
			{"grants", "installed", false, target.Sign(r.Root, grants)},
			{"plans", "installed", false, target.Sign(r.Root, r.Plan(r.Compliant("e", 1, 0)))},
			{"series", "installed", true, target.Sign(r.Root, r.Series("s", 1))},
			{"bindings", "installed", false, target.Sign(r.Ingress, r.Binding("s", 0, p))},
			{"requests", "admitted", true, request},
			{"receipts", "accepted", true, receipt},
			{"approvals", "accepted", false, target.Sign(approver, r.Approval(p, wire.Approve))},
		}
		for _, m := range messages {
			for _, other := range messages {
				if other.route != m.route {
					r.expect("POST /v1/"+other.route, adminToken, m.envelope, 400, "the route takes the kind")
				}
			}
			route := "POST /v1/" + m.route
			if !m.payload {
				for _, end := range []string{"\n", "\r\n", "\n\n"} {
					r.expect(route, "", body(m.envelope, end, m.envelope), 400, "must be one line")
				}
			}
			for _, spoiled := range [][]byte{body(m.envelope, " \n", nil), body(m.envelope, "\r\r\n", nil), body(nil, " ", m.envelope), body(nil, "\n", m.envelope)} {
				r.expect(route, "", spoiled, 400, "malformed")
			}
			r.expect(route, "", m.envelope, 200, m.outcome)
			for _, end := range []string{"\n", "\r\n"} {
				r.expect(route, "a wrong token", body(m.envelope, end, nil), 200, `{"outcome":"duplicate"}`)
			}
		}
		for path, part := range map[string]string{"grants": `"approvers":[{`, "episodes/s%230": `"approvals":[{`, "series/s": "version", "episodes": "s#0"} {
			_, text := r.do("GET /v1/"+path, executorToken, nil)
			require.Contains(t, text, part)
			r.expect("GET /v1/"+path, adminToken, nil, 200, text)
		}
		require.NoError(t, r.store.Release(t.Context()))
		r.expect(strings.Replace(claim, "/e/", "/s%230/", 1), executorToken, nil, 200, `"enforced":true`)
	})
}

func TestAPayloadIsEveryByteAfterTheFirstLine(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for i, payload := range []string{"\n", "\r", "\r\n", " ", "\n\nx\r\n\r\n", "\rx\r", "\x00\xff", "\ufeffx"} {
			p := r.Compliant(fmt.Sprint(i), 1, 0)[0]
			p.Payload = []byte(payload)
			r.decide(p)
			request, _ := r.Pair(p)
			r.expect("POST /v1/requests", "", body(request, "\n", p.Payload), 200, "duplicate")
			r.expect("POST /v1/requests", "", body(request, "\n", []byte(payload+"\n")), 422, "payload_mismatch")
			r.expect(strings.Replace(claim, "/e/", "/"+p.Episode+"/", 1), executorToken, p.Payload, 200, "execute")
		}
	})
}

func TestThePolicyAfterAStandingPlanIsKept(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		policy, series := []byte(strings.Repeat("rule\n", 5000)), r.Series("s", 1)
		series.PolicyDigest = wire.Sum(policy)
		r.expect("POST /v1/series", "", body(target.Sign(r.Root, series), "\r\n", policy), 200, "installed")
		require.Greater(t, len(r.published()), len(policy))
	})
}

func TestAnEnvelopeHasItsOwnLimitWhereAPayloadMayFollow(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for route, kind := range map[string]string{"requests": "request", "receipts": "receipt", "series": "series"} {
			for size, status := range map[int]int{20000: 400, 20001: 413} {
				r.expect("POST /v1/"+route, "", fmt.Appendf(nil, "%-*s\r\nx", size, `{"`+kind+`":`), status, "rejected")
			}
		}
	})
}

func TestEveryOtherReasonIsUnprocessable(t *testing.T) {
	for _, reason := range []wire.Reason{
		wire.UnknownEpisode, wire.ContextMismatch, wire.UnboundSlot, wire.PayloadMismatch, wire.EpisodeClosed, wire.NoRequest,
		wire.RequestMismatch, wire.StaleVersion, wire.PlanFrozen, wire.PredecessorOpen, wire.NotApprovable,
	} {
		require.Equal(t, 422, statusOf(wire.Answer{Outcome: wire.Rejected, Reason: reason}), reason)
	}
}

func TestEachReadingShowsTheStoreAsItIsNow(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		var last int64
		for number := range int64(4) {
			series, name := r.Series("s", 1), wire.EpisodeName("s", number)
			series.Version = 10 + number
			r.submit(r.Root, r.Grants(20+number))
			r.submit(r.Root, series)
			p := r.Compliant(name, 1, 0)[0]
			r.submit(r.Ingress, r.Binding("s", number, p))
			path := fmt.Sprint("GET /v1/episodes/s%23", number)
			r.expect(path, executorToken, nil, 200, `"missing":["a"]`)
			require.NoError(t, r.Deliver(t.Context(), r.store, p))

			r.expect("GET /v1/grants", executorToken, nil, 200, fmt.Sprintf(`"version":%d,"grants"`, 20+number))
			r.expect("GET /v1/series/s", executorToken, nil, 200, fmt.Sprintf(`{"version":%d,"episodes":%d,`, series.Version, number+1))
			require.Len(t, r.page(""), int(number)+1)
			status, err := r.store.Status(t.Context(), name)
			require.NoError(t, err)
			want, err := json.Marshal(status)
			require.NoError(t, err)
			_, got := r.do(path, executorToken, nil)
			require.JSONEq(t, string(want), got)

			_, text := r.do("GET /v1/checkpoint", executorToken, nil)
			message, err := wire.Parse([]byte(strings.TrimSuffix(text, "\n")))
			require.NoError(t, err)
			checkpoint := message.Body.(*wire.Checkpoint)
			require.Greater(t, checkpoint.Sequence, last)
			require.Contains(t, r.published(), string(checkpoint.Head))
			last = checkpoint.Sequence
		}
	})
}

func TestWithoutALimitAllEpisodesAreListed(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		var names []string
		for i := range 1002 {
			names = append(names, fmt.Sprint(i))
		}
		r.plan(names...)
		require.Equal(t, names, r.page(""))
		r.expectHeader("Link", "")
		require.Equal(t, names[:1001], r.page("?limit=1001"))
		require.Equal(t, names[1000:], r.page("?after=999"))
		require.Equal(t, names[:10], r.page("?limit=010"))
		r.expectHeader("Link", `<?after=9&limit=010>; rel="next"`)
		for _, limit := range []string{"", "-1", "1x", "1.5", "0x1"} {
			r.expect("GET /v1/episodes?limit="+limit, executorToken, nil, 400, "limit")
		}
	})
}

func TestTheContentTypeOfAMessageChangesNothing(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		request, _ := r.Pair(p)
		text := body(request, "\n", p.Payload)
		for _, kind := range []string{
			"application/json", "application/json; charset=utf-8", "application/x-ndjson", "application/octet-stream",
			"application/x-www-form-urlencoded", "multipart/form-data; boundary=x", "text/plain; charset=utf-16",
		} {
			c := r.connect().send("POST /v1/requests HTTP/1.1\r\nHost: x\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", kind, len(text), text)
			require.Equal(t, 200, c.status(), kind)
		}
	})
}

func TestTheSameBytesAreJudgedByTheGrantsInForce(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.plan("e")
		request, receipt := r.Pair(p)
		for i, status := range []int{403, 200, 403, 200} {
			grants := r.Grants(int64(2 + i))
			if status == 403 {
				grants.Agents, grants.Observers = []wire.AgentGrant{}, []wire.ObserverGrant{}
			}
			r.submit(r.Root, grants)
			r.expect("GET /v1/grants", executorToken, nil, 200, fmt.Sprintf(`"version":%d,"grants":{`, grants.Version))
			r.expect("POST /v1/requests", "", body(request, "\n", p.Payload), status, "")
			r.expect("POST /v1/receipts", "", body(receipt, "\n", p.Payload), status, "")
		}
	})
}

func TestAQueryThatCannotBeReadWholeIsRefused(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		for _, request := range []string{"GET /v1/episodes?limit=1", claim, report + "done", resolve + "done"} {
			for _, pair := range []string{"&after=a;b", "&after=100%", "&role=b;"} {
				r.expect(request+pair, adminToken, p.Payload, 400, "the query is malformed: invalid")
			}
		}
	})
}
