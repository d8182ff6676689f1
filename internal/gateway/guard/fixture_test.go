package guard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/internal/scratch"
)

const (
	// levels is a policy that gives the server's tools the levels 0 to 3. It has no rules, since those take time to compile.
	levels      = "tools: {read: 0, write: 1, edit: 2, wipe: 3}\n"
	serverTools = `[{"name":"read"},{"name":"write"},{"name":"edit"},{"name":"wipe"}]`

	unjudged = "it could not be judged, which is for the operator to mend: "
	noRetry  = " Sending it again will not help: it needs other arguments, or the operator's change of the policy."
)

// rule returns a policy's list of one rule, which is named after its kind.
func rule(kind, when string) string {
	return fmt.Sprintf("rules: [{name: my-%s, kind: %[1]s, when: '%s', message: Mind this.}]\n", kind, when)
}

// world is a user's folders, with a gateway's store. The test runs in its folder "work".
type world struct {
	t   *testing.T
	ctx context.Context
	dir string
	// options and tools are for the gateways that start from now on.
	options Options
	tools   []policy.Tool
	// store is the operator's handle.
	store       *consumer.Store
	diagnostics *bytes.Buffer
}

// emptyWorld has no store yet.
func emptyWorld(t *testing.T) *world {
	leaktest.Files(t)
	dir, err := scratch.Dir()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	w := &world{t: t, ctx: t.Context(), dir: policy.Resolve(dir), tools: toolsOf(serverTools), diagnostics: new(bytes.Buffer)}
	w.options = Options{Store: w.path("store"), Server: []string{"server"}}
	t.Chdir(w.mkdir("work"))
	t.Setenv("HOME", w.path("home"))
	t.Setenv("XDG_STATE_HOME", w.path("state"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the gateways said: ", w.diagnostics)
		}
	})
	return w
}

// newWorld has a store on which no gateway has run, with that text as its policy.yaml.
func newWorld(t *testing.T, policyText string) *world {
	return emptyWorld(t).withStore("store", policyText)
}

// withStore returns the same user with a new store, whose keys are of Ed25519 because those are the quickest.
func (w world) withStore(name, policyText string) *world {
	w.options.Store = w.path(name)
	store, err := consumer.Create(w.options.Store, w.key("root").Public(), "test")
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, store.Close()) })
	w.store = store
	for _, name := range []string{"root", "agent", "ingress", "observer", "approver"} {
		w.putKey(name, name)
	}
	if policyText != "" {
		w.write(name+"/policy.yaml", policyText)
	}
	return &w
}

// supervised starts a supervised gateway on a new store.
func supervised(t *testing.T, policyText string) *gateway { return newWorld(t, policyText).start() }

// unsupervised starts an unsupervised gateway on a new store.
func unsupervised(t *testing.T, policyText string) *gateway {
	w := newWorld(t, policyText)
	w.options.Unsupervised = true
	return w.start()
}

func toolsOf(list string) []policy.Tool { return rpc.Decode[[]policy.Tool]([]byte(list)) }

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) mkdir(name string) string {
	require.NoError(w.t, os.MkdirAll(w.path(name), 0o700))
	return w.path(name)
}

func (w *world) write(name, text string) string {
	w.mkdir(filepath.Dir(name))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(text), 0o600))
	return w.path(name)
}

func (w *world) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	require.NoError(w.t, err)
	return string(text)
}

func (w *world) remove(name string) { require.NoError(w.t, os.RemoveAll(w.path(name))) }

func (w *world) rename(from, to string) { require.NoError(w.t, os.Rename(w.path(from), w.path(to))) }

func (w *world) link(name, target string) {
	w.remove(name)
	require.NoError(w.t, os.Symlink(w.path(target), w.path(name)))
}

func (w *world) stat(name string) os.FileInfo {
	info, err := os.Stat(w.path(name))
	require.NoError(w.t, err)
	return info
}

