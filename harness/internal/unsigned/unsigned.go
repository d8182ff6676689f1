// Package unsigned is the paper's comparison path: the gate on a durable store, with no
// authentication. It takes each episode's receipts in order, and exists only to be measured against.
package unsigned

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
)

// Store has the real store's durability.
type Store struct{ *sql.DB }

// Create makes a store in a new file.
func Create(path string) (Store, error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return Store{}, err
	}
	db, err := sqlitedb.Open(path, nil)
	if err != nil {
		return Store{}, err
	}
	db.SetMaxOpenConns(1)
	if err = sqlitedb.UseWAL(db); err == nil {
		_, err = db.Exec("CREATE TABLE receipts (slot TEXT UNIQUE, body BLOB, payload BLOB); CREATE TABLE visits (body BLOB)")
	}
	if err != nil {
		return Store{}, errors.Join(err, db.Close())
	}
	return Store{db}, nil
}

// Episode is one episode's controller.
type Episode struct {
	store  Store
	gate   *gate.Gate
	roles  int
	ledger gate.Ledger
	seen   []wire.Observation
}

// Episode starts an episode.
func (s Store) Episode(controller wire.Controller, roles []string) (*Episode, error) {
	g, err := gate.New(controller, roles)
	return &Episode{store: s, gate: g, roles: len(roles)}, err
}

// Consume commits receipts, each with its payload, and the visits that they complete.
func (e *Episode) Consume(receipts []*wire.Receipt, payloads [][]byte) error {
	tx, err := e.store.Begin()
	if err != nil {
		return err
	}
	for i, r := range receipts {
		_, err := tx.Exec("INSERT INTO receipts VALUES (?, ?, ?)", r.Slot().String(), wire.Encode(r), payloads[i])
		if e.seen = append(e.seen, r.Observation); err == nil && len(e.seen) == e.roles {
			visit := &wire.Application{Episode: r.Episode, Visit: r.Visit}
			visit.Transitions, e.ledger = e.gate.Apply(e.ledger, r.Episode, r.Visit, e.seen)
			_, err = tx.Exec("INSERT INTO visits VALUES (?)", wire.Encode(visit))
			e.seen = nil
		}
		if err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}

// Transitions reads back every transition.
func (s Store) Transitions() ([]wire.Transition, error) {
	rows, err := s.Query("SELECT body FROM visits")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []wire.Transition
	for rows.Next() {
		var text []byte
		var visit wire.Application
		if err := errors.Join(rows.Scan(&text), json.Unmarshal(text, &visit)); err != nil {
			return nil, err
		}
		all = append(all, visit.Transitions...)
	}
	return all, rows.Err()
}
