package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tac/tac/impl/internal/policy"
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

type listParams struct {
	Cursor string          `json:"cursor,omitempty"`
	Meta   json.RawMessage `json:"_meta,omitempty"`
}

type listing struct {
	Tools []policy.Tool `json:"tools"`
	Next  string        `json:"nextCursor"`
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
	tools, err := s.listTools()
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("%w before it listed its tools", ErrServerEnded)
	}
	return tools, ctx.Err()
}

func (s *server) listTools() (tools []policy.Tool, err error) {
	var params listParams
	greeting, err := s.ask(1, "initialize", []byte(initialize))
	if greeting == nil {
		params.Meta = []byte(requestMeta)
	} else {
		err = s.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), discoveryTime)
	}
	for id := 2; err == nil && id < 1000; id++ {
		text, _ := json.Marshal(params) // it holds a string and valid JSON
		var page *listing
		if page, err = s.ask(id, "tools/list", text); page == nil {
			break
		}
		if tools, params.Cursor = append(tools, page.Tools...), page.Next; page.Next == "" {
			break
		}
	}
	return tools, err
}

// ask returns a request's result, or nil if it was answered with an error.
func (s *server) ask(id int, method string, params []byte) (*listing, error) {
	err := s.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params), discoveryTime)
	for err == nil {
		var line []byte
		var answer struct {
			ID     int      `json:"id"`
			Method string   `json:"method"`
			Result *listing `json:"result"`
		}
		line, err = readLine(s.lines, maxServerLine)
		_ = json.Unmarshal(line, &answer) // noise has no id, and a tool of another shape gets no suggestion
		if answer.ID == id && answer.Method == "" {
			return answer.Result, nil
		}
	}
	return nil, err
}
