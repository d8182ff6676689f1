package main

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/target"
)

// The commands run as they should, and then with a key, a token or a payload in the place of each file.
func TestNoCommandPrintsASecretOrCopiesItElsewhere(t *testing.T) {
	enterForServers(t)
	for _, name := range []string{"PGPASSWORD", "TAC_TOKEN", "API_TOKEN"} {
		t.Setenv(name, "canary-environment")
	}
	s := createStore(t, "a")
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = []byte("canary-payload!")
	s.play(positions, 0)
	logged := base64.StdEncoding.EncodeToString(positions[0].Payload)
	request, _ := s.Pair(positions[0])
	write(t, "request", request)
	write(t, "forged", target.Sign(s.Root, s.Request(positions[0])))
	write(t, "payload", "canary-rejected")
	write(t, "policy", "tools: {read: 0, die: 0}")
	write(t, "node/database.json", "{}")
	for name, old := range map[string]string{"altered": `"operation":"add"`, "repacked": logged} {
		write(t, name, strings.ReplaceAll(read(t, "store/archive.jsonl"), old, old+"AAAA"))
	}
	write(t, "resigned", strings.Replace(read(t, "store/archive.jsonl"), logged, logged+"AAAA", 1))
	copyGateway(t, userStore("one"))

	var printed []string
	note := func(got outcome) { printed = append(printed, got.stdout+got.stderr) }
	for _, command := range []string{
		"keygen --out fresh", "init --store made --root root.pub", "backup --store store --out backup", "export --store store --out export",
		"status --store store e", "status --store node", "check --store node", "checkpoint --store store", "resolve --store store e 0 a done",
		auditRoot + "altered", auditRoot + "repacked", auditRoot + "--json resigned", auditPinned + "export", "check --store store --repair --backup backup",
		"prune --store store --to cold", restoreNew + "--archive store", "release --store store",
		"approve " + waitingCall, "log --json", "trust", "approver", "policy show", "policy apply", "approver revoke operator",
	} {
		note(invokeOn(t, command, nil, "terminal", "terminal"))
	}
	const listen = " --listen 127.0.0.1:0"
	for _, server := range []string{"./missing", "false", "mockserver received"} {
		note(invokeWith(t.Context(), "mcp --supervised=false --store guard --policy policy -- "+server+" --api-key canary-argument",
			strings.NewReader(joined(call(1, "die", "{}"))), new(stream)))
	}
	note(serving(t, "serve --store store", func(string) {}))
	note(serving(t, "observe --key root.key --policy policy", func(string) {}))
	for _, file := range []string{"root.key", "store/admin.token", "payload"} {
		for _, field := range []string{"public_key_file", "ingress_key_file", "payload_file", "policy_file"} {
			write(t, "body", "{"+member(field, file)+"}")
			note(invoke(t, "sign grants --key root.key body"))
		}
		for _, command := range []string{
			"sign grants --key root.key @", "sign grants --key @ body", "sign request --key root.key --payload @ body", "init --store other --root @",
			"submit --store store @", "submit --store store request --payload @", "submit --store store forged --payload @",
			"status --store store --checkpoint @", auditRoot + "@", "audit --root @ export", auditRoot + "--consumer @ export",
			"restore --backup backup --store other --archive @", "check --store store --repair --dry-run --root @",
			"serve --store store --tls-cert @ --tls-key root.pub" + listen, "serve --store store --tls-cert root.pub --tls-key @" + listen,
			"observe --key @ --policy absent" + listen, "deny --key @ " + waitingCall, "approver add night @", "approver revoke operator --root @",
		} {
			note(invoke(t, strings.ReplaceAll(command, "@", file)))
		}
	}

	secrets, files := []string{"canary-environment", "canary-rejected", base64.StdEncoding.EncodeToString([]byte("canary-rejected"))}, filesUnder(t, ".")
	var others []string
	for path := range files {
		switch extension := filepath.Ext(path); {
		case extension == ".key":
			secrets = append(secrets, strings.Split(read(t, path), "\n")[1][:16])
		case extension == ".token":
			secrets = append(secrets, read(t, path)[:16])
		case path != "payload":
			others = append(others, path)
			continue
		}
		require.Contains(t, []string{".", "store", "made", "backup", "new", "guard", "state/tac/one"}, filepath.Dir(path), path)
	}
	for _, secret := range secrets {
		for _, path := range others {
			require.False(t, strings.Contains(read(t, path), secret), "%s holds %s", path, secret)
		}
	}
	for _, secret := range append(secrets, "canary", logged) {
		for _, text := range printed {
			require.NotContains(t, text, secret)
		}
	}
}
