package storetest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/target"
)

// This file writes snapshots and seals from section R of spec/protocol.md, and shares no code with the store's own writer.

func pack(e storage.Entry) []byte {
	b := binary.AppendVarint(binary.AppendVarint(nil, e.Sequence), e.Index)
	for _, field := range []string{string(e.Kind), string(e.Note), string(e.Body)} {
		b = append(binary.AppendVarint(b, int64(len(field))), field...)
	}
	return b
}

func half(b []byte) []byte {
	sum := sha256.Sum256(b)
	return sum[:16]
}

// Snapshot returns the snapshot that a seal of the log's last record must have.
func (s *Site) Snapshot() []byte { return s.SnapshotAt(s.Last()) }

// SnapshotAt is [Site.Snapshot] for an earlier record. The store's provisioning must not have changed since.
func (s *Site) SnapshotAt(last int64) []byte {
	s.t.Helper()
	var times [sha256.Size]byte
	for _, r := range s.AllRecords()[:last+1] {
		times = sha256.Sum256(binary.BigEndian.AppendUint64(times[:], uint64(r.Time)))
	}
	episodes, err := s.Episodes(s.t.Context())
	require.NoError(s.t, err)
	var provisioning []byte
	rows := map[string][]byte{}
	require.NoError(s.t, s.Core(access.Key{}).Inspect(s.t.Context(), func(log storage.Snapshot) error {
		provisioning = packProvisioning(Must(log.Provisioning(0)))
		for _, episode := range episodes {
			fingerprint := make([]byte, 16)
			for _, e := range Must(log.History(episode.Episode, 0)) {
				if e.Sequence <= last {
					fingerprint = half(append(fingerprint, pack(e)...))
					rows[string(half([]byte(episode.Episode)))] = fingerprint
				}
			}
		}
		return nil
	}))
	snapshot := append(binary.BigEndian.AppendUint64(times[:], uint64(len(provisioning))), provisioning...)
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		snapshot = append(append(snapshot, name...), rows[name]...)
	}
	return snapshot
}

// packProvisioning takes snapshots that all list the same keys, and one version of each standing plan.
func packProvisioning(entries []storage.Entry) []byte {
	grants, series := storage.Entry{Kind: wire.KindGrants, Note: entries[0].Note}, []byte(nil)
	for _, e := range entries {
		if e.Kind == wire.KindGrants {
			grants.Body = e.Body
		} else {
			series = append(series, pack(storage.Entry{Kind: e.Kind, Body: e.Body})...)
		}
	}
	return append(pack(grants), series...)
}

// SealLine returns the line of a seal, with a piece of its snapshot unless that is nil.
func SealLine(key *wire.PrivateKey, last wire.Record, snapshot, piece []byte) string {
	seal := target.Sign(key, &wire.Seal{
		Sequence: last.Sequence, Head: last.Chain.Digest(), Snapshot: wire.Sum(snapshot), Size: int64(len(snapshot)),
	})
	payload := ""
	if piece != nil {
		payload = `"payload":"` + base64.StdEncoding.EncodeToString(piece) + `",`
	}
	return fmt.Sprintf(`{"sequence":%d,"chain":"%s",%s"data":%s}`+"\n", last.Sequence, last.Chain.Digest(), payload, seal)
}
