package schemata

import (
	"cmp"
	"reflect"
)

// Cond is an operand of a condition. The switch id forces it true, and id+1 false.
func Cond(id int, value bool) bool {
	if value {
		return !On(id + 1)
	}
	return On(id)
}

// Less is a < b, or a <= b under the switch.
func Less[T cmp.Ordered](id int, a, b T) bool { return a < b || a == b && On(id) }

// AtMost is a <= b, or a < b under the switch.
func AtMost[T cmp.Ordered](id int, a, b T) bool { return a < b || a == b && !On(id) }

// Greater is a > b, or a >= b under the switch.
func Greater[T cmp.Ordered](id int, a, b T) bool { return Less(id, b, a) }

// AtLeast is a >= b, or a > b under the switch.
func AtLeast[T cmp.Ordered](id int, a, b T) bool { return AtMost(id, b, a) }

// Field is the value of a literal's field, or zero under the switch.
func Field[T any](id int, value T) T {
	var zero T
	return Swap(id, value, zero)
}

// Swap is a value, or its neighbour under the switch.
func Swap[T any](id int, value, neighbour T) T {
	if state[id] == off || state[id] == watched && same(value, neighbour) || !On(id) {
		return value
	}
	return neighbour
}

// same may call equal values different, which only costs the campaign a try.
func same[T any](a, b T) bool {
	x, y := reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem()
	return x.IsZero() && y.IsZero() || x.Comparable() && y.Comparable() && x.Equal(y)
}
