package gateways

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// operations are the steps that no one gateway takes. Each reports whether it had something to act on.
var operations = map[string]func(*world, Step) (bool, error){
	"approve": (*world).verdict,
	"deny":    (*world).verdict,
	"revoke":  (*world).revoke,
	"reset":   (*world).reset,
	"resolve": (*world).resolve,
	"policy":  (*world).changePolicy,
	"spoil":   (*world).spoil,
	"prune":   (*world).prune,
	"restore": (*world).restore,
	"relink":  func(w *world, _ Step) (bool, error) { return true, w.relink() },
}

func (w *world) verdict(step Step) (bool, error) {
	numbers := w.model.Waiting()
	if step.word(2) != "waiting" {
		numbers = make([]int, len(w.visits))
		for i := range numbers {
			numbers[i] = i
		}
	}
	visit, found := latest(numbers, step.number(1), func(int) bool { return !w.Unsupervised })
	approver := map[bool]string{true: guest, false: operator}[step.word(2) == guest]
	return found, ifSo(found, func() error { return w.decide(wire.Verdict(step[0]), visit, approver) })
}

func (w *world) decide(verdict wire.Verdict, visit int, approver string) error {
	if err := w.readLog(); err != nil {
		return err
	}
	c, err := guard.Find(w.ctx, w.store, w.idOf(visit))
	if err != nil {
		return err
	}
	before, key := w.read, map[string]*wire.PrivateKey{guest: w.guestKey}[approver]
	refusal := guard.Decide(w.ctx, w.store, key, c, verdict)
	if err := w.readLog(); err != nil {
		return err
	}
	want := verdict == wire.Deny && w.model.Deny(visit, approver) || verdict == wire.Approve && w.model.Approve(visit, approver, time.Now())
	if recorded := w.read > before; recorded != want || recorded && refusal != nil {
		return check.Violated("the verdict on visit %d is recorded: %t (%v), and in the model: %t", visit, recorded, refusal, want)
	}
	return nil
}

func (w *world) revoke(Step) (bool, error) {
	return !w.Unsupervised, ifSo(!w.Unsupervised, func() error {
		w.model.Revoke(guest)
		return guard.RevokeApprover(w.ctx, w.store, nil, guest)
	})
}

func (w *world) reset(step Step) (bool, error) {
	return !w.Unsupervised, ifSo(!w.Unsupervised, func() error {
		w.model.Reset(step.word(1))
		return guard.ResetTrust(w.ctx, w.store, step.word(1))
	})
}

// resolve settles an open call that no server is working on.
func (w *world) resolve(step Step) (bool, error) {
	visit, found := latest(w.model.Open(), step.number(1), func(visit int) bool {
		return !slices.ContainsFunc(w.gateways[:], func(g *gateway) bool {
			return slices.ContainsFunc(g.running, func(s *sent) bool { return s.visit == visit && (!s.answered || s.task || g.held != nil) })
		})
	})
	return found, ifSo(found, func() error {
		w.model.Resolve(visit)
		return dispatch.Resolve(w.ctx, w.store, w.visits[visit].slot, wire.Failed)
	})
}

// policies gives the levels of read and write, and the files of the first folder on which a norm, a veto and a risk fire.
var policies = []struct {
	read, write      int
	norm, veto, risk string
}{
	{0, 1, "none", "none", "none"}, {0, 1, "none", "c", "none"}, {0, 1, "a", "none", "none"}, {0, 1, "none", "b", "none"},
	{0, 1, "none", "none", "b"}, {1, 0, "c", "none", "a"}, {0, 2, "c", "none", "b"},
}

func (w *world) writePolicy(number int) (oracle.GatewayPolicy, error) {
	chosen := policies[number%len(policies)]
	file := func(name string) string { return filepath.Join(w.folders[0], filePrefix+name) }
	p := oracle.GatewayPolicy{
		Levels: map[string]int{"read": chosen.read, "write": chosen.write, "edit": 2, "wipe": 3},
		Norm:   file(chosen.norm), Veto: file(chosen.veto), Risk: file(chosen.risk),
	}
	text := fmt.Appendf(nil, "window: %d\ntools: %s\nrules:\n", w.Window, rpc.Encode(p.Levels))
	for _, rule := range [][2]string{{"norm", p.Norm}, {"veto", p.Veto}, {"risk", p.Risk}} {
		text = fmt.Appendf(text, "- {name: %s, kind: %[1]s, when: %s}\n", rule[0], rpc.Encode(fmt.Sprintf("%q in paths", rule[1])))
	}
	return p, os.WriteFile(w.policyFile, text, 0o600)
}

func (w *world) changePolicy(step Step) (bool, error) {
	p, err := w.writePolicy(step.number(1))
	if err != nil {
		return true, err
	}
	w.model.SetPolicy(p)
	draft, err := guard.ReadDraft(w.ctx, w.store, w.policyFile, nil, io.Discard)
	if err != nil {
		return true, err
	}
	return true, draft.Apply(w.ctx, nil)
}

func (w *world) relink() (err error) {
	w.linked = map[bool]string{true: "b", false: "a"}[w.linked == "a"]
	for _, folder := range w.folders {
		link := filepath.Join(folder, filePrefix+"link")
		err = errors.Join(err, os.RemoveAll(link), os.Symlink(filePrefix+w.linked, link))
	}
	return err
}

// spoil empties the cache, changes a tool's name in it, or puts an earlier one back.
func (w *world) spoil(step Step) (bool, error) {
	path := filepath.Join(w.storeDir, "calls.cache")
	cache, err := os.ReadFile(path)
	if err != nil {
		return true, err
	}
	w.caches = append(w.caches, cache)
	spoiled := [][]byte{nil, bytes.ReplaceAll(cache, []byte("write"), []byte("wrote")), w.caches[0], w.caches[len(w.caches)/2]}
	return true, os.WriteFile(path, spoiled[step.number(1)%len(spoiled)], 0o600)
}

func (w *world) prune(Step) (bool, error) {
	_, err := archive.Prune(w.ctx, w.store, filepath.Join(w.dir, "cold"))
	return true, err
}

// restore loses the store but for its archive, and makes a new one from a backup.
func (w *world) restore(Step) (bool, error) {
	lost, err := os.MkdirTemp(w.dir, "lost-")
	if err != nil {
		return true, err
	}
	backup, old := filepath.Join(lost, "backup"), filepath.Join(lost, "store")
	if err := errors.Join(archive.Backup(w.ctx, w.store, backup), w.close(), os.Rename(w.storeDir, old)); err != nil {
		return true, err
	}
	if _, err := archive.Restore(w.ctx, archive.Sources{Backup: backup, Archive: filepath.Join(old, "archive.jsonl")}, w.storeDir); err != nil {
		return true, err
	}
	return true, w.open()
}
