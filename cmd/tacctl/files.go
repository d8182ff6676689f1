package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/tac/tac/impl/wire"
)

// readUpTo reads a file, but no more than one byte past limit.
func readUpTo(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)+1))
}

// readWithin reads a file that may have at most limit bytes.
func readWithin(path string, limit int) ([]byte, error) {
	data, err := readUpTo(path, limit)
	if len(data) > limit {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", path, limit)
	}
	return data, err
}

// readEnvelope reads an envelope file without the blank space around its one line. What it returns
// of a file that is too long is still too long for any envelope.
func readEnvelope(path string) ([]byte, error) {
	limit := wire.KindPlan.Limit() + 1<<10
	data, err := readUpTo(path, limit)
	if len(data) > limit {
		return data, err
	}
	return bytes.Trim(data, " \t\r\n"), err
}

// readCheckpoint returns the envelope in a checkpoint file, or nil if path is empty.
func readCheckpoint(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	envelope, err := readEnvelope(path)
	if err != nil {
		return nil, err
	}
	message, err := wire.Parse(envelope)
	if err != nil {
		return nil, fmt.Errorf("%s is no checkpoint: %w", path, err)
	}
	if kind := message.Body.Kind(); kind != wire.KindCheckpoint {
		return nil, fmt.Errorf("%s is no checkpoint: it holds a %s", path, kind)
	}
	return envelope, nil
}
