// Package archive publishes a store's log, audits it, and backs a store up and recovers it. Start with [Export] and
// [Audit] for evidence, [Check] and [Backup] for upkeep, and [Mend] or [Restore] after damage or a loss.
//
// An archive is text with one log record on each line, in order from record 0:
//
//	{"sequence":0,"chain":"<hex>","data":{"genesis":{"audience":"…","format":2,"root_digest":"…"}}}
//	{"sequence":3,"time":1798329600000,"chain":"<hex>","payload":"<base64>","data":{"request":{…},"signature":"…"}}
//
// data is the original envelope, or an event of the consumer's; chain is SHA-384 of the previous chain value
// and the SHA-384 of data; time and payload are left out when there is none. A line whose data is a seal
// repeats the number and chain value of the record before it, and is no record itself. An exported archive
// ends with a seal, and then the envelope of a checkpoint. Sections L and R of spec/protocol.md are the normative text.
//
// A store's own archive is archive.jsonl in its folder. A last line that was cut off is written again. Sealing
// moves the file's lines into a gzipped segment in the folder archive.jsonl.segments beside it. The file then
// starts with the seal, on as many lines as it takes to carry the snapshot as their payloads.
package archive

import (
	"cmp"
	"context"
	"io"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/durable"
)

// Publish brings the store's own archive up to date, on disk, and returns its path. If the archive
// has a record that the store lacks, the error wraps [consumer.ErrRolledBack].
func Publish(ctx context.Context, s *consumer.Store) (path string, err error) {
	_, err = archivefile.NewPublisher(s.Log(), s.Archive()).Publish(ctx)
	return s.Archive().Name(), err
}

// Read calls each for every record of the store from the first, pruned ones included, as it passes the audit.
// It makes every check of [Check], and returns the last record's number.
func Read(ctx context.Context, s *consumer.Store, each func(wire.Record) error) (last int64, err error) {
	err = check(ctx, s, func(entry storage.Entry) error { return each(entry.Record()) }, func(a *auditor) error {
		last = a.Head().Sequence
		return nil
	})
	return last, err
}

// Export writes the whole log, a seal and a checkpoint of it to a new file, while the store stays in use. It
// makes every check of [Check] as it goes, and makes no file unless they all hold.
func Export(ctx context.Context, s *consumer.Store, path string) error {
	key, err := s.Key()
	if err != nil {
		return err
	}
	return durable.Create(path, func(w io.Writer) error {
		write := func(entry storage.Entry) error {
			_, err := w.Write(archivefile.AppendLine(nil, entry.Record()))
			return err
		}
		return check(ctx, s, write, func(a *auditor) error {
			checkpoint, checkpointErr := store.SignCheckpoint(key, s.Log().Identity(), a.Head())
			var seal []byte
			if a.Head().Sequence > 0 {
				seal, _, err = a.Seal(key)
			}
			_, writeErr := w.Write(append(append(seal, checkpoint...), '\n'))
			return cmp.Or(checkpointErr, err, writeErr, noteWithheld(ctx, s, path))
		})
	})
}
