package relay

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// The rules on calls and their answers are checked against the oracle, in proptest. These tests are about the rest.

func TestAMessageThatAServerMightTakeForACallIsRefused(t *testing.T) {
	for _, line := range []string{
		`{"id":1,"method":"Tools/Call"}`, `{"id":1,"method":"tools/call "}`, `{"id":1,"Method":"tools/call"}`,
		`{"id":1,"method":"ping","method":"tools/call"}`, `{"id":1,"method":"tools/call\u0000"}`, `{"id":1,"method":["tools/call"]}`,
		`{"id":1,"method":"Subscriptions/Listen"}`, `{"id":1,"method":"tac/doubt"}`,
	} {
		if f, err := parseFrame([]byte(line)); err == nil || string(f.id) != "1" {
			t.Errorf("%s gives the id %s and the error %v", line, f.id, err)
		}
	}
}

func TestEveryRequestThatMayReadIsJudged(t *testing.T) {
	for rest, want := range map[string]bool{
		`"tools\/call"`: true, `"resources/read"`: true, `"completion/complete"`: true, `"files/read"`: true, `"ping"`: false, `"resources/list"`: false,
		`"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}}`:            false,
		`"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["file:/"]}}`: true,
		`"subscriptions/listen","params":{"notifications":{"ResourceSubscriptions":["file:/"]}}`: true,
		`"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":"file:/"}}`:   true,
	} {
		if f, err := parseFrame([]byte(`{"id":"a","method":` + rest + `}`)); err != nil || f.judged != want {
			t.Errorf("%s is judged: %t (%v)", rest, f.judged, err)
		}
	}
}

// talk is a supervised session whose every task is refused at once, and whose lines are all written.
type talk struct {
	*Session
	now                time.Time
	toClient, toServer []string
	judged             []Judge
}

func newTalk(t *testing.T) *talk {
	p, err := policy.Parse([]byte("tools: {read: 0}"))
	if err != nil {
		t.Fatal(err)
	}
	return &talk{Session: New(Config{Policy: p.Pin("", nil, true), Timeout: time.Minute})}
}

func (k *talk) step(event Event) {
	for events := []Event{event}; len(events) > 0; events = events[1:] {
		for _, action := range k.Step(k.now, events[0]) {
			switch a := action.(type) {
			case ToClient:
				k.toClient, events = append(k.toClient, string(a.Line)), append(events, Written{true})
			case ToServer:
				k.toServer = append(k.toServer, string(a.Line))
			case Task:
				if judge, isJudge := a.(Judge); isJudge {
					k.judged = append(k.judged, judge)
				}
				events = append(events, Ruling{Policy: k.Policy, Refusal: "no"})
			}
		}
	}
}

func (k *talk) call(meta string) {
	k.step(ClientLine{Text: fmt.Appendf(nil, `{"id":1,"method":"tools/call","params":{"name":"read","_meta":{%s}}}`, meta)})
}

// lists answers the gateway's request for the tools, and reports whether there was one.
func (k *talk) lists(result string) bool {
	at := slices.IndexFunc(k.toServer, func(line string) bool { return strings.Contains(line, listTools) })
	if at >= 0 {
		id := rpc.Decode[rpc.Message]([]byte(k.toServer[at])).ID
		k.toServer = slices.Delete(k.toServer, at, at+1)
		k.step(ServerLine{rpc.Result(id, []byte(result))})
	}
	return at >= 0
}

func TestAListingHoldsForItsTimeToLive(t *testing.T) {
	const stateless = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	for _, c := range []struct {
		meta, life string
		after      time.Duration
		again      bool
	}{
		{"", "", time.Hour, false}, {stateless, "", 0, true}, {stateless, `,"ttlMs":0`, 0, true},
		{stateless, `,"ttlMs":1000`, 999 * time.Millisecond, false}, {stateless, `,"ttlMs":1000`, time.Second, true},
	} {
		k := newTalk(t)
		k.call(c.meta)
		k.lists(`{"tools":[{"name":"read"}]` + c.life + `}`)
		k.now = k.now.Add(c.after)
		k.call(c.meta)
		if again := k.lists(`{"tools":[]}`); again != c.again || len(k.judged) != 2 || (k.judged[1].Tool.Name == "") != again {
			t.Errorf("%+v: listed again: %t, and judged %+v", c, again, k.judged)
		}
	}
}

func TestAServerGetsItsAnswerWhileACallWaitsForTheTools(t *testing.T) {
	k := newTalk(t)
	k.call("")
	k.step(ClientLine{Text: []byte(`{"id":2,"method":"ping"}`)})
	k.step(ClientLine{Text: []byte(`{"id":"r","result":{"roots":[{"uri":"file:///a"}]}}`)})
	if len(k.toServer) != 2 || !strings.Contains(k.toServer[1], "roots") {
		t.Fatalf("the server got %q", k.toServer)
	}
	k.step(Tick{})
	k.now = k.now.Add(10 * time.Second)
	k.step(Tick{})
	if k.lists(`{"tools":[]}`); len(k.judged) > 0 || len(k.toClient) != 1 || !strings.Contains(k.toClient[0], "has not listed") || !strings.Contains(k.toServer[1], "ping") {
		t.Errorf("the client got %q, and the server %q", k.toClient, k.toServer)
	}
}
