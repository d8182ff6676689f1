package recall

import (
	"errors"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/proptest/internal/check"
)

// The cache of these cases has room for two of their episodes, and not for three.
const (
	episodeSlots = 40
	cachedSlots  = 100
)

// Cache holds a store to the bound of its option CachedSlots, and to reading no more than it lacks.
func Cache() []check.Case {
	return []check.Case{
		on("least-recently-used", cachedSlots, func(b *bench) {
			b.plan("x", "y")
			b.use("x y x", "")
			b.plan("z")
			b.use("x z", "")
			b.use("y y z x", "y:1 x:1")
		}),
		on("two-make-room-for-one", cachedSlots, func(b *bench) {
			b.plan("x", "y")
			b.install(b.Root, b.Plan(b.Compliant("large", 64, 0)))
			b.use("y", "y:1")
		}),
		on("series", cachedSlots, func(b *bench) {
			b.install(b.Root, b.Series("s", episodeSlots))
			b.install(b.Ingress, b.Binding("s", 0, b.Compliant("s#0", 1, 0)[0]))
			b.use("s#0", "")
		}),
		on("another-writer", cachedSlots, func(b *bench) {
			b.plan("x", "y")
			b.do(func() error {
				other, err := b.store.Share(b.ctx)
				if err != nil {
					return err
				}
				return errors.Join(other.CloseEpisode(b.ctx, "x"), other.Close())
			})
			b.use("x y x y", "x:1 y:0")
		}),
		on("failed-commit", cachedSlots, func(b *bench) {
			b.plan("z", "x", "y")
			b.Inject(func(storage.Entry) error { return errors.New("the disk is full") })
			b.demand(b.store.CloseEpisode(b.ctx, "y") != nil, "a commit that fails gives no error")
			b.use("z y x x y", "z:1 y:1 x:1")
		}),
	}
}

func (b *bench) plan(episodes ...string) {
	for _, episode := range episodes {
		b.install(b.Root, b.Plan(b.Compliant(episode, episodeSlots, 0)))
	}
}

// use asks for the status of each episode in turn, and demands that this reads just so much of the log.
func (b *bench) use(episodes, reads string) {
	b.reads = nil
	for episode := range strings.FieldsSeq(episodes) {
		b.do(func() error {
			_, err := b.store.Status(b.ctx, episode)
			return err
		})
	}
	got := strings.Join(b.reads, " ")
	b.demand(got == reads, "using %s reads the entries %q, and should read %q", episodes, got, reads)
}
