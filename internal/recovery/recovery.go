// Package recovery decides how a log is put together again from its copies. [Decide] is a pure function: package
// archive reads the copies for it, and carries out its [Plan]. Section R4 of spec/protocol.md is the normative text.
//
// The records of all copies form a tree, because each names the one before it. A plan takes one branch of that tree as
// the log, and submits the records of the other branches again at its end. What can be neither taken nor submitted is
// lost, and a loss either refuses the plan or withholds the store's claims.
package recovery

// ID stands for a record's number and chain value. The caller hands out IDs from [Start] upwards.
type ID int32

const (
	// None is an ID that cannot be made out.
	None ID = iota
	// Start is the parent of a genesis record.
	Start
)

// Kind says what it would mean to lose a record. The kinds are ordered by how grave that is.
type Kind uint8

// The kinds.
const (
	Event      Kind = iota // follows from the messages before it, and so is never submitted
	Message                // can only give authority
	Withdrawal             // may take authority away
	Intent                 // may have been followed by an effect
	Unknown                // cannot be read, and so may be any of the above
	Effect                 // says that an effect has run
)

// Record is what one source shows of one record.
type Record struct {
	Sequence int64
	ID       ID
	// Parent is the record before it. It is None unless the record's bytes fit the chain.
	Parent ID
	Kind   Kind
	// Unsound is set once this copy has failed the audit, and Refused once it was submitted again in vain.
	Unsound, Refused bool
}

// Role is what a source is to its store.
type Role uint8

// The roles.
const (
	// Archive has every intent before its effect, and every withdrawal before its answer.
	Archive Role = iota
	// Database may also have records on which nobody has acted.
	Database
	// Server is a database that other nodes share, so a plan can only add to it.
	Server
)

// Source is one copy of the log, or of a part of it.
type Source struct {
	Name string
	Role Role
	// Current is set if the source was kept up to date, and so can show where the log ends. A backup or a segment cannot.
	Current bool
	Records []Record // in the order in which the source has them
}

// Floor is a record that the log is known to have had. Its ID is None if only its number is known.
type Floor struct {
	Name     string
	Sequence int64
	ID       ID
	// Soft is set if the record may be given up like any other. A current source must still go as far as its number.
	Soft bool
}

// Consent is how far the operator lets a plan go.
type Consent uint8

// Each consent includes the ones before it.
const (
	// Exact allows only a log that has every record of every source in its place.
	Exact Consent = iota
	// Repair allows records to be submitted again, or given up as long as no intent that may have run is among them.
	Repair
	// AcceptLoss allows a log that may lack such intents.
	AcceptLoss
)

// Place is a record's index in one of the sources.
type Place struct{ Source, Index int }

// Span is Count consecutive records of one source.
type Span struct {
	Place
	Count int
}

// Loss is a record that the new log lacks.
type Loss struct {
	Place
	Kind Kind
}

// Plan says what to install.
type Plan struct {
	// Log gives the records from 0 to Last.
	Log  []Span
	Last int64
	// Redo lists the records to submit again after those, in order.
	Redo []Place
	// Lost lists each record that was refused, or that is damaged in every copy and may have mattered.
	Lost []Loss
	// Astray lists the sources that have records which are not in Log.
	Astray []int
	// Withhold is set if the store must give out no claim until the operator releases it.
	Withhold bool
	// Blind says why the log may lack intents that have run, and is otherwise empty. Every slot that could be claimed
	// must then be made indeterminate, and every episode closed.
	Blind string
}

// Cause is why there is no plan.
type Cause uint8

// The causes.
const (
	Foreign     Cause = iota + 1 // the sources are of different stores
	NoGenesis                    // no source has a sound first record
	BadServer                    // the server has a damaged record, which no plan can replace
	Missing                      // records that may hold an intent are in no source
	Stale                        // no current source reaches a floor, so the log may go on beyond all of them
	NeedsRepair                  // records would have to be submitted again or given up
)

// Refusal says what is missing, and where it may be.
type Refusal struct {
	Cause  Cause
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }
