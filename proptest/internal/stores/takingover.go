package stores

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// takingOver lists the cases in which two stores come from one archive. Only one of them may give out claims.
func takingOver() []check.Case {
	return []check.Case{
		onDisk("old-store-withholds", func(s *site) {
			p, from := s.episode("e", 1)[0], s.backUp()
			get(archive.Restore(s.ctx, from, s.beside("first")))
			fails(s.claim(p), consumer.ErrWithheld, s.beside("first"))
			must(s.open("first").claim(p))
			get(archive.Restore(s.ctx, from, s.beside("second")))
			fails(s.open("second").claim(p), consumer.ErrWithheld, s.beside("first"))
			must(os.Rename(s.beside("first"), s.beside("lost")))
			get(archive.Restore(s.ctx, from, s.beside("first")))
			fails(s.open("first").Withheld(s.ctx), consumer.ErrWithheld, s.beside("first"))
		}),
		onDisk("restored-during-a-claim", func(s *site) {
			p, from := s.episode("e", 1)[0], s.backUp()
			s.at("Update 1", func() { get(archive.Restore(s.ctx, from, s.beside("new"))) })
			refused(s.claim(p), dispatch.Unpublished, "withheld")
			must(s.open("new").claim(p))
		}),
		onDisk("claimed-during-a-restore", claimedDuringARestore),
		onDisk("twins-on-one-archive", func(s *site) {
			positions := s.episode("e", 2)
			path, from := s.offDisk(), s.backUp()
			from.Archive = path
			get(archive.Restore(s.ctx, from, s.beside("new")))
			twin := s.open("new")
			fails(s.claim(positions[0]), consumer.ErrWithheld, "taken that over")
			must(errors.Join(twin.Withheld(s.ctx), s.Release(s.ctx)))
			fails(twin.claim(positions[0]), consumer.ErrWithheld, "taken that over")
			must(s.claim(positions[0]))
			must(errors.Join(os.Remove(path+".owner"), os.Mkdir(path+".owner", 0o700)))
			says(s.claim(positions[1]), path+".owner")
		}),
		onDisk("archive-that-cannot-be-marked", func(s *site) {
			from, polls := s.backUp(), 0
			from.DryRun = true
			get(archive.Restore(polled{s.ctx, func() { polls++ }}, from, s.beside("new")))
			from.DryRun = false
			restored := get(archive.Restore(polled{s.ctx, func() {
				if polls--; polls == 0 { // The plan is made.
					must(os.Mkdir(s.path("archive.jsonl.withheld"), 0o700))
				}
			}}, from, s.beside("new")))
			says(errors.New(restored.Withheld), from.Archive, "could not be marked")
		}),
		onDisk("repaired-from-a-later-archive", func(s *site) {
			p := s.episode("e", 1)[0]
			s.publish()
			must(errors.Join(s.stop(), os.CopyFS(s.beside("old"), os.DirFS(s.dir))))
			s.restart()
			must(s.claim(p))
			get(archive.Mend(s.ctx, archive.Sources{Archive: s.dir}, s.beside("old")))
			refused(s.open("old").claim(p), dispatch.Indeterminate)
			fails(s.Withheld(s.ctx), consumer.ErrWithheld, s.beside("old"))
		}),
		onDisk("link-among-other-sources", func(s *site) {
			path := s.offDisk()
			s.episode("e", 1)
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			from := s.backUp()
			from.Archive, from.Others = s.beside("cold"), []string{path}
			equal("the link", s.restore(from).Linked, path)
		}),
		onDisk("folder-without-an-archive", func(s *site) {
			from := s.backUp()
			from.Others = []string{from.Backup}
			says(s.unrestorable(from), from.Backup, "neither")
		}),
		onDisk("export-of-a-store-that-withholds", func(s *site) {
			from := s.backUp()
			write(s.path("archive.jsonl.withheld"), "a reason\n")
			from.Archive, from.TrustExport = s.beside("export"), true
			must(archive.Export(s.ctx, s.Store, from.Archive))
			says(errors.New(s.restore(from).Withheld), "a reason")
		}),
		onDisk("policy-signed-after-the-backup", policyAfterTheBackup),
	}
}

// neighbour is a store beside the site's own.
type neighbour struct {
	*target.Local
	site *site
}

func (s *site) open(name string) neighbour {
	store := target.Over(get(consumer.Open(s.beside(name))))
	s.later(func() error {
		_ = store.Dispatcher.Close() // A twin may have overtaken it.
		return store.Store.Close()
	})
	return neighbour{store, s}
}

func (n neighbour) claim(p target.Position) error {
	return errorOf(n.Claim(n.site.ctx, p.Command(), "executor"))
}

// claimedDuringARestore has the old store change its archive after the restore has read that.
func claimedDuringARestore(s *site) {
	positions, from := s.episode("e", 2), s.backUp()
	for _, change := range []func(){
		func() { must(s.claim(positions[0])) },
		func() { // Another file of the same size takes its place.
			write(s.beside("other"), s.text())
			must(os.Rename(s.beside("other"), s.file.Name()))
		},
	} {
		must(s.Release(s.ctx))
		_, err := archive.Restore(polled{s.ctx, sync.OnceFunc(change)}, from, s.beside("new"))
		says(err, "has changed")
		fails(errorOf(os.Stat(s.beside("new/store.db"))), fs.ErrNotExist)
	}
}

// policyAfterTheBackup requires that a restored gateway has the latest of its signed policy and its backup's draft.
func policyAfterTheBackup(s *site) {
	sign := func(version int64, text string) {
		series := s.Series("mcp", 1)
		series.Version, series.PolicyDigest = version, wire.Sum([]byte(text))
		must(target.Submit(s.ctx, s, target.Sign(s.Root, series), []byte(text)))
	}
	sign(1, "first")
	write(s.path("policy.yaml"), "draft")
	from := s.backUp()
	for i, want := range []string{"draft", "draft", "third"} {
		switch i {
		case 1: // The log does not have this one's text.
			series := s.Series("mcp", 1)
			series.Version = 2
			s.install(series)
		case 2:
			sign(3, want)
			must(s.claim(s.episode("e", 1)[0]))
		}
		from.Archive = s.file.Name()
		s.restore(from)
		equal("the policy", read(s.path("policy.yaml")), want)
	}
	must(os.Remove(filepath.Join(from.Backup, "policy.yaml")))
	from.Archive = s.file.Name()
	s.restore(from)
	fails(errorOf(os.Stat(s.path("policy.yaml"))), fs.ErrNotExist)
}
