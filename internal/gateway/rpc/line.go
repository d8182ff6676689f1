package rpc

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
)

// LongLine is the error for a line that was skipped, with what could be made out of it.
type LongLine struct{ Skimmer }

func (*LongLine) Error() string { return "the line is too long" }

// ReadLine returns a line without its line feed. It skips one that is over the limit.
func ReadLine(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	var long *LongLine
	for {
		part, err := r.ReadSlice('\n')
		if err == nil {
			part = part[:len(part)-1]
		}
		if line = append(line, part...); long == nil && len(line) > limit {
			long = new(LongLine)
		}
		if long != nil {
			long.feed(line)
			line = line[:0]
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case long != nil:
			return nil, long
		case errors.Is(err, io.EOF) && len(line) > 0:
			return line, nil
		default:
			return line, err
		}
	}
}

// Skimmer finds the id in a message that cannot be parsed, because it is too long or is not quite JSON. Whoever waits
// under that id can then be told.
type Skimmer struct {
	ID        json.RawMessage
	IsRequest bool

	depth           int
	quoted, escaped bool
	member          []byte // the start of the top-level member that is being read, without what is nested in it
}

// Skim reads a whole line.
func Skim(line []byte) (s Skimmer) {
	s.feed(line)
	return s
}

func (s *Skimmer) feed(text []byte) {
	for _, c := range text {
		switch {
		case s.quoted:
			s.quoted, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
		case c == '"':
			s.quoted = true
		case s.depth == 1 && (c == ',' || c == '}'):
			s.endMember()
			continue
		case c == '{' || c == '[':
			s.depth++
			continue
		case c == '}' || c == ']':
			s.depth--
			continue
		}
		if s.depth == 1 && len(s.member) < 1024 {
			s.member = append(s.member, c)
		}
	}
}

func (s *Skimmer) endMember() {
	member := Decode[map[string]json.RawMessage]([]byte("{" + string(s.member) + "}"))
	if id := ID(member["id"]); id != nil {
		s.ID = id
	}
	s.IsRequest, s.member = s.IsRequest || member["method"] != nil, s.member[:0]
}
