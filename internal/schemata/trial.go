package schemata

import "time"

// Trial is one run that the campaign asks of the probe. The probe reads a JSON list of them, answers
// each with a line of [Reply], and stops after the first that does not pass.
type Trial struct {
	Case string
	Seed int64
	// Runs, if it is not 0, makes Case the name of a whole property, which gets that many scenarios.
	Runs int
	// Failure is the switch of a call that is to fail, or negative. The case must then return that failure.
	Failure int
	Shrink  bool
	// Turns limits the loops, and Patience how long the run may wait without working.
	Turns    int64
	Patience time.Duration
}

// Reply is how a trial ended.
type Reply struct {
	Verdict        string // of package proptest
	Detail         string
	Counterexample string
	// Unreached says that the call which was to fail was never made.
	Unreached bool
	Turns     int64
	Took      time.Duration
}
