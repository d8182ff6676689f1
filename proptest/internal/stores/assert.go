// Package stores holds the listed cases of the properties about storage: the log, the archive and its seals, the
// audit, and the ways from a damaged store to a sound one. A case reads as a script, which its first failure ends.
package stores

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/proptest/internal/check"
)

// ending is what a script panics with.
type ending struct{ error }

// play runs a script, and returns what ended it.
func play(script func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			end, ours := cause.(ending)
			if err = end.error; !ours {
				panic(cause)
			}
		}
	}()
	script()
	return nil
}

func must(err error) {
	if err != nil {
		panic(ending{err})
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func demand(holds bool, format string, args ...any) {
	if !holds {
		must(check.Violated(format, args...))
	}
}

func equal[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		demand(false, "%s is %.900s, and should be %.900s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// says demands an error whose text has each of the parts.
func says(err error, parts ...string) {
	for _, part := range parts {
		demand(err != nil && strings.Contains(err.Error(), part), "the error is %v, and should say %q", err, part)
	}
}

// fails is says for an error that must wrap another.
func fails(err, want error, parts ...string) {
	demand(errors.Is(err, want), "the error is %v, and should wrap %q", err, want)
	says(err, parts...)
}

// refused is says for a dispatch that must be refused.
func refused(err error, code dispatch.Code, parts ...string) {
	refusal, ok := errors.AsType[*dispatch.Refusal](err)
	demand(ok && refusal.Code == code, "the dispatch ends in %v, and should be refused as %s", err, code)
	says(err, parts...)
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// errFault is what a case makes a call fail with.
var errFault = errors.New("the case's own fault")
