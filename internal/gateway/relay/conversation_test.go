package relay_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// conversation drives a session, so that a test reads as a transcript: each event, and then the actions that it gives.
// An action that the test does not name fails it. Calls are named a, b, c and so on after their slots, and the gateway's
// own ids are written tac-1, tac-2 and so on.
type conversation struct {
	t       *testing.T
	session *relay.Session
	// twin gets the same events under the policy's [variant], and must give the same actions.
	twin   *relay.Session
	policy *policy.Policy // the one in force
	now    time.Time

	// A line for the client is written at once unless slowClient is set. A task that decides nothing is done at once
	// unless slowStore is set.
	slowClient, slowStore bool
	// A Refresh is left out of the actions unless showsRefreshes is set.
	showsRefreshes bool

	actions []string
	task    relay.Task // the one that is under way
	ownIDs  []string
}

const timeout = time.Minute

func startWith(t *testing.T, config relay.Config) *conversation {
	c := &conversation{t: t, session: relay.New(config), policy: config.Policy, now: time.Date(2026, 12, 24, 18, 0, 0, 0, time.UTC)}
	config.Policy = variant(config.Policy)
	c.twin = relay.New(config)
	t.Cleanup(func() {
		if !t.Failed() {
			c.gives()
		}
	})
	return c
}

// variant changes the settings that are for the judge alone.
func variant(p *policy.Policy) *policy.Policy {
	other := *p
	other.Shadow, other.Window, other.Ask = true, new(policy.Whole(0)), append(policy.Readers(), "read", "write")
	return &other
}

// step gives an event to the session and to its twin.
func (c *conversation) step(event relay.Event) []relay.Action {
	c.t.Helper()
	actions := c.session.Step(c.now, event)
	if r, isRuling := event.(relay.Ruling); isRuling {
		r.Policy, c.task = variant(r.Policy), nil
		event = r
	}
	require.Equal(c.t, actions, c.twin.Step(c.now, event), "shadow, the window or ask has changed the conversation")
	return actions
}

// start begins a conversation without supervision.
func start(t *testing.T) *conversation {
	return startWith(t, relay.Config{Policy: &policy.Policy{}, Timeout: timeout})
}

// gives checks the actions since the last event. In what is wanted, "…" stands for any text.
func (c *conversation) gives(want ...string) {
	c.t.Helper()
	got := c.actions
	c.actions = nil
	for i := range min(len(got), len(want)) {
		if strings.Contains(want[i], "…") && regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(want[i]), "…", ".*")+"$").MatchString(got[i]) {
			got[i] = want[i]
		}
	}
	require.Equal(c.t, strings.Join(want, "\n"), strings.Join(got, "\n"))
}

func (c *conversation) givesInAnyOrder(want ...string) {
	c.t.Helper()
	slices.Sort(c.actions)
	c.gives(slices.Sorted(slices.Values(want))...)
}

func (c *conversation) event(first relay.Event) *conversation {
	c.t.Helper()
	c.gives()
	for events := []relay.Event{first}; len(events) > 0; events = events[1:] {
		for _, action := range c.step(events[0]) {
			if action != (relay.Refresh{}) || c.showsRefreshes {
				c.actions = append(c.actions, ownID.ReplaceAllStringFunc(c.show(action), c.shortID))
			}
			require.Less(c.t, len(c.actions), 50, "the actions do not end: %q", c.actions)
			events = append(events, c.carryOut(action)...)
		}
	}
	return c
}

// carryOut returns the event that follows an action at once, if one does.
func (c *conversation) carryOut(action relay.Action) []relay.Event {
	if task, isTask := action.(relay.Task); isTask {
		require.Nil(c.t, c.task, "a second task has begun: %q", c.actions)
		c.task = task
	}
	switch action.(type) {
	case relay.Judge, relay.Claim, relay.JudgeInput:
	case relay.Task:
		if !c.slowStore {
			return []relay.Event{relay.Ruling{Policy: c.policy}}
		}
	case relay.ToClient:
		if !c.slowClient {
			return []relay.Event{relay.Written{OK: true}}
		}
	}
	return nil
}

