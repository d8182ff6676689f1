package proptest

import (
	"context"
	"math/rand"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
)

// ordersPerStore divides both 6! and 8!.
const ordersPerStore = 24

// deliveryOrders gives each order of the receipts an episode of its own. The first visit's violation
// and the second's demand for level 1 make every decision depend on the visits' order.
func deliveryOrders(ctx context.Context, options Options, result *Result) error {
	roles := []string{"a", "b", "c"}
	if options.Long {
		roles = append(roles, "d")
	}
	receipts := 2 * len(roles)
	orders := combin.NewPermutationGenerator(receipts, receipts)
	next := func(*rand.Rand) scenario.Scenario {
		s := scenario.Scenario{Algorithm: wire.Ed25519, Roles: roles, Autonomy: []int{0, 1}, Controller: scenario.Controller{Rule: "tac"}, Memory: true}
		for episode := 0; episode < ordersPerStore && orders.Next(); episode++ {
			s.Steps = append(s.Steps, scenario.Step{Do: scenario.Plan, Episode: episode})
			for _, i := range orders.Permutation(nil) {
				s.Steps = append(s.Steps, scenario.Step{Do: scenario.Receipt, Episode: episode, Visit: i / len(roles), Role: roles[i%len(roles)], Violation: i == 0})
			}
		}
		return s
	}
	options.Log = nil
	err := (&search{Options: options, result: result}).check(ctx, combin.NumPermutations(receipts, receipts)/ordersPerStore, next)
	result.Unit, result.Cases = "orders", result.Cases*ordersPerStore
	return err
}
