package leaktest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

type recorder struct {
	end    func()
	failed bool
}

func (r *recorder) Cleanup(end func()) { r.end = end }

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestOnlyAFileThatStaysOpenFailsTheTest(t *testing.T) {
	var leaking, clean recorder
	Files(&clean)
	Files(&leaking)
	file, err := os.Open(os.DevNull)
	require.NoError(t, err)
	leaking.end()
	require.NoError(t, file.Close())
	clean.end()
	require.True(t, leaking.failed)
	require.False(t, clean.failed)
}
