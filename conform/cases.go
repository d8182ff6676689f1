package conform

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/target"
)

// DefaultRuns is how many scenarios are drawn for each sampled property, unless a user asks otherwise.
const DefaultRuns = 5

// Selection chooses the cases.
type Selection struct {
	// Seed and Runs are those of the sampled properties.
	Seed int64
	Runs int
	// Quick leaves out the many small scenarios that are committed, and keeps the sampled ones.
	Quick bool
	// Only limits the run to the cases whose names start with one of these, such as "attack/".
	Only []string
	// Replay, if set, is the only case.
	Replay *scenario.Named
}

type testCase struct {
	name       string // GROUP/NAME
	extensions []string
	traced     bool // the command runs under strace
	// play returns a *[scenario.Violation] for a broken clause, and an error that wraps [target.ErrUnable]
	// if the case cannot be played on such a target.
	play func(context.Context, target.Start) (evidence, error)

	scenario *scenario.Scenario // if it is one
	story    []string           // if it is an attack
}

// evidence is what a case showed before it ended.
type evidence struct {
	clauses    []string // that it exercised
	failedStep int      // of a scenario, counted from 1
}

// sampled matches the name of a sampled scenario, which is its property and its number.
var sampled = regexp.MustCompile(`^[^/]+/[0-9]{1,6}$`)

func (s Selection) whole() bool { return !s.Quick && len(s.Only) == 0 && s.Replay == nil }

func (s Selection) cases() ([]testCase, error) {
	if s.Replay != nil {
		return []testCase{scenarioCase(s.Replay.Name, s.Replay.Scenario)}, nil
	}
	if s.Runs < 1 {
		return nil, errors.New("at least one run is needed")
	}
	attacks, err := bridge.RecordedAttacks(tac.Source)
	if err != nil {
		return nil, err
	}
	scenarios, err := proptest.Scenarios(s.Seed, s.Runs)
	if err != nil {
		return nil, err
	}
	cases := slices.Clone(serviceCases)
	for _, attack := range attacks {
		if overHTTP(attack.Clause) {
			cases = append(cases, attackCase(attack))
		}
	}
	for _, named := range scenarios {
		if !s.Quick || sampled.MatchString(named.Name) {
			cases = append(cases, scenarioCase(named.Name, named.Scenario))
		}
	}
	return s.choose(cases)
}

func (s Selection) choose(cases []testCase) ([]testCase, error) {
	if len(s.Only) == 0 {
		return cases, nil
	}
	for _, prefix := range s.Only {
		if !slices.ContainsFunc(cases, func(c testCase) bool { return strings.HasPrefix(c.name, prefix) }) {
			return nil, fmt.Errorf("no case's name starts with %q; the groups are %s", prefix, strings.Join(groups(cases), ", "))
		}
	}
	return slices.DeleteFunc(cases, func(c testCase) bool {
		return !slices.ContainsFunc(s.Only, func(prefix string) bool { return strings.HasPrefix(c.name, prefix) })
	}), nil
}

func groups(cases []testCase) (names []string) {
	for _, c := range cases {
		if group, _, _ := strings.Cut(c.name, "/"); !slices.Contains(names, group) {
			names = append(names, group)
		}
	}
	return names
}

func scenarioCase(name string, s scenario.Scenario) testCase {
	play := func(ctx context.Context, start target.Start) (evidence, error) {
		result, err := s.RunOn(ctx, start)
		seen := evidence{failedStep: min(len(result.Steps)+1, len(s.Steps))}
		for clause := range result.Reached[scenario.Clauses] {
			seen.clauses = append(seen.clauses, clause)
		}
		return seen, err
	}
	return testCase{name: name, extensions: s.Extensions(), play: play, scenario: &s}
}

func attackCase(attack bridge.Recorded) testCase {
	play := func(ctx context.Context, start target.Start) (evidence, error) {
		err := attack.Play(ctx, start)
		if breach, ok := errors.AsType[*bridge.Breach](err); ok {
			return evidence{}, broken(attack.Clause, "%v", breach)
		}
		if err != nil {
			return evidence{}, err
		}
		return evidence{clauses: []string{attack.Clause}}, nil
	}
	return testCase{name: "attack/" + attack.ID, extensions: attack.Extensions, play: play, story: attack.Story}
}

func broken(clause, format string, args ...any) error {
	return &scenario.Violation{Clauses: []string{clause}, Detail: fmt.Sprintf(format, args...)}
}
