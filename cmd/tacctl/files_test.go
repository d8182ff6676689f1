package main

import (
	"bytes"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func TestReadingStopsOneBytePastTheLimit(t *testing.T) {
	enter(t)
	write(t, "file", "12345")
	data, err := readUpTo("file", 2)
	require.NoError(t, err)
	require.Equal(t, "123", string(data))
	data, err = readWithin("file", 5)
	require.NoError(t, err)
	require.Equal(t, "12345", string(data))
	_, err = readWithin("file", 4)
	require.EqualError(t, err, "file is over the limit of 4 bytes")
}

func TestReadingAnEnvelopeDropsOnlyBlankSpace(t *testing.T) {
	enter(t)
	write(t, "file", " \t\r\n~{ }\v\r\n\t ")
	envelope, err := readEnvelope("file")
	require.NoError(t, err)
	require.Equal(t, "~{ }\v", string(envelope))
}

// A file that is cut off must not pass for the envelope that it starts with.
func TestReadingAnEnvelopeAllowsAKilobyteOfBlankSpace(t *testing.T) {
	enter(t)
	largest := wire.KindPlan.Limit()
	content := append(make([]byte, largest, largest+1025), bytes.Repeat([]byte(" "), 1025)...)
	for blanks, want := range map[int]int{1024: largest, 1025: largest + 1025} {
		write(t, "file", content[:largest+blanks])
		envelope, err := readEnvelope("file")
		require.NoError(t, err)
		require.Equal(t, want, len(envelope))
	}
}

// A shell hands over a pipe for <(command), which has no size, and gives its bytes once and in parts.
func TestReadingTakesAllOfAPipe(t *testing.T) {
	enter(t)
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	content := bytes.Repeat([]byte("line\n."), 50_000)
	for _, readAll := range []func(string) ([]byte, error){readEnvelope, func(path string) ([]byte, error) { return readWithin(path, len(content)) }} {
		written := make(chan error, 1)
		go func() { written <- os.WriteFile("pipe", content, 0o600) }()
		got, err := readAll("pipe")
		require.NoError(t, err)
		require.True(t, bytes.Equal(content, got))
		require.NoError(t, <-written)
	}
}

func TestReadingAnEnvelopeLeavesAllElseForTheParser(t *testing.T) {
	enter(t)
	for _, text := range []string{"\ufeff{}", "{}\n{}", "{\r\n}", "\u00a0{}\u0085", "\f{}\x00", "# note\n{}", `"{}"`, "{\xff}"} {
		write(t, "file", text+"\n")
		envelope, err := readEnvelope("file")
		require.NoError(t, err)
		require.Equal(t, text, string(envelope))
	}
}

func TestReadingDoesNotWaitForTheEndOfAPipeThatHasTooMuch(t *testing.T) {
	enter(t)
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	writer, err := os.OpenFile("pipe", os.O_RDWR, 0)
	require.NoError(t, err)
	_, err = writer.WriteString("12345")
	require.NoError(t, err)
	giveUp := time.AfterFunc(20*time.Second, func() { _ = writer.Close() }) // It only keeps a failure from hanging.
	defer giveUp.Stop()
	_, err = readWithin("pipe", 3)
	require.ErrorContains(t, err, "over the limit")
	require.NoError(t, writer.Close())
}
