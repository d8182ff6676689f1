package dispatch

import "context"

// Sink carries out effects.
type Sink interface {
	// Name is recorded with each intent. A transactional sink's name must stand for its storage.
	Name() string
	// Transactional promises that Apply commits an effect and its identity together, and answers
	// [ErrApplied] for an identity that it has. Only such a sink is ever asked twice.
	Transactional() bool
	Apply(context.Context, Effect) error
}

// Func makes an external sink of a function, which is called at most once for each slot.
func Func(name string, apply func(context.Context, Effect) error) Sink { return external{name, apply} }

type external struct {
	name  string
	apply func(context.Context, Effect) error
}

func (e external) Name() string { return e.name }

func (external) Transactional() bool { return false }

func (e external) Apply(ctx context.Context, effect Effect) error { return e.apply(ctx, effect) }
