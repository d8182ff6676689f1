package calls

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

func TestAnIDIsTheSlotsNumberAndTheStartOfTheDigest(t *testing.T) {
	for id, slot := range map[string]wire.Slot{
		"0-4be1a0":   {Episode: "mcp#0", Visit: 0, Role: "agent"},
		"63-4be1a0":  {Episode: "mcp#0", Visit: 63, Role: "agent"},
		"64-4be1a0":  {Episode: "mcp#1", Visit: 0, Role: "agent"},
		"773-4be1a0": {Episode: "mcp#12", Visit: 5, Role: "agent"},
	} {
		require.Equal(t, id, ID(slot, "4be1a0ff"))
		require.Equal(t, slot, SlotOf(id))
	}
}

func TestAnyTextNamesSomeSlotOfTheSeries(t *testing.T) {
	for _, id := range []string{"", "x", "-1", "99999999999999999999-4be1a0"} {
		slot := SlotOf(id)
		require.Regexp(t, `^mcp#\d+:\d+:agent$`, slot.String())
	}
}

func TestTheGatewaysEpisodesAreThoseOfTheSeriesMCP(t *testing.T) {
	for episode, in := range map[string]bool{"mcp#0": true, "mcp#12": true, "mcp": false, "mcp2#0": false, "MCP#0": false, "a mcp#0": false} {
		require.Equal(t, in, InSeries(episode), episode)
	}
}

const message = `{"id":1,"method":"tools/call","params":{"name":"move","arguments":{"path":"./a"}}}`

func TestAPayloadIsTheMessageAndALineOfFacts(t *testing.T) {
	facts := Facts{
		Tool: "move", Place: Place{"here", []string{"/work"}}, Exact: "e", Shape: "s",
		Names: [][]string{{"/work/a", "a"}}, Files: []string{"/work/a"}, Withheld: true, Doubts: "0-4be1a0",
	}
	const payload = message + "\r\n" + `{"tool":"move","place":{"digest":"here","folders":["/work"]},"exact":"e","shape":"s",` +
		`"names":[["/work/a","a"]],"files":["/work/a"],"withheld":true,"doubts":"0-4be1a0"}`
	require.Equal(t, payload, string(Payload([]byte(message+"\r"), facts)))
	require.Equal(t, message+"\r", string(Line([]byte(payload))))
	require.Equal(t, facts, Read([]byte(payload)))
}

func TestTheFactsOfACall(t *testing.T) {
	call, place := policy.ParseCall([]byte(message)), Place{"here", []string{"/work"}}
	paths := policy.Resolved{Paths: []string{"/link/a", "/work/a"}, Names: [][]string{{"/work/a", "a"}}, Files: []string{"/work/a"}}
	require.Equal(t, Facts{
		Tool: "move", Place: place, Names: paths.Names, Files: paths.Files,
		Exact: hex.EncodeToString(call.Exact[:])[:32], Shape: hex.EncodeToString(call.Shape[:])[:32],
	}, FactsOf(call, place, paths))
}

func TestAPayloadOfAnOlderFormatGivesWhatItsMessageSays(t *testing.T) {
	const message = `{"id":1,"method":"tools/call","params":{"name":"move","arguments":{"paths":["./a","/b//c"]}}}`
	require.Equal(t, message, string(Line([]byte(message))))
	facts := Read([]byte(message))
	require.ElementsMatch(t, [][]string{{"a"}, {"/b/c"}}, facts.Names)
	require.Equal(t, FactsOf(policy.ParseCall([]byte(message)), Place{}, policy.Resolved{Names: facts.Names}), facts)
}

func TestCallsAreAlikeIfEachPathSharesAName(t *testing.T) {
	type names = [][]string
	for _, c := range []struct {
		earlier, later names
		alike          bool
	}{
		{nil, nil, true},
		{names{{"/x", "/work/a"}}, names{{"/y", "/work/a"}}, true},
		{names{{"a"}}, names{{"a"}}, true},
		{names{{"a"}}, names{{"/work/a"}}, true},
		{names{{"../a"}}, names{{"/a"}}, true},
		{names{{"/a"}, {"/b"}}, names{{"/a"}, {"/b"}}, true},
		{names{{"a"}}, names{{"/other/a"}}, false},
		{names{{"a", "/work/a"}}, names{{"b", "/work/b"}}, false},
		{names{{"/a"}}, names{{"/work/a"}}, false},
		{names{{"/a"}}, names{{"/ab"}, {"/a"}}, false},
		{names{{"/a"}, {"/b"}}, names{{"/a"}, {"/c"}}, false},
		{names{{"/a"}, {"/b"}}, names{{"/b"}, {"/a"}}, false},
	} {
		earlier := Facts{Shape: "s", Exact: "one way", Names: c.earlier, Place: Place{"there", []string{"/other"}}}
		later := Facts{Shape: "s", Exact: "another", Names: c.later, Place: Place{"here", []string{"/home", "/work"}}}
		require.Equal(t, c.alike, earlier.alike(later), c)
		later.Shape = "other"
		require.False(t, earlier.alike(later), c)
	}
}