// key returns the same key whenever it is given the same name.
func (w *world) key(name string) *wire.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	key, err := wire.NewPrivateKey(wire.Ed25519, seed[:])
	require.NoError(w.t, err)
	return key
}

// putKey puts the key of that name into one of the store's key files.
func (w *world) putKey(file, name string) {
	text, err := w.key(name).PEM()
	require.NoError(w.t, errors.Join(err, os.WriteFile(filepath.Join(w.options.Store, file+".key"), text, 0o600)))
}

// said returns the lines that the gateways have written for the operator since the last time.
func (w *world) said() (lines []string) {
	for line := range strings.Lines(w.diagnostics.String()) {
		text, prefixed := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "tacctl mcp: ")
		require.True(w.t, prefixed, line)
		w.t.Log(text)
		lines = append(lines, text)
	}
	w.diagnostics.Reset()
	return lines
}

func (w *world) open() (*Guard, error) {
	return Open(w.ctx, w.options, w.diagnostics, func() ([]policy.Tool, error) { return w.tools, nil })
}

// refusedStart returns the error with which a gateway does not start.
func (w *world) refusedStart() error {
	w.t.Helper()
	g, err := w.open()
	require.Nil(w.t, g, "it has started")
	require.Error(w.t, err)
	return err
}

// gateway is a guard, with the test in the place of its session.
type gateway struct {
	*world
	guard *Guard
	// greeting is what it said at its start.
	greeting []string
	// ahead is how far its clock is ahead of the store's.
	ahead time.Duration
}

func (w *world) start() *gateway {
	w.t.Helper()
	guard, err := w.open()
	require.NoError(w.t, err)
	g := &gateway{world: w, guard: guard, greeting: w.said()}
	w.t.Cleanup(g.stop)
	return g
}

func (g *gateway) stop() {
	if guard := g.guard; guard != nil {
		g.guard = nil
		require.NoError(g.t, guard.Close())
	}
}

func (g *gateway) restart() *gateway {
	g.t.Helper()
	g.stop()
	g.said()
	return g.start()
}

// try does a task that may end in an error.
func (g *gateway) try(task relay.Task) relay.Ruling {
	return g.guard.Do(g.ctx, time.Now().Add(g.ahead), task)
}

func (g *gateway) do(task relay.Task) relay.Ruling {
	g.t.Helper()
	ruling := g.try(task)
	require.NotContains(g.t, ruling.Refusal, unjudged)
	return ruling
}

// quietly does a task that must neither be refused nor tell the operator anything.
func (g *gateway) quietly(task relay.Task) {
	g.t.Helper()
	g.said()
	require.Empty(g.t, g.do(task).Refusal)
	require.Empty(g.t, g.said())
}

