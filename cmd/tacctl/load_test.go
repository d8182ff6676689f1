package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// deployment is a store on disk, with its world's keys.
type deployment struct {
	*target.World
	dir string
}

func deploy(t *testing.T) deployment {
	d := deployment{target.NewWorld(wire.Ed25519, "a", "b"), filepath.Join(t.TempDir(), "store")}
	store, err := d.Create(t.Context(), d.dir)
	require.NoError(t, err)
	require.NoError(t, errors.Join(store.Close(), d.Root.WriteFiles(d.dir+"-root")))
	return d
}

func (d deployment) audit(t *testing.T, file string) archive.Report {
	var report archive.Report
	args := []string{"audit", "--json", "--root", d.dir + "-root.pub", file}
	if filepath.Ext(file) == ".export" {
		args = append(args, "--consumer", filepath.Join(d.dir, "consumer.pub"))
	}
	require.NoError(t, json.Unmarshal([]byte(tacctl(t, args...)), &report))
	return report
}

type server struct {
	*exec.Cmd
	url string
}

func listen(t *testing.T, args ...string) server {
	command := exec.Command("tacctl", append(args, "--listen", "127.0.0.1:0")...)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return server{command, strings.TrimSpace(strings.TrimPrefix(line, "listening on "))}
}

func (s server) stop(t *testing.T) {
	require.NoError(t, errors.Join(s.Process.Signal(syscall.SIGTERM), s.Wait()))
}

type message struct{ envelope, payload []byte }

// episode is a plan and all of its requests and receipts.
func (d deployment) episode(name string, visits int) []message {
	positions := d.Compliant(name, visits, 0)
	messages := []message{{envelope: target.Sign(d.Root, d.Plan(positions))}}
	for _, p := range positions {
		request, receipt := d.Pair(p)
		messages = append(messages, message{request, p.Payload}, message{receipt, p.Payload})
	}
	return messages
}