func (c *conversation) show(action relay.Action) string {
	switch a := action.(type) {
	case relay.ToClient:
		return "client gets " + string(a.Line)
	case relay.ToServer:
		return "server gets " + string(a.Line)
	case relay.Warn:
		return "warn " + a.Text
	case relay.CloseServer:
		return "close server"
	case relay.Judge:
		require.Equal(c.t, policy.ParseCall(a.Line), a.Call, "the call that is judged is not the line's")
		return "judge " + string(a.Line) + showCaller(a.Caller) + labelled("after", a.Waited)
	case relay.Claim:
		return "claim " + nameOf(a.Slot)
	case relay.JudgeInput:
		return "judge input of " + nameOf(a.Permit.Slot) + " " + string(a.Line) + showCaller(a.Caller)
	case relay.Settle:
		return "settle " + nameOf(a.Slot) + " " + string(a.Ending)
	case relay.Reopen:
		require.Equal(c.t, factsOf(a.ID), a.Facts)
		return "reopen " + a.ID
	case relay.Verdict:
		return "record " + string(a.Verdict) + " of " + a.ID
	case relay.NoteRoots:
		return fmt.Sprint("note roots ", a.URIs)
	case relay.NoteTools:
		return "note tools " + string(rpc.Encode(a.Tools))
	case relay.Refresh:
		return "refresh"
	}
	return fmt.Sprintf("%#v", action)
}

func showCaller(caller relay.Caller) string {
	return labelled("from", caller.Client) + labelled("which", caller.Tool.Description)
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return " " + label + " " + text
}

var ownID = regexp.MustCompile(`"tac-[0-9a-f]{32}"`)

func (c *conversation) shortID(id string) string {
	if !slices.Contains(c.ownIDs, id) {
		c.ownIDs = append(c.ownIDs, id)
	}
	return fmt.Sprintf(`"tac-%d"`, slices.Index(c.ownIDs, id)+1)
}

func (c *conversation) withOwnIDs(line string) []byte {
	for _, id := range c.ownIDs {
		line = strings.ReplaceAll(line, c.shortID(id), id)
	}
	return []byte(line)
}

func slotOf(name string) wire.Slot { return calls.Slot(int64(name[0] - 'a')) }

func nameOf(slot wire.Slot) string {
	if name := string(rune('a' + slot.Visit)); slot == slotOf(name) {
		return name
	}
	return slot.String()
}

func factsOf(name string) calls.Facts { return calls.Facts{Shape: "that of " + name} }

// The events.

func (c *conversation) client(line string) *conversation {
	c.t.Helper()
	return c.event(relay.ClientLine{Text: c.withOwnIDs(line)})
}

func (c *conversation) server(line string) *conversation {
	c.t.Helper()
	return c.event(relay.ServerLine{Text: c.withOwnIDs(line)})
}

func (c *conversation) written(ok bool) *conversation {
	c.t.Helper()
	return c.event(relay.Written{OK: ok})
}

func (c *conversation) after(d time.Duration) *conversation {
	c.t.Helper()
	c.now = c.now.Add(d)
	return c.event(relay.Tick{})
}

func (c *conversation) rules(r relay.Ruling) *conversation {
	c.t.Helper()
	require.NotNil(c.t, c.task, "no task is under way")
	r.Policy = c.policy
	return c.event(r)
}

// passes ends the task that is under way, with no objection.
func (c *conversation) passes() *conversation {
	c.t.Helper()
	return c.rules(relay.Ruling{})
}

// refuses ends the task that is under way with the refusal "no", on account of any open calls that are named.
func (c *conversation) refuses(open ...string) *conversation {
	c.t.Helper()
	r := relay.Ruling{Refusal: "no"}
	for _, name := range open {
		r.Open = append(r.Open, slotOf(name))
	}
	return c.rules(r)
}

