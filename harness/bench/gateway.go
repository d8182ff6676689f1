package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	echoTask     = "echo"
	gatewayCalls = 600
	// gatewayPolicy has one rule, which every call is held to.
	gatewayPolicy = `{tools: {echo: 0}, rules: [{name: secrets, kind: norm, when: 'args.text.contains(".env")'}]}`
)

// echo is an MCP server that answers every request at once.
func echo(in io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if err := json.Unmarshal(lines.Bytes(), &request); err != nil {
			return err
		}
		result := `{"content":[{"type":"text","text":"echoed"}]}`
		if request.Method == "tools/list" {
			result = `{"tools":[{"name":"echo"}]}`
		}
		if request.ID != nil {
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.ID, result)
		}
	}
	return lines.Err()
}

// calls times tool calls, one after another, to the server that argv starts.
func calls(ctx context.Context, argv []string) (run, error) {
	server := exec.CommandContext(ctx, argv[0], argv[1:]...)
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return run{}, err
	}
	answers := bufio.NewReader(out)
	r, err := timeEach(ctx, warmUp+gatewayCalls, 1, func(i int) error {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"text":%q}}}`+"\n", i, payload)
		answer, err := answers.ReadString('\n')
		if err == nil && !strings.Contains(answer, "echoed") {
			err = errors.New("a call was answered " + answer)
		}
		return err
	})
	return r.without(warmUp), errors.Join(err, in.Close(), server.Wait())
}

// gateway compares the time that `tacctl mcp` adds to a call with a serial pair.
func (b *bench) gateway(ctx context.Context) error {
	tacctl, err := b.buildTacctl(ctx)
	if err != nil {
		return err
	}
	server := append(slices.Clone(b.Worker), echoTask)
	var direct, guarded, serials []run
	var kilobytes series
	if err := b.alternate("gateway",
		collect(&direct, func() (run, error) { return calls(ctx, server) }),
		collect(&guarded, func() (run, error) {
			return inFolder(b.Dir, func(dir string) (run, error) {
				policy := filepath.Join(dir, "policy.yaml")
				if err := os.WriteFile(policy, []byte(gatewayPolicy), 0o600); err != nil {
					return run{}, err
				}
				r, err := calls(ctx, append([]string{tacctl, "mcp", "--store", filepath.Join(dir, "store"), "--policy", policy, "--"}, server...))
				if err != nil {
					return run{}, err
				}
				size, err := sizeAtRest(ctx, tacctl, dir)
				kilobytes = append(kilobytes, float64(size)/1000/(warmUp+gatewayCalls))
				return r, err
			})
		}),
		collect(&serials, func() (run, error) { return b.serial(ctx) }),
	); err != nil {
		return err
	}
	added := latency(guarded)
	for i, r := range direct {
		added.values[i], added.p99[i] = added.values[i]-r.p50(), added.p99[i]-r.p50()
	}
	b.compare("time that the gateway adds to a call", added, "serial pair", latency(serials), atMost(4))
	b.compare("a call at rest, pruned", figure{kilobytes, nil, "KB"}, "aim", figure{slices.Repeat(series{12}, b.Rounds), nil, "KB"}, atMost(1))
	return nil
}

// sizeAtRest prunes the store in dir, and adds up every file of the store and of its segments.
func sizeAtRest(ctx context.Context, tacctl, dir string) (size int64, err error) {
	prune := exec.CommandContext(ctx, tacctl, "prune", "--store", filepath.Join(dir, "store"), "--to", filepath.Join(dir, "cold"))
	if out, err := prune.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("pruning: %w: %s", err, out)
	}
	err = filepath.Walk(dir, func(_ string, file os.FileInfo, err error) error {
		if err == nil && file.Mode().IsRegular() {
			size += file.Size()
		}
		return err
	})
	return size, err
}
