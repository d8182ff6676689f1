package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/target/forge"
)

// Must returns the value of a call inside an expression. Like template.Must, it panics at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err returns the error of a call, and drops its value.
func Err[T any](_ T, err error) error { return err }

// Cancelled returns a context that has ended.
func Cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Meanwhile starts work that should block on a lock, and returns once it has had its chance to run. The result waits
// for it. Work that fails to block has most likely ended by then, and sound work passes however slow the machine is.
func Meanwhile(work func() error) (result func() error) {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	time.Sleep(3 * time.Millisecond)
	return func() error { return <-ended }
}

// RequireText requires an error whose text has each of the parts.
func RequireText(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require.ErrorContains(t, err, part)
	}
}

// RequireError requires an error that wraps want, and whose text has each of the parts.
func RequireError(t *testing.T, err, want error, parts ...string) {
	t.Helper()
	require.ErrorIs(t, err, want)
	RequireText(t, err, parts...)
}

// RequireRefusal requires a dispatch's refusal with that code, whose text has each of the parts.
func RequireRefusal(t *testing.T, err error, code dispatch.Code, parts ...string) {
	t.Helper()
	var refusal *dispatch.Refusal
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, code, refusal.Code, "%v", err)
	RequireText(t, err, parts...)
}

// RequireSound requires that the store passes its check, up to its last record.
func (s *Site) RequireSound() {
	s.t.Helper()
	checked, err := archive.Check(s.t.Context(), s.Store)
	require.NoError(s.t, err)
	require.Equal(s.t, s.Last(), checked, "the last record checked")
}

// RequirePublished requires that the archive's file is the log in the documented format, and would outlast a power cut.
func (s *Site) RequirePublished() {
	s.t.Helper()
	want := string(forge.Archive(s.AllRecords()))
	require.Equal(s.t, want, s.ArchiveText(), "the archive")
	require.Equal(s.t, want, string(s.Disk.Synced), "the archive on disk")
}
