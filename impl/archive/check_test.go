package archive

import (
	"context"
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// repeating is a log whose every record is the same entry.
type repeating struct {
	storage.Reader
	entry storage.Entry
}

func (l repeating) Records(_ context.Context, after, last int64, each func(wire.Record) error) (err error) {
	for l.entry.Sequence = after + 1; l.entry.Sequence <= last && err == nil; l.entry.Sequence++ {
		err = each(l.entry.Record())
	}
	return err
}

func TestAComparisonKeepsFewBytesInMemory(t *testing.T) {
	large := make([]byte, batchBytes/2)
	for _, entry := range []storage.Entry{{Body: large}, {Payload: large}} {
		c := comparison{log: repeating{entry: entry}}
		for entry.Sequence = range 6 {
			if err := c.add(t.Context(), entry); err != nil || len(c.batch) > 1 {
				t.Fatalf("it keeps %d records, and ends in %v", len(c.batch), err)
			}
		}
	}
}
