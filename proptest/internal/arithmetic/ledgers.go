package arithmetic

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/proptest/internal/check"
)

// ledgers lists the cases for a ledger as a value: its encoding and its equality.
func ledgers() []check.Case {
	return []check.Case{pure("encodings of every length", encodings), pure("ledgers that differ in one byte", equality)}
}

// counting returns bytes that differ from their neighbours.
func counting(length int) []byte {
	b := make([]byte, length)
	for i := range b {
		b[i] = byte(i%251 + 1)
	}
	return b
}

// encodings reads each into a ledger that is in use. A valid one replaces it whole, and any other leaves it alone.
func encodings() error {
	fixed := len(stored{}.bytes())
	lengths := []int{fixed + 2*1000}
	for length := range fixed + 8 {
		lengths = append(lengths, length)
	}
	for _, length := range lengths {
		previous := stored{window: []byte{9, 9}}
		ledger, err := previous.ledger()
		if err != nil {
			return err
		}
		given, want := counting(length), previous.bytes()
		valid := length >= fixed && length%2 == 0
		if valid {
			want = slices.Clone(given)
		}
		if err := ledger.UnmarshalBinary(given); (err == nil) != valid {
			return check.Violated("reading %d bytes gives the error: %v", length, err)
		}
		clear(given)
		got, err := ledger.MarshalBinary()
		if err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return check.Violated("after reading %d bytes the ledger is %x, want %x", length, got, want)
		}
	}
	return nil
}

func equality() error {
	original := counting(len(stored{}.bytes()) + 6)
	others := [][]byte{original, original[:len(original)-2], counting(len(original) + 2)}
	for i := range original {
		changed := slices.Clone(original)
		changed[i] ^= 1
		others = append(others, changed)
	}
	for _, other := range others {
		var a, b gate.Ledger
		if err := errors.Join(a.UnmarshalBinary(original), b.UnmarshalBinary(other)); err != nil {
			return err
		}
		if want := bytes.Equal(original, other); a.Equal(b) != want || b.Equal(a) != want {
			return check.Violated("the ledgers %x and %x are judged equal: %t and %t", original, other, a.Equal(b), b.Equal(a))
		}
	}
	return nil
}
