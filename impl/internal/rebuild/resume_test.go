package rebuild_test

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// alikeNames become equal if they are trimmed, folded or cut.
var alikeNames = []string{"e", "E", "e ", " e", "e.1", "e,1", "e:1", "e%20", strings.Repeat("x", 199) + "1", strings.Repeat("x", 199) + "2"}

// interleaved returns a site whose episodes take turns with their visits. Each plan takes more than 1 KiB.
func interleaved(t *testing.T) *storetest.Site {
	t.Helper()
	s := storetest.InMemory(t)
	for _, name := range alikeNames {
		s.Install(s.Plan(s.Compliant(name, 5, 0)))
	}
	for visit := range 2 {
		for _, name := range alikeNames {
			p := s.Compliant(name, 5, 0)[visit]
			require.NoError(t, s.Deliver(t.Context(), s, p))
			require.NoError(t, s.Dispatch(p))
		}
	}
	s.Publish()
	return s
}

// reading returns a rebuilder that has read a text, and keeps hardly any episode in memory.
func reading(t *testing.T, s *storetest.Site, text string, past func(string) ([]storage.Entry, error)) *rebuild.Rebuilder {
	t.Helper()
	r := rebuild.New(s.Identity(), s.Parent, 1)
	r.Consumer, r.Past = storetest.ConsumerKey().Public(), past
	s.OnStop(r.Close)
	require.NoError(t, r.Read(t.Context(), strings.NewReader(text)))
	return r
}

func opening(t *testing.T, r *rebuild.Rebuilder) string {
	t.Helper()
	_, lines, err := r.Seal(storetest.ConsumerKey())
	require.NoError(t, err)
	return string(lines)
}

func historyOf(t *testing.T, s *storetest.Site, episode string) (entries []storage.Entry) {
	t.Helper()
	require.NoError(t, s.Core(access.Key{}).Inspect(t.Context(), func(log storage.Snapshot) (err error) {
		entries, err = log.History(episode, 0)
		return err
	}))
	return slices.Clone(entries)
}

func TestTheSealIsTheSpecifiedOneHoweverOftenTheRebuilderHasResumed(t *testing.T) {
	s := interleaved(t)
	want := storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[s.Last()], s.Snapshot(), s.Snapshot())
	require.Equal(t, want, opening(t, reading(t, s, s.ArchiveText(), nil)))
	past, seal := func(episode string) ([]storage.Entry, error) { return historyOf(t, s, episode), nil }, ""
	for lines := range slices.Chunk(storetest.Lines(s.ArchiveText()), 10) { // None of these parts ends inside a commit.
		seal = opening(t, reading(t, s, seal+strings.Join(lines, ""), past))
	}
	require.Equal(t, want, seal)
}

func TestASealedEpisodeLoadsOnlyFromTheVeryEntriesThatWereSealed(t *testing.T) {
	s := interleaved(t)
	seal := opening(t, reading(t, s, s.ArchiveText(), nil))
	load := func(name string, entries []storage.Entry) error {
		r := reading(t, s, seal, func(string) ([]storage.Entry, error) { return entries, nil })
		return storetest.Err(r.Machine().View(name))
	}
	for at, name := range alikeNames {
		require.NoError(t, load(name, historyOf(t, s, name)))
		require.ErrorIs(t, load(name, nil), storage.ErrDamaged)
		require.ErrorIs(t, load(name, historyOf(t, s, alikeNames[at^1])), storage.ErrDamaged)
		require.ErrorIs(t, load(name, slices.Delete(historyOf(t, s, name), at+1, at+2)), storage.ErrDamaged)
		for i, edit := range []func(*storage.Entry){
			func(e *storage.Entry) { e.Index++ },
			func(e *storage.Entry) { e.Sequence-- },
			func(e *storage.Entry) { e.Kind = wire.KindClosure },
			func(e *storage.Entry) { e.Note = append(bytes.Clone(e.Note), '0') },
			func(e *storage.Entry) { e.Body = append(bytes.Clone(e.Body[:len(e.Body)-1]), ']') },
		} {
			entries := historyOf(t, s, name)
			edit(&entries[at])
			require.ErrorIs(t, load(name, entries), storage.ErrDamaged, "edit %d of entry %d", i, at)
		}
	}
}

// Between the seals come grants alone, a closure, and the result of a dispatch that the closure has left open.
func TestAResumedRebuilderKnowsEveryEpisodeAfterEachFurtherSeal(t *testing.T) {
	s := interleaved(t)
	r := reading(t, s, opening(t, reading(t, s, s.ArchiveText(), nil)), func(name string) ([]storage.Entry, error) { return historyOf(t, s, name), nil })
	p := s.Compliant("e", 5, 0)[2]
	for _, step := range []func() error{
		func() error { return errors.Join(s.Deliver(t.Context(), s, p), s.Claim(p)) },
		func() error { return target.Submit(t.Context(), s, target.Sign(s.Root, s.Grants(2)), nil) },
		func() error { return s.CloseEpisode(t.Context(), "e") },
		func() error { return s.Dispatcher.Report(t.Context(), p.Slot, wire.Done) },
	} {
		read := len(s.ArchiveText())
		require.NoError(t, step())
		s.Publish()
		require.NoError(t, r.Read(t.Context(), strings.NewReader(s.ArchiveText()[read:])))
		require.Equal(t, storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[s.Last()], s.Snapshot(), s.Snapshot()), opening(t, r))
		for _, name := range alikeNames {
			require.Equal(t, s.StatusOf(name).Frontier, storetest.Must(r.Machine().View(name)).Frontier, name)
			r.Machine().Trim()
		}
	}
}

func TestAScratchFileHasNoNameAndItsFailureIsNoFault(t *testing.T) {
	s := interleaved(t)
	reading(t, s, s.ArchiveText(), nil)
	require.Empty(t, s.List(s.Parent))
	r := rebuild.New(s.Identity(), s.Beside("missing"), 1)
	s.OnStop(r.Close)
	require.ErrorIs(t, r.Read(t.Context(), strings.NewReader(s.ArchiveText())), fs.ErrNotExist)
}
