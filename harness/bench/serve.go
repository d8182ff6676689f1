package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

// served is consume through a real `tacctl serve` on loopback. The clients share its cores.
func served(ctx context.Context, tacctl string, store *consumer.Store, n int) (run, error) {
	pairs, err := presign(ctx, store, "serve", n)
	if err != nil {
		return run{}, err
	}
	for i, p := range pairs {
		pairs[i] = signedPair{slices.Concat(p.request, []byte("\n"), payload), slices.Concat(p.receipt, []byte("\n"), payload)}
	}
	server := exec.CommandContext(ctx, tacctl, "serve", "--store", store.Dir(), "--listen", "127.0.0.1:0")
	stdout, err := server.StdoutPipe()
	if err != nil {
		return run{}, err
	}
	if err := server.Start(); err != nil {
		return run{}, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, listening := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !listening {
		_ = server.Process.Kill()
		return run{}, errors.Join(errors.New("tacctl serve did not start"), server.Wait())
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: submitters, WriteBufferSize: 16 << 10}}
	r, err := timeEach(ctx, n, submitters, func(i int) error {
		if err := post(client, address+"/v1/requests", pairs[i].request, wire.Admitted); err != nil {
			return err
		}
		return post(client, address+"/v1/receipts", pairs[i].receipt, wire.Accepted)
	})
	client.CloseIdleConnections()
	return r, errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait())
}

func post(client *http.Client, url string, body []byte, want wire.Outcome) error {
	response, err := client.Post(url, "application/octet-stream", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, []byte(`"`+want+`"`)) {
		err = fmt.Errorf("%s answered %s: %s", url, response.Status, answer)
	}
	return err
}
