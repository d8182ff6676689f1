package service

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// submit gives the store a message that has no payload, without the service.
func (r *running) submit(key *wire.PrivateKey, message wire.Signable) {
	r.t.Helper()
	require.NoError(r.t, target.Submit(r.t.Context(), r.store, target.Sign(key, message), nil))
}

func TestAClaimAndItsEndingGoToTheSlotThatTheyName(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.Roles, r.Agents["b"], r.Agents["c"] = []string{"a", "b", "c"}, target.NewKey(wire.Ed25519), target.NewKey(wire.Ed25519)
		r.submit(r.Root, r.Grants(2))
		positions := r.Compliant("e", 11, 0)
		require.NoError(t, r.Run(t.Context(), r.store, positions))
		for _, c := range []struct {
			position      int
			route, ending string
		}{{31, "report", "failed"}, {5, "resolve", "done"}, {24, "report", "done"}, {0, "resolve", "failed"}} {
			p := positions[c.position]
			query, slot := fmt.Sprintf("?visit=%d&role=%s", p.Visit, p.Role), fmt.Sprintf(`"visit":%d,"role":%q`, p.Visit, p.Role)
			r.expect("POST /v1/episodes/e/claim"+query+"&operation=add&executor=x&resource="+p.Role, adminToken, p.Payload, 200, slot)
			for range 3 {
				r.expect("POST /v1/episodes/e/"+c.route+query+"&ending="+c.ending, adminToken, nil, 200, `{"ending":"`+c.ending+`"}`)
			}
			dispatched := fmt.Sprintf(`{%s,"sink":"x","state":%q,"enforced":true,"resolved":%t}`, slot, c.ending, c.route == "resolve")
			r.expect("GET /v1/episodes/e", executorToken, nil, 200, dispatched)
		}
	})
}

func TestAClaimThatNearlyMatchesIsRefusedAndTakesNothing(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		for _, c := range [][3]string{
			{"/e/", "/E/", "not_admitted"}, {"visit=0", "visit=-1", "not_admitted"}, {"visit=0", "visit=256", "not_admitted"},
			{"role=a", "role=A", "not_admitted"}, {"role=a", "role=a+", "not_admitted"}, {"role=a", "role=", "not_admitted"},
			{"=add", "=Add", "command_mismatch"}, {"=add", "=", "command_mismatch"}, {"resource=a", "resource=", "command_mismatch"},
			{"resource=a", "resource=a/", "command_mismatch"}, {"add&resource=a", "a&resource=add", "command_mismatch"},
		} {
			r.expect(strings.Replace(claim, c[0], c[1], 1), executorToken, p.Payload, 409, `"code":"`+c[2]+`"`)
		}
		for _, visit := range []string{"", "0x0", "0.0", "0x", "0_0", "0+", "18446744073709551616"} {
			r.expect(strings.Replace(claim, "visit=0", "visit="+visit, 1), executorToken, p.Payload, 400, "whole number")
		}
		r.expect(strings.TrimSuffix(claim, "x"), executorToken, p.Payload, 400, "")
		r.expect(claim+"&executor=x", executorToken, p.Payload, 400, "once")
		for _, payload := range [][]byte{nil, p.Payload[1:], body(p.Payload, "\n", nil), body(p.Payload, "\r\n", []byte("x")), body(nil, " ", p.Payload)} {
			r.expect(claim, executorToken, payload, 409, `"code":"command_mismatch"`)
		}
		r.expect(claim, executorToken, p.Payload, 200, "execute")
	})
}

func TestAnEndingIsGivenOnceAndExactly(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.expect(claim, executorToken, p.Payload, 200, "execute")
		for _, request := range []string{report, resolve} {
			for _, ending := range []string{"", "Done", "FAILED", "done+", "fail", "indeterminate", "done&ending=done", "done&visit=0", "done&role=a"} {
				r.expect(request+ending, adminToken, nil, 400, "")
			}
			for old, other := range map[string]string{"visit=0": "visit=1", "role=a": "role=b", "/e/": "/f/"} {
				r.expect(strings.Replace(request, old, other, 1)+"done", adminToken, nil, 409, `"code":"not_dispatched"`)
			}
		}
		for _, again := range []string{claim, claim + "y", claim} {
			r.expect(again, executorToken, p.Payload, 409, `"code":"indeterminate"`)
		}
		r.expect(report+"failed", executorToken, nil, 200, "failed")
		r.expect(claim, executorToken, p.Payload, 409, `"code":"duplicate"`)
	})
}

