package sqlitelog

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// statements runs SQL on a pool or on one of its connections. It prepares each statement when that is first needed, so
// that opening a log costs little, and keeps it. It is safe for concurrent use.
type statements struct {
	prepare func(context.Context, string) (*sql.Stmt, error)

	mu       sync.Mutex
	prepared map[string]*sql.Stmt
}

func newStatements(prepare func(context.Context, string) (*sql.Stmt, error)) *statements {
	return &statements{prepare: prepare, prepared: map[string]*sql.Stmt{}}
}

func (s *statements) get(text string) (*sql.Stmt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if statement, ok := s.prepared[text]; ok {
		return statement, nil
	}
	statement, err := s.prepare(context.Background(), text)
	if err == nil {
		s.prepared[text] = statement
	}
	return statement, err
}

func (s *statements) exec(text string, args ...any) error {
	statement, err := s.get(text)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return explain(err)
}

func (s *statements) query(text string, args ...any) (*sql.Rows, error) {
	statement, err := s.get(text)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

func (s *statements) close() (err error) {
	for _, statement := range s.prepared {
		err = errors.Join(err, statement.Close())
	}
	return err
}
