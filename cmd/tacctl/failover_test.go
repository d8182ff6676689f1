package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// The answers to an attempt at something that happens once: a message's consumption, or a slot's claim.
const (
	first   = "first"
	again   = "again"
	unknown = "unknown"
)

// once is the model of one such thing. An attempt without an answer may take effect at any later time.
var once = porcupine.Model{
	Init: func() any { return false },
	Step: func(done, _, answer any) (bool, any) { return answer == unknown || (answer == again) == done, true },
}

// race has clients go through the same episodes, each message and claim on a node drawn at random.
type race struct {
	*testing.T
	*target.World
	nodes    []*node
	clock    atomic.Int64
	episodes atomic.Int64 // how many are finished

	mu      sync.Mutex
	history map[string][]porcupine.Operation
}

func newRace(t *testing.T, c *cluster) (*race, *postgres.Proxy) {
	r := &race{T: t, World: target.NewWorld(wire.MLDSA44, "a"), history: map[string][]porcupine.Operation{}}
	root := filepath.Join(t.TempDir(), "root")
	require.NoError(t, r.Root.WriteFiles(root))
	var proxy *postgres.Proxy
	r.nodes, proxy = c.nodes(root+".pub", r.Audience)
	t.Cleanup(func() {
		for _, n := range r.nodes {
			tacctl(t, "check", "--store", n.dir)
			tacctl(t, "audit", "--root", root+".pub", n.archive())
		}
	})
	require.NoError(t, target.Submit(t.Context(), r.nodes[0].client.Load(), target.Sign(r.Root, r.Grants(1)), nil))
	return r, proxy
}

// insist repeats an attempt until it has an answer.
func (r *race) insist(ctx context.Context, what string, attempt func(context.Context, *remote.Client) string) {
	for answer := unknown; answer == unknown && ctx.Err() == nil; {
		bounded, cancel := context.WithTimeout(ctx, time.Second)
		op := porcupine.Operation{Call: r.clock.Add(1)}
		answer = attempt(bounded, r.nodes[rand.Intn(len(r.nodes))].client.Load())
		if op.Output, op.Return = answer, r.clock.Add(1); answer == unknown {
			op.Return = math.MaxInt64
			time.Sleep(20 * time.Millisecond)
		}
		cancel()
		r.mu.Lock()
		if ops := r.history[what]; answer != unknown || !slices.ContainsFunc(ops, func(o porcupine.Operation) bool { return o.Output == unknown && o.Call < op.Call }) {
			r.history[what] = append(ops, op) // The earliest unanswered attempt can do all that a later one can.
		}
		r.mu.Unlock()
	}
}

// play delivers an episode of one slot, and claims that.
func (r *race) play(ctx context.Context, number int64) {
	positions := r.Compliant(fmt.Sprint("e", number), 1, 0)
	p := positions[0]
	request, receipt := r.Pair(p)
	for i, message := range [][2][]byte{{target.Sign(r.Root, r.Plan(positions))}, {request, p.Payload}, {receipt, p.Payload}} {
		r.insist(ctx, fmt.Sprint("message ", i, " of ", p.Slot), func(ctx context.Context, node *remote.Client) string {
			switch answer, err := node.Submit(ctx, message[0], message[1]); {
			case err != nil:
				return unknown
			case !answer.Held():
				r.Errorf("message %d of %s is answered %s", i, p.Slot, answer)
			case answer.Outcome != wire.Duplicate:
				return first
			}
			return again
		})
	}
	r.insist(ctx, fmt.Sprint("the claim of ", p.Slot), func(ctx context.Context, node *remote.Client) string {
		_, err := node.Claim(ctx, p.Command(), "executor")
		switch refusal, refused := errors.AsType[*dispatch.Refusal](err); {
		case err == nil:
			return first
		case !refused || refusal.Code == dispatch.Unpublished:
			return unknown
		case refusal.Code != dispatch.Indeterminate && refusal.Code != dispatch.Duplicate:
			r.Errorf("%s: %v", p.Slot, err)
		}
		return again
	})
}

// start lets four clients race until stop is called.
func (r *race) start() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for ctx.Err() == nil {
				number := r.episodes.Load()
				if r.play(ctx, number); ctx.Err() == nil {
					r.episodes.CompareAndSwap(number, number+1)
				}
			}
		})
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// goesOn waits for more episodes, and returns how long the first two took. The first may have been under way.
func (r *race) goesOn(episodes int64) time.Duration {
	from, start := r.episodes.Load(), time.Now()
	eventually(r.T, "the store goes on", func() bool { return r.episodes.Load() >= from+2 })
	took := time.Since(start)
	eventually(r.T, "the store keeps going", func() bool { return r.episodes.Load() >= from+episodes })
	return took
}

