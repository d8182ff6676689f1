package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/jsonobject"
	"github.com/tac/tac/internal/sqlitedb"
)

// Integers is the paper's transactional sink: named integers in a SQLite file of their own. The
// operation is "add" or "assign", and the payload a JSON object such as
//
//	{"operation":"add","resource":"access","value":7}
//
// whose operation and resource must be the command's. Other members are ignored.
type Integers struct {
	db   *sql.DB
	name string
}

const integersVersion = 1

const integersSchema = `
CREATE TABLE sink (name TEXT NOT NULL) STRICT;
CREATE TABLE resources (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
CREATE TABLE effects (
	audience TEXT NOT NULL, episode TEXT NOT NULL, visit INTEGER NOT NULL, role TEXT NOT NULL,
	operation TEXT NOT NULL, resource TEXT NOT NULL, payload BLOB NOT NULL,
	UNIQUE (audience, episode, visit, role)
) STRICT;
PRAGMA user_version = 1;
`

// OpenIntegers opens or creates the sink at path. Resources that it lacks start at their initial value.
func OpenIntegers(path string, initial map[string]int64) (*Integers, error) {
	if err := durable.Write(path, nil); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	db, err := sqlitedb.OpenImmediate(path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	sink := &Integers{db: db}
	if err = sink.transact(func(tx *sql.Tx) error { return sink.setUp(tx, initial) }); err == nil {
		err = sqlitedb.UseWAL(db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return sink, nil
}

func (s *Integers) setUp(tx *sql.Tx, initial map[string]int64) error {
	var version int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > integersVersion {
		return fmt.Errorf("the sink is from a newer release (version %d)", version)
	}
	if version == 0 {
		if _, err := tx.Exec(integersSchema+"INSERT INTO sink VALUES (?)", "integers-"+rand.Text()); err != nil {
			return err
		}
	}
	for name, value := range initial {
		if _, err := tx.Exec("INSERT INTO resources VALUES (?, ?) ON CONFLICT DO NOTHING", name, value); err != nil {
			return err
		}
	}
	return tx.QueryRow("SELECT name FROM sink").Scan(&s.name)
}

func (s *Integers) transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // after some errors SQLite has rolled back already
		return err
	}
	return tx.Commit()
}

// Close closes the sink's file.
func (s *Integers) Close() error { return s.db.Close() }

// Name is drawn when the file is created, so another file is another sink.
func (s *Integers) Name() string { return s.name }

// Transactional reports true.
func (*Integers) Transactional() bool { return true }

var errCommand = errors.New("the sink cannot carry out the command")

// Apply commits the command, its effect and its identity together.
func (s *Integers) Apply(_ context.Context, e Effect) error {
	value, err := argument(e.Command)
	if err != nil {
		return fmt.Errorf("%w: %w", errCommand, err)
	}
	err = s.transact(func(tx *sql.Tx) error {
		inserted, err := tx.Exec("INSERT INTO effects VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
			e.Audience, e.Slot.Episode, e.Slot.Visit, e.Slot.Role, e.Operation, e.Resource, e.Payload)
		if err != nil {
			return err
		}
		if rows, err := inserted.RowsAffected(); rows == 0 {
			return cmp.Or(err, ErrApplied)
		}
		return update(tx, e.Command, value)
	})
	if err != nil && !errors.Is(err, ErrApplied) && !errors.Is(err, errCommand) {
		return fmt.Errorf("%w: %w", ErrIndeterminate, err)
	}
	return err
}

func update(tx *sql.Tx, c Command, value int64) error {
	var old int64
	err := tx.QueryRow("SELECT value FROM resources WHERE name = ?", c.Resource).Scan(&old)
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: it has no resource %q", errCommand, c.Resource)
	} else if err != nil {
		return err
	}
	if c.Operation == "add" {
		if (old+value > old) != (value > 0) {
			return fmt.Errorf("%w: the sum does not fit 64 bits", errCommand)
		}
		value += old
	}
	_, err = tx.Exec("UPDATE resources SET value = ? WHERE name = ?", value, c.Resource)
	return err
}

// argument reads the payload's value.
func argument(c Command) (int64, error) {
	members, err := jsonobject.Parse(c.Payload)
	if err != nil {
		return 0, fmt.Errorf("the payload: %w", err)
	}
	operation := members.Text("operation")
	if operation != c.Operation || members.Text("resource") != c.Resource {
		return 0, errors.New("the payload's operation and resource are not the command's")
	}
	if operation != "add" && operation != "assign" {
		return 0, fmt.Errorf("the operation %q is neither add nor assign", operation)
	}
	value, err := strconv.ParseInt(string(members["value"]), 10, 64)
	if err != nil {
		return 0, errors.New("the payload's value is no 64-bit integer")
	}
	return value, nil
}

// Value returns a resource's value.
func (s *Integers) Value(ctx context.Context, resource string) (int64, error) {
	var value int64
	if err := s.db.QueryRowContext(ctx, "SELECT value FROM resources WHERE name = ?", resource).Scan(&value); err != nil {
		return 0, fmt.Errorf("reading the resource %q: %w", resource, err)
	}
	return value, nil
}

// Applied returns the commands that took effect, in order.
func (s *Integers) Applied(ctx context.Context) ([]Command, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT episode, visit, role, operation, resource, payload FROM effects ORDER BY rowid")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var commands []Command
	for rows.Next() {
		var c Command
		if err := rows.Scan(&c.Slot.Episode, &c.Slot.Visit, &c.Slot.Role, &c.Operation, &c.Resource, &c.Payload); err != nil {
			return nil, err
		}
		commands = append(commands, c)
	}
	return commands, rows.Err()
}
