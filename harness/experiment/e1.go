package experiment

import (
	"context"
	"slices"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/wire"
)

// on measures a figure of one corpus. A count can match the paper's only on a corpus of its size.
func (r *Result) on(c *corpus.Corpus, name string, value int, count bool) {
	m := measurement{name: name, value: itoa(value), of: c.Name}
	if count && c.Positions != corpus.PaperEpisodes*8*4 {
		m.verdict = Informative
	}
	r.measured = append(r.measured, m)
}

func (l *Lab) e1(ctx context.Context, r *Result) error {
	r.note("The paper's corpus is not public, so another stands in. Each position goes through all four rules, and each transition is read back from its store.")
	r.sample("corpus sha256", "path", "positions", "equal", "transition digest")
	for _, c := range l.Corpora {
		var digests []string
		var report *replay.Report
		differing := 0
		for _, path := range []wire.Algorithm{replay.Unsigned, wire.Ed25519, wire.MLDSA44} {
			var err error
			if report, err = l.Replay(ctx, c, path); err != nil {
				return err
			}
			if err := report.Err(); err != nil {
				differing, r.Problems = differing+1, append(r.Problems, string(path)+": "+err.Error())
			}
			digests = append(digests, report.Digest)
			r.on(c, "positions equal to the oracle, "+string(path), report.Equal, true)
			r.sample(c.SHA256, string(path), itoa(report.Positions), itoa(report.Equal), report.Digest)
		}
		r.on(c, "paths with a field that differs", differing, false)
		r.on(c, "different transition digests among the paths", len(slices.Compact(slices.Sorted(slices.Values(digests)))), false)
		r.note("Corpus: %s. Its transition digest is %s, and %d rows carry recorded fields that were compared too.", c.Identity, report.Digest, report.Recorded)
		r.table("Rules side by side", c.Name, report.Comparison())
	}
	r.note(replay.FirstNote)
	return nil
}

func (l *Lab) e1b(ctx context.Context, r *Result) error {
	r.note("A link is a receipt, read back from E1's store, whose signature verifies again, which signs the corpus's very payload and observation, and whose slot has a transition in the same log. The paper uses a separate diagnostic envelope.")
	r.note("The four rules' stores get the same receipts, so the signature of bytes that several hold is verified again only once.")
	r.sample("corpus sha256", "algorithm", "positions", "links")
	for _, c := range l.Corpora {
		links, positions := 0, 0
		for _, algorithm := range both {
			report, err := l.Replay(ctx, c, algorithm)
			if err != nil {
				return err
			}
			links, positions = links+report.Links, positions+report.Positions
			r.sample(c.SHA256, string(algorithm), itoa(report.Positions), itoa(report.Links))
		}
		r.on(c, "links verified", links, true)
		r.on(c, "links that fail", positions-links, false)
	}
	return nil
}
