package mutants

import "math/bits"

// set is a set of small numbers.
type set []uint64

func (s set) has(n int) bool { return n/64 < len(s) && s[n/64]>>(n%64)&1 == 1 }

func (s *set) add(n int) {
	for len(*s) <= n/64 {
		*s = append(*s, 0)
	}
	(*s)[n/64] |= 1 << (n % 64)
}

// renumbered gives each member its new number. It leaves out a member whose new number is negative, and says so.
func (s set) renumbered(numbers []int) (renumbered set, whole bool) {
	whole = true
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if n := 64*i + bits.TrailingZeros64(word); n < len(numbers) && numbers[n] >= 0 {
				renumbered.add(numbers[n])
			} else {
				whole = false
			}
		}
	}
	return renumbered, whole
}

// renumbering returns, for each item of before, its place in after, or -1.
func renumbering[T comparable](before, after []T) []int {
	places := map[T]int{}
	for i, item := range after {
		places[item] = i + 1
	}
	numbers := make([]int, len(before))
	for i, item := range before {
		numbers[i] = places[item] - 1
	}
	return numbers
}
