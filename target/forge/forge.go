// Package forge rewrites a log as someone with write access could, for checks of the audit. It is
// written from section L of spec/protocol.md, and shares no code with the archive's own writer.
package forge

import (
	"bytes"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// Rechain returns the records numbered and chained as they now stand.
func Rechain(records []wire.Record) []wire.Record {
	records = slices.Clone(records)
	var chain wire.Chain
	for i := range records {
		data := sha512.Sum384(records[i].Data)
		chain = sha512.Sum384(slices.Concat(chain[:], data[:]))
		records[i].Sequence, records[i].Chain = int64(i), chain
	}
	return records
}

// Archive returns an archive of the records, with a chain that fits them.
func Archive(records []wire.Record) []byte {
	var text []byte
	for _, r := range Rechain(records) {
		text = fmt.Appendf(text, `{"sequence":%d,`, r.Sequence)
		if r.Time != 0 {
			text = fmt.Appendf(text, `"time":%d,`, r.Time)
		}
		text = fmt.Appendf(text, `"chain":"%x",`, r.Chain[:])
		if len(r.Payload) > 0 {
			text = fmt.Appendf(text, `"payload":"%s",`, base64.StdEncoding.EncodeToString(r.Payload))
		}
		text = fmt.Appendf(text, "\"data\":%s}\n", r.Data)
	}
	return text
}

// Mend returns an edited archive with a chain that fits. It drops the lines that it cannot read.
func Mend(archive []byte) []byte {
	var records []wire.Record
	for line := range bytes.Lines(archive) {
		var r struct {
			Data    json.RawMessage
			Payload []byte
		}
		if json.Unmarshal(line, &r) == nil && r.Data != nil {
			records = append(records, wire.Record{Data: r.Data, Payload: r.Payload})
		}
	}
	return Archive(records)
}
