package store

import (
	"fmt"

	"github.com/tac/tac/impl/wire"
)

// Withdraws reports whether a record can take authority away, so that losing it could let an effect run (R8).
func Withdraws(body wire.Body) bool {
	switch body := body.(type) {
	case *wire.Grants, *wire.Series, *wire.Closure:
		return true
	case *wire.Receipt:
		return !body.Observation.Compliant
	case *wire.Approval:
		return body.Verdict == wire.Deny
	}
	return false
}

// ReplaceKey is the reason to withhold claims for as long as an observer's key is granted.
func ReplaceKey(observer wire.ObserverGrant) string {
	return fmt.Sprintf("the observer's key %.16s must be replaced", wire.Sum([]byte(observer.PublicKey)))
}
