package rebuild

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sort"

	"github.com/tac/tac/impl/internal/packed"
	"github.com/tac/tac/impl/storage"
)

// A snapshot is the digest of the records' times, the length of the packed provisioning in 8 bytes, that
// provisioning, and a table. Section R of spec/protocol.md is the normative text.

// short is the first half of a SHA-256.
type short = [sha256.Size / 2]byte

func shorten(b []byte) short {
	sum := sha256.Sum256(b)
	return short(sum[:])
}

// extend returns the fingerprint of an episode that has one more entry.
func extend(fingerprint short, e storage.Entry) short {
	var room [1 << 10]byte // for most entries, which then need no memory of their own
	return shorten(packed.Append(append(room[:0], fingerprint[:]...), e))
}

// table has a row for each episode, in sorted order: its name, shortened, and its fingerprint. It is searched
// as it is stored, so that taking it up costs next to nothing.
type table []byte

const row = 2 * len(short{})

// find returns the offset at which the key has or would have its row, and whether it has one.
func (t table) find(key short) (int, bool) {
	at, found := sort.Find(len(t)/row, func(i int) int { return bytes.Compare(key[:], t[i*row:][:len(key)]) })
	return at * row, found
}

// fingerprint returns zero for an episode that the table lacks.
func (t table) fingerprint(key short) short {
	if at, found := t.find(key); found {
		return short(t[at+len(key):])
	}
	return short{}
}

// summary is what a snapshot says of the records so far, apart from the provisioning.
type summary struct {
	times   [sha256.Size]byte
	table   table
	changed map[short]short // the fingerprints that the table does not have yet
}

func (s *summary) add(e storage.Entry) {
	s.times = sha256.Sum256(binary.BigEndian.AppendUint64(s.times[:], uint64(e.Time)))
	if e.Episode == "" {
		return
	}
	key := shorten([]byte(e.Episode))
	fingerprint, changed := s.changed[key]
	if !changed {
		fingerprint = s.table.fingerprint(key)
	}
	s.changed[key] = extend(fingerprint, e)
}

// snapshot encodes the summary with the provisioning.
func (s *summary) snapshot(provisioning []storage.Entry) []byte {
	var merged table
	for _, key := range slices.SortedFunc(maps.Keys(s.changed), func(a, b short) int { return bytes.Compare(a[:], b[:]) }) {
		at, found := s.table.find(key)
		fingerprint := s.changed[key]
		merged = append(append(append(merged, s.table[:at]...), key[:]...), fingerprint[:]...)
		if s.table = s.table[at:]; found {
			s.table = s.table[row:]
		}
	}
	s.table, s.changed = append(merged, s.table...), map[short]short{}
	provisioned := packed.Append(nil, provisioning...)
	return slices.Concat(binary.BigEndian.AppendUint64(s.times[:], uint64(len(provisioned))), provisioned, s.table)
}

// resume takes up a snapshot whose seal has been checked, and returns its provisioning.
func (s *summary) resume(snapshot []byte) []storage.Entry {
	snapshot = snapshot[copy(s.times[:], snapshot):]
	size, rest := binary.BigEndian.Uint64(snapshot), snapshot[8:]
	s.table = rest[size:]
	return packed.Entries(rest[:size])
}
