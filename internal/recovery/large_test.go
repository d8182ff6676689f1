package recovery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/recovery"
)

// The tests in this file have more sources, floors and records than any example or enumeration.

func TestTheOddSourceOrFloorCountsAmongMany(t *testing.T) {
	const many = 20
	for _, e := range []struct{ first, usual, odd, want string }{
		{"b E0a^", "b E0a^", "a " + abc, "a[1]×2"},
		{"a " + abc, "a " + abc, "d " + abc + " W3dc!?", "lost:d[3]W astray:d withhold"},
		{"d " + abc, "d " + abc, "b " + abc + " I3dc!?", "missing: an effect may have run"},
		{"a " + abc, "a " + abc, "b E0x^", "foreign: b"},
		{"a " + abc, "a " + abc, "s E0a^ W1xa", "s[1]×1"},
		{"a " + abc, "a " + abc, "d E0a^ W1xa", "redo:d[1] astray:d"},
		{"a " + abc, "_seal 1b", "_odd 1x", "as odd has it"},
		{"a " + abc, "_seal 1b", "_soft 3-", "record 3 of soft"},
		{"a " + abc + "; d E0a^ W1xa", "_seal 0a", "_odd 1x", "a[0]×1 d[1]×1"},
	} {
		for at := range many {
			parts := slices.Insert(slices.Repeat([]string{e.usual}, many-1), at, e.odd)
			sources, floors := parse(e.first + "; " + strings.Join(parts, "; "))
			plan, err := recovery.Decide(sources, floors, recovery.Repair)
			require.Contains(t, show(sources, plan, err), e.want, "%s at %d", e.odd, at)
		}
	}
}

// long is the length of a log, which is beyond what 16 bits can count.
const long = 1<<16 + 9

// longCopy returns a current source of long messages. From the record fork on, they are not those of the true log.
func longCopy(name string, role recovery.Role, fork int) recovery.Source {
	source, parent := recovery.Source{Name: name, Role: role, Current: true, Records: make([]recovery.Record, long)}, recovery.Start
	for i := range source.Records {
		own := recovery.Start + 1 + recovery.ID(i)
		if i >= fork {
			own += long
		}
		source.Records[i], parent = recovery.Record{Sequence: int64(i), ID: own, Parent: parent, Kind: recovery.Message}, own
	}
	return source
}

func TestAnyRecordOfALongLogComesFromTheCopyThatHasItWhole(t *testing.T) {
	for _, at := range []int{1, 1000, long - 2} {
		sources := []recovery.Source{longCopy("a", recovery.Archive, long), longCopy("d", recovery.Database, long)}
		sources[0].Records[at].Unsound, sources[1].Records[at+1].Unsound = true, true
		plan, err := recovery.Decide(sources, nil, recovery.Exact)
		require.Equal(t, fmt.Sprintf("a[0]×%d d[%[1]d]×1 a[%d]×%d", at, at+1, long-at-1), show(sources, plan, err))
		sources[1].Role = recovery.Server
		require.ErrorContains(t, errOf(recovery.Decide(sources, nil, recovery.AcceptLoss)), "d has a damaged record")
	}
}

func errOf(_ recovery.Plan, err error) error { return err }

func TestALongForkIsSubmittedAgainInFullAndItsGravestLossCounts(t *testing.T) {
	const strays = 3000
	for _, at := range []int{long - strays, long - strays/2, long - 1} {
		sources := []recovery.Source{longCopy("a", recovery.Archive, long), longCopy("a2", recovery.Archive, long-strays)}
		fork := sources[1].Records
		for i := long - strays; i < long; i++ {
			fork[i].Refused = true
		}
		fork[at].Kind = recovery.Withdrawal
		plan, err := recovery.Decide(sources, nil, recovery.Repair)
		require.NoError(t, err)
		require.Equal(t, []int{strays, strays}, []int{len(plan.Redo), len(plan.Lost)})
		require.True(t, plan.Withhold)
		fork[at].Kind = recovery.Intent
		require.ErrorContains(t, errOf(recovery.Decide(sources, nil, recovery.Repair)), fmt.Sprintf("record %d of a2", at))
	}
}
