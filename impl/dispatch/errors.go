package dispatch

import (
	"errors"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/wire"
)

// Code is the cause of a refusal.
type Code string

// The codes, in the order in which they are tried.
const (
	NotAdmitted          = Code(machine.NotAdmitted)
	CommandMismatch      = Code(machine.CommandMismatch)
	Undecided            = Code(machine.Undecided)
	NotPermitted         = Code(machine.NotPermitted)
	Duplicate            = Code(machine.Duplicate)
	Indeterminate        = Code(machine.Indeterminate)
	Revoked              = Code(machine.Revoked)
	Unpublished     Code = "unpublished"
	Diverged        Code = "diverged"
)

// Refusal is the error of a dispatch that had no effect.
type Refusal struct {
	Code       Code             `json:"code"`
	Detail     string           `json:"detail"`
	Transition *wire.Transition `json:"transition,omitempty"` // once the command is known to be decided
}

func (r *Refusal) Error() string { return "refused (" + string(r.Code) + "): " + r.Detail }

func refusal(err error) error {
	if r, ok := errors.AsType[*machine.Refusal](err); ok {
		return &Refusal{Code(r.Code), r.Detail, r.Transition}
	}
	return err
}

// The errors to branch on, with errors.Is.
var (
	// ErrIndeterminate marks an effect that may or may not have happened. A sink wraps it to leave
	// its slot open: for another try if it is transactional, else for [Resolve].
	ErrIndeterminate = errors.New("the effect is indeterminate")
	// ErrApplied is a transactional sink's answer for an identity that it has committed before.
	ErrApplied = errors.New("the effect was applied before")
	// ErrSinkName is for a sink or executor whose name a log record cannot hold.
	ErrSinkName = store.ErrSinkName
	// ErrNotDispatched is for a report on a slot that has no intent.
	ErrNotDispatched = machine.ErrNoIntent
	// ErrSettled is for a report that contradicts the recorded ending.
	ErrSettled = machine.ErrSettled
)