// permit is for the call that is being judged. The tool "read" has level 0, and all else has level 1.
func (c *conversation) permit(name string) *relay.Permit {
	c.t.Helper()
	require.IsType(c.t, relay.Judge{}, c.task)
	judged := c.task.(relay.Judge)
	p := &relay.Permit{ID: name, Slot: slotOf(name), Facts: factsOf(name), Call: judged.Call, Line: judged.Line, Payload: []byte("payload")}
	if judged.Call.Tool != "read" {
		p.Level = 1
	}
	return p
}

func (c *conversation) permits(name string) *conversation {
	c.t.Helper()
	return c.rules(relay.Ruling{Permit: c.permit(name)})
}

// Steps that many transcripts share.

// runs has a call judged, claimed and sent.
func (c *conversation) runs(name, line string) {
	c.t.Helper()
	c.client(line).gives("judge " + line + "…")
	c.permits(name).gives("claim " + name)
	c.passes().gives("server gets " + line)
}

// isRefused has a call of a tool refused, on account of any open calls that are named.
func (c *conversation) isRefused(id int, open ...string) {
	c.t.Helper()
	c.client(write(id)).gives("judge " + write(id) + "…")
	c.refuses(open...).gives(notRun(id, "no"))
}

// fromClient checks that a line passes to the server as it is, and that only the actions that are named follow.
func (c *conversation) fromClient(line string, then ...string) {
	c.t.Helper()
	c.client(line).gives(append([]string{"server gets " + line}, then...)...)
}

// fromServer checks that a line passes to the client as it is, and that only the actions that are named follow.
func (c *conversation) fromServer(line string, then ...string) {
	c.t.Helper()
	c.server(line).gives(append([]string{"client gets " + line}, then...)...)
}

// The lines.

type id interface{ int | string | *int }

// null is the id of an error that answers no request.
var null *int

func encode[T id](value T) []byte {
	text, _ := json.Marshal(value) // Each of these types encodes.
	return text
}

func request[ID id](id ID, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, encode(id), method, params)
}

func notification(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params)
}

func result[ID id](id ID, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, encode(id), result)
}

func failure[ID id](id ID, code int, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, encode(id), code, encode(text))
}

func toolError(id int, text string) string {
	return result(id, fmt.Sprintf(`{"resultType":"complete","content":[{"type":"text","text":%s}],"isError":true}`, encode(text)))
}

func call(id int, tool string, params ...string) string {
	return request(id, "tools/call", "{"+strings.Join(append(params, `"name":"`+tool+`"`), ",")+"}")
}

func read(id int, params ...string) string  { return call(id, "read", params...) }
func write(id int, params ...string) string { return call(id, "write", params...) }
func ping(id int) string                    { return request(id, "ping", "{}") }
func done(id int) string                    { return result(id, "{}") }
func batch(lines ...string) string          { return "[" + strings.Join(lines, ",") + "]" }

func cancel[ID id](id ID) string {
	return notification("notifications/cancelled", fmt.Sprintf(`{"requestId":%s}`, encode(id)))
}

// The actions in which the gateway speaks for itself.

const (
	notPassed = "TAC did not pass this on: "
	warned    = "warn refused a message: …"
)

func notRun(id int, why string) string {
	return "client gets " + toolError(id, "TAC did not run this call: "+why)
}

func invalid[ID id](id ID, why string) string {
	return "client gets " + failure(id, rpc.InvalidRequest, notPassed+why)
}

func resolve(name string) string {
	return fmt.Sprintf("tacctl resolve --store DIR 'mcp#0' %d agent ENDING (done or failed)", slotOf(name).Visit)
}

// unknown tells the client that a call is indeterminate.
func unknown(id int, name, why string) string {
	return "client gets " + toolError(id, "TAC does not know whether this call ran: "+why+". It is not sent again. The operator settles it with: "+resolve(name))
}

// staysOpen tells the operator that a call's ending is not recorded.
func staysOpen(name, ending string) string {
	return "warn the server calls " + name + " " + ending + ", which the client may not have seen; settle it with: " + resolve(name)
}

// among returns three lists of three, which have the odd line first, in the middle and last.
func among(odd, a, b string) [][]string { return [][]string{{odd, a, b}, {a, odd, b}, {a, b, odd}} }
