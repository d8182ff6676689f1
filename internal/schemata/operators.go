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
	if board.Watching && !board.Noted[id] && !same(value, neighbour) {
		Note(id)
	}
	if board.On[id] {
		return neighbour
	}
	return value
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Replaced gives each arithmetic operator the one that its mutant has instead.
var Replaced = [...]byte{'+': '-', '-': '+', '*': '+', '/': '*', '%': '/', '&': '|', '|': '&', '^': '|'}

// Calculate applies an operator to a and b, or its replacement under the switch.
func Calculate[T integer](id int, a T, operator byte, b T) T {
	return Swap(id, apply(a, operator, b), apply(a, Replaced[operator], b))
}

func apply[T integer](a T, operator byte, b T) T {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	case '%':
		return a % b
	case '&':
		return a & b
	case '|':
		return a | b
	}
	return a ^ b
}

// Step is what += or -= adds or takes away, or its negative under the switch.
func Step[T integer](id int, value T) T { return Swap(id, value, -value) }

// same may call equal values different, which only costs the campaign a try.
func same[T any](a, b T) bool {
	x, y := reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem()
	return x.IsZero() && y.IsZero() || x.Comparable() && y.Comparable() && x.Equal(y)
}
