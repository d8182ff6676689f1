package seam

import (
	"sync/atomic"

	"github.com/tac/tac/impl/storage"
)

// Faulty is a log whose appends can be made to fail. It is safe for concurrent use.
type Faulty struct {
	storage.Log
	fault atomic.Pointer[func(storage.Entry) error]
}

// Inject has later updates call fault after each entry that they append, and fail with its error. Nil mends the log.
func (l *Faulty) Inject(fault func(storage.Entry) error) { l.fault.Store(&fault) }

// Update is part of [storage.Log].
func (l *Faulty) Update(work func(storage.Tx) error) error {
	fault := l.fault.Load()
	if fault == nil || *fault == nil {
		return l.Log.Update(work)
	}
	return l.Log.Update(func(tx storage.Tx) error { return work(faultyTx{tx, *fault}) })
}

type faultyTx struct {
	storage.Tx
	fault func(storage.Entry) error
}

func (tx faultyTx) Append(entries ...storage.Entry) error {
	for _, e := range entries {
		if err := tx.Tx.Append(e); err != nil {
			return err
		}
		if err := tx.fault(e); err != nil {
			return err
		}
	}
	return nil
}
