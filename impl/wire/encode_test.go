package wire_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func TestRolesAreSortedByTheirBytesWithoutQuotesOrEscapes(t *testing.T) {
	visit := map[string]wire.Proposal{}
	var members []string
	for _, role := range []string{"10", "9", "Z", "a", "ops", "ops lead", "ops!", `ops"`, "ops#", "opsA", `ops\`, "ops_", "opsa", "z"} {
		visit[role] = wire.Proposal{}
		members = append(members, strconv.Quote(role)+`:{"payload_digest":""}`)
	}
	encoded := wire.Encode(&wire.Plan{Visits: []map[string]wire.Proposal{visit}})
	require.Contains(t, string(encoded), `"visits":[{`+strings.Join(members, ",")+`}]`)
}
