package archivefile_test

import (
	"bytes"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
)

// growing is a log that keeps the lines of its records, and the archives for which a loss was reported.
type growing struct {
	storage.Log
	storage.Withholder
	lines  []byte
	losses []string
}

func newGrowing() *growing {
	identity := storage.Identity{Audience: "test", Root: storetest.ConsumerKey().Public()}
	genesis := identity.Genesis()
	return &growing{Log: storage.NewMemoryLog(identity), lines: archivefile.AppendLine(nil, genesis.Record())}
}

func (g *growing) ReportLoss(_ context.Context, archive string) error {
	g.losses = append(g.losses, archive)
	return nil
}

// add appends a record with a payload of that size. It fits the chain only if its body is "1".
func (g *growing) add(t *testing.T, body string, payload int) {
	require.NoError(t, g.Update(func(tx storage.Tx) error {
		head := storetest.Must(tx.Head())
		e := storage.Entry{Sequence: head.Sequence + 1, Index: head.Sequence + 1, Kind: wire.KindGrants, Body: []byte("1"), Payload: make([]byte, payload)}
		e.Chain, e.Body = head.Chain.Link(sha512.Sum384(e.Data(nil))), []byte(body)
		g.lines = archivefile.AppendLine(g.lines, e.Record())
		return tx.Append(e)
	}))
}

// watched is an archive that remembers how far it has gone, and what its file held at the last sync under its lock.
type watched struct {
	storage.MemoryArchive
	reached int64
	synced  []byte
	locked  bool
	failure error // of a sync
}

func (w *watched) Reached() int64   { return w.reached }
func (w *watched) Reach(last int64) { w.reached = last }
func (w *watched) text() []byte     { return storetest.Must(seam.Read(w)) }

func (w *watched) Lock() (storage.File, error) {
	w.locked = true
	return watchedFile{storetest.Must(w.MemoryArchive.Lock()), w}, nil
}

func (w *watched) cut(t *testing.T, size int) {
	file := storetest.Must(w.Lock())
	require.NoError(t, errors.Join(file.Truncate(int64(size)), file.Close()))
}

type watchedFile struct {
	storage.File
	*watched
}

func (f watchedFile) Close() error {
	f.locked = false
	return f.File.Close()
}

func (f watchedFile) Sync() error {
	if f.locked && f.failure == nil {
		f.synced = f.text()
	}
	return f.failure
}

func TestWhoeverPublishesLeavesTheWholeLogOnDisk(t *testing.T) {
	random, log, archive := rand.New(rand.NewPCG(1, 2)), newGrowing(), new(watched)
	var publishers [3]*archivefile.Publisher
	for step := range 150 {
		at := random.IntN(len(publishers))
		if publishers[at] == nil || random.IntN(9) == 0 {
			publishers[at] = archivefile.NewPublisher(log, archive)
		}
		before := len(log.lines)
		for range random.IntN(3) {
			log.add(t, "1", random.IntN(9))
		}
		if random.IntN(3) == 0 { // Another publisher was killed while it wrote.
			file := storetest.Must(archive.Lock())
			require.NoError(t, errors.Join(storetest.Err(file.WriteAt(log.lines[before:before+random.IntN(len(log.lines)-before+1)], int64(before))), file.Close()))
		}
		want := archivefile.Mark{Size: int64(len(log.lines)), Head: storetest.Must(log.Head(t.Context()))}
		if random.IntN(3) == 0 {
			require.Equal(t, want, storetest.Must(publishers[at].Stage(t.Context())), step)
		} else {
			require.Equal(t, want, storetest.Must(publishers[at].Publish(t.Context())), step)
			require.True(t, bytes.Equal(log.lines, archive.synced), "step %d is not on disk", step)
			require.Equal(t, want.Head.Sequence, archive.reached, step)
		}
		require.True(t, bytes.Equal(log.lines, archive.text()), "step %d has other lines", step)
	}
	require.Empty(t, log.losses)
}

