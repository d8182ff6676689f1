package main

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// writeEveryKindOfInput makes a store, a gateway, and a file of each kind that a command reads.
func writeEveryKindOfInput(t *testing.T) {
	s := createStore(t, "a")
	output(t, "backup --store store --out backup")
	s.play(s.Compliant("e", 1, 0), 0)
	positions := s.Compliant("f", 1, 0)
	write(t, "plan", target.Sign(s.Root, s.Plan(positions)))
	output(t, "submit --store store plan")
	request, _ := s.Pair(positions[0])
	write(t, "request", request)
	write(t, "payload", positions[0].Payload)
	signer{s.World, t, positions[0]}.writeBody(s.Request(positions[0]), `"payload_digest":"`+string(s.Request(positions[0]).PayloadDigest)+`",`, "")
	write(t, "kept", output(t, "checkpoint --store store"))
	output(t, "export --store store --out export")
	copyGateway(t, "gate")
	writeNightKey(t)
	write(t, "draft", draftPolicy)
	write(t, "calls", "- {tool: read, arguments: {}}")
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write(t, "cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	write(t, "key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

// Each file that is marked with @ is a pipe in turn. What follows a semicolon shows the command's effect.
func TestAPipeGivesTheSameResultAsItsFileOrAnError(t *testing.T) {
	enterForServers(t)
	writeEveryKindOfInput(t)
	inputs, err := os.Getwd()
	require.NoError(t, err)
	const kept, listen = " --store store --checkpoint @kept", " --listen 127.0.0.1:0 --tls-cert @cert --tls-key @key"
	marked, varying := regexp.MustCompile(`@\S+`), regexp.MustCompile(`127\.0\.0\.1:\d+|\b[0-9a-f]{96}\b`)
	for _, script := range []string{
		"sign request --key @root.key --payload @payload @in/body.json",
		"submit @request --payload @payload" + kept + " ; status --store store f",
		"audit --root @root.pub --consumer @store/consumer.pub --checkpoint @kept @export",
		"init --store new --audience " + target.NamedWorld(wire.Ed25519, "a").Audience + " --root @root.pub ; submit --store new plan",
		"restore --store new --backup backup --archive @store/archive.jsonl --root @root.pub --checkpoint @kept ; status --store new",
		"check --repair --dry-run --archive @store/archive.jsonl --root @root.pub" + kept,
		"backup --out new" + kept, "checkpoint" + kept, "close f" + kept, "export --out new" + kept, "prune --to new" + kept,
		"release" + kept, "resolve e 0 a done" + kept, "status" + kept, "serve" + listen + kept,
		"observe --key @night.key --policy @draft" + listen,
		"approve --store gate --key @gate/approver.key " + waitingCall, "deny --store gate --key @gate/approver.key " + waitingCall,
		"approver add --store gate --root @gate/root.key night @night.pub ; deny --store gate --key night.key " + waitingCall,
		"approver revoke --store gate --root @gate/root.key operator ; approver --store gate",
		"policy apply --store gate --root @gate/root.key --policy @draft ; policy show --store gate",
		"policy check --store gate --policy @draft", "policy test --store gate --policy @draft --calls @calls",
		"mcp --store new --policy @draft -- mockserver received ; policy show --store new",
	} {
		// play runs the script on a copy of the inputs. It returns nothing if the first command reports an error.
		play := func(t *testing.T, pipe string) (printed []string) {
			enterForServers(t)
			require.NoError(t, os.CopyFS(".", os.DirFS(inputs)))
			for command := range strings.SplitSeq(script, ";") {
				path := ""
				if pipe != "" {
					path = piped(t, read(t, pipe[1:]))
					command = strings.Replace(command, pipe, path, 1)
				}
				got := invoke(t, strings.ReplaceAll(command, "@", ""))
				if got.status != 0 && pipe != "" && printed == nil {
					got.failed(t, got.status)
					return nil
				}
				require.Zero(t, got.status, "%s: %+v", command, got)
				if pipe != "" {
					got.stdout = strings.ReplaceAll(got.stdout, path, pipe[1:])
				}
				if !strings.HasPrefix(command, "sign") { // Ports and the digests of new records differ between runs.
					got.stdout = varying.ReplaceAllString(got.stdout, "")
				}
				printed = append(printed, got.stdout)
			}
			return printed
		}
		t.Run(strings.Fields(script)[0], func(t *testing.T) {
			want := play(t, "")
			for _, pipe := range marked.FindAllString(script, -1) {
				if got := play(t, pipe); got != nil {
					require.Equal(t, want, got, pipe)
				}
			}
		})
	}
}
