package service

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATokenMustMatchToTheByte(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		for _, token := range []string{adminToken, executorToken} {
			last := len(token) - 1
			for _, near := range []string{strings.ToUpper(token), token[:last], token[:last] + "x", "x" + token[1:], token + "x", "x" + token, token + " x", "x " + token} {
				r.expect("GET /v1/grants", near, nil, 401, "")
			}
			r.expect("GET /v1/grants?token="+token+"&access_token="+token, "", nil, 401, "")
		}
	})
}

func TestATokenCountsOnlyForItsOwnRequest(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.plan("e")
		c := r.connect()
		for _, step := range []struct {
			authorization string
			status        int
		}{{"Bearer " + adminToken, 200}, {"", 401}, {"Bearer " + executorToken, 401}, {"Bearers " + adminToken, 401}, {"BEARER " + adminToken, 200}} {
			got := c.send("POST /v1/episodes/e/close HTTP/1.1\r\nHost: x\r\nAuthorization: %s\r\n\r\n", step.authorization).status()
			require.Equal(t, step.status, got, step.authorization)
		}
	})
}

func TestTheTokensAreReadAtTheStart(t *testing.T) {
	prepare(t, 0, func(_ *testing.T, r *running) {
		const token = "Mixed+Case/="
		r.write("admin.token", " "+token+"\n\n")
		r.start(Options{})
		r.write("admin.token", "later")
		r.expect("GET /v1/grants", token, nil, 200, "")
		r.expect("GET /v1/grants", "later", nil, 401, "")
	})
}

func TestARequestWithoutItsTokenChangesNothing(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.expect(claim, "", p.Payload, 401, "")
		r.expect(claim, executorToken, p.Payload, 200, "execute")
		r.expect(report+"done", "", nil, 401, "")
		r.expect(resolve+"done", executorToken, nil, 401, "")
		r.expect("POST /v1/episodes/e/close", executorToken, nil, 401, "")
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"closed":false,"requests":1,"receipts":1,"indeterminate":1`)
	})
}

func TestALongTokenIsComparedWhole(t *testing.T) {
	prepare(t, 0, func(_ *testing.T, r *running) {
		token := strings.Repeat("a long, #long token", 20)
		r.write("admin.token", token+"1\n")
		r.write("executor.token", token+"2\n")
		r.start(Options{})
		for end, status := range map[string]int{"1": 404, "2": 401, "": 401} {
			r.expect("POST /v1/episodes/e/close", token+end, nil, status, "")
		}
		r.expect("GET /v1/grants", token+"2", nil, 200, "")
		r.expect("GET /v1/grants", token+"3", nil, 401, "")
	})
}

func TestNoOtherHeaderGivesAccessOrNamesThePeerAndWrongTokensLockNobodyOut(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		c := r.connect()
		const request = "GET /v1/grants HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: 127.0.0.1\r\nX-Real-IP: 127.0.0.1\r\n%s%s\r\n\r\n"
		for range 25 {
			for _, header := range []string{"Proxy-Authorization: Bearer ", "Cookie: token=", "X-Api-Key: ", "Authorization: Token ", "Authorization: Bearer x"} {
				require.Equal(t, 401, c.send(request, header, adminToken).status(), header)
			}
		}
		require.Equal(t, 200, c.send(request, "Authorization: Bearer ", adminToken).status())
		require.Len(t, r.logged("INFO"), 25*5+1)
		require.NotContains(t, r.log.String(), "127.0.0.1")
	})
}

func TestOneLinkedSecretForBothTokensIsTheAdmins(t *testing.T) {
	prepare(t, 0, func(t *testing.T, r *running) {
		secret := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(secret, []byte("secret\n"), 0o400))
		for _, name := range []string{"admin.token", "executor.token"} {
			require.NoError(t, errors.Join(os.Remove(filepath.Join(r.dir, name)), os.Symlink(secret, filepath.Join(r.dir, name))))
		}
		r.start(Options{})
		r.expect("POST /v1/episodes/e/close", "secret", nil, 404, "unknown_episode")
	})
}
