package rebuild

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha512"
	"errors"
	"hash/crc32"
	"io"
	"runtime"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// A chunk ends at whichever of these it reaches first.
const (
	chunkLines = 32
	chunkBytes = 256 << 10
)

// spareBytes bounds the room of a chunk that is kept to be used again.
const spareBytes = 4 * chunkBytes

var lineFeed = []byte("\n")

// line is one line of an archive, with the work done that needs no state.
type line struct {
	text       []byte
	trailer    bool
	unfinished bool // it is the last, and has no line feed
	record     wire.Record
	digest     [sha512.Size384]byte
	message    *wire.Message
	input      *machine.Input
	err        error
}

func (l *line) prepare(m *machine.Machine) {
	l.trailer = wire.KindOf(l.text) == wire.KindCheckpoint
	if l.trailer {
		_, l.err = wire.Parse(l.text)
		return
	}
	if l.record, l.err = archivefile.ParseLine(l.text); l.err != nil {
		return
	}
	if l.message, l.err = l.record.Parse(); l.err != nil {
		return
	}
	if _, signed := l.message.Body.(wire.Signable); signed && m != nil {
		l.input = m.PrepareRecord(l.message, l.record)
		l.digest = l.input.Digest()
	} else {
		l.digest = sha512.Sum384(l.record.Data)
	}
}

// chunk is a run of lines that one goroutine prepares.
type chunk struct {
	text  []byte
	lines []line
	ready chan struct{}
}

// fill reads up to most lines that are not blank, and reports whether more may follow.
func (c *chunk) fill(scanner *bufio.Scanner, most int) bool {
	c.text, c.lines, c.ready = c.text[:0], c.lines[:0], make(chan struct{})
	for len(c.lines) < most && len(c.text) < chunkBytes {
		if !scanner.Scan() {
			return false
		}
		if text := bytes.TrimSpace(scanner.Bytes()); len(text) > 0 {
			c.text = append(c.text, text...)
			c.lines = append(c.lines, line{text: c.text[len(c.text)-len(text):], unfinished: !bytes.HasSuffix(scanner.Bytes(), lineFeed)})
		}
	}
	return true
}

func (c *chunk) prepare(m *machine.Machine) {
	for i := range c.lines {
		c.lines[i].prepare(m)
	}
	close(c.ready)
}

// Read takes in further lines of the archive. Signatures are checked on all cores, a bounded way
// ahead of the machine. A record that is not as it should be gives a *[Fault].
func (r *Rebuilder) Read(ctx context.Context, archive io.Reader) error {
	_, err := r.read(ctx, archive, true)
	if err == nil && r.pieces != nil {
		return r.fault(CutOff, "the file ends before the last line of its snapshot")
	}
	return err
}

// Follow is Read for a file that is still being written, so it leaves a last line that has no line feed.
// If ctx ends first, it finishes the lines that it has begun and returns the context's error. Either way,
// another call can go on after the n bytes that were taken in.
func (r *Rebuilder) Follow(ctx context.Context, archive io.Reader) (n int64, err error) {
	return r.read(ctx, archive, false)
}

// Sum returns the CRC-32 of all the bytes that were taken in.
func (r *Rebuilder) Sum() uint32 { return r.sum }

func (r *Rebuilder) read(ctx context.Context, archive io.Reader, toTheEnd bool) (n int64, err error) {
	scanner := bufio.NewScanner(archive)
	scanner.Buffer(r.buffer[:], archivefile.MaxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size := bytes.IndexByte(data, '\n') + 1
		// What a failed read leaves of a line is not the archive's last line.
		if size == 0 && toTheEnd && atEOF && scanner.Err() == nil {
			size = len(data)
		}
		if size == 0 {
			return 0, nil, nil
		}
		n, r.sum = n+int64(size), crc32.Update(r.sum, crc32.IEEETable, data[:size])
		return size, data[:size], nil
	})
	var ahead []*chunk
	for more := true; more; {
		// The first line goes alone, since nothing can be prepared without the machine that it starts.
		most, lead := chunkLines, 3*runtime.GOMAXPROCS(0)
		if r.machine == nil {
			most, lead = 1, 0
		}
		next := r.spareChunk()
		err = ctx.Err()
		more = next.fill(scanner, most) && err == nil
		if more {
			go next.prepare(r.machine)
		} else {
			next.prepare(r.machine)
			lead = 0
		}
		for ahead = append(ahead, next); len(ahead) > lead; ahead = ahead[1:] {
			if err := r.consume(ahead[0]); err != nil {
				return n, err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return n, r.fault(Altered, "its line is longer than any record's")
	}
	return n, cmp.Or(scanner.Err(), err)
}

func (r *Rebuilder) spareChunk() *chunk {
	if len(r.spare) == 0 {
		return new(chunk)
	}
	c := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	return c
}

func (r *Rebuilder) consume(c *chunk) error {
	<-c.ready
	for i := range c.lines {
		if err := r.take(&c.lines[i]); err != nil {
			return err
		}
	}
	clear(c.lines)
	if cap(c.text) < spareBytes {
		r.spare = append(r.spare, c)
	}
	return nil
}
