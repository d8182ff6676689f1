package schemata

import (
	"errors"
	"io"
	"sync/atomic"
)

// ErrInjected is the error of a call that was made to fail.
var ErrInjected = errors.New("the campaign made this call fail")

// failing holds one more than the switch of the call that is to fail, so that zero means none.
var failing atomic.Int64

// FailOnce makes the call with this switch fail the next time that it would succeed. Unlike a mutant,
// it is chosen run by run, and a negative id chooses none.
func FailOnce(id int) { failing.Store(int64(id) + 1) }

// Pending reports whether the call that is to fail has not been made yet.
func Pending() bool { return failing.Load() != 0 }

func fails(id int, err error) bool {
	if err != nil {
		return false
	}
	On(id) // for the notes
	if !failing.CompareAndSwap(int64(id)+1, 0) {
		return false
	}
	board.Failed = true
	return true
}

// Results holds what a call returned. Go passes several results on only as a function's sole
// arguments, so the switch is given in a second step.
type Results[A, B, C any] struct {
	a   A
	b   B
	c   C
	err error
}

type none = struct{}

// Of1 takes the results of a call that returns only an error.
func Of1(err error) Results[none, none, none] { return Results[none, none, none]{err: err} }

// Of2 takes one value and an error.
func Of2[A any](a A, err error) Results[A, none, none] { return Results[A, none, none]{a: a, err: err} }

// Of3 takes two values and an error.
func Of3[A, B any](a A, b B, err error) Results[A, B, none] {
	return Results[A, B, none]{a: a, b: b, err: err}
}

// Of4 takes three values and an error.
func Of4[A, B, C any](a A, b B, c C, err error) Results[A, B, C] {
	return Results[A, B, C]{a, b, c, err}
}

// Fail4 returns the results, or zeros and [ErrInjected] if this call is to fail.
func (r Results[A, B, C]) Fail4(id int) (A, B, C, error) {
	if fails(id, r.err) {
		switch held := any(r.a).(type) { // A call that fails holds nothing.
		case io.Closer:
			_ = held.Close()
		case interface{ Release() }:
			held.Release()
		}
		r = Results[A, B, C]{err: ErrInjected}
	}
	return r.a, r.b, r.c, r.err
}

// Fail3 is Fail4 for the results of [Of3].
func (r Results[A, B, C]) Fail3(id int) (A, B, error) {
	a, b, _, err := r.Fail4(id)
	return a, b, err
}

// Fail2 is Fail4 for the results of [Of2].
func (r Results[A, B, C]) Fail2(id int) (A, error) {
	a, _, _, err := r.Fail4(id)
	return a, err
}

// Fail1 is Fail4 for the result of [Of1].
func (r Results[A, B, C]) Fail1(id int) error {
	_, _, _, err := r.Fail4(id)
	return err
}
