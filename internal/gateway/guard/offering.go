package guard

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// offering is a server and its tools, as a gateway last saw them. The operator's commands read it from the store's
// folder, since they could not always start the server as its client does.
type offering struct {
	Server []string      `json:"server"`
	Digest wire.Digest   `json:"digest"`
	Places policy.Places `json:"places"`
	Tools  []policy.Tool `json:"tools"`
	// Whole is as in [policy.Pins].
	Whole bool `json:"whole"`
}

func newOffering(server []string) offering {
	return offering{Server: server, Digest: serverDigest(server), Places: here(server), Whole: true}
}

// readOffering returns the zero offering if no gateway has noted one, or if its file is damaged.
func readOffering(dir string) (o offering) {
	text, _ := os.ReadFile(filepath.Join(dir, folder.Tools)) // No text is no JSON.
	if json.Unmarshal(text, &o) != nil {
		return offering{}
	}
	return o
}

func (o *offering) save(dir string, tools []policy.Tool) error {
	o.Tools = tools
	return replaceFile(filepath.Join(dir, folder.Tools), rpc.Encode(o))
}

func replaceFile(path string, text []byte) error {
	if saved, _ := os.ReadFile(path); bytes.Equal(saved, text) {
		return nil
	}
	return durable.Replace(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// pin accepts the server, and those of its tools that a policy lists.
func (o offering) pin(p *policy.Policy) *policy.Policy { return p.Pin(o.Digest, o.Tools, o.Whole) }

// tool returns the definition of that name, or the zero one.
func (o offering) tool(name string) policy.Tool {
	if at := slices.IndexFunc(o.Tools, func(t policy.Tool) bool { return t.Name == name }); at >= 0 {
		return o.Tools[at]
	}
	return policy.Tool{}
}