func TestALaterRoundHasTheSameFilesInTheSamePlaceOnly(t *testing.T) {
	require.True(t, writeA.SameFiles(writeA.respelt()))
	require.False(t, writeA.SameFiles(writeA.in("elsewhere")))
	require.False(t, writeA.SameFiles(writeA.leadingTo("/etc/a", "a")))
	require.False(t, writeA.in("").SameFiles(writeA))
}

func TestAnySharedNameAndAnyOfTheLaterFoldersMakeCallsAlike(t *testing.T) {
	with := func(at int, odd string, others ...string) []string { return slices.Insert(others, at, odd) }
	for i := range 3 {
		for j := range 3 {
			for k := range 3 {
				later := Facts{Names: [][]string{with(j, "/work/a", "/p", "/q")}, Place: Place{Folders: with(k, "/work", "/r", "/s")}}
				for name, alike := range map[string]bool{"/work/a": true, "a": true, "/work/A": false, "A": false, "/work": false, "/work/a/b": false, "a ": false} {
					require.Equal(t, alike, Facts{Names: [][]string{with(i, name, "/x", "y")}}.alike(later), "%q and %v", name, later)
				}
			}
		}
	}
}

func TestEveryNameOfEveryPathCounts(t *testing.T) {
	names := func() [][]string { return [][]string{{"/a", "/b", "/c"}, {"/d", "/e", "/f"}, {"/g", "/h", "/i"}} }
	earlier, later := writeA, writeA
	earlier.Names = names()
	for path := range 3 {
		for name := range 3 {
			later.Names = names()
			later.Names[path][name] = strings.ToUpper(later.Names[path][name])
			require.True(t, earlier.alike(later), later.Names)
			require.False(t, earlier.identical(later), later.Names)
			require.False(t, earlier.SameFiles(later), later.Names)
		}
		later.Names[path] = []string{"/other"}
		require.False(t, earlier.alike(later), later.Names)
	}
}

func TestAnIDNamesItsSlotInEveryEpisode(t *testing.T) {
	for _, n := range []int64{8, 10, 127, 128, 640, 65536, 1 << 40} {
		require.Equal(t, Slot(n), SlotOf(ID(Slot(n), "4be1a0ff")), n)
	}
}

func TestACallThatAnotherReleaseReadOtherwiseStopsOneThatIsWrittenTheSame(t *testing.T) {
	for _, state := range []State{Denied, Open} {
		x, logged := New(), Facts{Tool: "move", Exact: "e", Shape: "former", Names: [][]string{{"a"}}}
		x.add(&Call{Facts: logged, Slot: Slot(0), State: state})
		require.Len(t, x.Obstacles(Facts{Tool: "move", Exact: "e", Shape: "present"}, 1, wire.Slot{}), 1)
		require.Empty(t, x.Obstacles(Facts{Tool: "move", Exact: "other", Shape: "present", Names: logged.Names}, 1, wire.Slot{}))
	}
}

func TestPathsThatSwapLoseOrGainANameLeadToOtherFiles(t *testing.T) {
	type names = [][]string
	earlier, later := writeA, writeA
	earlier.Names = names{{"/l1", "/x"}, {"/l2", "/y"}}
	for _, later.Names = range []names{
		{{"/l1", "/y"}, {"/l2", "/x"}}, {{"/l2", "/y"}, {"/l1", "/x"}}, {{"/l1"}, {"/l2", "/y"}}, {{"/l1", "/x"}, {"/l2"}},
		{{"/l1"}, {"/x", "/l2", "/y"}}, {{"/l1", "/x"}}, nil,
	} {
		require.False(t, earlier.SameFiles(later) || later.SameFiles(earlier) || earlier.identical(later) || later.identical(earlier), later.Names)
	}
}

func TestTheRulesSawTheAbsoluteNamesAndThePathsOfTheInput(t *testing.T) {
	for want, f := range map[string]Facts{
		"": {}, "/a /b /c": {Names: [][]string{{"/a", "a", "/b"}, {"../c", "/c"}}}, "/i /j": {InputPaths: []string{"/i", "/j"}},
		"/a /i": {Names: [][]string{{"/a"}}, InputPaths: []string{"/i"}},
	} {
		paths, recorded := f.in("here").Paths()
		require.Equal(t, want, strings.Join(paths, " "))
		require.True(t, recorded)
		_, recorded = f.Paths()
		require.False(t, recorded)
	}
}
