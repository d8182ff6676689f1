package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/target"
)

// serving runs a server's command, calls use with its URL, and then interrupts it. It must end with status 0.
func serving(t *testing.T, command string, use func(url string)) outcome {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	announced, ended := make(chan string, 1), make(chan outcome, 1)
	go func() {
		ended <- invokeWith(ctx, command+" --listen 127.0.0.1:0", nil, &stream{before: func(line string) error { announced <- line; return nil }})
		close(announced)
	}()
	var got outcome
	func() {
		defer func() {
			interrupt()
			if got = <-ended; got.status != 0 {
				t.Errorf("%s: %+v", command, got)
			}
		}()
		line := <-announced
		require.Regexp(t, `^listening on https?://127\.0\.0\.1:\d+\n$`, line)
		use(strings.Fields(line)[2])
	}()
	return got
}

func get(t *testing.T, client *http.Client, url, authorization string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Close = true
	request.Header.Set("Authorization", authorization)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	return response.StatusCode
}

func TestServeTakesOnlyTheStoresTokensAndLogsAsJSON(t *testing.T) {
	enterForServers(t)
	createStore(t, "a")
	token := strings.TrimSpace(read(t, "store/admin.token"))
	got := serving(t, "serve --store store", func(url string) {
		require.Equal(t, http.StatusOK, get(t, http.DefaultClient, url+"/v1/episodes", "Bearer "+token))
		for _, authorization := range []string{"", "Bearer", "Bearer " + token[1:], "Bearer " + token + "x"} {
			require.Equal(t, http.StatusUnauthorized, get(t, http.DefaultClient, url+"/v1/episodes", authorization), authorization)
		}
	})
	require.Regexp(t, `^(\{"time":.*\}\n){5,}$`, got.stderr)
	require.NotContains(t, got.stderr, token[1:])
}

func TestServeDoesNotStartWithoutBothTokens(t *testing.T) {
	newStore(t, "a")
	const serve = "serve --store store --listen 127.0.0.1:0"
	for _, name := range []string{"admin.token", "executor.token"} {
		for _, blank := range []string{"", " \n"} {
			write(t, "store/"+name, blank)
			invoke(t, serve).failed(t, 2, name)
		}
		require.NoError(t, os.Remove("store/"+name))
		invoke(t, serve).failed(t, 2, name)
		write(t, "store/"+name, "token-of-"+name)
	}
}

func TestServeRefusesWrongSettings(t *testing.T) {
	newStore(t, "a")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	const serve = "serve --store store --listen 127.0.0.1:0"
	refuses(t, 2, "serve --store store --listen "+taken.Addr().String(), "in use")
	refuses(t, 2, serve+" --tls-cert root.pub --tls-key root.key", "reading the certificate")
	refuses(t, 2, serve+" --tls-cert absent --tls-key root.key", "absent")
	refuses(t, 2, serve+" --tls-cert root.pub --tls-key absent", "absent")
	invoke(t, serve+" --queue-bytes -1").failed(t, 2, "negative")
	invoke(t, serve+" --timeout -1s").failed(t, 2, "negative")
	noticesLostOutput(t, serve)
}

func TestServeSpeaksTLS(t *testing.T) {
	enterForServers(t)
	createStore(t, "a")
	t.Setenv("SSLKEYLOGFILE", "session-keys")
	defer require.NoFileExists(t, "session-keys")
	lender := httptest.NewTLSServer(nil) // It lends its certificate, and a client that trusts it.
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write(t, "cert", bytes.Repeat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 2))
	write(t, "key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	refuses(t, 2, "serve --store store --listen 127.0.0.1:0 --tls-cert cert --tls-key root.key", "reading the certificate")
	serving(t, "serve --store store --tls-cert cert --tls-key key", func(url string) {
		require.Regexp(t, "^https:", url)
		require.Equal(t, http.StatusOK, get(t, lender.Client(), url+"/healthz", ""))
		address := strings.TrimPrefix(url, "https://")
		require.Equal(t, http.StatusBadRequest, get(t, http.DefaultClient, "http://"+address+"/healthz", ""))
		config := lender.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		config.NextProtos = []string{"h2", "http/1.1"}
		for version, taken := range map[uint16]bool{tls.VersionTLS11: false, tls.VersionTLS12: true, tls.VersionTLS13: true} {
			config.MinVersion, config.MaxVersion = version, version
			connection, err := tls.Dial("tcp", address, config)
			require.Equal(t, taken, err == nil, "%s: %v", tls.VersionName(version), err)
			if taken {
				chain := connection.ConnectionState().PeerCertificates
				require.NoError(t, connection.Close())
				require.Len(t, chain, 2)
				require.NotEqual(t, "h2", connection.ConnectionState().NegotiatedProtocol)
			}
		}
	})
}

