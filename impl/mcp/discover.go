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
	"github.com/tac/tac/internal/jsonobject"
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

// listing is a page of a server's tools. An empty cursor is a cursor like any other.
type listing struct {
	Tools []policy.Tool `json:"tools"`
	Next  *string       `json:"nextCursor"`
}

// listTools gets every page through ask, which returns a nil result for a request that is answered with an error.
func listTools(meta json.RawMessage, ask func(method string, params []byte) (json.RawMessage, error)) (tools []policy.Tool, err error) {
	const mostPages = 1000
	params, followed := jsonobject.Members{"_meta": meta}, map[string]bool{}
	for range mostPages {
		result, err := ask("tools/list", params.Encode())
		page := decode[listing](result)
		if tools = append(tools, page.Tools...); err != nil || page.Next == nil || followed[*page.Next] {
			return tools, err
		}
		followed[*page.Next] = true
		params.SetText("cursor", *page.Next)
	}
	return tools, nil
}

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

	var tools []policy.Tool
	meta := json.RawMessage(requestMeta)
	greeting, err := s.ask("initialize", []byte(initialize))
	if greeting != nil {
		meta = nil
		s.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	}
	if err == nil {
		tools, err = listTools(meta, s.ask)
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("%w before it listed its tools", ErrServerEnded)
	}
	return tools, ctx.Err()
}

// ownID returns an id for a request of the gateway's own, which nobody else can guess.
func ownID() json.RawMessage { return encode("tac-" + rand.Text()) }

// ask is for a server that has no client. It answers the server's own requests meanwhile, since some wait for that.
func (s *server) ask(method string, params []byte) (json.RawMessage, error) {
	id := ownID()
	s.send(requestLine(id, method, params))
	for {
		line, err := readLine(s.lines, maxServerLine)
		switch m := decode[serverMessage](line); {
		case err != nil:
			return nil, err
		case m.Method == "" && idKey(m.ID) == idKey(id):
			return m.Result, nil
		case m.Method == "" || m.ID == nil:
		case m.Method == "ping":
			s.send(resultLine(m.ID, []byte("{}")))
		default:
			s.send(errorLine(m.ID, methodNotFound, "TAC is only asking for the tools"))
		}
	}
}
