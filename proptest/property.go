package proptest

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"slices"

	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// property is a claim and the way to check it.
type property struct {
	name, claim string
	// run fills in the result's counts and counterexample. Its error is a *check.Violation only for a
	// failed assertion.
	run func(context.Context, Options, *Result) error

	// fixed says that the seed makes no difference.
	fixed bool

	// The mutation campaign takes a property apart into its cases, or the scenarios of its profile.
	cases   func() []check.Case
	profile *scenario.Profile
	// scripts are the cases as scenarios, if they are scenarios.
	scripts func() []script
}

var properties = slices.Concat(scriptedProperties, scenarioProperties, pureProperties, storageProperties, gatewayProperties)

// seed gives each property a seed of its own, so that its runs do not depend on which others are chosen.
func (p property) seed(common int64) int64 {
	name := fnv.New32()
	name.Write([]byte(p.name))
	return common<<32 ^ int64(name.Sum32())
}

// listed makes a property that holds if each of its cases does.
func listed(name, claim string, cases func() []check.Case) property {
	return property{name: name, claim: claim, fixed: true, cases: cases, run: func(ctx context.Context, _ Options, result *Result) error {
		result.Unit = "cases"
		for _, c := range cases() {
			if err := runCase(ctx, c); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			result.Cases++
		}
		return nil
	}}
}

func runCase(ctx context.Context, c check.Case) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := scratch.Dir()
	if err != nil {
		return err
	}
	return errors.Join(c.Run(ctx, dir), os.RemoveAll(dir))
}

// whole keeps the mutation campaign from taking a property apart, because its cases are too slow to run for each mutant.
func whole(p property) property {
	p.cases = nil
	return p
}
