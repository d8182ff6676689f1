package store

import (
	"errors"
	"fmt"

	"github.com/tac/tac/impl/wire"
)

// ErrSinkName is wrapped by the error of [CheckSinkName].
var ErrSinkName = errors.New("the name of a sink or executor must be 1 to 256 printable ASCII characters")

// CheckSinkName refuses a name that an intent could not hold. Such a record could never be read back.
func CheckSinkName(name string) error {
	if _, err := wire.Decode(wire.KindIntent, wire.Encode(&wire.Intent{Episode: "-", Role: "-", Sink: name})); err != nil {
		return fmt.Errorf("%w: %q", ErrSinkName, name)
	}
	return nil
}
