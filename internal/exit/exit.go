// Package exit gives the commands their shared exit statuses.
package exit

import "errors"

// The statuses that every command keeps to.
const (
	Holds    = 0
	Failed   = 1 // a check failed or a message was refused
	Unusable = 2 // wrong use or unreadable input
)

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Fail marks err as a failed check or a refusal, as opposed to wrong use.
func Fail(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

// Status is the exit status for a command's error.
func Status(err error) int {
	switch {
	case err == nil:
		return Holds
	case errors.As(err, new(failure)):
		return Failed
	default:
		return Unusable
	}
}
