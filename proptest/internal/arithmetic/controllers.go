package arithmetic

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// fractions lie at and beyond each bound of G5, in value and in form.
var fractions = []string{
	"0", "0/1", "0/1000", "1/1000", "1/5", "2/10", "1/2", "999/1000", "1", "7/7", "1000/1000", "1000/999", "2", "1000",
	"1001", "1/1001", "0/1001", "1001/1001", "1002/2", "1/0", "0/0", "18446744073709551617", "1/18446744073709551617",
	"00", "01", "1/02", "+1", "-1", "-0", "0.5", "1e0", "0x1", "1/", "/2", "1/2/3", " 1", "1 ", "1\n", "1 / 2", "x1", "١",
}

// controllers lists the cases for G5 and G6. Each changes one field, which a refusal must name.
func controllers() []check.Case {
	cases := []check.Case{
		pure("rules", knownRules), pure("windows", windows), pure("numbers of roles", numbersOfRoles),
		pure("ways to earn", func() error {
			var all []error
			for _, earn := range []string{"", "compliant", "approved", "Approved", "always"} {
				all = append(all, judged("earn", oracle.Controller{Rule: "tac", Earn: earn}))
			}
			return errors.Join(all...)
		}),
		pure("prior weights", func() error {
			var all []error
			for _, text := range fractions {
				all = append(all, judged("prior_weight", oracle.Controller{Rule: "tac", PriorWeight: text}))
			}
			return errors.Join(all...)
		}),
	}
	for _, rule := range []string{"tac", "static"} {
		cases = append(cases, levels(rule, "beta", func(texts []string) oracle.Controller {
			return oracle.Controller{Rule: rule, Beta: texts}
		}, "0 0 0 0", "0 1/5 1/2 999/1000", "0 999/1000 999/1000 999/1000")...)
		cases = append(cases, levels(rule, "nu", func(texts []string) oracle.Controller {
			return oracle.Controller{Rule: rule, Nu: texts}
		}, "1 1 1 1", "1 1/2 1/5 1/1000", "1 1/1000 1/1000 1/1000")...)
	}
	return cases
}

// levels puts each fraction at each level of some valid lists, and tries lists of other lengths.
func levels(rule, field string, controller func([]string) oracle.Controller, valid ...string) []check.Case {
	cases := []check.Case{pure(fmt.Sprintf("%s under %s: lengths", field, rule), func() error {
		var all []error
		for length := range 6 {
			all = append(all, judged(field, controller(slices.Repeat(strings.Fields(valid[0])[:1], length))))
		}
		return errors.Join(all...)
	})}
	for level := range 4 {
		cases = append(cases, pure(fmt.Sprintf("%s under %s: level %d", field, rule, level), func() error {
			var all []error
			for _, list := range valid {
				for _, text := range append([]string{""}, fractions...) {
					texts := strings.Fields(list)
					texts[level] = text
					all = append(all, judged(field, controller(texts)))
				}
			}
			return errors.Join(all...)
		}))
	}
	return cases
}

// judged demands the oracle's verdict on a controller.
func judged(field string, c oracle.Controller) error {
	_, invalid := oracle.NewConfig(c)
	return verdict(onWire(c), allRoles[:1], invalid == nil, "controller."+field)
}

func verdict(c wire.Controller, roles []string, valid bool, field string) error {
	g, err := gate.New(c, roles)
	switch {
	case valid && err != nil:
		return check.Violated("the valid controller %+v for %d roles is refused: %v", c, len(roles), err)
	case !valid && (g != nil || err == nil || !strings.HasPrefix(err.Error(), field+": ")):
		return check.Violated("the controller %+v for %d roles has a fault in %s, and the error is: %v", c, len(roles), field, err)
	}
	return nil
}

func knownRules() error {
	if !slices.Equal(gate.Rules(), rules) {
		return check.Violated("the rules are %q, want %q", gate.Rules(), rules)
	}
	var all []error
	for _, rule := range append([]string{"", "TAC", "ta", "tac "}, rules...) {
		all = append(all, judged("rule", oracle.Controller{Rule: rule}))
	}
	return errors.Join(all...)
}

func windows() error {
	var all []error
	for _, n := range []int{-1, 0, 1, 2, 1000, 1001} {
		all = append(all, verdict(wire.Controller{Rule: "tac", Window: &n}, allRoles, 1 <= n && n <= 1000, "controller.window"))
	}
	return errors.Join(all...)
}

func numbersOfRoles() error {
	var all []error
	roles := append(slices.Clone(allRoles), "ninth")
	for n := range len(roles) + 1 {
		all = append(all, verdict(wire.Controller{Rule: "tac"}, roles[:n], 1 <= n && n <= 8, "roles"))
	}
	return errors.Join(all...)
}
