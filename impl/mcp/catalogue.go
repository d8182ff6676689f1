package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// offering is a server and its tools, as a gateway last saw them. The operator's commands read it from the store's
// folder, since they could not always start the server as its client does.
type offering struct {
	Server []string      `json:"server"`
	Digest wire.Digest   `json:"digest"`
	Places policy.Places `json:"places"`
	Tools  []policy.Tool `json:"tools"`
}

func readOffering(dir string) (o offering, err error) {
	text, err := os.ReadFile(filepath.Join(dir, toolsFile))
	if err == nil {
		err = json.Unmarshal(text, &o)
	}
	if err != nil {
		return o, fmt.Errorf("no gateway has noted its server's tools yet: %w", err)
	}
	return o, nil
}

// pins accepts the server, and those of its tools that a policy lists.
func (o offering) pins(p *policy.Policy) *policy.Pins {
	pins := &policy.Pins{Server: o.Digest, Tools: map[string]string{}}
	for _, tool := range o.Tools {
		if p.Tools[tool.Name] != nil && !slices.Contains(policy.Readers(), tool.Name) {
			pins.Tools[tool.Name] = tool.Digest()
		}
	}
	return pins
}

// catalogue is what the running server has said of its tools. It is safe for concurrent use.
type catalogue struct {
	file    string
	command []string
	server  wire.Digest

	mu    sync.Mutex
	tools map[string]policy.Tool
	pages []policy.Tool // of the listing that is under way
	whole bool          // a listing has ended, and the server has announced no change since
}

func newCatalogue(options Options) *catalogue {
	return &catalogue{
		file: filepath.Join(options.Store, toolsFile), command: options.Server, server: serverDigest(options.Server),
		tools: map[string]policy.Tool{},
	}
}

// note takes in a page. It returns the whole listing after the last.
func (c *catalogue) note(page listing, first bool) (all []policy.Tool, ended bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if first {
		c.pages = nil
	}
	for _, tool := range page.Tools {
		c.tools[tool.Name], c.pages = tool, append(c.pages, tool)
	}
	c.whole = c.whole || page.Next == nil
	return c.pages, page.Next == nil
}

func (c *catalogue) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.whole = false
}

func (c *catalogue) find(name string) (tool policy.Tool, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[name], c.whole
}

func (c *catalogue) save(tools []policy.Tool) error {
	text := encode(offering{c.command, c.server, here(c.command), tools})
	if saved, _ := os.ReadFile(c.file); bytes.Equal(saved, text) {
		return nil
	}
	return durable.Replace(c.file, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// unaccepted says why a supervised gateway does not offer a tool or a method, or returns nil.
func unaccepted(p *policy.Policy, server wire.Digest, method, name string, tool policy.Tool) *policy.Finding {
	const cure = ", and waits for the operator to run: tacctl policy apply"
	switch {
	case !p.Supervised():
		return nil
	case server != p.Pinned.Server:
		return &policy.Finding{Kind: policy.Veto, Rule: "other server", Detail: "this is not the server that was accepted" + cure}
	case p.Tools[name] == nil:
		return &policy.Finding{Kind: policy.Veto, Rule: "unlisted tool", Detail: "the policy does not list it"}
	case method == operation && tool.Digest() != p.Pinned.Tools[name]:
		return &policy.Finding{Kind: policy.Veto, Rule: "changed tool", Detail: "its definition is not the one that was accepted" + cure}
	}
	return nil
}
