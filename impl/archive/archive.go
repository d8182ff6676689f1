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
	"context"
	"io"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
)

// Publish brings the store's own archive up to date, on disk, and returns its path. If the archive
// has a record that the store lacks, the error wraps [consumer.ErrRolledBack].
func Publish(ctx context.Context, s *consumer.Store) (path string, err error) {
	publisher := archivefile.NewPublisher((*store.Store)(s))
	_, err = publisher.Publish(ctx)
	return publisher.Path(), err
}

// Export writes the whole log and a checkpoint of it to a new file, while the store stays in use.
func Export(ctx context.Context, s *consumer.Store, path string) error {
	inner := (*store.Store)(s)
	head, err := inner.Log().Head(ctx)
	if err != nil {
		return err
	}
	checkpoint, err := inner.Sign(head)
	if err != nil {
		return err
	}
	return durable.Create(path, func(w io.Writer) error {
		if err := archivefile.Copy(ctx, bufio.NewWriterSize(w, 256<<10), inner.Log(), storage.Head{Sequence: -1}, head); err != nil {
			return err
		}
		_, err := w.Write(append(checkpoint, '\n'))
		return err
	})
}
