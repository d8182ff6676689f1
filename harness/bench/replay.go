package bench

import (
	"context"
	"fmt"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/wire"
)

// replays compares a synthetic corpus with one of ten times the size, under the rule tac.
func (b *bench) replays(ctx context.Context) error {
	episodes := corpus.PaperEpisodes / 5
	if b.Full {
		episodes = corpus.PaperEpisodes
	}
	timed := func(episodes int) func() (run, error) {
		return func() (run, error) {
			return timeEach(ctx, 1, 1, func(int) error {
				c, err := corpus.Synthetic(1, episodes)
				if err != nil {
					return err
				}
				report, err := replay.Run(ctx, c, replay.Options{Algorithm: wire.MLDSA44, Rules: []string{"tac"}})
				if err != nil {
					return err
				}
				return report.Err()
			})
		}
	}
	var small, large []run
	if err := b.alternate("replay", collect(&small, timed(episodes)), collect(&large, timed(10*episodes))); err != nil {
		return err
	}
	b.compare(fmt.Sprintf("replay of %d episodes", 10*episodes), wholeRuns(large), fmt.Sprintf("of %d", episodes), wholeRuns(small), atMost(11))
	return nil
}