func TestALongBacklogIsPublishedRewrittenAndRotatedWhole(t *testing.T) {
	log, archive := newGrowing(), new(watched)
	genesis := len(log.lines)
	for n := range 1100 {
		log.add(t, "1", n%500/499*(400<<10))
	}
	require.NoError(t, storetest.Err(archivefile.NewPublisher(log, archive).Publish(t.Context())))
	require.True(t, bytes.Equal(log.lines, archive.synced), "the published lines")
	require.NoError(t, archivefile.Rotate(archive, 0, int64(genesis), []byte("seal\n")))
	require.True(t, "seal\n"+string(log.lines[genesis:]) == string(archive.text()), "the rotated lines")
	require.NoError(t, archivefile.Rewrite(t.Context(), log, archive))
	require.True(t, bytes.Equal(log.lines, archive.text()), "the rewritten lines")
}

func TestPublishGoesOnFromTheLongestLineWithoutItsFeed(t *testing.T) {
	log, archive := newGrowing(), new(storage.MemoryArchive)
	log.add(t, "1", wire.MaxPayload)
	file := storetest.Must(archive.Lock())
	require.NoError(t, errors.Join(storetest.Err(file.WriteAt(log.lines[:len(log.lines)-1], 0)), file.Close()))
	storetest.RequireError(t, storetest.Err(archivefile.NewPublisher(newGrowing(), archive).Publish(t.Context())), storage.ErrRolledBack, "record 1 ")
}

func TestADamagedRecordReachesNoArchiveWhereverItStands(t *testing.T) {
	for at := 1; at <= 9; at++ {
		log, archive := newGrowing(), new(watched)
		for _, body := range strings.Repeat("1", at-1) + "2" + strings.Repeat("1", 9-at) {
			log.add(t, string(body), 0)
		}
		for _, err := range []error{storetest.Err(archivefile.NewPublisher(log, archive).Publish(t.Context())), archivefile.Rewrite(t.Context(), log, archive)} {
			storetest.RequireError(t, err, storage.ErrDamaged, fmt.Sprint("record ", at, " "))
		}
		require.LessOrEqual(t, bytes.Count(archive.text(), []byte("\n")), at)
		require.Empty(t, log.losses)
	}
}

func TestEachSignOfARollbackIsReportedToTheLogEveryTime(t *testing.T) {
	ahead := newGrowing()
	ahead.add(t, "1", 0)
	for name, sign := range map[string]func(*watched){
		"a line": func(archive *watched) {
			require.NoError(t, storetest.Err(archivefile.NewPublisher(ahead, archive).Stage(t.Context())))
		},
		"a line and a part of the next": func(archive *watched) {
			require.NoError(t, seam.Write(archive, slices.Concat(ahead.lines, []byte(`{"sequence":2,`))))
		},
		"the mark and a part of its line": func(archive *watched) {
			archive.reached = 1
			require.NoError(t, seam.Write(archive, []byte(`{"sequence":`)))
		},
		"a segment": func(archive *watched) {
			archive.cut(t, 0)
			require.NoError(t, archive.AddSegment("0-1-x", storetest.Filling("")))
		},
		"the mark": func(archive *watched) {
			archive.cut(t, 0)
			archive.reached = 1
		},
	} {
		log, archive := newGrowing(), new(watched)
		running := archivefile.NewPublisher(log, archive)
		require.NoError(t, storetest.Err(running.Publish(t.Context())))
		sign(archive)
		before := archive.text()
		for _, publisher := range []*archivefile.Publisher{running, archivefile.NewPublisher(log, archive)} {
			require.ErrorIs(t, storetest.Err(publisher.Publish(t.Context())), storage.ErrRolledBack, name)
			require.ErrorIs(t, storetest.Err(publisher.Stage(t.Context())), storage.ErrRolledBack, name)
		}
		require.Equal(t, slices.Repeat([]string{archive.Name()}, 4), log.losses, name)
		require.Equal(t, before, archive.text(), name)
	}
}

