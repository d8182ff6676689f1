package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/sqlitedb"
)

// Local is a store and its dispatcher in this process. It has every ability.
type Local struct {
	*consumer.Store
	Dispatcher *dispatch.Dispatcher
	options    consumer.Options // with which it opens its store again
}

// With opens the store that [consumer.OpenWith] gives. A Log among the options must outlast its Close, as
// one in memory does.
func With(options consumer.Options, dir string) (Target, error) {
	store, err := consumer.OpenWith(dir, options)
	if err != nil {
		return nil, err
	}
	return &Local{store, dispatch.New(store), options}, nil
}

// OnDisk is the [Start] of a *[Local] on SQLite.
func OnDisk(_ context.Context, dir string, root *wire.PublicKey, audience string) (Target, error) {
	store, err := consumer.Create(dir, root, audience)
	if err != nil {
		return nil, err
	}
	return Over(store), nil
}

// Over makes a target of an open store. Closing the target closes the store.
func Over(store *consumer.Store) *Local { return &Local{Store: store, Dispatcher: dispatch.New(store)} }

// Close publishes the archive and closes the store.
func (l *Local) Close() error { return errors.Join(l.Dispatcher.Close(), l.Store.Close()) }

// Claim is part of [Target].
func (l *Local) Claim(ctx context.Context, c dispatch.Command, executor string) (dispatch.Effect, error) {
	return l.Dispatcher.Claim(ctx, c, executor)
}

// Report is part of [Target].
func (l *Local) Report(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return l.Dispatcher.Report(ctx, slot, ending)
}

// Dispatch makes l a [Dispatcher].
func (l *Local) Dispatch(ctx context.Context, c dispatch.Command, sink dispatch.Sink) (dispatch.Effect, error) {
	return l.Dispatcher.Dispatch(ctx, c, sink)
}

// Resolve makes l a [Resolver].
func (l *Local) Resolve(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return dispatch.Resolve(ctx, l.Store, slot, ending)
}

// Restart makes l a [Restarter].
func (l *Local) Restart(context.Context) error {
	if err := l.Close(); err != nil {
		return err
	}
	next, err := With(l.options, l.Dir())
	if err != nil {
		return err
	}
	*l = *next.(*Local)
	return nil
}

// Share makes l a [Sharer].
func (l *Local) Share(context.Context) (Target, error) { return With(l.options, l.Dir()) }

// Abort makes l an [Aborter], by a fault of its log in memory or a rule in its database.
func (l *Local) Abort(kind wire.Kind) (mend func() error, err error) {
	if log, ok := l.options.Log.(*seam.Faulty); ok {
		log.Inject(func(e storage.Entry) error {
			if kind == "" || kind == e.Kind {
				return errors.New("injected")
			}
			return nil
		})
		return func() error { log.Inject(nil); return nil }, nil
	}
	if node, err := os.ReadFile(filepath.Join(l.Dir(), "database.json")); err == nil {
		return abortOnPostgres(node, kind)
	}
	const trigger = "CREATE TRIGGER fault AFTER INSERT ON log WHEN '%s' IN ('', new.kind) BEGIN SELECT RAISE(ABORT, 'injected'); END"
	return func() error { return l.execute("DROP TRIGGER fault") }, l.execute(fmt.Sprintf(trigger, kind))
}

func abortOnPostgres(node []byte, kind wire.Kind) (mend func() error, err error) {
	var database struct{ URL string }
	if err := json.Unmarshal(node, &database); err != nil {
		return nil, err
	}
	alter := func(how string) error {
		return postgres.Execute(context.Background(), database.URL, "ALTER TABLE tac_log "+how)
	}
	return func() error { return alter("DROP CONSTRAINT injected") },
		alter(fmt.Sprintf("ADD CONSTRAINT injected CHECK ('%s' NOT IN ('', kind)) NOT VALID", kind))
}

func (l *Local) execute(statement string) error {
	db, err := sqlitedb.Open(filepath.Join(l.Dir(), "store.db"), nil)
	if err != nil {
		return err
	}
	_, err = db.Exec(statement)
	return errors.Join(err, db.Close())
}
