package oracle

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
)

// Answer is the outcome of a submission. Reason is set only when Outcome is "rejected".
type Answer struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

var (
	installed   = Answer{Outcome: "installed"}
	admitted    = Answer{Outcome: "admitted"}
	accepted    = Answer{Outcome: "accepted"}
	duplicate   = Answer{Outcome: "duplicate"}
	conflicting = Answer{Outcome: "conflicting_duplicate"}
)

func rejected(reason string) Answer { return Answer{Outcome: "rejected", Reason: reason} }

// answer is the Answer for a row's word.
func answer(word string) Answer {
	switch word {
	case duplicate.Outcome:
		return duplicate
	case conflicting.Outcome:
		return conflicting
	}
	return rejected(word)
}

// Consumer is the sequential model of one store. Every method is one atomic step, and a restart is no step at all.
type Consumer struct {
	audience string
	root     string
	grants   Grants            // version 0 until the first snapshot
	keyKinds map[string]string // every public key ever installed, as "agent", "observer" or "approver"
	series   map[string]Series // the latest version of each
	episodes map[string]*record

	// These only describe how the state came about.
	opened  []string // the episodes, oldest first
	log     []Record
	passed  []row    // by the last step
	clauses []string // that decided the last step
}

// record is all that the consumer knows of one episode.
type record struct {
	Plan    *Plan  // nil for an episode of a series
	Series  string // "" for an episode of a plain plan
	Terms   terms
	Slots   []map[string]slotState // by visit and role
	episode *Episode
}

// terms is what an episode keeps of its plan, or of the version of its standing plan that it opened under.
type terms struct {
	Subject, Domain, Audience, PolicyDigest      string
	DecisionClass, EvidenceType, VerifierVersion string
	Admission, Shadow                            bool
}

// slotState is one slot's history. What its pointers point to never changes.
type slotState struct {
	Proposal    *Proposal
	Request     *Request
	RequestKey  string
	Receipt     *Receipt
	ReceiptKey  string
	Approval    *Approval
	ApprovalKey string
	Execution   Execution // without its Approver and Verdict, which are read from the approval
	// Transactional says what kind of sink the intent named.
	Transactional bool
}

// NewConsumer models an empty store with the given name and root public key.
func NewConsumer(audience, rootKey string) *Consumer {
	return &Consumer{
		audience: audience,
		root:     rootKey,
		keyKinds: map[string]string{},
		series:   map[string]Series{},
		episodes: map[string]*record{},
	}
}

func newRecord(t terms, episode *Episode) *record {
	rec := &record{Terms: t, episode: episode}
	for range episode.visits {
		rec.Slots = append(rec.Slots, map[string]slotState{})
	}
	return rec
}

// Close seals an episode (F4), and reports whether it exists.
func (c *Consumer) Close(episode string) bool {
	rec, exists := c.episode(episode)
	if c.firstOf([]row{{"F4", "unchanged", !exists || rec.episode.Closed()}}) == "" {
		rec.episode.Close()
		c.cite("F4")
		logEvent(c, "closure", closureEvent{Episode: episode})
	}
	return exists
}

func (c *Consumer) add(rec *record) {
	c.episodes[rec.episode.name] = rec
	c.opened = append(c.opened, rec.episode.name)
}

// Clone returns a copy that changes independently.
func (c *Consumer) Clone() *Consumer {
	clone := *c
	clone.keyKinds, clone.series, clone.episodes = maps.Clone(c.keyKinds), maps.Clone(c.series), map[string]*record{}
	clone.opened, clone.log, clone.clauses = slices.Clone(c.opened), slices.Clone(c.log), slices.Clone(c.clauses)
	for name, rec := range c.episodes {
		copied := &record{Plan: rec.Plan, Series: rec.Series, Terms: rec.Terms, episode: rec.episode.Clone()}
		for _, visit := range rec.Slots {
			copied.Slots = append(copied.Slots, maps.Clone(visit))
		}
		clone.episodes[name] = copied
	}
	return &clone
}

// Fingerprint is a digest of the whole state, whatever order of steps led to it. Two consumers with the same
// fingerprint answer every future step alike.
func (c *Consumer) Fingerprint() string {
	// Ledgers and transitions do not follow from the slots, because it matters when a credit came (A8). Frontiers do.
	type progress struct {
		Closed      bool
		Ledger      ledger
		Transitions []Transition
	}
	reached := map[string]progress{}
	for name, rec := range c.episodes {
		reached[name] = progress{rec.episode.Closed(), rec.episode.ledger, rec.episode.Transitions()}
	}
	encoded, err := json.Marshal(struct {
		Audience, Root string
		Grants         Grants
		KeyKinds       map[string]string
		Series         map[string]Series
		Episodes       map[string]*record
		Reached        map[string]progress
	}{c.audience, c.root, c.grants, c.keyKinds, c.series, c.episodes, reached})
	if err != nil {
		panic(err) // strings, integers, fractions and booleans always encode
	}
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:])
}

// Equal reports whether two consumers are in the same state.
func (c *Consumer) Equal(other *Consumer) bool { return c.Fingerprint() == other.Fingerprint() }
