package stores

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// This file writes a snapshot from section R of spec/protocol.md, and shares no code with the store's own writer.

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

func (s *site) snapshot() []byte { return s.snapshotAt(int64(len(s.records()) - 1)) }

// snapshotAt needs a store whose provisioning has not changed since that record.
func (s *site) snapshotAt(last int64) []byte {
	var times [sha256.Size]byte
	for _, r := range s.records()[:last+1] {
		times = sha256.Sum256(binary.BigEndian.AppendUint64(times[:], uint64(r.Time)))
	}
	var provisioning []byte
	rows, episodes := map[string][]byte{}, get(s.Episodes(s.ctx))
	must(s.Inspect(s.ctx, func(log storage.Snapshot) error {
		return play(func() {
			provisioning = packProvisioning(get(log.Provisioning(0)))
			for _, episode := range episodes {
				fingerprint := make([]byte, 16)
				for _, e := range get(log.History(episode.Episode, 0)) {
					if e.Sequence <= last {
						fingerprint = half(append(fingerprint, pack(e)...))
						rows[string(half([]byte(episode.Episode)))] = fingerprint
					}
				}
			}
		})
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
