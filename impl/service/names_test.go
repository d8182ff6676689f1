package service

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// everyCharacter gives a name for each printable character, which it has at its start, inside and at its end.
func everyCharacter() (names []string) {
	for c := ' '; c <= '~'; c++ {
		names = append(names, fmt.Sprintf("%cx%cy%c", c, c, c))
	}
	return names
}

// spellings escapes a name as little as a path needs, and then byte by byte in each case.
func spellings(name string) []string {
	each := func(format string) string { return "%" + strings.ReplaceAll(fmt.Sprintf(format, name), " ", "%") }
	return []string{url.PathEscape(name), each("% X"), each("% x")}
}

func TestAnEpisodesNameMayHoldEveryPrintableCharacter(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		names := everyCharacter()
		r.plan(names...)
		for i, name := range names {
			for _, escaped := range spellings(name) {
				r.expect("GET /v1/episodes/"+escaped, executorToken, nil, 200, fmt.Sprintf(`{"episode":%q,`, name))
			}
			require.Equal(t, names[i+1:min(i+2, len(names))], r.page("?limit=1&after="+url.QueryEscape(name)))
		}
	})
}

func TestTheNameOfASeriesMayHoldEveryPrintableCharacter(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for _, name := range everyCharacter() {
			r.submit(r.Root, r.Series(name, 1))
			r.expect("GET /v1/series/"+url.PathEscape(name), executorToken, nil, 200, fmt.Sprintf(`"series":%q,`, name))
		}
	})
}

func TestEachRouteOfAnEpisodeActsOnItAndNotOnOneOfALikeName(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		names := []string{"a+b", "a b", "a%20b", "a%2Bb", "A+B", " a+b ", "a+b/", "v1/series/a", "claim", "{episode}"}
		for _, name := range names {
			require.NoError(t, r.Run(t.Context(), r.store, r.Compliant(name, 1, 0)))
		}
		for i, name := range names {
			at := func(request string) string { return strings.Replace(request, "/e/", "/"+url.PathEscape(name)+"/", 1) }
			r.expect(at(claim), executorToken, target.Add("a", 7), 200, fmt.Sprintf(`"episode":%q,"visit":0`, name))
			r.expect(at([]string{report, resolve}[i%2])+"done", adminToken, nil, 200, "done")
			r.expect(at("POST /v1/episodes/e/close"), adminToken, nil, 200, fmt.Sprintf(`{"episode":%q,"frontier":1,"closed":true`, name))
			for j, other := range names {
				status, err := r.store.Status(t.Context(), other)
				require.NoError(t, err)
				require.Equal(t, j <= i, status.Closed, other)
				require.Equal(t, j <= i, len(status.Dispatches) == 1, other)
				require.Zero(t, status.Indeterminate, other)
			}
		}
	})
}

func TestTheQueryOfAClaimIsDecodedOnceAndKeptWhole(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		const role, operation, resource, name = " R+%41&=; ", " O+%42&=; ", " /S/../+%43&=;/ ", " E+%44&=; "
		r.Roles, r.Agents[role] = []string{role}, r.Agents["a"]
		p := r.Compliant("e", 1, 0)[0]
		grants, plan, request := r.Grants(2), r.Plan([]target.Position{p}), r.Request(p)
		grants.Agents[0].Operations, grants.Agents[0].Resources = []string{operation}, []string{resource}
		request.Operation, request.Resource = operation, resource
		plan.Visits[0][role] = wire.Proposal{Agent: role, Operation: operation, Resource: resource, RequestedAutonomy: new(0), PayloadDigest: wire.Sum(p.Payload)}
		r.submit(r.Root, grants)
		r.submit(r.Root, plan)
		r.expect("POST /v1/requests", "", body(target.Sign(r.Agents[role], request), "\n", p.Payload), 200, "admitted")
		r.expect("POST /v1/receipts", "", body(target.Sign(r.Observer, r.Receipt(p)), "\n", p.Payload), 200, "accepted")

		query := url.Values{"visit": {"0"}, "role": {role}, "operation": {operation}, "resource": {resource}, "executor": {name}}
		r.expect("POST /v1/episodes/e/claim?"+query.Encode(), executorToken, p.Payload, 200, `"role":"`+role+`"`)
		r.expect("POST /v1/episodes/e/report?visit=0&ending=done&role="+url.QueryEscape(role), executorToken, nil, 200, "done")
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"sink":"`+name+`","state":"done"`)
	})
}

func TestAPathThatIsNearlyARouteIsNone(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		r.plan("e")
		for _, request := range []string{
			"GET /", "GET /healthz/", "GET /healthzz", "GET /HEALTHZ", "GET /health", "GET //healthz", "GET /x/../healthz", "GET /x/healthz",
			"GET /v1/grants/", "GET /v2/grants", "GET /v1/Episodes/e", "GET /v1/episodes/e/", "GET /x/v1/episodes/e", "GET /v1/series/s/x",
			"POST /v1/episodes/e/close/", "POST /v1/episodes/e/close/x", "POST /v1/episodes/e/Close", "POST /v1/episodes/e/x/close",
			"POST /v1/series/e/close", "POST /v1/checkpoints",
		} {
			r.expect(request, adminToken, nil, 404, "no such route")
		}
		r.expect("GET /v1/episodes/e", adminToken, nil, 200, `"closed":false`)
	})
}

func TestARouteTakesNoOtherMethod(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for allowed, paths := range map[string]string{
			"POST":      "/v1/plans /v1/series /v1/bindings /v1/approvals /v1/receipts /v1/episodes/e/claim /v1/episodes/e/report /v1/episodes/e/resolve /v1/episodes/e/close",
			"GET, HEAD": "/v1/series/s /v1/checkpoint /v1/episodes /v1/episodes/e /healthz /metrics /openapi.yaml",
		} {
			for path := range strings.FieldsSeq(paths) {
				for method := range strings.FieldsSeq("GET HEAD POST PUT DELETE PATCH OPTIONS") {
					if !strings.Contains(allowed, method) {
						r.expect(method+" "+path, adminToken, nil, 405, "")
						r.expectHeader("Allow", allowed)
					}
				}
			}
		}
	})
}
