// Package arithmetic holds the cases for impl/gate. Their expectations come from the oracle, which computes the
// same equations in unbounded fractions.
package arithmetic

import (
	"context"
	"encoding/binary"
	"errors"
	"math/big"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

var (
	rules = []string{"tac", "static", "outcome", "team"}
	// allRoles is not in alphabetical order, so that a gate which sorts its roles is noticed.
	allRoles = []string{"h", "a", "g", "b", "f", "c", "e", "d"}
)

// Cases lists them all.
func Cases() []check.Case { return slices.Concat(controllers(), histories(), thresholds(), ledgers()) }

func pure(name string, run func() error) check.Case {
	return check.Case{Name: name, Run: func(context.Context, string) error { return run() }}
}

func onWire(c oracle.Controller) wire.Controller {
	controller := wire.Controller{Rule: c.Rule, PriorWeight: c.PriorWeight, Beta: c.Beta, Nu: c.Nu, Earn: c.Earn}
	if c.Window != 0 {
		controller.Window = &c.Window
	}
	return controller
}

// both makes the gate and the oracle's configuration of a valid controller.
func both(c oracle.Controller, roles []string) (*gate.Gate, oracle.Config, error) {
	given := slices.Clone(roles)
	g, gateErr := gate.New(onWire(c), given)
	clear(given) // a gate must not depend on the caller's list
	config, oracleErr := oracle.NewConfig(c)
	if gateErr != nil && oracleErr == nil {
		return nil, config, check.Violated("the valid controller %+v is refused: %v", c, gateErr)
	}
	return g, config, errors.Join(gateErr, oracleErr)
}

// unit is how many parts of one piece of evidence the ledger's encoding counts.
const unit = 840

func fraction(units uint64) *big.Rat {
	return new(big.Rat).SetFrac(new(big.Int).SetUint64(units), big.NewInt(unit))
}

// stored is a ledger as a store holds it: r and s of eight roles, then for each visit in the window the roles
// that complied and those that violated. Stores that exist depend on this format.
type stored struct {
	Evidence [8]struct{ R, S uint64 }
	window   []byte
}

func (s stored) bytes() []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, s.Evidence)
	return append(encoded, s.window...)
}

func (s stored) ledger() (gate.Ledger, error) {
	var ledger gate.Ledger
	err := ledger.UnmarshalBinary(s.bytes())
	return ledger, err
}
