package oracle

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
)

const (
	topLevel  = 3
	maxWindow = 1000
)

// Config is a Controller that meets G5, G6 and A7, with its defaults filled in. Make one with [NewConfig]. It never changes.
type Config struct {
	rule       string
	weight     *big.Rat
	beta, nu   []*big.Rat
	window     int
	byApproval bool // earn is "approved" (A7)
}

// NewConfig fills in the paper's values for whatever c leaves out, and checks the result against G5, G6 and A7.
func NewConfig(c Controller) (Config, error) {
	if !slices.Contains([]string{"tac", "static", "outcome", "team"}, c.Rule) {
		return Config{}, fmt.Errorf("rule %q is not tac, static, outcome or team", c.Rule)
	}
	if c.Window < 0 || c.Window > maxWindow {
		return Config{}, fmt.Errorf("window %d is not from 1 to %d", c.Window, maxWindow)
	}
	if !slices.Contains([]string{"", "compliant", "approved"}, c.Earn) {
		return Config{}, fmt.Errorf("earn %q is not compliant or approved", c.Earn)
	}
	if c.PriorWeight == "" {
		c.PriorWeight = "2"
	}
	if c.Beta == nil {
		c.Beta = []string{"0", "1/5", "9/20", "7/10"}
	}
	if c.Nu == nil {
		c.Nu = []string{"1", "4/5", "1/2", "1/4"}
	}

	weight, err := parseFraction(c.PriorWeight)
	if err != nil {
		return Config{}, fmt.Errorf("prior_weight: %w", err)
	}
	beta, err := parseThresholds(c.Beta)
	if err != nil {
		return Config{}, fmt.Errorf("beta: %w", err)
	}
	nu, err := parseThresholds(c.Nu)
	if err != nil {
		return Config{}, fmt.Errorf("nu: %w", err)
	}

	rising := (*big.Rat).Cmp
	falling := func(a, b *big.Rat) int { return b.Cmp(a) }
	switch {
	case weight.Sign() == 0:
		return Config{}, errors.New("prior_weight must be above 0")
	case beta[0].Sign() != 0 || !slices.IsSortedFunc(beta, rising) || beta[topLevel].Cmp(whole(1)) >= 0:
		return Config{}, errors.New("beta must start at 0, never fall and stay below 1")
	case nu[0].Cmp(whole(1)) != 0 || !slices.IsSortedFunc(nu, falling) || nu[topLevel].Sign() == 0:
		return Config{}, errors.New("nu must start at 1, never rise and stay above 0")
	}
	return Config{rule: c.Rule, weight: weight, beta: beta, nu: nu, window: c.Window, byApproval: c.Earn == "approved"}, nil
}

// fractionForm is "n" or "n/d" with n from 0 and d from 1, both up to 1,000 and without sign or leading zero.
var fractionForm = regexp.MustCompile(`^(0|[1-9][0-9]{0,2}|1000)(/([1-9][0-9]{0,2}|1000))?$`)

func parseFraction(text string) (*big.Rat, error) {
	if fractionForm.MatchString(text) {
		if value, ok := new(big.Rat).SetString(text); ok {
			return value, nil
		}
	}
	return nil, fmt.Errorf("%q is not n or n/d in plain decimal with terms of at most 1000", text)
}

func parseThresholds(texts []string) ([]*big.Rat, error) {
	if len(texts) != topLevel+1 {
		return nil, fmt.Errorf("has %d values, not one for each of the 4 levels", len(texts))
	}
	var values []*big.Rat
	for _, text := range texts {
		value, err := parseFraction(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// Thresholds returns the prior weight, and beta and nu by level. The caller must not change them.
func (c Config) Thresholds() (weight *big.Rat, beta, nu []*big.Rat) { return c.weight, c.beta, c.nu }

// WarmUp is Equation 6: after how many compliant visits, from an empty ledger, a role first holds level (0 to 3).
// Under the static rule that is 0. A level whose warm-up is longer than the window is not reachable.
// Where earn is "approved", only credits count as such visits (A8).
func (c Config) WarmUp(level int) (visits int, reachable bool) {
	if c.rule == "static" {
		return 0, true
	}
	beta, nu := c.beta[level], c.nu[level]
	forBelief := quo(mul(beta, c.weight), sub(whole(1), beta))
	forUncertainty := sub(quo(c.weight, nu), c.weight)
	visits = max(roundUp(forBelief), roundUp(forUncertainty))
	return visits, c.window == 0 || visits <= c.window
}
