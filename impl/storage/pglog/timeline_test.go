package pglog

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These are the rows of the table under "Failing over" in docs/postgresql.md, and their near misses.
func TestWhichChangesOfTheServerAreDoubted(t *testing.T) {
	const asynchronous, synchronous = false, true
	for _, c := range []struct {
		name             string
		was, is          place
		hosts            int
		crashed, watched bool
		doubt            string
	}{
		{name: "no change", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 7, asynchronous}, hosts: 2},
		{name: "a row without a place", is: place{"a", 3, 7, asynchronous}, crashed: true},
		{name: "a first standby", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 7, synchronous}},
		{name: "a dump", was: place{"a", 3, 7, synchronous}, is: place{"b", 3, 7, synchronous}, watched: true, doubt: "dump"},
		{name: "a synchronous failover", was: place{"a", 3, 7, synchronous}, is: place{"a", 4, 9, asynchronous}, hosts: 2, crashed: true},
		{name: "two failovers", was: place{"a", 3, 7, synchronous}, is: place{"a", 5, 9, synchronous}, watched: true, doubt: "timeline 3 to 5"},
		{name: "an old primary", was: place{"a", 3, 7, synchronous}, is: place{"a", 2, 9, synchronous}, watched: true, doubt: "timeline 3 to 2"},
		{name: "an asynchronous failover", was: place{"a", 3, 7, asynchronous}, is: place{"a", 4, 9, synchronous}, watched: true, doubt: "timeline 3 to 4"},
		{name: "a dropped standby", was: place{"a", 3, 7, synchronous}, is: place{"a", 3, 7, asynchronous}, watched: true, doubt: "stopped waiting"},
		{name: "a crash of one session", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 7, asynchronous}, crashed: true},
		{name: "a crash", was: place{"a", 3, 7, synchronous}, is: place{"a", 3, 9, synchronous}, hosts: 1, crashed: true, doubt: "crashed"},
		{name: "a watched crash", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 9, asynchronous}, hosts: 1, crashed: true, watched: true},
		{name: "a watched crash among hosts", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 9, asynchronous}, hosts: 2, crashed: true, watched: true, doubt: "promoted"},
		{name: "a restart of the only host", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 9, asynchronous}, hosts: 1},
		{name: "a synchronous restart", was: place{"a", 3, 7, synchronous}, is: place{"a", 3, 9, synchronous}, hosts: 2},
		{name: "a restart among many hosts", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 9, asynchronous}, hosts: 5, doubt: "restarted"},
		{name: "a crash with a clock set back", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 5, asynchronous}, hosts: 1, crashed: true, doubt: "crashed"},
		{name: "a synchronous crash among hosts", was: place{"a", 3, 7, synchronous}, is: place{"a", 3, 9, synchronous}, hosts: 3, crashed: true, doubt: "crashed"},
		{name: "a restart without the standby", was: place{"a", 3, 7, synchronous}, is: place{"a", 3, 9, asynchronous}, hosts: 1, doubt: "stopped waiting"},
		{name: "a dump on the next timeline", was: place{"a", 3, 7, synchronous}, is: place{"b", 4, 9, synchronous}, doubt: "dump"},
		{name: "a restart among hosts", was: place{"a", 3, 7, asynchronous}, is: place{"a", 3, 9, synchronous}, hosts: 2, doubt: "restarted"},
	} {
		doubt := standing{recorded: c.was, current: c.is, crashed: c.crashed}.doubt(c.hosts, c.watched)
		require.Equal(t, c.doubt != "", doubt != "", "whether %s is doubted: %s", c.name, doubt)
		require.Contains(t, doubt, c.doubt, c.name)
	}
}