func TestNothingIsLostOrWonTwiceThroughKillsFreezesCutsAndAFailover(t *testing.T) {
	c := newCluster(t, true)
	r, proxy := newRace(t, c)
	stop := r.start()
	r.goesOn(5)

	var cuts atomic.Int64
	proxy.Judge(func(sent []byte) postgres.Fate {
		if !bytes.Contains(sent, []byte(`"role":"a"`)) || rand.Intn(4) > 0 { // Only a commit carries a body.
			return postgres.Pass
		}
		return []postgres.Fate{postgres.LoseAsk, postgres.LoseAnswer}[cuts.Add(1)%2]
	})
	eventually(t, "twenty commits are cut", func() bool { return cuts.Load() >= 20 })
	proxy.Judge(func([]byte) postgres.Fate { return postgres.Pass })
	for _, n := range r.nodes {
		n.kill()
		r.goesOn(3)
		n.start()
		require.NoError(t, n.process.Process.Signal(syscall.SIGSTOP))
		r.goesOn(2)
		require.NoError(t, n.process.Process.Signal(syscall.SIGCONT))
	}

	// One commit never arrives, so its node keeps the lock.
	held := make(chan struct{})
	proxy.Once(`"role":"a"`, postgres.Ignore, postgres.Pass, sync.OnceFunc(func() { close(held) }))
	<-held
	t.Logf("a node that went silent with the lock held the others up for %v", r.goesOn(3))

	c.kill("primary")
	r.nodes[0].awaitHealth(http.StatusServiceUnavailable, "unavailable")
	if _, err := r.nodes[0].client.Load().Status(t.Context(), "e0"); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("without a primary, a read ends in %v", err)
	}
	promoting := time.Now()
	c.run("pg_ctl", "promote", "-W", "-D", "standby")
	r.goesOn(2)
	t.Logf("service was back %v after the order to promote", time.Since(promoting))
	r.goesOn(10)
	stop()

	// All that was acknowledged must be a duplicate now, which the history then shows.
	for number := range r.episodes.Load() {
		r.play(t.Context(), number)
	}
	for what, operations := range r.history {
		if !porcupine.CheckOperations(once, operations) {
			t.Errorf("the history of %s is not linearizable: %+v", what, operations)
		}
	}
	t.Logf("%d attempts at %d episodes", r.clock.Load()/2, r.episodes.Load())
}

func TestALossyFailoverIsDetectedAndRestored(t *testing.T) {
	c := newCluster(t, false)
	r, _ := newRace(t, c)
	eventually(t, "the standby has the grants", func() bool {
		return postgres.Execute(t.Context(), c.url("standby"), "SELECT 1 / count(*) FROM tac_log WHERE sequence = 1") == nil
	})
	c.kill("standby")
	witness, positions := r.nodes[0], r.Compliant("e", 1, 0)
	claim := func(n *node) error {
		_, err := n.client.Load().Claim(t.Context(), positions[0].Command(), "executor")
		return err
	}
	require.NoError(t, r.World.Run(t.Context(), witness.client.Load(), positions))
	require.NoError(t, claim(witness))
	c.kill("primary")
	c.start("standby")
	c.run("pg_ctl", "promote", "-w", "-D", "standby")

	witness.awaitHealth(http.StatusServiceUnavailable, "rolled back")
	if err := r.World.Run(t.Context(), witness.client.Load(), positions); err == nil || claim(witness) == nil {
		t.Fatal("a node that has seen the lost commits goes on")
	}
	for _, n := range r.nodes[1:] { // These have never seen the lost commits.
		n.awaitHealth(http.StatusServiceUnavailable, "waits for its operator")
		if err := r.World.Run(t.Context(), n.client.Load(), positions); err == nil || claim(n) == nil {
			t.Fatal("a node goes on after a failover that may have lost commits")
		}
		tacctl(t, "check", "--store", n.dir)
	}
	for _, n := range r.nodes {
		n.kill()
	}
	out, err := exec.Command("tacctl", "serve", "--store", witness.dir, "--listen", "127.0.0.1:0").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "rolled back") {
		t.Fatalf("a node whose archive is ahead starts with %v: %s", err, out)
	}
	if out := tacctl(t, "restore", "--store", r.nodes[1].dir, "--archive", witness.archive()); !strings.Contains(out, "to record 6, from a database that ended at 1") {
		t.Fatal(out)
	}
	for _, n := range r.nodes {
		n.start()
		if refusal, _ := errors.AsType[*dispatch.Refusal](claim(n)); refusal == nil || refusal.Code != dispatch.Indeterminate {
			t.Errorf("after the restore, the claim is answered %v", refusal)
		}
	}
}

func TestARoleThatOwnsItsDatabaseNeedsNothingElse(t *testing.T) {
	c := newCluster(t, false)
	for _, statement := range []string{"CREATE ROLE tac LOGIN", "CREATE DATABASE tac OWNER tac", "ALTER ROLE tac SET statement_timeout = 900"} {
		require.NoError(t, postgres.Execute(t.Context(), c.url("primary"), statement))
	}
	world, dir := target.NewWorld(wire.Ed25519, "a"), t.TempDir()
	require.NoError(t, world.Root.WriteFiles(filepath.Join(dir, "root")))
	n := &node{T: t, dir: filepath.Join(dir, "store")}
	tacctl(t, "init", "--store", n.dir, "--root", filepath.Join(dir, "root.pub"), "--audience", world.Audience,
		"--database", fmt.Sprintf("postgres://tac@%s,%s/tac", c.address["primary"], c.address["standby"]))
	eventually(t, "the standby has the store", func() bool {
		return postgres.Execute(t.Context(), "postgres://tac@"+c.address["standby"]+"/tac", "SELECT 1 / count(*) FROM tac_log") == nil
	})
	c.kill("primary")
	c.run("pg_ctl", "promote", "-w", "-D", "standby")
	n.start()
	t.Cleanup(n.kill)
	n.awaitHealth(http.StatusServiceUnavailable, "waits for its operator")
	if out := tacctl(t, "release", "--store", n.dir); !strings.Contains(out, "from timeline 1 to 2") {
		t.Fatal(out)
	}
	require.NoError(t, target.Submit(t.Context(), n.client.Load(), target.Sign(world.Root, world.Grants(1)), nil))
}
