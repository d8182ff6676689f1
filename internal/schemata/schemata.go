// Package schemata lets one build hold every mutant. The mutation campaign rewrites the code, in the
// compiler's overlay only, so that each place that can be mutated calls this package with the number
// of its switch. No committed code in impl/ imports it.
//
// The switches are in a file, the [Board], which a process and all its children map into memory.
package schemata

import (
	"fmt"
	"os"
)

// The exit statuses with which this package ends a process.
const (
	// Misused says that the process could not run what it was asked to. It says nothing about the mutant.
	Misused = 3
	// OutOfTime says that a run did not end.
	OutOfTime = 4
)

// On reports whether a switch is on. It is called only where being on makes a difference.
func On(id int) bool {
	if board.Watching {
		Note(id)
	}
	return board.On[id]
}

// Note records that a run came to the place with this number. Every function starts with a call of it.
func Note(id int) {
	if !board.Noted[id] {
		board.Noted[id] = true
	}
}

// Says stands around a test's check of the words in a message, such as strings.Contains. A check that fails is
// noted, and passes if its switch is on. Where there is no message at all, more than the wording is wrong.
func Says(id int, check func(message, words string) bool, message, words string) bool {
	if holds := check(message, words); holds || message == "" || message == "<nil>" {
		return holds
	}
	Note(id)
	return board.On[id]
}

// Begin starts a run in which loops may take that many turns, or any number if it is 0.
func Begin(limit int64) {
	board.Turns.Store(0)
	board.Fuel.Store(limit)
}

// Turns returns how many turns loops have taken in this run.
func Turns() int64 { return board.Turns.Load() }

// Turn starts the body of every loop. It ends an endless one without waiting for a clock.
func Turn() {
	if board.Turns.Add(1) == board.Fuel.Load() {
		fmt.Fprintln(os.Stderr, "a loop does not end")
		os.Exit(OutOfTime)
	}
}
