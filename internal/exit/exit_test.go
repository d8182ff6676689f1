package exit

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStatusIsOneOnlyForAFailedCheck(t *testing.T) {
	require.Equal(t, 0, Status(nil))
	require.Equal(t, 0, Status(Fail(nil)))
	require.Equal(t, 1, Status(Fail(io.EOF)))
	require.Equal(t, 1, Status(fmt.Errorf("wrapped: %w", Fail(io.EOF))))
	require.Equal(t, 1, Status(errors.Join(io.ErrClosedPipe, Fail(io.EOF))))
	require.Equal(t, 2, Status(io.EOF))
}

func TestFailKeepsTheCause(t *testing.T) {
	require.ErrorIs(t, Fail(io.EOF), io.EOF)
	require.EqualError(t, Fail(io.EOF), "EOF")
}

func TestStatusDoesNotDependOnTheCause(t *testing.T) {
	for _, cause := range []error{
		context.Canceled, context.DeadlineExceeded, fs.ErrNotExist, fs.ErrPermission, syscall.EPIPE, io.ErrClosedPipe, flag.ErrHelp,
		&fs.PathError{Err: syscall.EIO}, &exec.ExitError{}, errors.New(""),
	} {
		require.Equal(t, 2, Status(cause), "%#v", cause)
		require.Equal(t, 1, Status(Fail(cause)), "%#v", cause)
		require.Equal(t, 1, Status(errors.Join(fmt.Errorf("%w", errors.Join(Fail(Fail(cause)), cause)), cause)), "%#v", cause)
	}
}
