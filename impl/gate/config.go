package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/tac/tac/impl/wire"
)

const (
	maxTerm   = 1000
	maxWindow = 1000
)

// Rules lists the update rules.
func Rules() []string { return []string{"tac", "static", "outcome", "team"} }

// New checks a controller and binds it to its roles. Its error names the field at fault.
func New(c wire.Controller, roles []string) (*Gate, error) {
	if len(roles) < 1 || len(roles) > wire.MaxRoles {
		return nil, fmt.Errorf("roles: there are %d, outside 1 to %d", len(roles), wire.MaxRoles)
	}
	if !slices.Contains(Rules(), c.Rule) {
		return nil, fmt.Errorf("controller.rule: %q is not one of %v", c.Rule, Rules())
	}
	if !slices.Contains([]string{"", "compliant", "approved"}, c.Earn) {
		return nil, fmt.Errorf("controller.earn: %q is neither compliant nor approved", c.Earn)
	}
	g := &Gate{roles: slices.Clone(roles), rule: c.Rule, approved: c.Earn == "approved"}
	if c.Window != nil {
		if g.window = *c.Window; g.window < 1 || g.window > maxWindow {
			return nil, fmt.Errorf("controller.window: %d is outside 1 to %d", g.window, maxWindow)
		}
	}
	var err error
	if g.prior, err = parseFraction(cmp.Or(c.PriorWeight, "2")); err != nil {
		return nil, fmt.Errorf("controller.prior_weight: %w", err)
	}
	if g.prior.num == 0 {
		return nil, errors.New("controller.prior_weight: must be above 0")
	}
	if g.beta, err = parseLevels(c.Beta, "0", "1/5", "9/20", "7/10"); err != nil {
		return nil, fmt.Errorf("controller.beta: %w", err)
	}
	if g.nu, err = parseLevels(c.Nu, "1", "4/5", "1/2", "1/4"); err != nil {
		return nil, fmt.Errorf("controller.nu: %w", err)
	}
	if !g.legalBeta() {
		return nil, errors.New("controller.beta: must start at 0, never fall, and stay below 1")
	}
	if !g.legalNu() {
		return nil, errors.New("controller.nu: must start at 1, never rise, and stay above 0")
	}
	return g, nil
}

func parseLevels(texts []string, defaults ...string) (levels [topLevel + 1]fraction, err error) {
	if texts == nil {
		texts = defaults
	}
	if len(texts) != len(levels) {
		return levels, fmt.Errorf("has %d values, and needs %d", len(texts), len(levels))
	}
	for i, text := range texts {
		if levels[i], err = parseFraction(text); err != nil {
			return levels, err
		}
	}
	return levels, nil
}

var fractionForm = regexp.MustCompile(`^(0|[1-9][0-9]*)(?:/([1-9][0-9]*))?$`)

func parseFraction(text string) (fraction, error) {
	terms := fractionForm.FindStringSubmatch(text)
	if terms == nil {
		return fraction{}, fmt.Errorf(`%q is no fraction such as "2" or "9/20"`, text)
	}
	// The form leaves only overflow as an error, and ParseUint then returns the largest value.
	num, _ := strconv.ParseUint(terms[1], 10, 64)
	den, _ := strconv.ParseUint(cmp.Or(terms[2], "1"), 10, 64)
	if num > maxTerm || den > maxTerm {
		return fraction{}, fmt.Errorf("%q has a term above %d", text, maxTerm)
	}
	return fraction{num, den}, nil
}
