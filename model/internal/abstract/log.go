// Package abstract rewrites what a real store did as steps of a theory.
//
// It only translates. Whether the steps are a run, and which lemmas hold, is for package trace to
// say: a record that the theory forbids still becomes a step, and that step then fails.
package abstract

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// Log is one store's log, with what an onlooker saw beside it.
type Log struct {
	Root    Key
	Records []wire.Record
	// Seen is nil for a bare log. There an intent stands for a handoff of the admitted command, a
	// result `done` for its effect, and a receipt's payload is the one kept with its slot.
	Seen *Seen
}

// Key is a public key as a grant lists it.
type Key struct {
	Algorithm wire.Algorithm
	Hex       string
}

// KeyOf returns the Key of a public key.
func KeyOf(key *wire.PublicKey) Key { return Key{key.Algorithm(), key.Hex()} }

// Seen is what a log does not keep.
type Seen struct {
	// Payloads maps the digest of each envelope that the store took to that of the bytes sent with it.
	Payloads map[wire.Digest]wire.Digest
	Handoffs []Handoff
	// Violations holds the digests of payloads that break the norms, whatever was reported.
	Violations []wire.Digest
}

// Handoff is one call of a sink by the dispatcher.
type Handoff struct {
	// After is the last record of the log at the time.
	After int64
	Slot  wire.Slot
	// Sink is [Transactional] or the name of an external sink.
	Sink string
	// Asked is what the dispatcher was given to check, and Effect what the sink then did, if anything.
	Asked  Command
	Effect *Command
}

// Command is an operation on a resource, with the digest of its bytes.
type Command struct {
	Operation, Resource string
	Payload             wire.Digest
}

// Entry is a parsed record.
type Entry struct {
	wire.Record
	Body      wire.Body
	Signature []byte
}

// Canonical returns the body's bytes.
func (e Entry) Canonical() []byte { return wire.Encode(e.Body) }

// parse takes a snapshot as it stands, even one that a store must refuse, since a mutant's log may hold it.
func parse(record wire.Record) (Entry, error) {
	if wire.KindOf(record.Data) == wire.KindGrants {
		var envelope struct {
			Grants    wire.Grants
			Signature string
		}
		err := json.Unmarshal(record.Data, &envelope)
		signature, hexErr := hex.DecodeString(envelope.Signature)
		return Entry{record, &envelope.Grants, signature}, errors.Join(err, hexErr)
	}
	message, err := record.Parse()
	if err != nil {
		return Entry{}, err
	}
	return Entry{record, message.Body, message.Signature}, nil
}

// Parse reads every record, and demands a genesis first.
func (l Log) Parse() ([]Entry, error) {
	entries := make([]Entry, len(l.Records))
	for i, record := range l.Records {
		var err error
		if entries[i], err = parse(record); err != nil {
			return nil, fmt.Errorf("record %d: %w", record.Sequence, err)
		}
	}
	if len(entries) == 0 || entries[0].Body.Kind() != wire.KindGenesis {
		return nil, errors.New("the log does not start with a genesis record")
	}
	return entries, nil
}

// RoleLists returns each list of roles that some episode of the theory's shape has.
func RoleLists(entries []Entry) [][]string {
	var lists [][]string
	for _, entry := range entries {
		plan, ok := entry.Body.(*wire.Plan)
		if ok && fits(plan) && len(plan.Roles) == len(Roles()) &&
			!slices.ContainsFunc(lists, func(roles []string) bool { return slices.Equal(roles, plan.Roles) }) {
			lists = append(lists, plan.Roles)
		}
	}
	return lists
}

func fits(plan *wire.Plan) bool { return plan.Admission && (plan.Shadow == nil || !*plan.Shadow) }
