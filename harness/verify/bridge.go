package verify

import (
	"context"

	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/spec"
)

// BridgeOptions gives the bridge the table's expectations and the campaign's Go mutants.
func BridgeOptions(root string, builder *mutants.Builder, table []spec.Mechanism) bridge.Options {
	options := bridge.Options{Expected: map[string]string{}}
	for _, m := range table {
		options.Expected[m.ID] = m.StoppedBy
	}
	options.Mutant = func(ctx context.Context, id string) ([]byte, error) {
		return builder.Output(ctx, id, mutants.Probe, "attack", root, id)
	}
	return options
}
