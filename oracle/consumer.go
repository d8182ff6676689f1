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

// secondMessage is the answer for a slot that is already filled.
func secondMessage(same bool) Answer {
	if same {
		return duplicate
	}
	return conflicting
}

// Consumer is the sequential model of one store. Every method is one atomic step, and a restart is no step at all.
type Consumer struct {
	audience string
	root     string
	grants   Grants            // version 0 until the first snapshot
	keyKinds map[string]string // every public key ever installed, as "agent" or "observer"
	series   map[string]Series // the latest version of each
	episodes map[string]*record
}

// record is all that the consumer knows of one episode.
type record struct {
	Plan    *Plan // nil for an episode of a series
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
	Proposal   *Proposal
	Request    *Request
	RequestKey string
	Receipt    *Receipt
	ReceiptKey string
	Execution  Execution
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
	rec, exists := c.episodes[episode]
	if exists {
		rec.episode.Close()
	}
	return exists
}

// Status is the view of one episode. Its lists and map are never nil.
type Status struct {
	Frontier    int                 `json:"frontier"`
	Closed      bool                `json:"closed"`
	Requests    int                 `json:"requests"`
	Receipts    int                 `json:"receipts"`
	Missing     []string            `json:"missing"`
	Ledger      map[string]Evidence `json:"ledger"`
	Transitions []Transition        `json:"transitions"`
}

// Status describes an episode, and reports whether it exists. The counts include the slots of unapplied visits.
func (c *Consumer) Status(episode string) (Status, bool) {
	rec, exists := c.episodes[episode]
	if !exists {
		return Status{}, false
	}
	e := rec.episode
	status := Status{
		Frontier: e.Frontier(), Closed: e.Closed(), Missing: e.Missing(), Ledger: e.Ledger(), Transitions: e.Transitions(),
	}
	for _, visit := range rec.Slots {
		for _, slot := range visit {
			if slot.Request != nil {
				status.Requests++
			}
			if slot.Receipt != nil {
				status.Receipts++
			}
		}
	}
	return status, true
}

// Episodes lists the names of all episodes, sorted.
func (c *Consumer) Episodes() []string { return slices.Sorted(maps.Keys(c.episodes)) }

// Clone returns a copy that changes independently.
func (c *Consumer) Clone() *Consumer {
	clone := *c
	clone.keyKinds, clone.series, clone.episodes = maps.Clone(c.keyKinds), maps.Clone(c.series), map[string]*record{}
	for name, rec := range c.episodes {
		copied := &record{Plan: rec.Plan, Terms: rec.Terms, episode: rec.episode.Clone()}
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
	// Frontiers, ledgers and transitions are left out: they follow from the plans, the receipts and the closures.
	closed := map[string]bool{}
	for name, rec := range c.episodes {
		closed[name] = rec.episode.Closed()
	}
	encoded, err := json.Marshal(struct {
		Audience, Root string
		Grants         Grants
		KeyKinds       map[string]string
		Series         map[string]Series
		Episodes       map[string]*record
		Closed         map[string]bool
	}{c.audience, c.root, c.grants, c.keyKinds, c.series, c.episodes, closed})
	if err != nil {
		panic(err) // strings, integers and booleans always encode
	}
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:])
}

// Equal reports whether two consumers are in the same state.
func (c *Consumer) Equal(other *Consumer) bool { return c.Fingerprint() == other.Fingerprint() }
