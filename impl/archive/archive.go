// Package archive publishes a store's log, audits it, and backs a store up and restores it.
//
// An archive is a text file with one log record on each line, in order from record 0:
//
//	{"sequence":0,"chain":"<hex>","data":{"genesis":{"audience":"…","format":1,"root_digest":"…"}}}
//	{"sequence":3,"chain":"<hex>","payload":"<base64>","data":{"request":{…},"signature":"…"}}
//
// data is the original envelope, or an event of the consumer's; chain is SHA-384 of the previous
// chain value and the SHA-384 of data; payload is left out when there is none. The genesis record's
// format is the archive's version. An exported archive ends with one more line, the envelope of a
// checkpoint of its last record. Section L of spec/protocol.md is the normative text.
//
// A store's own archive is archive.jsonl in its folder. It only grows, and a last line that was cut
// off is written again.
package archive

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Publish brings the store's own archive up to date, on disk, and returns its path. If the archive
// has a record that the store lacks, the error wraps [consumer.ErrRolledBack].
func Publish(ctx context.Context, s *consumer.Store) (path string, err error) {
	_, err = archivefile.NewPublisher(s.Log(), s.Archive()).Publish(ctx)
	return s.Archive().Name(), err
}

// Export writes the whole log and a checkpoint of it to a new file, while the store stays in use. If a
// record or a payload is not as it was stored, the error wraps [consumer.ErrDamaged] and no file is made.
func Export(ctx context.Context, s *consumer.Store, path string) error {
	checkpoint, err := s.Checkpoint(ctx)
	if err != nil {
		return err
	}
	signed, err := wire.Parse(checkpoint)
	if err != nil {
		return err
	}
	return durable.Create(path, func(w io.Writer) error {
		if err := writeLog(ctx, w, s.Log(), signed.Body.(*wire.Checkpoint).Sequence); err != nil {
			return err
		}
		_, err := w.Write(append(checkpoint, '\n'))
		return err
	})
}

// writeLog writes the lines of the records up to last. The chain does not cover their payloads, so it holds
// each of those to the digest in its message.
func writeLog(ctx context.Context, to io.Writer, log storage.Reader, last int64) error {
	w := bufio.NewWriterSize(to, 256<<10)
	admitting := map[string]bool{} // the episodes whose requests keep the payloads
	err := archivefile.Walk(ctx, log, archivefile.Start, last, func(r wire.Record) error {
		message, err := r.Parse()
		if err != nil {
			return err
		}
		digest := wire.Sum(nil)
		switch body := message.Body.(type) {
		case *wire.Request:
			digest, admitting[strings.Clone(body.Episode)] = body.PayloadDigest, true
		case *wire.Receipt:
			if !admitting[body.Episode] {
				digest = body.PayloadDigest
			}
		}
		if wire.Sum(r.Payload) != digest {
			return fmt.Errorf("record %d is %w in the store: its payload is not its message's", r.Sequence, storage.ErrDamaged)
		}
		_, err = w.Write(archivefile.AppendLine(w.AvailableBuffer(), r))
		return err
	})
	return cmp.Or(err, w.Flush())
}
