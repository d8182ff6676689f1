// Package postgres gives checks a place on a PostgreSQL server, and a way to disturb the connections to it.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Variable names the database in which checks may make and drop schemas. A child process inherits it.
const Variable = "TAC_DATABASE"

// ErrNone is the error of a check that needs a server, and has none.
var ErrNone = errors.New("no PostgreSQL database is named in " + Variable)

// Schema makes an empty schema, and returns a URL that leads into it.
func Schema(ctx context.Context) (address string, drop func() error, err error) {
	server, name := os.Getenv(Variable), "tac_"+strings.ToLower(rand.Text())
	if server == "" {
		return "", nil, ErrNone
	}
	drop = func() error { return Execute(context.WithoutCancel(ctx), server, "DROP SCHEMA "+name+" CASCADE") }
	return With(server, "search_path", name), drop, Execute(ctx, server, "CREATE SCHEMA "+name)
}

// With adds a parameter to a URL.
func With(address, name, value string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + name + "=" + url.QueryEscape(value)
}

// Execute runs statements on a connection of their own.
func Execute(ctx context.Context, address, statements string) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return errors.Join(err, conn.Close(ctx))
}
