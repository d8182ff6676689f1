package storetest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage/storagetest"
	"github.com/tac/tac/internal/leaktest"
)

// RequireContract runs one case of package storagetest. Each log has a test for each case, so that one can run alone.
func RequireContract(t *testing.T, name string, create storagetest.Create) {
	t.Helper()
	leaktest.Files(t)
	cases := storagetest.Cases()
	require.Len(t, cases, 15, "a new case needs a test beside each log")
	err := cases[slices.IndexFunc(cases, func(c storagetest.Case) bool { return c.Name == name })].Run(t.Context(), create)
	require.NotErrorIs(t, err, storagetest.ErrBreach)
	require.NoError(t, err)
}
