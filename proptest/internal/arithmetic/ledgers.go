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
	return []check.Case{pure("encodings of every length", encodings), pure("ledgers that differ in one byte", equality), pure("encodings beyond the bound", beyondTheBound)}
}

// counting returns bytes that differ from their neighbours, but for the zeros that keep each r and s within the bound.
func counting(length int) []byte {
	b := make([]byte, length)
	for i := range b {
		if i%8 > 1 || i >= len(stored{}.bytes()) {
			b[i] = byte(i%251 + 1)
		}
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

// beyondTheBound gives each role the most that the visit which fills it can leave, and one more.
func beyondTheBound() error {
	for role := range len(stored{}.Evidence) {
		for _, c := range []struct{ R, S uint64 }{{most + unit - 1, most + unit - 1}, {most + unit, 0}, {0, most + unit}} {
			var held stored
			held.Evidence[role] = c
			if _, err := held.ledger(); (err == nil) != (c.R == c.S) {
				return check.Violated("reading %+v for role %d gives the error: %v", c, role, err)
			}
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
		if i%8 > 0 || i >= len(stored{}.bytes()) {
			others = append(others, changed)
		}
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
