package service

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// request gives a route the name e, and a query that suits every route.
func (r route) request(ending string) string {
	path := strings.NewReplacer("{episode}", "e", "{series}", "e").Replace(r.pattern)
	return r.method + " " + path + "?visit=0&role=a&operation=add&resource=a&executor=x&ending=" + ending
}

// decideIn decides the one position of the episode e, in shadow or not.
func (r *running) decideIn(shadow bool) target.Position {
	positions := r.Compliant("e", 1, 0)
	plan := r.Plan(positions)
	plan.Shadow = &shadow
	r.submit(r.Root, plan)
	require.NoError(r.t, r.Deliver(r.t.Context(), r.store, positions...))
	return positions[0]
}

func TestNoStateOfTheStoreAndNoKindOfConnectionStandsInForAToken(t *testing.T) {
	for _, shadow := range []bool{false, true} {
		prepare(t, 0, func(t *testing.T, r *running) {
			v := storetest.Must(newService(r.store, Options{}))
			defer v.dispatcher.Close()
			ctx := context.WithValue(v.strangers.arrive(t.Context(), new(net.TCPConn)), http.LocalAddrContextKey, &net.UnixAddr{Net: "unix"})
			var p target.Position
			for state, enter := range []func(){
				func() {}, r.grant, func() { p = r.decideIn(shadow) },
				func() { storetest.Must(v.dispatcher.Claim(ctx, p.Command(), "x")) },
				func() { require.NoError(t, r.store.CloseEpisode(ctx, "e")) },
				func() { r.write("archive.jsonl.withheld", "a reason\n") },
			} {
				enter()
				for _, route := range routes {
					for _, token := range []string{"", executorToken}[:route.access] {
						for _, ending := range []string{"done", "failed"} {
							method, path, _ := strings.Cut(route.request(ending), " ")
							q, answer := httptest.NewRequestWithContext(ctx, method, path+"&access_token="+adminToken, nil), httptest.NewRecorder()
							q.RemoteAddr, q.TLS = "127.0.0.1:1", &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{{}}}}
							if token != "" {
								q.Header.Set("Authorization", "Bearer "+token)
							}
							v.ServeHTTP(answer, q)
							require.Equal(t, 401, answer.Code, "%s %s in state %d", method, path, state)
						}
					}
				}
			}
		})
	}
}

// The log is searched at the end of this test, as of every other.
func TestNoSecretIsLoggedWhereverItIsPutAndWhateverFails(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.decideIn(false)
		request, _ := r.Pair(p)
		send := func(request, authorization string, text []byte) *client {
			const format = "%s&access_token=%s HTTP/1.1\r\nHost: x\r\nAuthorization: %s\r\nCookie: %[2]s\r\nUser-Agent: %[2]s\r\nContent-Length: %[4]d\r\n\r\n%s"
			return r.connect().send(format, request, adminToken, authorization, len(text), text)
		}
		for _, authorization := range []string{adminToken, adminToken + " Bearer", "Basic " + adminToken, "Bearer" + adminToken, "Bearer  " + executorToken} {
			require.Equal(t, 401, send(claim, authorization, p.Payload).status())
		}
		for _, part := range []*fault{new(fault), &r.archive.writing, &r.database.fault} {
			part.set(errFault)
			for _, route := range append([]route{{method: "GET", pattern: "/" + adminToken}, {method: "PUT", pattern: "/healthz"}}, routes...) {
				for _, text := range [][]byte{[]byte("secret"), body(request, "\n", []byte("secret")), body(p.Payload, "\n", request)} {
					send(route.request("done"), "Bearer "+adminToken, text).status()
				}
			}
			part.set(nil)
		}
		r.database.once(func() { panic("a bug") })
		send("GET /v1/episodes?limit=1", "Bearer "+adminToken, p.Payload).Close()
		require.Contains(t, r.log.String(), "a bug")
	})
}

func TestOnlyItsEndingEndsAClaimWhateverThePlanAndWheneverTheEpisodeIsClosed(t *testing.T) {
	for bits := range 16 {
		serve(t, Options{}, func(_ *testing.T, r *running) {
			p, ending := r.decideIn(bits&1 > 0), []string{"done", "failed"}[bits>>1&1]
			if bits&4 > 0 {
				r.expect("POST /v1/episodes/e/close", adminToken, nil, 200, `"closed":true`)
			}
			r.expect(claim, executorToken, p.Payload, 200, "execute")
			for _, token := range []string{executorToken, adminToken} {
				r.expect(claim, token, p.Payload, 409, `"code":"indeterminate"`)
			}
			r.expect("POST /v1/episodes/e/close", adminToken, nil, 200, `"closed":true,"requests":1,"receipts":1,"indeterminate":1`)
			r.expect([]string{report, resolve}[bits>>3]+ending, adminToken, nil, 200, ending)
			r.expect("GET /v1/episodes/e", executorToken, nil, 200, fmt.Sprintf(`"state":%q`, ending))
		})
	}
}

func TestWithholdingHidesNoFailureOfTheArchiveAndStrangersDoNotLearnItsReason(t *testing.T) {
	prepare(t, 0, func(_ *testing.T, r *running) {
		r.start(Options{})
		r.write("archive.jsonl.withheld", "/a/private/path\n")
		for _, enter := range []func(){func() {}, r.grant, func() { r.decideIn(false) }} {
			enter()
			r.archive.writing.set(errFault)
			r.expect("GET /v1/checkpoint", executorToken, nil, 500, "could not answer")
			r.expect("GET /healthz", "", nil, 503, `bear out the store"}`)
			r.archive.writing.set(nil)
			r.expect("GET /healthz", "", nil, 503, `{"error":"the store gives out no claim (records may have been lost, so it waits for its operator)"}`)
		}
	})
}
