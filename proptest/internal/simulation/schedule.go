// Package simulation runs several handles of one store, each with its dispatcher and publisher, under one seeded
// schedule. Calls fail and are cancelled, processes are killed, the power is cut, either copy is damaged, disks are
// unmounted, and the store is backed up, pruned, repaired and restored. While one copy is whole, no effect may repeat, no revoked
// command may run, and nothing that was acknowledged may be lost.
package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/proptest/internal/check"
)

// Step is one turn of a schedule. It belongs to an actor if Do is one of [operations], and otherwise to the machine
// or its operator.
type Step struct {
	Do    string `yaml:"do"`
	Actor int    `yaml:"actor"`
	// N chooses a slot, a byte, a page or a row.
	N int `yaml:"number"`
	// Calls is after how many calls of its log, archive or sink the actor pauses, or with a Fault is struck. With 0
	// it goes on to the end. An actor that is paused resumes its operation, and does not begin Do.
	Calls int    `yaml:"calls"`
	Fault string `yaml:"fault"`
}

// The faults.
const (
	fail   = "fail"
	cancel = "cancel"
	kill   = "kill"
)

// Schedule is a whole run. One in Memory has no step that needs files.
type Schedule struct {
	Memory bool   `yaml:"memory"`
	Steps  []Step `yaml:"schedule"`
}

const actors = 3

// deck lists what a step can do, each as often as it should be drawn. "damage" stands for any of [damages].
func (s Schedule) deck() []string {
	deck := strings.Fields(strings.Repeat("deliver deliver deliver dispatch dispatch dispatch transact ", 4) +
		"transact publish publish seal seal seal revoke revoke check cut cut")
	if s.Memory {
		return deck
	}
	return append(deck, strings.Fields("backup prune remember remember damage damage mend mend restore unmount")...)
}

// Draw makes a schedule of that many steps. One in four is in memory, and the others are on SQLite's files.
func Draw(seed int64, steps int) Schedule {
	rng := rand.New(rand.NewSource(seed))
	s := Schedule{Memory: seed%4 == 0}
	deck := s.deck()
	for range steps {
		step := Step{Do: deck[rng.Intn(len(deck))], Actor: rng.Intn(actors), N: rng.Intn(1 << 20)}
		if step.Do == "damage" {
			step.Do = damages[rng.Intn(len(damages))].name
		}
		if rng.Intn(5) < 2 {
			step.Calls, step.Fault = 1+rng.Intn(1+rng.Intn(16)), []string{"", "", "", "", fail, cancel, kill}[rng.Intn(7)]
		}
		s.Steps = append(s.Steps, step)
	}
	return s
}

// Run plays the schedule in a folder of its own. A broken promise is a *[check.Violation].
func (s Schedule) Run(ctx context.Context) (err error) {
	dir, err := scratch.Dir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	w, err := newWorld(ctx, dir, s.Memory)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.stop()) }()
	for i, step := range s.Steps {
		if err := w.step(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return w.conclude()
}

// Watch is Run, but leaves a schedule behind that has not ended within the limit.
func (s Schedule) Watch(ctx context.Context, limit time.Duration) error {
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(limit):
		return fmt.Errorf("it has not ended after %s", limit)
	}
}

// Shrink returns the shortest and plainest schedule that it finds which still breaks a promise.
func (s Schedule) Shrink(ctx context.Context) Schedule {
	try := func(steps []Step) {
		if candidate := (Schedule{s.Memory, steps}); errors.As(candidate.Run(ctx), new(*check.Violation)) {
			s = candidate
		}
	}
	for size := len(s.Steps) / 2; size > 0; size = size * 2 / 3 {
		for end := len(s.Steps); end >= size; end = min(end-size, len(s.Steps)) {
			try(slices.Delete(slices.Clone(s.Steps), end-size, end))
		}
	}
	for i, step := range s.Steps {
		plainer := slices.Clone(s.Steps)
		plainer[i] = Step{Do: step.Do, Actor: step.Actor, N: step.N}
		try(plainer)
	}
	return s
}
