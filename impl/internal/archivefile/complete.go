package archivefile

import (
	"context"
	"io"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Complete adds to a locked archive's file the records of the log that it lacks, all at once or not at all. It is for
// a log that was just rebuilt from the file. A [Publisher] would first cut off a last line that lacks its line feed,
// and a crash at that moment would lose what may be the only lasting copy of an intent.
func Complete(ctx context.Context, log storage.Reader, file storage.File) error {
	size, err := file.Size()
	if err != nil {
		return err
	}
	end, err := lastLine(file, size)
	if err != nil {
		return err
	}
	head, err := log.Head(ctx)
	if err != nil || head == end.Head {
		return err
	}
	return file.Replace(func(w io.Writer) error {
		if _, err := io.Copy(w, io.NewSectionReader(file, 0, end.Size)); err != nil {
			return err
		}
		return Walk(ctx, log, end.Head, head.Sequence, func(record wire.Record) error {
			_, err := w.Write(AppendLine(nil, record))
			return err
		})
	})
}
