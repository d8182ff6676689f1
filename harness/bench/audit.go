package bench

import (
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func (b *bench) audit(ctx context.Context) error {
	s, _, err := b.stock(ctx)
	if err != nil {
		return err
	}
	var small, large []worked
	var checks, floors []run
	if err := b.alternate("audit",
		collect(&small, func() (worked, error) { return b.work(ctx, "audit", s.archive(s.smallAudit), 0) }),
		collect(&checks, func() (run, error) { return signaturesAlone(ctx, int(small[0].Count)) }),
		collect(&floors, func() (run, error) { return auditFloor(ctx, int(small[0].Count)) }),
		collect(&large, func() (worked, error) { return b.work(ctx, "audit", s.archive(10*s.smallAudit), 0) }),
	); err != nil {
		return err
	}
	against := fmt.Sprintf("of %d", s.smallAudit)
	b.compare(fmt.Sprintf("audit of %d messages", s.smallAudit), wholeRuns(runs(small)), "signatures alone", wholeRuns(checks), noAim)
	b.compare("its floor", wholeRuns(floors), "signatures alone", wholeRuns(checks), noAim)
	b.compare(fmt.Sprintf("audit of %d messages", 10*s.smallAudit), wholeRuns(runs(large)), against, wholeRuns(runs(small)), atMost(11))
	b.compare("its peak memory", figure{each(large, peak), nil, "MB"}, against, figure{each(small, peak), nil, "MB"}, atMost(1.25))
	return nil
}

// signaturesAlone checks n signatures of messages already parsed, on all cores.
func signaturesAlone(ctx context.Context, n int) (run, error) {
	return checkReceipts(ctx, n, func(_ []byte, message *wire.Message, key *wire.PublicKey) bool { return message.Verify(key) })
}

// auditFloor adds what the format asks of any audit: it hashes each envelope, as the chain does, and takes the
// signature out of its hex. It reads no file, parses no body and decides nothing.
func auditFloor(ctx context.Context, n int) (run, error) {
	return checkReceipts(ctx, n, func(envelope []byte, _ *wire.Message, key *wire.PublicKey) bool {
		runtime.KeepAlive(sha512.Sum384(envelope))
		return wire.Verify(envelope, key)
	})
}

// checkReceipts times n checks of an episode's receipts, on all cores.
func checkReceipts(ctx context.Context, n int, valid func([]byte, *wire.Message, *wire.PublicKey) bool) (run, error) {
	var envelopes [][]byte
	var messages []*wire.Message
	for _, p := range world().Compliant("e", episodeVisits, 3) {
		envelope := target.Sign(world().Observer, world().Receipt(p))
		message, err := wire.Parse(envelope)
		if err != nil {
			return run{}, err
		}
		envelopes, messages = append(envelopes, envelope), append(messages, message)
	}
	return timeEach(ctx, n, runtime.GOMAXPROCS(0), func(i int) error {
		if i %= len(messages); !valid(envelopes[i], messages[i], world().Observer.Public()) {
			return errors.New("a signature does not verify")
		}
		return nil
	})
}

// auditFile does what `tacctl audit` does.
func auditFile(ctx context.Context, path string) (worked, error) {
	file, err := os.Open(path)
	if err != nil {
		return worked{}, err
	}
	defer file.Close()
	start := time.Now()
	report, err := archive.Audit(ctx, file, archive.Pins{Root: world().Root.Public()})
	return worked{Elapsed: time.Since(start), Count: report.Signatures}, err
}
