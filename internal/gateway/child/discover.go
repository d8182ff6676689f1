package child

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

// DiscoveryTime allows for a server that must first be downloaded.
const DiscoveryTime = 45 * time.Second

const (
	clientInfo = `{"name":"tacctl","version":"1"}`
	initialize = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":` + clientInfo + `}`
	// From 2026-07-28 on there is no handshake, and each request says who asks.
	requestMeta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":` + clientInfo + `}`
)

// Discover starts the server once, to ask for its tools. One that does not say in time has none.
func Discover(ctx context.Context, argv []string, stderr io.Writer) ([]policy.Tool, error) {
	s, err := Start(argv, stderr)
	if err != nil {
		return nil, err
	}
	return s.discover(ctx)
}

// discover asks for the tools, and ends the server.
func (s *Server) discover(ctx context.Context) ([]policy.Tool, error) {
	defer s.Close()
	limited, cancel := context.WithTimeout(ctx, DiscoveryTime)
	defer s.Stop(limited)
	defer cancel()
	context.AfterFunc(limited, func() { _ = s.out.SetReadDeadline(time.Now()) })

	listing := relay.Listing{Meta: []byte(requestMeta)}
	greeting, err := s.ask("initialize", []byte(initialize))
	if greeting != nil {
		listing.Meta = nil
		s.Send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	for more := true; more && err == nil; {
		var page json.RawMessage
		page, err = s.ask("tools/list", listing.Params())
		more = listing.Add(page)
	}
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w before it listed its tools", ErrEnded)
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("reading the server's tools: %w", err)
	}
	return listing.Tools, ctx.Err()
}

// ask is for a server that has no client. It answers the server's own requests meanwhile, since some wait for that.
func (s *Server) ask(method string, params []byte) (json.RawMessage, error) {
	id := rpc.Encode("tac-" + rand.Text())
	s.Send(rpc.Request(id, method, params))
	for {
		line, err := s.ReadLine()
		switch m := rpc.Decode[rpc.Message](line); {
		case err != nil:
			return nil, err
		case m.Method == "" && rpc.Key(m.ID) == rpc.Key(id):
			return m.Result, nil
		case m.Method == "" || m.ID == nil:
		case m.Method == "ping":
			s.Send(rpc.Result(m.ID, []byte("{}")))
		default:
			s.Send(rpc.Error(m.ID, rpc.MethodNotFound, "TAC is only asking for the tools"))
		}
	}
}
