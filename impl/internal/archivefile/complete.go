package archivefile

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Complete adds to a locked archive's file the records of the log that it lacks, all at once or not at all. It is for
// a log that was just rebuilt from the file. A [Publisher] would cut off a last line that lacks its line feed, which
// may be the end of a snapshot, or the only lasting copy of an intent.
func Complete(ctx context.Context, log storage.Reader, file storage.File) error {
	size, sizeErr := file.Size()
	whole, wholeErr := WholeLines(file, size)
	finished, finishedErr := Finished(file, size)
	end, endErr := lineUpTo(file, finished)
	head, headErr := log.Head(ctx)
	if err := cmp.Or(sizeErr, wholeErr, finishedErr, endErr, headErr); err != nil {
		return err
	}
	kept := io.Reader(io.NewSectionReader(file, 0, finished))
	if finished > whole {
		kept = io.MultiReader(kept, strings.NewReader("\n"))
	} else if head == end.Head {
		return nil
	}
	return file.Replace(func(w io.Writer) error {
		if _, err := io.Copy(w, kept); err != nil {
			return err
		}
		return writeLines(ctx, w, log, end.Head)
	})
}

// Rewrite replaces a locked archive's file with every record of the log.
func Rewrite(ctx context.Context, log storage.Reader, file storage.File) error {
	return file.Replace(func(w io.Writer) error { return writeLines(ctx, w, log, Start) })
}

func writeLines(ctx context.Context, w io.Writer, log storage.Reader, after storage.Head) error {
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	return Walk(ctx, log, after, head.Sequence, func(record wire.Record) error {
		_, err := w.Write(AppendLine(nil, record))
		return err
	})
}
