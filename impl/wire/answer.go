package wire

import "fmt"

// Outcome is what became of a submitted message.
type Outcome string

// The outcomes. Only the first three change a store.
const (
	Installed            Outcome = "installed"
	Admitted             Outcome = "admitted"
	Accepted             Outcome = "accepted"
	Duplicate            Outcome = "duplicate"
	ConflictingDuplicate Outcome = "conflicting_duplicate"
	Rejected             Outcome = "rejected"
)

// Reason is the cause of a rejection.
type Reason string

// The reasons. spec/protocol.md gives the order in which they are tried.
const (
	TooLarge        Reason = "too_large"
	Malformed       Reason = "malformed"
	UnknownKey      Reason = "unknown_key"
	KeyDisabled     Reason = "key_disabled"
	KeyMismatch     Reason = "key_mismatch"
	BadSignature    Reason = "bad_signature"
	OutOfScope      Reason = "out_of_scope"
	UnknownEpisode  Reason = "unknown_episode"
	ContextMismatch Reason = "context_mismatch"
	UnboundSlot     Reason = "unbound_slot"
	PayloadMismatch Reason = "payload_mismatch"
	EpisodeClosed   Reason = "episode_closed"
	NoRequest       Reason = "no_request"
	AgentDisabled   Reason = "agent_disabled"
	RequestMismatch Reason = "request_mismatch"
	StaleVersion    Reason = "stale_version"
	PlanFrozen      Reason = "plan_frozen"
	PredecessorOpen Reason = "predecessor_open"
	NotApprovable   Reason = "not_approvable"
)

// Answer is a consumer's reply to a message. Reason and Detail are set only for [Rejected].
type Answer struct {
	Outcome Outcome `json:"outcome"`
	Reason  Reason  `json:"reason,omitempty"`
	Detail  string  `json:"detail,omitempty"`
}

// Held reports whether the store now holds the message, from this submission or an earlier one.
func (a Answer) Held() bool {
	return a.Outcome == Installed || a.Outcome == Admitted || a.Outcome == Accepted || a.Outcome == Duplicate
}

func (a Answer) String() string {
	if a.Outcome != Rejected {
		return string(a.Outcome)
	}
	return fmt.Sprintf("%s (%s): %s", a.Outcome, a.Reason, a.Detail)
}

// Rejection is the error for bytes that are no valid message. Detail names the field at fault.
type Rejection struct {
	Reason Reason
	Detail string
}

func (r *Rejection) Error() string { return string(r.Reason) + ": " + r.Detail }

func malformed(detail string) error { return &Rejection{Malformed, detail} }
