package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/target/remote"
)

// cluster is a primary and a standby of the test's own.
type cluster struct {
	*testing.T
	dir, programs string
	owner         *syscall.Credential // PostgreSQL does not run as root
	address       map[string]string
}

func newCluster(t *testing.T, synchronous bool) *cluster {
	if os.Getenv(postgres.Variable) == "" {
		t.Skip("not run:", postgres.ErrNone)
	}
	if testing.Short() {
		t.Skip("not run: it is slow, and would leave its servers running if it were killed")
	}
	programs, err := exec.Command("pg_config", "--bindir").Output()
	require.NoError(t, err)
	c := &cluster{T: t, programs: strings.TrimSpace(string(programs)), address: map[string]string{}}
	c.dir, err = os.MkdirTemp("", "tac-cluster-") //nolint:usetesting // The server's user must be able to enter it.
	require.NoError(t, err)
	t.Cleanup(func() {
		for name := range c.address {
			_ = c.command("pg_ctl", "stop", "-D", name, "-m", "immediate").Run() // It may be stopped already.
		}
		require.NoError(t, os.RemoveAll(c.dir))
	})
	if os.Geteuid() == 0 {
		account, err := user.Lookup("postgres")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		require.NoError(t, os.Chown(c.dir, uid, gid))
	}
	c.run("initdb", "--no-sync", "-A", "trust", "-U", "postgres", "-D", "primary")
	c.start("primary")
	c.run("pg_basebackup", "--no-sync", "-c", "fast", "-R", "-d", c.url("primary"), "-D", "standby")
	c.start("standby")
	if synchronous {
		require.NoError(t, postgres.Execute(t.Context(), c.url("primary"), "ALTER SYSTEM SET synchronous_standby_names = '*'"))
		c.run("pg_ctl", "reload", "-D", "primary")
	}
	return c
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(c.programs, program), args...)
	command.Dir, command.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	return command
}

func (c *cluster) run(program string, args ...string) {
	c.Helper()
	if out, err := c.command(program, args...).CombinedOutput(); err != nil {
		c.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
}

func (c *cluster) start(name string) {
	if c.address[name] == "" {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(c, err)
		c.address[name] = free.Addr().String()
		require.NoError(c, free.Close())
	}
	_, port, _ := strings.Cut(c.address[name], ":")
	c.run("pg_ctl", "start", "-w", "-D", name, "-l", name+".log", "-o", "-h 127.0.0.1 -k '' -p "+port)
}

func (c *cluster) kill(name string) { c.run("pg_ctl", "stop", "-D", name, "-m", "immediate") }

func (c *cluster) url(name string) string {
	return "postgres://postgres@" + c.address[name] + "/postgres"
}

// nodes makes a store with three nodes, which reach the primary through the proxy.
func (c *cluster) nodes(root, audience string) ([]*node, *postgres.Proxy) {
	proxy, err := postgres.NewProxy(c.url("primary"))
	require.NoError(c, err)
	c.Cleanup(func() { require.NoError(c, proxy.Close()) })
	through, err := url.Parse(proxy.URL)
	require.NoError(c, err)
	both := fmt.Sprintf("postgres://postgres@%s,%s/postgres?sslmode=disable", through.Host, c.address["standby"])
	first := filepath.Join(c.TempDir(), "store")
	tacctl(c, "init", "--store", first, "--root", root, "--audience", audience, "--database", both)
	nodes := []*node{{T: c.T, dir: first}, {T: c.T, dir: first + "2"}, {T: c.T, dir: first + "3"}}
	for _, n := range nodes[1:] {
		require.NoError(c, os.CopyFS(n.dir, os.DirFS(first)))
	}
	for _, n := range nodes {
		n.start()
		c.Cleanup(n.kill)
	}
	return nodes, proxy
}

// node is a process of tacctl serve.
type node struct {
	*testing.T
	dir     string
	process *exec.Cmd
	client  atomic.Pointer[remote.Client]
}

func (n *node) start() {
	n.process = exec.Command("tacctl", "serve", "--store", n.dir, "--listen", "127.0.0.1:0")
	out, err := n.process.StdoutPipe()
	require.NoError(n, err)
	require.NoError(n, n.process.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(n, err)
	token, err := os.ReadFile(filepath.Join(n.dir, "admin.token"))
	require.NoError(n, err)
	n.client.Store(&remote.Client{URL: strings.Fields(line)[2], Token: strings.TrimSpace(string(token))})
}

func (n *node) kill() {
	_ = n.process.Process.Kill() // It may be dead already.
	_ = n.process.Wait()
}

func (n *node) health() (int, string) {
	status, body, err := n.client.Load().Do(n.Context(), http.MethodGet, "/healthz", "", nil)
	require.NoError(n, err)
	return status, string(body)
}

func (n *node) awaitHealth(status int, text string) {
	n.Helper()
	eventually(n.T, fmt.Sprint("/healthz says ", status, text), func() bool {
		got, body := n.health()
		return got == status && strings.Contains(body, text)
	})
}

func (n *node) archive() string { return filepath.Join(n.dir, "archive.jsonl") }
