package rebuild_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Signatures are verified ahead of the grants, which this test changes in the same call as the message or in an earlier one.
func TestAMessageCountsUnderTheGrantsOfItsOwnPlace(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Compliant("e", 1, 0)[0]
	s.Install(s.Plan([]target.Position{p}))
	old, fresh := s.Agents["a"], target.NamedKey(wire.Ed25519, "fresh")
	s.Agents["a"] = fresh
	s.Install(s.Grants(2))
	all := s.AllRecords()
	for _, c := range []struct {
		at     int
		key    *wire.PrivateKey
		passes bool
	}{{3, old, true}, {3, fresh, false}, {4, old, false}, {4, fresh, true}} {
		request := wire.Record{Data: target.Sign(c.key, s.Request(p)), Payload: p.Payload}
		lines := storetest.Lines(string(forge.Archive(slices.Insert(slices.Clone(all), c.at, request))))
		for cut := 1; cut <= c.at; cut++ {
			err := reading(t, s, strings.Join(lines[:cut], ""), nil).Read(t.Context(), strings.NewReader(strings.Join(lines[cut:], "")))
			if c.passes {
				require.NoError(t, err)
			} else {
				storetest.RequireText(t, err, fmt.Sprintf("record %d is forged", c.at), "bad_signature")
			}
		}
	}
}

func TestFollowCountsAndSumsEveryByteThatItHasTakenIn(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	text := []byte(strings.ReplaceAll(s.ArchiveText(), "\n", " \r\n\n"))
	r := rebuild.New(s.Identity(), s.Parent, 1)
	s.OnStop(r.Close)
	taken := 0
	for written := 0; taken < len(text); written = min(written+301, len(text)) {
		taken += int(storetest.Must(r.Follow(t.Context(), bytes.NewReader(text[taken:written]))))
		require.Equal(t, bytes.LastIndexByte(text[:written], '\n')+1, taken)
		require.Equal(t, crc32.ChecksumIEEE(text[:taken]), r.Sum())
	}
	require.Equal(t, storetest.Must(s.Log().Head(t.Context())), r.Head())
}
