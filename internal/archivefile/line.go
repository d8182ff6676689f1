// Package archivefile reads and writes the lines of an archive, and keeps a store's own archive
// up to date. Package archive documents the format.
package archivefile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/tac/tac/impl/wire"
)

// MaxLine is more than the longest line: a full payload in base64, with its envelope.
const MaxLine = 24 << 20

const (
	sequenceKey = `{"sequence":`
	timeKey     = `,"time":`
	chainKey    = `,"chain":"`
	payloadKey  = `","payload":"`
	dataKey     = `","data":`
)

// AppendLine appends a record's line, with its line feed.
func AppendLine(b []byte, r wire.Record) []byte {
	b = strconv.AppendInt(append(b, sequenceKey...), r.Sequence, 10)
	if r.Time != 0 {
		b = strconv.AppendInt(append(b, timeKey...), r.Time, 10)
	}
	b = hex.AppendEncode(append(b, chainKey...), r.Chain[:])
	if len(r.Payload) > 0 {
		b = base64.StdEncoding.AppendEncode(append(b, payloadKey...), r.Payload)
	}
	return append(append(append(b, dataKey...), r.Data...), "}\n"...)
}

var errLine = errors.New(`the line is not {"sequence":N,["time":N,]"chain":"…",["payload":"…",]"data":…} with no white space`)

// ParseLine reads a line without its line end. The record's Data is part of line.
func ParseLine(line []byte) (wire.Record, error) {
	var r wire.Record
	rest, opens := bytes.CutPrefix(line, []byte(sequenceKey))
	number, rest, _ := bytes.Cut(rest, []byte(chainKey)) // Without it, nothing is left.
	if !opens || len(rest) < 2*len(r.Chain) {
		return r, errLine
	}
	chain, rest := rest[:2*len(r.Chain)], rest[2*len(r.Chain):]
	var numberErr, timeErr, payloadErr error
	number, time, timed := bytes.Cut(number, []byte(timeKey))
	if timed {
		r.Time, timeErr = strconv.ParseInt(string(time), 10, 64)
	}
	r.Sequence, numberErr = strconv.ParseInt(string(number), 10, 64)
	_, chainErr := hex.Decode(r.Chain[:], chain)
	if encoded, ok := bytes.CutPrefix(rest, []byte(payloadKey)); ok {
		end := max(bytes.IndexByte(encoded, '"'), 0)
		r.Payload, payloadErr = base64.StdEncoding.Strict().AppendDecode(nil, encoded[:end])
		rest = encoded[end:]
	}
	rest, keyed := bytes.CutPrefix(rest, []byte(dataKey))
	data, closes := bytes.CutSuffix(rest, []byte("}"))
	if cmp.Or(numberErr, timeErr, chainErr, payloadErr) != nil || !keyed || !closes || len(r.Payload) > wire.MaxPayload {
		return r, errLine
	}
	r.Data = data
	return r, nil
}
