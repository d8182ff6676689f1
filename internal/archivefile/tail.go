package archivefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tac/tac/impl/storage"
)

// searchBlock is how many bytes the search for a line feed reads at a time.
const searchBlock = 16 << 10

// WholeLines returns the length of the first size bytes of file without a last line that lacks its
// line feed.
func WholeLines(file io.ReaderAt, size int64) (int64, error) {
	block := make([]byte, searchBlock)
	for size > 0 {
		start := max(size-int64(len(block)), 0)
		if _, err := file.ReadAt(block[:size-start], start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(block[:size-start], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		size = start
	}
	return 0, nil
}

// Finished is [WholeLines] with a last line of which only the line feed is missing or damaged.
func Finished(file io.ReaderAt, size int64) (int64, error) {
	whole, err := WholeLines(file, size)
	if err != nil {
		return 0, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, whole, MaxLine))
	last := json.NewDecoder(bytes.NewReader(tail))
	if last.Decode(new(json.RawMessage)) == nil {
		return whole + last.InputOffset(), err
	}
	return whole, err
}

// lastLine finds the last record among the first size bytes of file, and reports whether it lacks its line feed.
func lastLine(file io.ReaderAt, size int64) (end Mark, unterminated bool, err error) {
	whole, wholeErr := WholeLines(file, size)
	finished, finishedErr := Finished(file, size)
	if err := cmp.Or(wholeErr, finishedErr); err != nil {
		return Mark{}, false, err
	}
	end, err = lineUpTo(file, finished)
	return end, finished > whole, err
}

// lineUpTo reads the line that ends with the first size bytes of file.
func lineUpTo(file io.ReaderAt, size int64) (Mark, error) {
	if size == 0 {
		return Mark{Head: Start}, nil
	}
	start, err := WholeLines(file, size-1)
	if err != nil {
		return Mark{}, err
	}
	line := make([]byte, min(size-start, MaxLine))
	if _, err := file.ReadAt(line, start); err != nil {
		return Mark{}, err
	}
	record, err := ParseLine(bytes.TrimSpace(line))
	if err != nil {
		return Mark{}, fmt.Errorf("its last line is %w: %w", storage.ErrDamaged, err)
	}
	return Mark{Size: size, Head: headOf(record)}, nil
}
