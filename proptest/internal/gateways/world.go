package gateways

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/guard"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

const (
	gatewayCount    = 2
	filePrefix      = "simulated-"
	operator, guest = "operator", "guest"
)

// world is a store with its gateways, two project folders, and the model.
type world struct {
	Setup
	ctx                       context.Context
	dir, storeDir, policyFile string
	folders                   [2]string
	linked                    string // the file that each folder's link leads to

	model    *oracle.Gateways
	gateways [gatewayCount]*gateway
	calls    []call // all that any client has sent

	store    *consumer.Store // the operator's
	guestKey *wire.PrivateKey
	caches   [][]byte // earlier states of the cache

	// These are read from the log's records, without the gateway's own fold.
	read   int64
	visits []visit
}

type visit struct {
	slot wire.Slot
	id   string
	open bool
}

func newWorld(ctx context.Context, dir string, setup Setup) (w *world, err error) {
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	w = &world{
		Setup: setup, ctx: ctx, dir: dir, storeDir: filepath.Join(dir, "store"), policyFile: filepath.Join(dir, "policy.yaml"),
		folders: [2]string{filepath.Join(dir, "one"), filepath.Join(dir, "two")},
	}
	if err := w.furnish(); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *world) furnish() (err error) {
	first, err := w.writePolicy(0)
	w.model = oracle.NewGateways(!w.Unsupervised, w.Window, first)
	if err := errors.Join(err, os.Mkdir(w.folders[0], 0o700), os.Mkdir(w.folders[1], 0o700), w.relink(), w.makeStore()); err != nil {
		return err
	}
	if err := w.open(); err != nil {
		return err
	}
	if w.Unsupervised { // Its policy is signed at the first call.
		return w.gateways[0].earn("read")
	}
	if w.guestKey, err = wire.GenerateKey(wire.Ed25519); err != nil {
		return err
	}
	return guard.AddApprover(w.ctx, w.store, nil, guest, w.guestKey.Public())
}

// makeStore gives the gateways Ed25519 keys, which are far quicker than those that they would make.
func (w *world) makeStore() error {
	for _, name := range []string{"root", "agent", "ingress", "observer", "approver"} {
		key, err := wire.GenerateKey(wire.Ed25519)
		if err == nil && name == "root" {
			w.store, err = consumer.Create(w.storeDir, key.Public(), "")
		}
		if err != nil {
			return err
		}
		if err := key.WriteFiles(filepath.Join(w.storeDir, name)); err != nil {
			return err
		}
	}
	return w.close()
}

func (w *world) open() (err error) {
	for number := range w.gateways {
		if err := w.startGateway(number, 0); err != nil {
			return err
		}
	}
	w.store, err = consumer.Open(w.storeDir)
	return err
}

func (w *world) close() (err error) {
	for number := range w.gateways {
		err = errors.Join(err, w.stopGateway(number))
	}
	if store := w.store; store != nil {
		w.store, err = nil, errors.Join(err, store.Close())
	}
	return err
}

// take plays a step, and compares the log with the model.
func (w *world) take(step Step) (acted bool, err error) {
	if act := operations[step.word(0)]; act != nil {
		acted, err = act(w, step)
	} else {
		acted, err = w.gateways[step.number(1)%gatewayCount].take(step)
	}
	if err == nil {
		err = w.readLog()
	}
	if err != nil {
		return true, err
	}
	var open []int
	for number, v := range w.visits {
		if v.open {
			open = append(open, number)
		}
	}
	if len(w.visits) != w.model.Visits() || !slices.Equal(open, w.model.Open()) {
		return true, check.Violated("the log has %d visits, of which %v are open, and the model %d and %v", len(w.visits), open, w.model.Visits(), w.model.Open())
	}
	return acted, nil
}

func (w *world) readLog() error {
	mark := func(episode string, number int, open bool) {
		at := slices.IndexFunc(w.visits, func(v visit) bool { return v.slot.Episode == episode && v.slot.Visit == number })
		w.visits[at].open = open
	}
	return w.store.Records(w.ctx, w.read, func(record wire.Record) error {
		message, err := record.Parse()
		if err != nil {
			return err
		}
		switch w.read++; body := message.Body.(type) {
		case *wire.Request:
			w.visits = append(w.visits, visit{slot: body.Slot(), id: calls.ID(body.Slot(), body.PayloadDigest)})
		case *wire.Intent:
			mark(body.Episode, body.Visit, true)
		case *wire.Result:
			mark(body.Episode, body.Visit, false)
		}
		return nil
	})
}

func (w *world) idOf(visit int) string {
	if visit >= len(w.visits) {
		return fmt.Sprintf("of visit %d, which the log lacks", visit)
	}
	return w.visits[visit].id
}

// compareViews checks what the operator's commands show.
func (w *world) compareViews() error {
	var listed, waiting []string
	if err := guard.Pending(w.ctx, w.store, func(c guard.Call) error {
		listed = append(listed, c.ID)
		return nil
	}); err != nil {
		return err
	}
	for _, visit := range w.model.Waiting() {
		waiting = append(waiting, w.idOf(visit))
	}
	if !slices.Equal(listed, waiting) {
		return check.Violated("the calls %v are listed as waiting, and in the model %v wait", listed, waiting)
	}
	if w.Unsupervised {
		return nil
	}
	standings, err := guard.Trust(w.ctx, w.store)
	for _, tool := range []string{"read", "write", "edit", "wipe"} {
		for _, folder := range w.folders {
			approvals := 0
			for _, s := range standings {
				if s.Tool == tool && slices.Contains(s.Folders, folder) {
					approvals += s.Approvals
				}
			}
			if want := w.model.Approvals(tool, folder); err == nil && approvals != want {
				return check.Violated("%s has %d approvals in %s, and in the model %d", tool, approvals, filepath.Base(folder), want)
			}
		}
	}
	return err
}
