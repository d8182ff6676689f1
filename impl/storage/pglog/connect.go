package pglog

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
)

const (
	// defaultPatience holds unless the URL has a connect_timeout.
	defaultPatience = 10 * time.Second
	// stale is for how long a connection can be idle before it is tested, since the server may have ended it.
	stale = 100 * time.Millisecond
)

var (
	isURL = regexp.MustCompile(`^postgres(ql)?://`)
	// hasPassword also matches an escape in the name of a parameter, which could hide that word.
	hasPassword = regexp.MustCompile(`://[^@?]*:[^?]*@|://[^@?]*:[^=]*@|password *=|[?&][^=]*%`)
)

// configure reads a URL. No error repeats a password.
func configure(url string) (*pgxpool.Config, error) {
	if !isURL.MatchString(url) || hasPassword.MatchString(url) {
		return nil, errors.New("a database is named as postgres://USER@HOST/NAME, with its password in PGPASSWORD or ~/.pgpass")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil || !slices.ContainsFunc(hostsOf(config), isRemote) {
		return config, err
	}
	address, query, _ := strings.Cut(url, "?")
	return pgxpool.ParseConfig(address + "?sslmode=verify-full&" + query) // As in libpq, a later sslmode in the URL overrides this one.
}

// hostsOf lists a host twice if it is tried with and without TLS.
func hostsOf(config *pgxpool.Config) []*pgconn.FallbackConfig {
	server := config.ConnConfig
	return append(server.Fallbacks, &pgconn.FallbackConfig{Host: server.Host, Port: server.Port})
}

// connect makes a pool, which opens its connections as they are needed.
func connect(url string, identity storage.Identity) (*handle, error) {
	config, err := configure(url)
	if err != nil {
		return nil, err
	}
	server := config.ConnConfig
	// As in libpq, each host has the whole time-out to itself.
	patience := cmp.Or(server.ConnectTimeout, defaultPatience)
	server.ConnectTimeout, server.OnNotice, config.PingTimeout = patience, noteWarning, patience/10
	if server.ValidateConnect == nil {
		server.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	config.ShouldPing = func(_ context.Context, conn pgxpool.ShouldPingParams) bool { return conn.IdleDuration > stale }
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	addresses := map[pgconn.FallbackConfig]struct{}{}
	for _, host := range hostsOf(config) {
		addresses[pgconn.FallbackConfig{Host: host.Host, Port: host.Port}] = struct{}{}
	}
	return &handle{identity: identity, pool: pool, patience: patience, hosts: len(addresses)}, err
}

// isRemote reports whether a host is neither a socket's folder nor on loopback.
func isRemote(host *pgconn.FallbackConfig) bool {
	address, _ := netip.ParseAddr(host.Host) // A name gives an address that is not on loopback.
	return !address.IsLoopback() && host.Host != "localhost" && !strings.HasPrefix(host.Host, "/")
}

// connWait is how long a handle waits for a connection, which is long enough to try every host.
func (h *handle) connWait() time.Duration { return time.Duration(h.hosts+1) * h.patience }

// lockWait is how long it waits for the log's lock before it looks whether the holder is frozen.
func (h *handle) lockWait() time.Duration { return h.patience / 10 }

// frozenAfter is how long the holder of the lock may keep the server waiting.
func (h *handle) frozenAfter() time.Duration { return h.patience * 3 / 10 }

// pause is the time between two attempts to learn the outcome of a commit.
func (h *handle) pause() time.Duration { return h.patience / 100 }

func (h *handle) withConn(ctx context.Context, use func(*pgxpool.Conn) error) error {
	bounded, cancel := context.WithTimeout(ctx, h.connWait())
	defer cancel()
	conn, err := h.pool.Acquire(bounded)
	if err != nil {
		return cmp.Or(ctx.Err(), explain(err))
	}
	defer conn.Release()
	return use(conn)
}
