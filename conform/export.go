package conform

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// vectorFormat is the version of an exported file.
const vectorFormat = 1

// vector is one case as HTTP exchanges. docs/conform.md explains its fields.
type vector struct {
	Format  int        `json:"format"`
	Name    string     `json:"name"`
	Clauses []string   `json:"clauses"`
	Needs   []Feature  `json:"needs"`
	Stores  []store    `json:"stores"`
	Steps   []exchange `json:"steps"`
}

type store struct {
	Root     string `json:"root"` // PEM
	Audience string `json:"audience"`
}

type exchange struct {
	Store      int             `json:"store"`
	Restart    bool            `json:"restart,omitempty"`
	Method     string          `json:"method,omitempty"`
	Path       string          `json:"path,omitempty"`
	Token      bool            `json:"token,omitempty"`
	Body       string          `json:"body,omitempty"`
	BodyBase64 []byte          `json:"body_base64,omitempty"`
	Optional   bool            `json:"optional,omitempty"`
	Status     int             `json:"status,omitempty"`
	Answer     json.RawMessage `json:"answer,omitempty"`
}

// Export writes each chosen scenario and attack into dir, which must be new or empty, and returns how many it wrote.
// The expected answers are those of the reference command, and are written only if it passes the case.
func Export(ctx context.Context, reference remote.Command, selection Selection, dir string) (int, error) {
	cases, err := selection.cases()
	if err != nil {
		return 0, err
	}
	if held, _ := os.ReadDir(dir); len(held) > 0 {
		return 0, fmt.Errorf("%s is not empty, and vectors of two exports would be mixed", dir)
	}
	var written atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range cases {
		if c.scenario == nil && c.story == nil {
			continue // A check of the service has no fixed answers.
		}
		group.Go(func() error {
			v, err := record(ctx, reference, c)
			if errors.Is(err, target.ErrUnable) {
				return nil
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			written.Add(1)
			return v.write(filepath.Join(dir, fileName(c.name)+".json.gz"))
		})
	}
	if err = group.Wait(); err == nil && written.Load() == 0 {
		err = errors.New("none of the chosen cases can be written as a vector")
	}
	return int(written.Load()), err
}

func record(ctx context.Context, reference remote.Command, c testCase) (*vector, error) {
	v := &vector{Format: vectorFormat, Name: c.name, Clauses: []string{}, Needs: []Feature{}}
	for _, extension := range c.extensions {
		v.Needs = append(v.Needs, Feature(extension))
	}
	seen, err := c.play(ctx, func(ctx context.Context, dir string, root *wire.PublicKey, audience string) (target.Target, error) {
		key, err := root.PEM()
		if err != nil {
			return nil, err
		}
		t, err := reference.Start(ctx, dir, root, audience)
		if err != nil {
			return nil, err
		}
		p := t.(*remote.Process)
		r := &recorder{Process: p, vector: v, store: len(v.Stores), next: p.Transport}
		p.Transport, v.Stores = r, append(v.Stores, store{string(key), audience})
		return r, nil
	})
	for _, clause := range slices.Sorted(slices.Values(seen.clauses)) {
		if overHTTP(clause) {
			v.Clauses = append(v.Clauses, clause)
		}
	}
	return v, err
}

func (v *vector) write(path string) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(packer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := errors.Join(encoder.Encode(v), packer.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// recorder is a process whose exchanges and restarts are added to a vector.
type recorder struct {
	*remote.Process
	vector *vector
	store  int
	next   http.RoundTripper
}

func (r *recorder) Restart(ctx context.Context) error {
	r.vector.Steps = append(r.vector.Steps, exchange{Store: r.store, Restart: true})
	return r.Process.Restart(ctx)
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	x, err := r.asked(request)
	if err != nil {
		return nil, err
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	x.Status, x.Answer = response.StatusCode, binding(answer)
	r.vector.Steps = append(r.vector.Steps, x)
	if strings.HasSuffix(request.URL.EscapedPath(), "/resolve") && !slices.Contains(r.vector.Needs, Resolving) {
		r.vector.Needs = append(r.vector.Needs, Resolving)
	}
	copied := *response
	copied.Body = io.NopCloser(bytes.NewReader(answer))
	return &copied, nil
}

func (r *recorder) asked(request *http.Request) (exchange, error) {
	x := exchange{
		Store: r.store, Method: request.Method, Path: request.URL.RequestURI(), Token: request.Header.Get("Authorization") != "",
	}
	x.Optional = x.Method == http.MethodGet && !strings.HasPrefix(x.Path, "/v1/episodes")
	reader, err := request.GetBody()
	if err != nil {
		return x, err
	}
	body, err := io.ReadAll(reader)
	if utf8.Valid(body) {
		x.Body = string(body)
	} else {
		x.BodyBase64 = body
	}
	return x, err
}

// binding returns the part of an answer that every implementation must give. Explanations and the body of a
// problem are free, and a checkpoint's signature is under the store's own key.
func binding(answer []byte) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(answer, &fields) != nil {
		return answer // It is a list.
	}
	if fields["error"] != nil {
		return nil
	}
	delete(fields, "detail")
	delete(fields, "signature")
	kept, _ := json.Marshal(fields) // Its parts were JSON.
	return kept
}
