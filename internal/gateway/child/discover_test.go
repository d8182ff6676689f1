package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// discovery is a server that is being asked for its tools.
type discovery struct {
	*peer
	cancel   func()
	finished func() bool
	tools    []policy.Tool
	err      error
}

func withDiscovery(t *testing.T, test func(*testing.T, *discovery)) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		d := &discovery{peer: p, cancel: cancel}
		d.finished = inBackground(func() { d.tools, d.err = s.discover(ctx) })
		defer func() {
			if p.end(); d.finished() && t.Failed() {
				t.Log("the discovery's error:", d.err)
			}
		}()
		test(t, d)
	})
}

// request reads a request, and returns its id.
func (d *discovery) request(method, params string) string {
	d.t.Helper()
	line := d.read()
	id := string(rpc.Decode[rpc.Message]([]byte(line)).ID)
	require.Regexp(d.t, `^"tac-\w+"$`, id)
	require.JSONEq(d.t, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params), line)
	return id
}

func (d *discovery) answer(id, result string) {
	d.write(`{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`)
}

func (d *discovery) refuse(id string) {
	d.write(`{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32601,"message":"no"}}`)
}

func (d *discovery) greeting() string {
	d.t.Helper()
	return d.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"tacctl","version":"1"}}`)
}

// handshake returns the id of the first request for the tools.
func (d *discovery) handshake() string {
	d.t.Helper()
	d.answer(d.greeting(), `{}`)
	require.JSONEq(d.t, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, d.read())
	return d.request("tools/list", `{}`)
}

// result lets the server exit at the end of its input, and returns the names of the tools.
func (d *discovery) result() ([]string, error) {
	d.t.Helper()
	d.requireClosedInput()
	require.False(d.t, d.finished(), "The server is gone before it is started again.")
	d.exit()
	require.True(d.t, d.finished())
	return namesOf(d.tools), d.err
}

func (d *discovery) requireTools(want ...string) {
	d.t.Helper()
	names, err := d.result()
	require.NoError(d.t, err)
	require.Equal(d.t, want, names)
}

func namesOf(tools []policy.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestEveryPageOfToolsIsListedAfterAHandshake(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		first := d.handshake()
		d.answer(first, `{"tools":[{"name":"a"},{"name":"b"}],"nextCursor":"next"}`)
		second := d.request("tools/list", `{"cursor":"next"}`)
		require.NotEqual(t, first, second)
		d.answer(second, `{"tools":[{"name":"c"}]}`)
		d.requireTools("a", "b", "c")
	})
}

func TestAServerWithoutAHandshakeIsToldWhoAsks(t *testing.T) {
	withDiscovery(t, func(_ *testing.T, d *discovery) {
		d.refuse(d.greeting())
		d.answer(d.request("tools/list", `{"_meta":{
			"io.modelcontextprotocol/protocolVersion":"2026-07-28",
			"io.modelcontextprotocol/clientCapabilities":{},
			"io.modelcontextprotocol/clientInfo":{"name":"tacctl","version":"1"}}}`), `{"tools":[{"name":"a"}]}`)
		d.requireTools("a")
	})
}

func TestAServerThatRefusesToListHasNoTools(t *testing.T) {
	withDiscovery(t, func(_ *testing.T, d *discovery) {
		d.refuse(d.handshake())
		d.requireTools()
	})
}

func TestTheServersOwnRequestsAreAnsweredMeanwhile(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		id := d.handshake()
		d.write(`{"jsonrpc":"2.0","id":7,"method":"ping"}`)
		require.JSONEq(t, `{"jsonrpc":"2.0","id":7,"result":{}}`, d.read())
		d.write(`{"jsonrpc":"2.0","id":` + id + `,"method":"roots/list"}`)
		require.JSONEq(t, `{"jsonrpc":"2.0","id":`+id+`,"error":{"code":-32601,"message":"TAC is only asking for the tools"}}`, d.read())
		d.answer(id, `{"tools":[{"name":"a"}]}`)
		d.requireTools("a")
	})
}

func TestWhatIsNeitherTheAnswerNorARequestIsPassedOver(t *testing.T) {
	withDiscovery(t, func(_ *testing.T, d *discovery) {
		id := d.handshake()
		d.write("Listening on stdio")
		d.write(`{"jsonrpc":"2.0","method":"notifications/message","params":{}}`)
		d.answer(`"tac-other"`, `{"tools":[{"name":"other"}]}`)
		d.answer(id, `{"tools":[{"name":"a"}]}`)
		d.requireTools("a")
	})
}

func TestAServerThatEndsBeforeItsGreetingIsAnError(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.greeting()
		d.stdout.Close()
		_, err := d.result()
		require.ErrorIs(t, err, ErrEnded)
	})
}

func TestAServerThatEndsBetweenPagesIsAnError(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.answer(d.handshake(), `{"tools":[{"name":"a"}],"nextCursor":""}`)
		d.request("tools/list", `{"cursor":""}`)
		d.stdout.Close()
		names, err := d.result()
		require.Empty(t, names)
		require.ErrorIs(t, err, ErrEnded)
		require.EqualError(t, err, "the server ended before it listed its tools")
	})
}

// unreadable is output that fails.
type unreadable struct {
	output
	err error
}

func (u unreadable) Read([]byte) (int, error) { return 0, u.err }

func TestOutputThatCannotBeReadIsNotTakenForTheServersEnd(t *testing.T) {
	withPeer(t, func(t *testing.T, s *Server, p *peer) {
		fault := errors.New("the test's own fault")
		p.exit()
		_, err := attach(p, s.in, unreadable{s.out, fault}).discover(t.Context())
		require.ErrorIs(t, err, fault)
		require.NotErrorIs(t, err, ErrEnded)
	})
}

func TestAServerThatIsSilentFor45SecondsHasNoTools(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.greeting()
		time.Sleep(45*time.Second - time.Millisecond)
		_, err := d.next()
		require.ErrorIs(t, err, os.ErrDeadlineExceeded, "Its input is still open.")
		time.Sleep(time.Millisecond)
		d.requireTools()
	})
}

func TestADiscoveryThatIsCancelledSaysSo(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.handshake()
		d.cancel()
		_, err := d.result()
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestAServerThatHasListedItsToolsIsEndedWithoutPatience(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.answer(d.handshake(), `{"tools":[]}`)
		time.Sleep(1500 * time.Millisecond)
		require.Equal(t, []signalled{{syscall.SIGTERM, time.Second}}, d.received())
		d.requireTools()
		require.ErrorIs(t, d.stdout.SetWriteDeadline(time.Time{}), io.ErrClosedPipe, "Its output is given up.")
	})
}

func TestAServerMayAskBeforeItsGreetingAndBeforeEachOfManyPages(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		answer := func(id, result string) {
			for range 3 {
				d.write(`{"jsonrpc":"2.0","id":"p","method":"ping"}`)
				require.JSONEq(t, `{"jsonrpc":"2.0","id":"p","result":{}}`, d.read())
			}
			d.answer(id, result)
		}
		answer(d.greeting(), `{}`)
		d.read()
		params := `{}`
		for _, name := range []string{"a", "b", "c"} {
			answer(d.request("tools/list", params), `{"tools":[{"name":"`+name+`"}],"nextCursor":"`+name+`"}`)
			params = `{"cursor":"` + name + `"}`
		}
		answer(d.request("tools/list", params), `{"tools":[{"name":"d"}]}`)
		d.requireTools("a", "b", "c", "d")
	})
}

func TestAllPagesShareThe45SecondsAndThoseThatCameCount(t *testing.T) {
	withDiscovery(t, func(_ *testing.T, d *discovery) {
		id := d.handshake()
		time.Sleep(30 * time.Second)
		d.answer(id, `{"tools":[{"name":"a"}],"nextCursor":"a"}`)
		d.request("tools/list", `{"cursor":"a"}`)
		time.Sleep(15 * time.Second)
		d.requireTools("a")
	})
}

func TestEveryOneOfManyPagesIsAskedForAlikeAndKeptWhole(t *testing.T) {
	withDiscovery(t, func(t *testing.T, d *discovery) {
		d.write(`{"jsonrpc":"2.0","id":` + d.greeting() + `,"error":{"code":-32022,"message":"another version"}}`)
		var want []policy.Tool
		params := `{"_meta":` + requestMeta + `}`
		for i := range 120 {
			id, tools := d.request("tools/list", params), `[]`
			if i%2 == 1 {
				tools = fmt.Sprintf(`[{"name":"Tool.%d ","description":"d","inputSchema":{},"annotations":{"readOnlyHint":true}}]`, 120-i)
			}
			want = append(want, rpc.Decode[[]policy.Tool]([]byte(tools))...)
			d.write("")
			d.write(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`)
			d.answer(strings.Replace(id, "t", `\u0074`, 1), fmt.Sprintf(`{"tools":%s,"nextCursor":"%d"}`, tools, i))
			params = fmt.Sprintf(`{"_meta":%s,"cursor":"%d"}`, requestMeta, i)
		}
		d.refuse(d.request("tools/list", params))
		d.requireTools(namesOf(want)...)
		require.Equal(t, want, d.tools)
	})
}