// message returns a call's line. The arguments may be followed by further params.
func message(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

func (w *world) taskOf(line string) relay.Judge {
	call := policy.ParseCall([]byte(line))
	return relay.Judge{Caller: relay.Caller{Client: "editor", Tool: offering{Tools: w.tools}.tool(call.Tool)}, Call: call, Line: []byte(line)}
}

func (w *world) task(tool, arguments string) relay.Judge { return w.taskOf(message(tool, arguments)) }

func (g *gateway) send(tool, arguments string) relay.Ruling {
	g.t.Helper()
	return g.do(g.task(tool, arguments))
}

// permitted sends a call that must get a permit.
func (g *gateway) permitted(tool, arguments string) *relay.Permit {
	g.t.Helper()
	ruling := g.send(tool, arguments)
	require.Empty(g.t, ruling.Refusal)
	require.NotNil(g.t, ruling.Permit)
	return ruling.Permit
}

// begins sends a call that must reach the server, and leaves it open.
func (g *gateway) begins(tool, arguments string) *relay.Permit {
	g.t.Helper()
	permit := g.permitted(tool, arguments)
	g.quietly(relay.Claim{Permit: permit})
	return permit
}

// runs sends a call that must reach the server, and records its answer.
func (g *gateway) runs(tool, arguments string) *relay.Permit {
	g.t.Helper()
	permit := g.begins(tool, arguments)
	g.quietly(relay.Settle{Slot: permit.Slot, Ending: wire.Done})
	return permit
}

// waits sends a call that must wait for a person, and returns its ID.
func (g *gateway) waits(tool, arguments string) string {
	g.t.Helper()
	ruling := g.send(tool, arguments)
	require.Nil(g.t, ruling.Permit)
	require.NotEmpty(g.t, ruling.Waits, ruling.Refusal)
	require.NotEmpty(g.t, ruling.Refusal)
	return ruling.Waits
}

// refuses sends a call that must neither run nor wait, and returns why.
func (g *gateway) refuses(tool, arguments string) string {
	g.t.Helper()
	return g.refusesTask(g.task(tool, arguments))
}

func (g *gateway) refusesTask(task relay.Task) string {
	g.t.Helper()
	ruling := g.do(task)
	require.Nil(g.t, ruling.Permit)
	require.Empty(g.t, ruling.Waits)
	require.NotEmpty(g.t, ruling.Refusal)
	return ruling.Refusal
}

// earns has so many calls of a tool approved.
func (g *gateway) earns(tool string, approvals int) {
	g.t.Helper()
	for n := range approvals {
		g.approve(g.waits(tool, fmt.Sprintf(`{"earns":%d}`, n)))
	}
}

// meanwhile has something happen while the gateway's next call is with its observer, before anything of it is committed.
func (g *gateway) meanwhile(happen func()) {
	observe := g.guard.observe
	g.guard.observe = func(ctx context.Context, q question) (assessment, error) {
		g.guard.observe = observe
		defer happen()
		return observe(ctx, q)
	}
}

// loseObserver makes the gateway's observer fail until restore is called.
func (g *gateway) loseObserver() (restore func()) {
	observe := g.guard.observe
	g.guard.observe = func(context.Context, question) (assessment, error) { return assessment{}, errors.New("it is down") }
	return func() { g.guard.observe = observe }
}

func (w *world) find(id string) Call {
	w.t.Helper()
	call, err := Find(w.ctx, w.store, id)
	require.NoError(w.t, err)
	return call
}

func (w *world) decide(id string, verdict wire.Verdict) error {
	w.t.Helper()
	return Decide(w.ctx, w.store, nil, w.find(id), verdict)
}

func (w *world) approve(id string) {
	w.t.Helper()
	require.NoError(w.t, w.decide(id, wire.Approve))
}

func (w *world) deny(id string) {
	w.t.Helper()
	require.NoError(w.t, w.decide(id, wire.Deny))
}

// into returns a function that adds each value to a list.
func into[T any](list *[]T) func(T) error {
	return func(value T) error {
		*list = append(*list, value)
		return nil
	}
}

func (w *world) logged() (all []Call) {
	w.t.Helper()
	require.NoError(w.t, Calls(w.ctx, w.store, time.Time{}, false, into(&all)))
	return all
}

func (w *world) pending() (all []Call) {
	w.t.Helper()
	require.NoError(w.t, Pending(w.ctx, w.store, into(&all)))
	return all
}

func ids(all []Call) (ids []string) {
	for _, c := range all {
		ids = append(ids, c.ID)
	}
	return ids
}

// draft reads that text as the file draft.yaml.
func (w *world) draft(policyText string, server ...string) *Draft {
	w.t.Helper()
	d, err := ReadDraft(w.ctx, w.store, w.write("draft.yaml", policyText), server, io.Discard)
	require.NoError(w.t, err)
	return d
}

func (w *world) apply(policyText string) {
	w.t.Helper()
	require.NoError(w.t, w.draft(policyText).Apply(w.ctx, nil))
}

func (w *world) grants() *wire.Grants {
	grants, err := w.store.Grants(w.ctx)
	require.NoError(w.t, err)
	return grants
}

func (w *world) plan() *wire.Series {
	plan, _, err := w.store.Series(w.ctx, "mcp")
	require.NoError(w.t, err)
	return plan
}

// sign submits a message under the key of that name, as someone would who does not use the gateway.
func (w *world) sign(key string, body wire.Signable, payload []byte) {
	w.t.Helper()
	envelope, err := wire.Sign(w.key(key), body)
	require.NoError(w.t, err)
	answer, err := w.store.Submit(w.ctx, envelope, payload)
	require.NoError(w.t, err)
	require.True(w.t, answer.Held(), answer.String())
}

// editGrants has the root sign other grants.
func (w *world) editGrants(edit func(*wire.Grants)) {
	w.t.Helper()
	grants := w.grants()
	edit(grants)
	grants.Version++
	w.sign("root", grants, nil)
}

// signBare logs a deferred call of level 1 in a series' first slot. Its payload is the message alone, as in format 2.
func (w *world) signBare(series, line string) (id string) {
	w.t.Helper()
	payload, episode, policyDigest := []byte(line), series+"#0", w.plan().PolicyDigest
	digest := wire.Sum(payload)
	w.sign("ingress", &wire.Binding{
		Audience: "test", Series: series, Role: "agent", Agent: "agent", Operation: "tools/call", Resource: "server",
		RequestedAutonomy: 1, PayloadDigest: digest,
	}, nil)
	w.sign("agent", &wire.Request{
		Audience: "test", Episode: episode, Role: "agent", Agent: "agent", KeyID: "agent", Subject: "mcp", Domain: "mcp",
		Operation: "tools/call", Resource: "server", RequestedAutonomy: 1, PolicyDigest: policyDigest, PayloadDigest: digest,
	}, payload)
	w.sign("observer", &wire.Receipt{
		Audience: "test", Episode: episode, Role: "agent", Issuer: "observer", KeyID: "observer", Subject: "mcp", Domain: "mcp",
		DecisionClass: "tool-call", EvidenceType: "policy-rules", VerifierVersion: "1", PolicyDigest: policyDigest, PayloadDigest: digest,
		Observation: wire.Observation{Compliant: true, RequestedAutonomy: 1},
	}, payload)
	return "0-" + string(digest[:6])
}

// bodies returns the log's records of one kind.
func bodies[T wire.Body](w *world) (all []T) {
	require.NoError(w.t, w.store.Records(w.ctx, 0, func(record wire.Record) error {
		message, err := record.Parse()
		require.NoError(w.t, err)
		if body, wanted := message.Body.(T); wanted {
			all = append(all, body)
		}
		return nil
	}))
	return all
}

func (w *world) head() int64 {
	head, err := w.store.Log().Head(w.ctx)
	require.NoError(w.t, err)
	return head.Sequence
}

// published reports whether the archive's file has the log's last record.
func (w *world) published() bool {
	return strings.Contains(w.read("store/archive.jsonl"), fmt.Sprintf(`{"sequence":%d,`, w.head()))
}

func (w *world) closeEpisode(name string) { require.NoError(w.t, w.store.CloseEpisode(w.ctx, name)) }

// prune moves the log so far into a segment in the folder to.
func (w *world) prune(to string) {
	_, err := archive.Prune(w.ctx, w.store, w.path(to))
	require.NoError(w.t, err)
}

func waitText(id, reasons string) string {
	return "it waits for a person's approval, under the ID " + id + "." + reasons +
		" Tell the user. Once they have approved it, send the same call again; until then that changes nothing."
}

func deniedText(id string) string {
	return "a person has denied it, under the ID " + id + ", and that is final."
}

func openText(slot wire.Slot) string {
	return "the same call was sent before and never answered, so it may have run. It can run again once the operator has looked and run: " +
		relay.ResolveCommand(slot)
}

func slot(visit int) wire.Slot { return wire.Slot{Episode: "mcp#0", Visit: visit, Role: "agent"} }
