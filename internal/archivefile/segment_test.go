package archivefile_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
)

func TestSegmentsAreNamedAndListedInDecimal(t *testing.T) {
	archive, bounds := new(storage.MemoryArchive), []int64{0, 8, 10, 99, 100, 1 << 33}
	for i, last := range bounds[1:] {
		require.NoError(t, archivefile.AddSegment(archive, bounds[i], storage.Head{Sequence: last, Chain: wire.Chain{0xab}}, storetest.Filling(fmt.Sprint(last))))
	}
	segments := storetest.Must(archivefile.Sealed(archive, 1<<33))
	require.Equal(t, segments, storetest.Must(archivefile.Segments(archive)))
	require.Len(t, segments, 5)
	require.Equal(t, "000000000008-000000000010-ab0000000000.jsonl.gz", segments[1].Name)
	for i, segment := range segments {
		require.Equal(t, bounds[i:i+2], []int64{segment.Base, segment.Last})
		require.NoError(t, segment.Read(archive, func(lines io.Reader) error {
			require.Equal(t, fmt.Sprint(segment.Last), string(storetest.Must(io.ReadAll(lines))))
			return nil
		}))
	}
}

func TestAnySegmentShowsARollback(t *testing.T) {
	for at := range 3 {
		archive := new(storage.MemoryArchive)
		for base, last := range slices.Insert([]int{5, 6}, at, 9) {
			require.NoError(t, archive.AddSegment(fmt.Sprint(base, "-", last, "-x"), storetest.Filling("")))
		}
		require.ErrorIs(t, archivefile.DemandSealed(archive, "the log", 8), storage.ErrRolledBack)
		require.NoError(t, archivefile.DemandSealed(archive, "the log", 9))
	}
}

func TestALineCarriesEveryByteInStandardBase64(t *testing.T) {
	record := wire.Record{Sequence: 1 << 40, Time: 1 << 50, Payload: []byte{0xfb, 0xff, 0xbf}, Data: []byte(`{"a":{"sequence":1,"time":2,"chain":"x","payload":"y","data":{}}}`)}
	for b := range 256 {
		record.Payload, record.Chain[b%len(record.Chain)] = append(record.Payload, byte(b)), byte(b)
		line := archivefile.AppendLine(nil, record)
		require.Contains(t, string(line), fmt.Sprintf(`"chain":"%x","payload":"+/+/`, record.Chain[:]))
		require.Equal(t, record, storetest.Must(archivefile.ParseLine(line[:len(line)-1])))
	}
}

func TestTheSearchForALineFeedCrossesSeveralBlocks(t *testing.T) {
	for _, blocks := range []int{1, 2, 5} {
		for _, extra := range []int{-1, 0, 1} {
			text := "a\nb\n" + strings.Repeat("x", blocks*16<<10+extra)
			require.EqualValues(t, 4, storetest.Must(archivefile.WholeLines(strings.NewReader(text+"\n"), int64(len(text)))))
		}
	}
}

func TestEveryPublicationIsRemembered(t *testing.T) {
	s := storetest.OnDisk(t)
	publisher := archivefile.NewPublisher(s.Log(), folder.OwnArchive(s.Folder))
	for _, episode := range []string{"e", "f", "g"} {
		s.Episode(episode, 1)
		require.NoError(t, storetest.Err(publisher.Stage(t.Context())))
		require.Less(t, folder.LastPublished(s.Folder), s.Last(), "what is not synced is remembered")
		require.NoError(t, storetest.Err(publisher.Publish(t.Context())))
		require.Equal(t, s.Last(), folder.LastPublished(s.Folder))
	}
}

func TestPublishUpToNeedsTheVeryCommit(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	publisher := archivefile.NewPublisher(s.Log(), s.File)
	for _, record := range s.AllRecords() {
		commit := storage.Head{Sequence: record.Sequence, Chain: record.Chain}
		require.NoError(t, storetest.Err(publisher.PublishUpTo(t.Context(), commit)))
		commit.Chain[len(commit.Chain)-1]++
		require.ErrorIs(t, storetest.Err(publisher.PublishUpTo(t.Context(), commit)), storage.ErrRolledBack)
	}
}

func TestRotateKeepsEveryLaterLineAndYieldsToAnEarlierSeal(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	all, seal := storetest.Lines(s.ArchiveText()), `{"sequence":2,"seal"}`+"\n"
	require.NoError(t, archivefile.Rotate(s.File, 0, int64(len(strings.Join(all[:3], ""))), []byte(seal)))
	for _, base := range []int64{0, 1, 3} {
		require.NoError(t, archivefile.Rotate(s.File, base, 1, []byte("late\n")))
		require.Equal(t, seal+strings.Join(all[3:], ""), s.ArchiveText())
	}
}

func TestSealedFollowsALongRunWithOvertakenSegmentsAllAlong(t *testing.T) {
	archive := new(storage.MemoryArchive)
	var want []string
	for base := 0; base < 3000; base += 10 {
		want = append(want, fmt.Sprintf("%04d-%04d-x", base, base+10))
		for _, last := range []int{base + 5, base + 10, base + 13} {
			require.NoError(t, archive.AddSegment(fmt.Sprintf("%04d-%04d-x", base, last), storetest.Filling("")))
		}
	}
	var got []string
	for _, segment := range storetest.Must(archivefile.Sealed(archive, 3000)) {
		got = append(got, segment.Name)
	}
	require.Equal(t, want, got)
}

func TestASegmentIsStoredWholeOrNotAtAllAndAnyPartOfOneIsDamaged(t *testing.T) {
	archive, last := new(storage.MemoryArchive), storage.Head{Sequence: 1}
	require.ErrorIs(t, archivefile.AddSegment(archive, 0, last, func(io.Writer) error { return storetest.ErrFault }), storetest.ErrFault)
	require.Empty(t, storetest.Must(archive.Segments()))
	require.NoError(t, archivefile.AddSegment(archive, 0, last, storetest.Filling("lines\n")))
	segment := storetest.Must(archivefile.Segments(archive))[0]
	whole := string(storetest.Must(io.ReadAll(storetest.Must(archive.OpenSegment(segment.Name)))))
	damaged := []string{whole + "bytes that follow", whole[:len(whole)-8] + "checksum"}
	for size := range len(whole) {
		damaged = append(damaged, whole[:size])
	}
	for _, content := range damaged {
		require.NoError(t, archive.AddSegment(segment.Name, storetest.Filling(content)))
		err := segment.Read(archive, func(lines io.Reader) error { return storetest.Err(io.ReadAll(lines)) })
		storetest.RequireError(t, err, storage.ErrDamaged, segment.Name)
	}
}