func TestServeWarnsBeyondLoopbackUnlessItHasTLS(t *testing.T) {
	const warning = "tacctl: warning: beyond loopback and without TLS, tokens and payloads travel in the clear\n"
	for _, c := range []struct {
		ip          net.IP
		withTLS     bool
		url, stderr string
	}{
		{net.IPv6loopback, false, "http://[::1]:1", ""}, {net.IPv4zero, false, "http://0.0.0.0:1", warning}, {net.IPv4zero, true, "https://0.0.0.0:1", ""},
		{net.IPv4(127, 1, 2, 3), false, "http://127.1.2.3:1", ""}, {net.IPv6unspecified, false, "http://[::]:1", warning},
		{net.IPv4(10, 0, 0, 1), false, "http://10.0.0.1:1", warning}, {net.IPv4(192, 0, 2, 1), false, "http://192.0.2.1:1", warning},
		{net.ParseIP("fe80::1"), false, "http://[fe80::1]:1", warning}, {net.IPv6loopback, true, "https://[::1]:1", ""},
	} {
		var stdout, stderr stream
		cmd := new(cobra.Command)
		cmd.SetOut(&stdout)
		cmd.SetErr(&stderr)
		require.NoError(t, announce(cmd, &net.TCPAddr{IP: c.ip, Port: 1}, c.withTLS))
		require.Equal(t, joined("listening on "+c.url), stdout.String())
		require.Equal(t, c.stderr, stderr.String())
	}
}

func TestObserveNeedsItsKeyItsPolicyAndItsAddress(t *testing.T) {
	enter(t)
	writeRoot(t)
	write(t, "policy.yaml", supervisedPolicy)
	const observe = "observe --listen 127.0.0.1:0 "
	refuses(t, 2, observe+"--key root.pub --policy policy.yaml", `"PRIVATE KEY" is needed`)
	refuses(t, 2, "observe --listen 127.0.0.1 --key root.key --policy policy.yaml", "missing port")
	invoke(t, observe+"--key root.key --policy absent.yaml").failed(t, 2, "absent.yaml")
	require.Regexp(t, `^listening on http://127\.0\.0\.1:\d+\n$`, output(t, observe+"--key root.key --policy policy.yaml"))
}

func TestServeEndsWithStatus0AtASignalRightAfterItsAddress(t *testing.T) {
	newStore(t, "a")
	require.Regexp(t, `^listening on http://127\.0\.0\.1:\d+\n$`, output(t, "serve --store store --listen 127.0.0.1:0"))
	output(t, "serve --store store --listen localhost:0")
}

func TestServeListensOnIPv6(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("not run:", err)
	}
	require.NoError(t, probe.Close())
	newStore(t, "a")
	got := invoke(t, "serve --store store --listen [::1]:0")
	require.Regexp(t, `^listening on http://\[::1\]:[1-9]\d*\n$`, got.stdout, got.stderr)
	require.NotContains(t, got.stderr, "warning")
}

func TestServeSharesItsStoreWithEveryCommandButARepair(t *testing.T) {
	enterForServers(t)
	s := createStore(t, "a")
	s.play(s.Compliant("e", 1, 0), 0)
	write(t, "grants", target.Sign(s.Root, s.Grants(2)))
	serving(t, "serve --store store", func(url string) {
		for _, command := range []string{
			"submit grants", "resolve e 0 a done", "close e", "status", "checkpoint", "export --out export", "backup --out backup", "check",
			"check --repair", "prune --to cold", "release",
		} {
			output(t, command+" --store store")
		}
		serving(t, "serve --store store", func(string) {})
		refuses(t, 2, "check --store store --repair --backup backup")
		require.Equal(t, http.StatusOK, get(t, http.DefaultClient, url+"/healthz", ""))
	})
}

func TestServeFailsAtASignalIfItCannotPublish(t *testing.T) {
	newStore(t, "a")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	invokeWith(ctx, "serve --store store --listen 127.0.0.1:0", nil, &stream{before: func(string) error {
		interrupt()
		return os.Remove("store/archive.jsonl")
	}}).failed(t, 1, "ahead of its archive")
}

func TestServeLogsAsJSONOnATerminalToo(t *testing.T) {
	enterForServers(t)
	createStore(t, "a")
	screen, tty, err := pty.Open()
	if err != nil {
		t.Skip("not run: there is no pseudo-terminal:", err)
	}
	defer func() { _, _ = screen.Close(), tty.Close() }()
	ctx, interrupt := context.WithCancel(t.Context())
	announced, ended := make(chan string, 1), make(chan int)
	defer func() { interrupt(); require.Zero(t, <-ended) }()
	go func() {
		status := run(ctx, strings.Fields("serve --store store --listen 127.0.0.1:0"), nil, &stream{before: func(line string) error { announced <- line; return nil }}, tty)
		close(announced)
		ended <- status
	}()
	get(t, http.DefaultClient, strings.TrimSpace(strings.TrimPrefix(<-announced, "listening on"))+"/v1/episodes", "")
	line, err := bufio.NewReader(screen).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^\{"time":`, line)
}
