// Package api compiles only while the types that moved.txt lists can be used as they were at commit f642ce2.
package api

import (
	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest"
)

func _(row corpus.Row, report proptest.Report) {
	row.Position = struct {
		wire.Slot
		Payload     []byte
		Observation wire.Observation
	}{}
	report.Reached = map[string]map[string]int{}
	report.Reached.Merge(report.Reached)
}
