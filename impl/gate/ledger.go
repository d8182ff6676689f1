package gate

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// Ledger is every role's evidence. The zero value is the empty ledger. A Ledger is a value: nothing
// changes one in place.
type Ledger struct {
	r, s   [wire.MaxRoles]uint64 // in 840ths
	recent []mark                // the visits inside the window, oldest first
}

// mark is one visit as two sets of roles.
type mark struct{ compliant, violators uint8 }

// Equal reports whether two ledgers hold the same evidence and window.
func (l Ledger) Equal(other Ledger) bool {
	return l.r == other.r && l.s == other.s && slices.Equal(l.recent, other.recent)
}

// MarshalBinary writes each role's r and s as big-endian 64-bit numbers, then two bytes for each
// visit in the window.
func (l Ledger) MarshalBinary() ([]byte, error) {
	var b []byte
	for i := range l.r {
		b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, l.r[i]), l.s[i])
	}
	for _, m := range l.recent {
		b = append(b, m.compliant, m.violators)
	}
	return b, nil
}

// UnmarshalBinary reads what MarshalBinary wrote. It refuses more evidence than the visit that fills a role can leave.
func (l *Ledger) UnmarshalBinary(b []byte) error {
	if len(b) < 16*len(l.r) || len(b)%2 != 0 {
		return errors.New("gate: not an encoded ledger")
	}
	var read Ledger
	for i := range read.r {
		read.r[i], read.s[i], b = binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:]), b[16:]
		if max(read.r[i], read.s[i]) >= limit+unit {
			return errors.New("gate: the ledger holds more evidence than 2^43 visits give")
		}
	}
	for pair := range slices.Chunk(b, 2) {
		read.recent = append(read.recent, mark{pair[0], pair[1]})
	}
	*l = read
	return nil
}
