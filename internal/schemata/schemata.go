// Package schemata lets one build hold every mutant. The mutation campaign rewrites the code, in the
// compiler's overlay only, so that each place that can be mutated calls this package with the number
// of its switch. No committed code in impl/ imports it.
//
// A process reads from its environment which switches are on, so a child process runs the same mutant.
package schemata

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Switches is how many switches there can be.
const Switches = 1 << 17

// The variables of the environment.
const (
	// OnVariable lists the switches that are on, separated by commas.
	OnVariable = "TAC_MUTANTS"
	// NotesVariable names a file of [Switches] bytes. The process sets the byte of each switch that
	// would have changed a value, had it been on.
	NotesVariable = "TAC_MUTANT_NOTES"
)

// The states of a switch.
const (
	off byte = iota
	on
	watched
)

var (
	state [Switches]byte
	notes []byte
)

func init() {
	if err := errors.Join(watch(os.Getenv(NotesVariable)), turnOn(os.Getenv(OnVariable))); err != nil {
		fmt.Fprintln(os.Stderr, "choosing a mutant:", err)
		os.Exit(Misused)
	}
}

// Misused is the exit status of a process that could not run what it was asked to. It says nothing
// about the mutant.
const Misused = 3

func turnOn(list string) error {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		id, err := strconv.Atoi(text)
		if err != nil || id < 0 || id >= Switches {
			return fmt.Errorf("%q is no switch", text)
		}
		state[id] = on
	}
	return nil
}

// watch maps the file into memory, so that the notes of a child that is killed are kept too.
func watch(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if notes, err = syscall.Mmap(int(file.Fd()), 0, Switches, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED); err != nil {
		return err
	}
	for id := range state {
		state[id] = watched
	}
	return nil
}

// On reports whether a switch is on. It is called only where being on makes a difference.
func On(id int) bool {
	if state[id] == watched {
		notes[id], state[id] = 1, off
	}
	return state[id] == on
}

var turns, fuel atomic.Int64

// OutOfTime is the exit status of a process whose run did not end.
const OutOfTime = 4

// Begin starts a run in which loops may take that many turns, or any number if it is 0.
func Begin(limit int64) {
	turns.Store(0)
	fuel.Store(limit)
}

// Turns returns how many turns loops have taken in this run.
func Turns() int64 { return turns.Load() }

// Turn starts the body of every loop. It ends an endless one without waiting for a clock.
func Turn() {
	if turns.Add(1) == fuel.Load() {
		fmt.Fprintln(os.Stderr, "a loop does not end")
		os.Exit(OutOfTime)
	}
}