func TestEachRefusalOfAClaimIsAConflictWithItsCode(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		positions := r.Compliant("e", 2, 0)
		positions[0].Observation.RiskBelowThreshold = false
		payload, second := positions[0].Payload, strings.Replace(claim, "visit=0", "visit=1", 1)
		r.submit(r.Root, r.Plan(positions))
		r.expect(second, executorToken, payload, 409, `"code":"not_admitted"`)
		require.NoError(t, r.Deliver(t.Context(), r.store, positions[1]))
		r.expect(second, executorToken, payload, 409, `"code":"undecided"`)
		require.NoError(t, r.Deliver(t.Context(), r.store, positions[0]))
		r.expect(claim, executorToken, payload, 409, `"code":"not_permitted"`)
		r.expect(claim, adminToken, payload, 409, `"reason":"residual_risk"`)
		revocation := r.Grants(2)
		revocation.Agents[0].Enabled = false
		r.submit(r.Root, revocation)
		r.expect(second, executorToken, payload, 409, `"code":"revoked"`)
		r.submit(r.Root, r.Grants(3))
		r.expect("POST /v1/episodes/e/close", adminToken, nil, 200, `"closed":true`)
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"dispatches":[]`)
		r.expect(second, executorToken, payload, 200, `"r":"1","r_after":"2"`)
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"state":"indeterminate"`)
		require.Contains(t, r.published(), `{"intent":`)
		require.Empty(t, r.logged("ERROR"))
	})
}

func TestAClaimInShadowSaysThatItIsNotEnforced(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		positions := r.Compliant("e", 1, 3)
		plan := r.Plan(positions)
		plan.Shadow = new(true)
		r.submit(r.Root, plan)
		require.NoError(t, r.Deliver(t.Context(), r.store, positions...))
		r.expect(claim, executorToken, positions[0].Payload, 200, `"enforced":false,"transition":{"belief":"0","ceiling":0,"decision":"block"`)
	})
}

func TestABodyThatLooksLikeAFormIsStillThePayload(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		p.Payload = []byte("visit=1&role=b&executor=y")
		r.decide(p)
		const form = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s"
		require.Equal(t, 200, r.connect().send(form, claim, executorToken, len(p.Payload), p.Payload).status())
		require.Equal(t, 200, r.connect().send(form, report+"done", executorToken, len("ending=failed"), "ending=failed").status())
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"sink":"x","state":"done"`)
	})
}

func TestAClaimOfUnknownLengthIsReadToItsEnd(t *testing.T) {
	for _, size := range []int{0, 1, smallBody - 1, smallBody, smallBody + 1} {
		serve(t, Options{}, func(t *testing.T, r *running) {
			p := r.Compliant("e", 1, 0)[0]
			p.Payload = bytes.Repeat([]byte("0123456"), size)[:size]
			r.decide(p)
			status, text := r.do(claim, executorToken, chunked(body(p.Payload, "x", nil)))
			require.Equal(t, 409, status, text)
			status, text = r.do(claim, executorToken, chunked(p.Payload))
			require.Equal(t, 200, status, text)
			r.expectQueued(0)
		})
	}
}

func TestAClaimMayHave16MiBAndNoMore(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		const head = "%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
		for size, want := range map[int]int{16 << 20: 100, 16<<20 + 1: 413} {
			c := r.connect().send(head, claim, executorToken, size)
			require.Equal(t, want, c.status())
			c.Close()
		}
		status, text := r.do(claim, executorToken, chunked(make([]byte, 16<<20+1)))
		require.Equal(t, 413, status, text)
		r.expectQueued(0)
	})
}
