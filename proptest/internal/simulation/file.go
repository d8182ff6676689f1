package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tac/tac/proptest/internal/casefile"
)

// String returns the schedule as a file that [Parse] reads, with one step on each line.
func (s Schedule) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "memory: %t\nschedule:\n", s.Memory)
	for _, step := range s.Steps {
		fmt.Fprintf(&text, "  - {do: %s, actor: %d, number: %d", step.Do, step.Actor, step.N)
		if step.Calls > 0 && operations[step.Do] != nil {
			fmt.Fprintf(&text, ", calls: %d, fault: %q", step.Calls, step.Fault)
		}
		text.WriteString("}\n")
	}
	return text.String()
}

// IsSchedule reports whether a file has the key that only a schedule has.
func IsSchedule(text []byte) bool {
	var file struct{ Schedule yaml.Node }
	return yaml.Unmarshal(text, &file) == nil && !file.Schedule.IsZero()
}

// Parse reads a schedule, and names what would keep it from running.
func Parse(text []byte) (Schedule, error) {
	s, err := casefile.Decode[Schedule](text)
	if err != nil {
		return s, fmt.Errorf("it is no schedule: %w", err)
	}
	if len(s.Steps) == 0 {
		return s, errors.New("the schedule has no step")
	}
	for i, step := range s.Steps {
		if err := step.check(s.deck()); err != nil {
			return s, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return s, nil
}

func (s Step) check(deck []string) error {
	known := slices.Compact(slices.Sorted(slices.Values(deck)))
	if at := slices.Index(known, "damage"); at >= 0 {
		known = slices.Delete(known, at, at+1)
		for _, d := range damages {
			known = append(known, d.name)
		}
	}
	switch {
	case !slices.Contains(known, s.Do):
		return fmt.Errorf("do: %q is not one of %s", s.Do, strings.Join(known, ", "))
	case s.Actor < 0 || s.Actor >= actors:
		return fmt.Errorf("actor: %d is not from 0 to %d", s.Actor, actors-1)
	case s.N < 0 || s.Calls < 0:
		return errors.New("number and calls cannot be negative")
	case s.Calls > 0 && operations[s.Do] == nil:
		return fmt.Errorf("calls: %s is no actor's operation", s.Do)
	case !slices.Contains([]string{"", fail, cancel, kill}, s.Fault):
		return fmt.Errorf("fault: %q is not one of %s, %s and %s", s.Fault, fail, cancel, kill)
	case s.Fault != "" && s.Calls == 0:
		return errors.New("fault: it needs calls, which says when it strikes")
	}
	return nil
}
