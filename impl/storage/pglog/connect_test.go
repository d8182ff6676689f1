package pglog

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
)

// The tests in this file open no connection, since a pool makes its first when it is used.

// withoutSettings keeps the user's own settings for libpq out of a test.
func withoutSettings(t *testing.T) {
	t.Helper()
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("PGPASSFILE", filepath.Join(dir, "none"))
}

func unconnected(t *testing.T, url string) *handle {
	t.Helper()
	withoutSettings(t)
	h, err := connect(url, storage.Identity{})
	require.NoError(t, err)
	t.Cleanup(h.pool.Close)
	return h
}

func TestAURLMustBeOneAndHaveNoPassword(t *testing.T) {
	withoutSettings(t)
	for _, url := range []string{
		"", "host=localhost", "mysql://tac@localhost/tac", " postgres://tac@localhost/tac",
		"postgres://tac:secret@localhost/tac", "postgres://tac:secret?@localhost/tac", "postgres://tac:secret=@localhost/tac",
		"postgres://tac@localhost/tac?password=secret", "postgres://tac@localhost/tac?sslpassword=secret",
		"postgres://:secret@localhost/tac", "postgresql://tac:secret@localhost:1,localhost:2/tac?sslmode=disable", "postgres://tac:a/secret@localhost",
		"postgres://tac@localhost/tac?sslmode=disable&password=secret&port=1", "postgres://tac@localhost/tac?application_name=a@b&password=secret",
		"postgres://tac@localhost/tac?pass%77ord=secret", "postgres://tac@localhost/tac?port=1&%70assword=secret", "postgres://tac@localhost/tac?password =secret",
	} {
		_, err := connect(url, storage.Identity{})
		require.ErrorContains(t, err, "PGPASSWORD", url)
		require.NotContains(t, err.Error(), "secret")
	}
	_, err := connect("postgres://tac@db.invalid/tac?pool_max_conns=many", storage.Identity{})
	require.ErrorContains(t, err, "pool_max_conns")
	unconnected(t, "postgresql://tac@localhost:5432/tac?application_name=a@b&options=-c%20a%3Db")
}

func TestOnlyHostsOnThisMachineGoWithoutAVerifiedCertificate(t *testing.T) {
	for address, want := range map[string]bool{
		"db.invalid/tac": true, "192.0.2.1/tac": true, "localhost.invalid/tac": true, "127.0.0.1.invalid/tac": true,
		"db.invalid,localhost/tac": true, "localhost,db.invalid/tac": true, "localhost/tac?host=db.invalid": true,
		"db.invalid/tac?application_name=sslmode": true, "db.invalid/tac?sslmode=prefer": false, "db.invalid/tac?port=1&sslmode=disable": false,
		"10.0.0.1/tac": true, "192.168.0.1/tac": true, "[fd00::1]/tac": true, "db/tac": true, "db.local/tac": true, "notlocalhost/tac": true,
		"localhost,localhost:2,db.invalid,localhost:3/tac": true, "db.invalid/tac?connect_timeout=1": true,
		"localhost/tac": false, "127.0.0.2/tac": false, "[::1]:5432/tac": false, "/tac?host=/nowhere": false,
	} {
		server := unconnected(t, "postgres://tac@"+address).pool.Config().ConnConfig
		verifies := func(c *tls.Config) bool { return c != nil && !c.InsecureSkipVerify }
		require.Equal(t, want, verifies(server.TLSConfig), address)
		for _, host := range server.Fallbacks {
			require.Equal(t, want, verifies(host.TLSConfig), address)
		}
	}
}

func TestAURLKeepsItsParametersWhenACertificateIsRequired(t *testing.T) {
	server := unconnected(t, "postgres://tac@db.invalid/tac?search_path=one&application_name=two").pool.Config().ConnConfig
	require.Equal(t, "tac", server.Database)
	require.Equal(t, map[string]string{"search_path": "one", "application_name": "two"}, server.RuntimeParams)
	require.Empty(t, unconnected(t, "postgres://tac@db.invalid/tac").pool.Config().ConnConfig.RuntimeParams)
}

func TestEveryWaitFollowsFromTheConnectTimeout(t *testing.T) {
	type waits struct{ trip, host, allHosts, ping, lock, frozen, pause time.Duration }
	const s, ms = time.Second, time.Millisecond
	for address, want := range map[string]waits{
		"localhost/tac?sslmode=disable":                               {10 * s, 10 * s, 20 * s, s, s, 3 * s, 100 * ms},
		"localhost/tac":                                               {10 * s, 10 * s, 20 * s, s, s, 3 * s, 100 * ms},
		"/tac?host=127.0.0.1,127.0.0.2&port=1,2":                      {10 * s, 10 * s, 30 * s, s, s, 3 * s, 100 * ms},
		"127.0.0.1:1,127.0.0.1:1/tac?application_name=a,b":            {10 * s, 10 * s, 20 * s, s, s, 3 * s, 100 * ms},
		"127.0.0.1:11,127.0.0.11:1,127.0.0.1:1/tac?connect_timeout=2": {2 * s, 2 * s, 8 * s, 200 * ms, 200 * ms, 600 * ms, 20 * ms},
	} {
		h := unconnected(t, "postgres://tac@"+address)
		config := h.pool.Config()
		require.Equal(t, want, waits{h.patience, config.ConnConfig.ConnectTimeout, h.connWait(), config.PingTimeout, h.lockWait(), h.frozenAfter(), h.pause()}, address)
	}
}

func TestAConnectionIsTestedOnceItHasBeenIdleFor100Milliseconds(t *testing.T) {
	shouldPing := unconnected(t, "postgres://tac@localhost/tac").pool.Config().ShouldPing
	require.NotNil(t, shouldPing)
	require.False(t, shouldPing(t.Context(), pgxpool.ShouldPingParams{IdleDuration: 100 * time.Millisecond}))
	require.True(t, shouldPing(t.Context(), pgxpool.ShouldPingParams{IdleDuration: 101 * time.Millisecond}))
}

func TestTheEnvironmentDoesNotWeakenTheCheckOfACertificate(t *testing.T) {
	withoutSettings(t)
	t.Setenv("PGHOST", "db.invalid")
	t.Setenv("PGSSLMODE", "disable")
	for _, url := range []string{"postgres://tac@/tac", "postgres://tac@db.invalid/tac"} {
		config, err := configure(url)
		require.NoError(t, err)
		require.NotNil(t, config.ConnConfig.TLSConfig, url)
		require.False(t, config.ConnConfig.TLSConfig.InsecureSkipVerify, url)
	}
}
