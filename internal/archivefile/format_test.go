package archivefile_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/storetest"
)

var chain = strings.Repeat("0", 2*len(wire.Chain{}))

func TestALineHasTheDocumentedForm(t *testing.T) {
	for line, record := range map[string]wire.Record{
		`{"sequence":0,"chain":"` + chain + `","data":{}}`:                           {Data: []byte("{}")},
		`{"sequence":12,"time":1,"chain":"` + chain + `","payload":"eA==","data":1}`: {Sequence: 12, Time: 1, Payload: []byte("x"), Data: []byte("1")},
		`{"sequence":9223372036854775807,"time":9223372036854775807,"chain":"` + chain + `","data":1}`: {
			Sequence: math.MaxInt64, Time: math.MaxInt64, Data: []byte("1"),
		},
	} {
		require.Equal(t, line+"\n", string(archivefile.AppendLine(nil, record)))
		parsed, err := archivefile.ParseLine([]byte(line))
		require.NoError(t, err)
		require.Equal(t, record, parsed)
		require.Equal(t, record.Sequence, archivefile.ParseBase([]byte(line)[:archivefile.BaseBytes]))
	}
}

func TestANearMissIsNoLine(t *testing.T) {
	for _, start := range []string{
		`{"sequence":9223372036854775808,"chain":"` + chain, `{"sequence":a,"chain":"` + chain, `{"sequence":1,"time":a,"chain":"` + chain,
		`{"sequence": 1,"chain":"` + chain, `{"Sequence":1,"chain":"` + chain, `{"sequence":1,"chain":"0` + chain, `{"sequence":1,"chain":"` + chain[1:],
		`{"sequence":1,"chain":"` + chain + `","payload":"eB==`, `{"sequence":1,"chain":"` + chain + `","payload":"eA`,
	} {
		_, err := archivefile.ParseLine([]byte(start + `","data":1}`))
		require.Error(t, err, start)
	}
}

func TestAFinishedLineNeedsNoLineFeed(t *testing.T) {
	for text, want := range map[string]int64{"": 0, "\n": 1, "\n{": 1, "{}": 2, "{}\n{}": 5, "{}\n{}\v": 5, "{}\n{\"a": 3} {
		got, err := archivefile.Finished(strings.NewReader(text), int64(len(text)))
		require.NoError(t, err)
		require.Equal(t, want, got, "%q", text)
	}
}

// unreadable is a file whose every read fails.
type unreadable struct{}

func (unreadable) ReadAt([]byte, int64) (int, error) { return 0, storetest.ErrFault }

func TestAnUnreadableFileHasNoBaseAndNoLines(t *testing.T) {
	for _, read := range []func(io.ReaderAt, int64) (int64, error){
		archivefile.WholeLines, archivefile.Finished, func(file io.ReaderAt, _ int64) (int64, error) { return archivefile.Base(file) },
	} {
		n, err := read(unreadable{}, 9)
		require.ErrorIs(t, err, storetest.ErrFault)
		require.Zero(t, n)
	}
}

func TestSealedFindsTheRunOfSegmentsAmongOtherFiles(t *testing.T) {
	archive := new(storage.MemoryArchive)
	for _, name := range []string{"00-01-a", "00-05-overtaken", "01-12-b-c", "12-30-d", "00-12", "x-12-e", "12-12-f", "12-x-g"} {
		require.NoError(t, archive.AddSegment(name, storetest.Filling("")))
	}
	run := []archivefile.Segment{{Name: "00-01-a", Last: 1}, {Name: "01-12-b-c", Base: 1, Last: 12}, {Name: "12-30-d", Base: 12, Last: 30}}
	for count, base := range []int64{0, 1, 12, 30} {
		found, err := archivefile.Sealed(archive, base)
		require.NoError(t, err)
		require.True(t, slices.Equal(run[:count], found), "the segments up to %d are %v", base, found)
	}
	require.ErrorIs(t, storetest.Err(archivefile.Sealed(archive, 13)), archivefile.ErrNoSegment)
}

func TestWalkNamesTheFirstRecordThatTheLogLacks(t *testing.T) {
	s := storetest.InMemory(t)
	err := archivefile.Walk(t.Context(), s.Log(), archivefile.Start, s.Last()+3, func(wire.Record) error { return nil })
	storetest.RequireError(t, err, storage.ErrDamaged, fmt.Sprint("record ", s.Last()+1, " "))
}
