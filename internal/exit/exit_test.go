package exit

import (
	"errors"
	"fmt"
	"io"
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
