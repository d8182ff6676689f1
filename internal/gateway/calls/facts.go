package calls

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// The gateway's series, which has one role.
const (
	Series        = "mcp"
	Role          = "agent"
	EpisodeVisits = 64
)

// Slot returns the series' slot with that number.
func Slot(n int64) wire.Slot {
	return wire.Slot{Episode: wire.EpisodeName(Series, n/EpisodeVisits), Visit: int(n % EpisodeVisits), Role: Role}
}

// InSeries reports whether an episode is one of the gateway's.
func InSeries(episode string) bool { return strings.HasPrefix(episode, Series+"#") }

// ID is the slot's number and the start of its payload's digest, so that a mistyped one names no other call.
func ID(slot wire.Slot, digest wire.Digest) string {
	episode, _ := strconv.ParseInt(strings.TrimPrefix(slot.Episode, Series+"#"), 10, 64) // The gateway has named it.
	return fmt.Sprintf("%d-%s", episode*EpisodeVisits+int64(slot.Visit), digest[:6])
}

// SlotOf returns the slot that an ID names. The caller must compare the ID with that of the call in the slot.
func SlotOf(id string) wire.Slot {
	number, _, _ := strings.Cut(id, "-")
	n, _ := strconv.ParseUint(number, 10, 63)
	return Slot(int64(n))
}

// Place is where a call is made.
type Place struct {
	// Digest stands for the server's command, its working folder, the client's roots and the environment.
	Digest string `json:"digest"`
	// Folders are those under which a relative path may be read.
	Folders []string `json:"folders"`
}

// Facts is what a gateway knew of a call when it judged it. The call's payload holds them, on a line after the message.
type Facts struct {
	Tool string `json:"tool"`
	// Place is zero for a call of format 2 or before, whose payload is the message alone.
	Place Place `json:"place"`
	// Exact, Shape, Names, InputPaths and Files are as in [policy.Call] and [policy.Resolved].
	Exact      string     `json:"exact,omitempty"`
	Shape      string     `json:"shape"`
	Names      [][]string `json:"names,omitempty"`
	InputPaths []string   `json:"input_paths,omitempty"`
	Files      []string   `json:"files,omitempty"`
	// Withheld says that the message has lost its content, because it touched secrets.
	Withheld bool `json:"withheld,omitempty"`
	// Doubts is the ID of the call that this visit keeps open (C13).
	Doubts string `json:"doubts,omitempty"`
}

// FactsOf puts together the facts of a call.
func FactsOf(call policy.Call, place Place, paths policy.Resolved) Facts {
	return Facts{
		Tool: call.Tool, Place: place, Names: paths.Names, InputPaths: paths.InputPaths, Files: paths.Files,
		Exact: hex.EncodeToString(call.Exact[:16]), Shape: hex.EncodeToString(call.Shape[:16]),
	}
}

// Payload returns what is signed and logged for a message.
func Payload(line []byte, facts Facts) []byte {
	return slices.Concat(line, []byte("\n"), rpc.Encode(facts))
}

// Line returns the message in a payload.
func Line(payload []byte) []byte {
	line, _, _ := bytes.Cut(payload, []byte("\n"))
	return line
}

// Read returns the facts in a payload. Where it has none, they are what the message itself says.
func Read(payload []byte) (facts Facts) {
	line, text, _ := bytes.Cut(payload, []byte("\n"))
	if json.Unmarshal(text, &facts) == nil {
		return facts
	}
	call := policy.ParseCall(line)
	var paths policy.Resolved
	for _, path := range call.Paths {
		paths.Names = append(paths.Names, []string{path.Name()})
	}
	return FactsOf(call, Place{}, paths)
}

// Paths returns what the rules saw of the call. For one of format 2 the log has no record of that.
func (f Facts) Paths() (paths []string, recorded bool) {
	relative := func(name string) bool { return !filepath.IsAbs(name) }
	return append(slices.DeleteFunc(slices.Concat(f.Names...), relative), f.InputPaths...), !f.placeless()
}

// alike reports whether a later call is the same as this one, however its paths and numbers are spelt (C2). A shape
// is logged, and another release may find other paths in the same text. The two calls are then alike if they are written alike.
func (f Facts) alike(later Facts) bool {
	if f.Shape != later.Shape {
		return f.Exact == later.Exact
	}
	return slices.EqualFunc(f.Names, later.Names, func(earlier, names []string) bool {
		return slices.ContainsFunc(earlier, func(name string) bool {
			inFolder := func(folder string) bool {
				return !filepath.IsAbs(name) && slices.Contains(names, filepath.Join(folder, name))
			}
			return slices.Contains(names, name) || slices.ContainsFunc(later.Place.Folders, inFolder)
		})
	})
}

// repeatedBy reports whether a later call is written as this one, in the same place.
func (f Facts) repeatedBy(later Facts) bool {
	return f.Exact == later.Exact && (f.Place.Digest == later.Place.Digest || f.placeless())
}

// identical reports whether a later call repeats this one, and its paths lead where they did (C2).
func (f Facts) identical(later Facts) bool {
	return f.repeatedBy(later) && (f.SameFiles(later) || f.placeless())
}

// SameFiles reports whether a later round of the call is in the same place, and its paths lead where they did.
func (f Facts) SameFiles(later Facts) bool {
	return f.Place.Digest == later.Place.Digest && slices.EqualFunc(f.Names, later.Names, slices.Equal)
}

func (f Facts) placeless() bool { return f.Place.Digest == "" }
