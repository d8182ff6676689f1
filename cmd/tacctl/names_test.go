package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// The tests in this file require that a path or a name arrives as it was typed.

// invokeVerbatim runs a command whose arguments may hold spaces.
func invokeVerbatim(ctx context.Context, args ...string) outcome {
	var stdout, stderr stream
	status := run(ctx, args, strings.NewReader(""), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func verbatimOutput(t *testing.T, args ...string) string {
	t.Helper()
	got := invokeVerbatim(t.Context(), args...)
	require.Zero(t, got.status, "%q: %s", args, got.stderr)
	return got.stdout
}

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestEveryPathIsTakenAsItIsTyped(t *testing.T) {
	for _, form := range [][2]string{{" ", " $HOME,%s%41#1?a=b+c "}, {"~", `.É[a]*"'\:.v2.gz`}, {"@in.d/", ".jsonl"}} {
		t.Run(form[0]+form[1], func(t *testing.T) {
			enter(t)
			path := func(name string) string { return form[0] + name + form[1] }
			// In a command, each word that has a part in angle brackets gets that part's path in its place.
			does := func(command string) string {
				args := strings.Fields(command)
				for i, arg := range args {
					if name, rest, found := strings.Cut(arg, ">"); found {
						args[i] = path(name[1:]) + rest
					}
				}
				return verbatimOutput(t, args...)
			}
			w := target.NamedWorld(wire.Ed25519, "a")
			positions := w.Compliant("e", 1, 0)
			write(t, path("payload"), positions[0].Payload)
			require.NoError(t, w.Agents["a"].WriteFiles(path("agent")))
			does("keygen --algorithm Ed25519 --out <root>")
			does("init --store <store> --root <root>.pub --audience consumer-1")
			for _, message := range []struct {
				body  wire.Signable
				key   string
				flags string
			}{{w.Grants(1), "root", ""}, {w.Plan(positions), "root", ""}, {w.Request(positions[0]), "agent", " --payload <payload>"}} {
				write(t, path("body"), wholeBody(t, message.body))
				write(t, path("signed"), does(fmt.Sprint("sign ", message.body.Kind(), " --key <", message.key, ">.key <body>", message.flags)))
				does("submit --store <store> <signed>" + message.flags)
			}
			does("backup --store <store> --out <backup>")
			does("close --store <store> e")
			write(t, path("kept"), does("checkpoint --store <store>"))
			does("export --store <store> --checkpoint <kept> --out <export>")
			does("prune --store <store> --to <cold>")
			for _, archive := range []string{"<export>", "<store>/archive.jsonl"} {
				require.Contains(t, does("audit --root <root>.pub --consumer <store>/consumer.pub --checkpoint <kept> "+archive), "covers every record")
			}
			const sources = " --root <root>.pub --backup <backup> --archive <store> --archive <cold> --checkpoint <kept>"
			require.Contains(t, does("check --store <store> --repair"+sources), "\nkept "+path("store")+"/")
			does("restore --store <new>" + sources)
			require.Equal(t, does("status --store <store> e"), does("status --store <new> e"))

			want := []string{path("agent") + ".key", path("agent") + ".pub", path("root") + ".key", path("root") + ".pub"}
			for _, name := range strings.Fields("payload store body signed backup kept export cold new") {
				want = append(want, path(name))
			}
			made, err := filepath.Glob(filepath.Dir(path("store")) + "/*")
			require.NoError(t, err)
			require.ElementsMatch(t, want, made)
			missing := invokeVerbatim(t.Context(), "submit", "--store", path("store"), path("absent"))
			require.Equal(t, outcome{status: 2, stderr: "tacctl: open " + path("absent") + ": no such file or directory\n"}, missing)
		})
	}
}

func TestEveryPathMayBeALink(t *testing.T) {
	newMessages(t)
	write(t, "kept", output(t, "checkpoint --store store"))
	for _, name := range []string{"store", "request", "payload", "kept", "root.pub", "store/archive.jsonl"} {
		require.NoError(t, os.Symlink(name, "to-"+strings.TrimPrefix(name, "store/")))
	}
	prints(t, "submit --store to-store/ --checkpoint to-kept to-request --payload to-payload", `{"outcome":"admitted"}`)
	output(t, "prune --store to-store --to cold")
	require.Contains(t, output(t, "audit --root to-root.pub to-archive.jsonl"), "passed: 3 records")
}

// confusable has names that become one another if they are trimmed, cut, unescaped, matched as patterns or put in one case.
var confusable = []string{"e b", "e", "E", " e", "e ", "e#0", "e.1", "e,E", "e/", "e=0", "%65", "e+b", "*", "-e", `"e"`, "0"}

func TestEveryEpisodeIsShownAndClosedByItsOwnName(t *testing.T) {
	s := newStore(t, "a")
	s.with(func(ctx context.Context, l *target.Local) error {
		for _, name := range confusable {
			require.NoError(t, s.Run(ctx, l, s.Compliant(name, 1, 0)))
			_, err := l.Claim(ctx, s.Compliant(name, 1, 0)[0].Command(), "worker")
			require.NoError(t, err)
		}
		return nil
	})
	var want []consumer.Summary
	for _, name := range confusable {
		want = append(want, consumer.Summary{Episode: name, Frontier: 1, Requests: 1, Receipts: 1, Indeterminate: 1})
	}
	for i, name := range confusable {
		verbatimOutput(t, "close", "--store", "store", "--", name)
		verbatimOutput(t, "resolve", "--store", "store", "--", name, "0", "a", "done")
		want[i].Closed, want[i].Indeterminate = true, 0
		var got []consumer.Summary
		require.NoError(t, json.Unmarshal([]byte(output(t, "status --store store --json")), &got))
		require.Equal(t, want, got, name)
		shown := verbatimOutput(t, "status", "--store", "store", "--", name)
		require.True(t, strings.HasPrefix(shown, "episode "+name+": 1 of 1 "), shown)
	}
	for _, unknown := range []string{"e#", "e.", "?", "1"} {
		for _, command := range []string{"status", "close"} {
			refuses(t, 2, command+" --store store "+unknown, "no such episode")
		}
	}
}

func TestEveryRoleIsResolvedByItsOwnName(t *testing.T) {
	for roles := range slices.Chunk(confusable, 8) {
		s := newStore(t, roles...)
		s.play(s.Compliant("e", 1, 0), 0, 1, 2, 3, 4, 5, 6, 7)
		want, got := map[string]string{}, map[string]string{}
		for i, role := range roles {
			want[role] = []string{"done", "failed"}[i%2]
			verbatimOutput(t, "resolve", "--store", "store", "--", "e", "0", role, want[role])
		}
		for _, d := range statusOf(t, "e").Dispatches {
			got[d.Role] = d.State
		}
		require.Equal(t, want, got)
		_, shown, _ := strings.Cut(output(t, "status --store store e"), "WHY\n")
		for i, role := range roles {
			require.Contains(t, strings.Split(shown, "\n")[i], want[role]+" (worker)")
		}
	}
}

func TestEveryAudienceIsKeptAsItIsTyped(t *testing.T) {
	enter(t)
	writeRoot(t)
	for i, name := range []string{" Prod-EU.example/a#1,%s+$HOME ", strings.Repeat("n", 128)} {
		dir := fmt.Sprint("store", i)
		require.Equal(t, joined(name), verbatimOutput(t, "init", "--store", dir, "--root", "root.pub", "--audience", name))
		prints(t, "status --store "+dir, "audience "+name+", episodes: 0")
	}
}
