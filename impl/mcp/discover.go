package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// discoveryTime allows for a server that must first be downloaded.
const discoveryTime = 45 * time.Second

const (
	clientInfo = `{"name":"tacctl","version":"1"}`
	initialize = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":` + clientInfo + `}`
	// From 2026-07-28 on there is no handshake, and each request says who asks.
	requestMeta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":` + clientInfo + `}`
)

// discover starts the server once, to ask for its tools. One that does not say in time has none.
func discover(ctx context.Context, argv []string, stderr io.Writer) ([]policy.Tool, error) {
	s, err := startServer(argv, stderr)
	if err != nil {
		return nil, err
	}
	defer s.out.Close()
	limited, cancel := context.WithTimeout(ctx, discoveryTime)
	defer s.stop(limited)
	defer cancel()
	context.AfterFunc(limited, func() { _ = s.out.SetReadDeadline(time.Now()) })

	listing := relay.Listing{Meta: []byte(requestMeta)}
	greeting, err := s.ask("initialize", []byte(initialize))
	if greeting != nil {
		listing.Meta = nil
		s.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	for more := err == nil; more; {
		var page json.RawMessage
		page, err = s.ask("tools/list", listing.Params())
		more = listing.Add(page)
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("%w before it listed its tools", ErrServerEnded)
	}
	return listing.Tools, ctx.Err()
}

// ask is for a server that has no client. It answers the server's own requests meanwhile, since some wait for that.
func (s *server) ask(method string, params []byte) (json.RawMessage, error) {
	id := rpc.Encode("tac-" + rand.Text())
	s.send(rpc.Request(id, method, params))
	for {
		line, err := rpc.ReadLine(s.lines, maxServerLine)
		switch m := rpc.Decode[rpc.Message](line); {
		case err != nil:
			return nil, err
		case m.Method == "" && rpc.Key(m.ID) == rpc.Key(id):
			return m.Result, nil
		case m.Method == "" || m.ID == nil:
		case m.Method == "ping":
			s.send(rpc.Result(m.ID, []byte("{}")))
		default:
			s.send(rpc.Error(m.ID, rpc.MethodNotFound, "TAC is only asking for the tools"))
		}
	}
}
