package store

import "github.com/tac/tac/impl/wire"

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