func TestASyncThatKeepsFailingIsNeverTakenForDone(t *testing.T) {
	log, archive := newGrowing(), &watched{failure: storetest.ErrFault}
	log.add(t, "1", 0)
	publisher, head := archivefile.NewPublisher(log, archive), storetest.Must(log.Head(t.Context()))
	for range 5 {
		require.ErrorIs(t, storetest.Err(publisher.PublishUpTo(t.Context(), head)), storetest.ErrFault)
	}
	require.Zero(t, archive.reached)
	require.Empty(t, log.losses)
}

func TestTheMarkShowsARollbackOfASealedArchiveToo(t *testing.T) {
	log, archive := newGrowing(), &watched{reached: 2}
	genesis := len(log.lines)
	log.add(t, "1", 0)
	require.NoError(t, errors.Join(seam.Write(archive, log.lines[genesis:]), archive.AddSegment("0-1-x", storetest.Filling(""))))
	storetest.RequireError(t, storetest.Err(archivefile.NewPublisher(log, archive).Publish(t.Context())), storage.ErrRolledBack, "published record 2")
}

func TestPublishGoesOnFromALineWithACarriageReturn(t *testing.T) {
	log, archive := newGrowing(), new(watched)
	require.NoError(t, seam.Write(archive, bytes.ReplaceAll(log.lines, []byte("\n"), []byte("\r\n"))))
	log.add(t, "1", 0)
	require.NoError(t, storetest.Err(archivefile.NewPublisher(log, archive).Publish(t.Context())))
	require.Equal(t, string(log.lines), strings.Replace(string(archive.text()), "\r", "", 1))
}

func TestAWholeLineIsNotTakenBackWhereverItHasAZero(t *testing.T) {
	log, ahead := newGrowing(), newGrowing()
	ahead.add(t, "1", 1)
	for at := len(log.lines); at < len(ahead.lines)-1; at++ {
		archive, text := new(watched), slices.Clone(ahead.lines)
		text[at] = 0
		require.NoError(t, seam.Write(archive, text))
		require.Error(t, storetest.Err(archivefile.NewPublisher(log, archive).Publish(t.Context())), at)
		require.Equal(t, text, archive.text())
	}
}

func TestRotateKeepsAnyAmountThatFollowsAndALineWithoutItsFeed(t *testing.T) {
	for _, later := range []string{"{}", "{}\n{", strings.Repeat("x", archivefile.MaxLine) + "\n{}"} {
		archive := new(watched)
		require.NoError(t, errors.Join(seam.Write(archive, []byte("old\n"+later)), archivefile.Rotate(archive, 0, 4, []byte("seal\n"))))
		require.True(t, "seal\n"+later == string(archive.text()), "%.9q", later)
	}
}

func TestRewriteHasWhatWasCommittedWhileItWaitedForTheLock(t *testing.T) {
	s := storetest.InMemory(t)
	s.At("Lock 1", func() { s.Episode("e", 1) })
	require.NoError(t, archivefile.Rewrite(t.Context(), s.Log(), s.Archive()))
	require.Len(t, storetest.Lines(s.ArchiveText()), int(s.Last()+1))
}

func TestARecordThatCannotBeReadIsNeitherHeldNorLost(t *testing.T) {
	s := storetest.InMemory(t)
	for _, failure := range []error{storage.ErrPruned, storage.ErrBusy, storage.ErrUnavailable, storage.ErrDamaged, context.Canceled} {
		s.Trap("Records 1", func() error { return failure })
		err := archivefile.Demand(t.Context(), s.Log(), storage.Head{Sequence: 1}, "a witness")
		require.ErrorIs(t, err, failure)
		require.NotErrorIs(t, err, storage.ErrRolledBack)
	}
}
