package pglog

import (
	"errors"
	"io"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
)

func TestAnErrorsCodeTellsAnOutageFromAFullDiskAndARefusal(t *testing.T) {
	for code, want := range map[string]error{
		"08006": storage.ErrUnavailable, "08P01": storage.ErrUnavailable, "53300": storage.ErrUnavailable, "57P01": storage.ErrUnavailable,
		"57000": storage.ErrUnavailable, "25006": storage.ErrUnavailable, "55P03": storage.ErrUnavailable, "53100": syscall.ENOSPC,
		"23505": nil, "28P01": nil, "53200": nil, "25P02": nil, "55P02": nil, "22008": nil,
		"08000": storage.ErrUnavailable, "08001": storage.ErrUnavailable, "08007": storage.ErrUnavailable, "57014": storage.ErrUnavailable,
		"57P02": storage.ErrUnavailable, "57P03": storage.ErrUnavailable, "57P05": storage.ErrUnavailable,
		"28000": nil, "3D000": nil, "42501": nil, "42P01": nil, "53000": nil, "53400": nil, "55000": nil, "58030": nil, "XX001": nil,
	} {
		cause := &pgconn.PgError{Code: code}
		err := explain(cause)
		require.ErrorIs(t, err, cause)
		for _, kind := range []error{storage.ErrUnavailable, syscall.ENOSPC} {
			require.Equal(t, errors.Is(want, kind), errors.Is(err, kind), "whether %s is %q", code, kind)
		}
	}
}

func TestAnErrorWithoutACodeIsAnOutageUnlessTheServerHasAnswered(t *testing.T) {
	require.ErrorIs(t, explain(io.ErrUnexpectedEOF), storage.ErrUnavailable)
	for _, answer := range []error{nil, pgx.ErrNoRows, errUnsafe, storage.ErrNewer} {
		require.Equal(t, answer, explain(answer))
	}
}