func (s server) post(m message) (answer wire.Answer, err error) {
	route := strings.TrimSuffix(string(wire.KindOf(m.envelope)), "s") + "s"
	response, err := http.Post(s.url+"/v1/"+route, "", bytes.NewReader(slices.Concat(m.envelope, []byte("\n"), m.payload)))
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode >= 500 {
		return answer, errors.New(response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}

// client sends episode after episode, and sends a message again only while it has had no answer.
type client struct {
	name     string
	episodes int
	queue    []message
	acked    []wire.Digest
	retrying bool
	pause    time.Duration // after each answer
}

func (c *client) work(t *testing.T, d deployment, s server, answered *atomic.Int64, stop *atomic.Bool) {
	for !stop.Load() {
		if len(c.queue) == 0 {
			c.episodes++
			c.queue = d.episode(fmt.Sprint(c.name, c.episodes), 4)
		}
		answer, err := s.post(c.queue[0])
		if err != nil {
			c.retrying = true
			return
		}
		if !answer.Held() || answer.Outcome == wire.Duplicate && !c.retrying {
			t.Errorf("a %s was answered %s", wire.KindOf(c.queue[0].envelope), answer)
			return
		}
		c.acked, c.queue, c.retrying = append(c.acked, wire.Sum(c.queue[0].envelope)), c.queue[1:], false
		answered.Add(1)
		time.Sleep(c.pause)
	}
}

type load struct {
	clients  [8]client
	answered atomic.Int64
	stop     atomic.Bool
	running  sync.WaitGroup
}

func (l *load) start(t *testing.T, d deployment, s server) {
	for i := range l.clients {
		l.clients[i].name = fmt.Sprint("client ", i, " episode ")
		l.running.Go(func() { l.clients[i].work(t, d, s, &l.answered, &l.stop) })
	}
}

func (l *load) await(t *testing.T, more int64) {
	goal := l.answered.Load() + more
	eventually(t, "the clients were answered", func() bool { return l.answered.Load() >= goal || t.Failed() })
}

// check requires that every acknowledged message is in the log once, and that the log passes its audit.
func (l *load) check(t *testing.T, d deployment) {
	store, err := consumer.Open(d.dir)
	require.NoError(t, err)
	held := map[wire.Digest]int{}
	require.NoError(t, errors.Join(store.Records(t.Context(), 0, func(r wire.Record) error { held[wire.Sum(r.Data)]++; return nil }), store.Close()))
	for _, c := range l.clients {
		for _, digest := range c.acked {
			if held[digest] != 1 {
				t.Fatalf("an acknowledged message is in the log %d times", held[digest])
			}
		}
	}
	file := filepath.Join(t.TempDir(), "export")
	tacctl(t, "export", "--store", d.dir, "--out", file)
	if report := d.audit(t, file); report.Signatures < l.answered.Load() || d.audit(t, filepath.Join(d.dir, "archive.jsonl")).Head != report.Head {
		t.Errorf("after %d answers the audit reports %+v", l.answered.Load(), report)
	}
}

func TestAHundredKillsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	d, l, rng := deploy(t), &load{}, rand.New(rand.NewPCG(1, 2))
	for range unlessShort(100, 8) {
		s := listen(t, "serve", "--store", d.dir)
		l.start(t, d, s)
		l.await(t, 1+rng.Int64N(20))
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		require.NoError(t, s.Process.Kill())
		_ = s.Wait()
		l.running.Wait()
	}
	l.check(t, d)
}

func TestRotationExportAndBackupUnderLoad(t *testing.T) {
	slow(t)
	t.Parallel()
	d, l, scratch := deploy(t), &load{}, t.TempDir()
	s := listen(t, "serve", "--store", d.dir)
	for i := range l.clients {
		l.clients[i].pause = 10 * time.Millisecond // Each export audits the whole log, which must not outgrow it.
	}
	l.start(t, d, s)
	// Each round grants a new observer key beside the clients' and drops the one before it.
	var previous *wire.PrivateKey
	for round := range 3 {
		l.await(t, 40)
		key, grants := target.NewKey(wire.MLDSA44), d.Grants(int64(round+2))
		next := grants.Observers[0]
		next.KeyID, next.Algorithm, next.PublicKey = "rotating", key.Algorithm(), key.Public().Hex()
		grants.Observers = append(grants.Observers, next)
		file := filepath.Join(scratch, fmt.Sprint("grants", round))
		require.NoError(t, os.WriteFile(file, target.Sign(d.Root, grants), 0o600))
		tacctl(t, "submit", "--store", d.dir, file)
		name := fmt.Sprint("rotation", round)
		p, messages := d.Compliant(name, 1, 0)[0], d.episode(name, 1)[:2]
		receipt := d.Receipt(p)
		receipt.KeyID = "rotating"
		if previous != nil {
			if answer, err := s.post(message{target.Sign(previous, receipt), p.Payload}); err != nil || answer.Reason != wire.BadSignature {
				t.Fatalf("the old key: %v, %v", answer, err)
			}
		}
		for _, m := range append(messages, message{target.Sign(key, receipt), p.Payload}) {
			if answer, err := s.post(m); err != nil || !answer.Held() {
				t.Fatalf("the new key: %v, %v", answer, err)
			}
		}
		previous = key
		tacctl(t, "export", "--store", d.dir, "--out", file+".export")
		tacctl(t, "backup", "--store", d.dir, "--out", file+".backup")
		if report := d.audit(t, file+".export"); report.Unchecked != 0 {
			t.Errorf("the export's audit: %+v", report)
		}
	}
	l.stop.Store(true)
	l.running.Wait()
	s.stop(t)
	restored := deployment{d.World, d.dir + "-restored"}
	require.NoError(t, d.Root.WriteFiles(restored.dir+"-root"))
	tacctl(t, "restore", "--backup", filepath.Join(scratch, "grants0.backup"), "--archive", filepath.Join(d.dir, "archive.jsonl"), "--store", restored.dir)
	l.check(t, d)
	l.check(t, restored)
}

func TestAFailingDiskGivesNoAcknowledgement(t *testing.T) {
	need(t, "strace")
	for name, injection := range map[string]string{"full disk": "pwrite64:error=ENOSPC", "failed fsync": "fsync,fdatasync:error=EIO"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := deploy(t)
			s, messages := listen(t, "serve", "--store", d.dir), d.episode("e", 2)
			_, err := s.post(messages[0])
			require.NoError(t, err)
			tracer := exec.Command("strace", "-f", "-o", os.DevNull, "-e", "inject="+injection, "-p", fmt.Sprint(s.Process.Pid))
			stderr, err := tracer.StderrPipe()
			require.NoError(t, errors.Join(err, tracer.Start()))
			if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "attached") {
				t.Skip("not run:", line)
			}
			for range 3 {
				if answer, err := s.post(messages[1]); err == nil || !strings.HasPrefix(err.Error(), "500") {
					t.Errorf("on a failing disk: %v, %v", answer, err)
				}
			}
			require.NoError(t, tracer.Process.Signal(os.Interrupt))
			_ = tracer.Wait()
			for _, m := range messages[1:] {
				if answer, err := s.post(m); err != nil || !answer.Held() || answer.Outcome == wire.Duplicate {
					t.Fatalf("once it is mended: %v, %v", answer, err)
				}
			}
			s.stop(t)
			if report := d.audit(t, filepath.Join(d.dir, "archive.jsonl")); report.Transitions != 4 {
				t.Errorf("the audit: %+v", report)
			}
		})
	}
}
