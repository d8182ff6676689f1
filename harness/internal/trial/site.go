package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/target"
)

// EpisodeName names the one episode of every trial.
const EpisodeName = "e"

// access is the role on which the experiments intervene.
const access = "access"

// site is a store with its dispatcher and the paper's sink, whose resources start at ten.
type site struct {
	*target.Local
	sink *dispatch.Integers
}

func createSite(ctx context.Context, dir string, w *target.World) (*site, error) {
	store, err := w.Create(ctx, dir)
	if err != nil {
		return nil, err
	}
	return siteOver(store)
}

func siteOver(store *consumer.Store) (*site, error) {
	resources := map[string]int64{"other": 10}
	for _, role := range target.PaperRoles() {
		resources[role] = 10
	}
	sink, err := dispatch.OpenIntegers(filepath.Join(store.Dir(), "sink.db"), resources)
	return &site{target.Over(store), sink}, err
}

// add is a payload whose value can be overwritten in place by one of two digits.
func add(resource string, value int) []byte {
	return fmt.Appendf(nil, `{"operation":"add","resource":%q,"value":%2d}`, resource, value)
}

// raise overwrites a buffer's 7 with 99.
func raise(buffer []byte) { copy(buffer, bytes.Replace(buffer, []byte(": 7}"), []byte(":99}"), 1)) }

// spy stands before the sink. If mutate is set, it raises the caller's buffer once the checks are over.
func (s *site) spy(buffer []byte, mutate bool) *target.Spy {
	return &target.Spy{Sink: s.sink, Before: func(dispatch.Effect) error {
		if mutate {
			raise(buffer)
		}
		return nil
	}}
}

// Done is the answer of a dispatch that was not refused. Any other is a refusal's code.
const Done = "done"

func (s *site) dispatch(ctx context.Context, c dispatch.Command, sink dispatch.Sink) (string, error) {
	_, err := s.Dispatch(ctx, c, sink)
	if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused {
		return string(refusal.Code), nil
	}
	return Done, err
}
