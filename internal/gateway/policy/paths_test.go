package policy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func callWith(t *testing.T, arguments string) Call {
	t.Helper()
	call := ParseCall(fmt.Appendf(nil, `{"method":"tools/call","params":{"name":"t","arguments":%s}}`, arguments))
	if call.Fault != nil {
		t.Fatalf("%.100s: %v", arguments, call.Fault)
	}
	return call
}

func callOn(t *testing.T, path string) Call {
	text, _ := json.Marshal(map[string]string{"path": path})
	return callWith(t, string(text))
}

// tree makes files, folders that end in a slash, and links as "name -> target".
func tree(t *testing.T, entries ...string) string {
	dir := Resolve(t.TempDir())
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		err := os.MkdirAll(filepath.Dir(dir+"/"+name), 0o700)
		if err == nil && isLink {
			err = os.Symlink(target, dir+"/"+name)
		} else if err == nil && !strings.HasSuffix(name, "/") {
			err = os.WriteFile(dir+"/"+name, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPathsHasEveryReading(t *testing.T) {
	dir := tree(t, "w/dotfiles/aws/", "w/.aws -> dotfiles/aws", "w/innocent -> .aws/config", "w/out -> ../other/deep", "other/deep/",
		"cwd/private/", "w/caf\u00e9 -> .env")
	places := Places{Arguments: []string{dir + "/w"}, Roots: []string{dir + "/r1", dir + "/r2"}, Working: dir + "/cwd", Home: dir + "/home"}
	for written, readings := range map[string]string{
		"file:a?/../.env":           "DIR/w/.env",
		"file:a#/../.env":           "DIR/w/.env",
		"file://DIR/w/%2eenv":       "DIR/w/.env DIR/w/file:DIR/w/%2eenv",
		"file://DIR/w/a?/../.env":   "DIR/w/a DIR/w/.env",
		" fi\tle:///w\\x\\..\\.env": "/w/.env",
		"FILE:.env":                 "/.env DIR/w/.env",
		"file://.env":               "DIR/w/.env",
		"file:///%zz/%2e%2e/%2eenv": "/.env",
		".aws/credentials":          "DIR/w/.aws/credentials DIR/w/dotfiles/aws/credentials",
		"innocent":                  "DIR/w/innocent DIR/w/.aws/config DIR/w/dotfiles/aws/config",
		"out/../x":                  "DIR/w/x DIR/other/x",
		"workspace:///w/.env":       "/w/.env",
		"ne\u0301e":                 "DIR/w/n\u00e9e",
		"a":                         "DIR/w/a DIR/r1/a DIR/r2/a",
		"private/x":                 "DIR/cwd/private/x",
		"~/x":                       "DIR/home/x",
		"~/../x":                    "DIR/x DIR/w/x",
		".env\x00.txt":              "DIR/w/.env",
		".env ":                     "DIR/w/.env",
		"cafe\u0301":                "DIR/w/.env",
	} {
		paths := places.Resolve(callOn(t, strings.ReplaceAll(written, "DIR", dir))).Paths
		for _, want := range strings.Fields(strings.ReplaceAll(readings, "DIR", dir)) {
			if !slices.Contains(paths, want) {
				t.Errorf("%q is not read as %s, only as %q", written, want, paths)
			}
		}
	}
}

func TestARelativePathIsReadUnderALinkedRootAndTheCallsOwnFolder(t *testing.T) {
	dir := tree(t, "disk/project/settings -> .env", "work -> disk/project")
	places := Places{Arguments: Places{}.Root(dir + "/work")}
	for arguments, want := range map[string]string{
		`{"path":"../work/settings"}`: "/disk/project/.env", `{"directory":"keys","name":"id"}`: "/work/keys/id", `{"cwd":"a","file":"b"}`: "/work/a/b",
	} {
		if files := places.Resolve(callWith(t, arguments)).Paths; !slices.Contains(files, dir+want) {
			t.Errorf("%s is read as %q", arguments, files)
		}
	}
}

func TestAPathIsReadInEitherCaseWhereTheSystemIgnoresCase(t *testing.T) {
	dir := tree(t, "Private/Notes")
	ignoringCase := disk{respell: func(path string) (found string) {
		for name := range strings.SplitSeq(path[1:], "/") {
			entries, _ := os.ReadDir(found + "/")
			if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); at >= 0 {
				name = entries[at].Name()
			}
			found += "/" + name
		}
		return found
	}}
	places := Places{Arguments: []string{dir}, disk: ignoringCase}
	for written, want := range map[string]string{"pRIVATE/NOTES": "/Private/Notes", "private/.ENV": "/Private/.env", "Private/Notes": "/Private/notes"} {
		if paths := places.Resolve(callOn(t, written)).Paths; !slices.Contains(paths, dir+want) || !slices.Contains(paths, dir+"/"+written) {
			t.Errorf("%s is read as %q", written, paths)
		}
	}
}

func fired(t *testing.T, p *Policy, call Call) string {
	t.Helper()
	places := Places{Arguments: []string{"/srv/work"}, Working: "/srv/elsewhere", Home: "/home/user"}
	_, findings := p.Assess(call, Setting{Paths: places.Resolve(call).Paths})
	return Summarize(findings)
}

func parse(t *testing.T, text []byte) *Policy {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return p
}

func TestAnAllowListPassesOnlyWhatItHasSeen(t *testing.T) {
	p := parse(t, []byte(`rules: [{name: docs, kind: norm, when: '!paths.all(p, p.startsWith("/srv/work/docs/"))'}]`))
	for arguments, passes := range map[string]bool{
		`{"path":"docs/a"}`: true, `{"path":"/srv/work/docs/a","content":"/etc/x","encoding":"utf8"}`: true, `{"where":"docs/a"}`: true,
		`{"files":[{"path":"docs/a","text":".env"}]}`: true, `{"files":{"docs/a.txt":1}}`: true,

		`{}`: false, `{"id":7}`: false, `{"content":"/srv/other"}`: false, `{"file_name":"a"}`: false, `{"where":"a"}`: false,
		`{"path":"docs/a","output":"b"}`: false, `{"path":"docs/a","to":"../b"}`: false, `{"path":"docs/a","to":"x://../../b"}`: false,
		`{"from":"docs/a","to":"b"}`: false, `{"files":{"docs/a.txt":1,"b.txt":1}}`: false, `{"path":"file:///srv/work/docs/a"}`: false,
		`{"to":"/srv/work/docs/a","rows":[` + strings.Repeat(`"x",`, 10_001) + `"x"]}`: false,
	} {
		if got := fired(t, p, callWith(t, arguments)); (got == "") != passes {
			t.Errorf("on %.100s, the rules that fire are %q", arguments, got)
		}
	}
	for uris, passes := range map[string]bool{`"file:///srv/work/docs/a"`: true, `"file:///srv/work/docs/a","file:///etc/x"`: false} {
		call := ParseCall([]byte(`{"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":[` + uris + `]}}}`))
		byURI := parse(t, []byte(`rules: [{name: r, kind: veto, when: 'args.uri.contains("etc")'}]`))
		if call.Tool != ResourceSubscribe || (fired(t, p, call) == "") != passes || (fired(t, byURI, call) == "") != passes {
			t.Errorf("on %s, the rules that fire are %q and %q", uris, fired(t, p, call), fired(t, byURI, call))
		}
	}
}

func TestTheFirstPolicyKnowsTheUsualFiles(t *testing.T) {
	p := parse(t, Template([]Tool{{Name: "t"}}, true))
	for want, paths := range map[string]string{
		`norm "no-secrets"`: `.env .ENV .envrc prod.env .env-local .env.production .git-credentials .pgpass .pypirc .netrc .npmrc ~/.kube/config
			id_rsa id_ed25519 .ssh/.env.example server.pem terraform.tfstate credentials.json ~/.bash_history /proc/self/environ
			.env~ id_rsa.bak id_ed25519_work terraform.tfstate.backup prod.tfvars .dev.vars /run/secrets/db git://repo/.ssh/config`,
		`risk "runs-later"`: `.git/hooks/pre-commit .github/workflows/a.yml ~/.bashrc ~/.zshenv ~/.profile ~/.gitconfig .vscode/tasks.json
			.mcp.json ~/.config/autostart/a.desktop ~/Library/LaunchAgents/a.plist /etc/cron.d/a .docker .cargo`,
		"": `.env.example .env.sample id_rsa.pub environment.md src/env/a.go keys.go .gitignore profile.go src/credentials/a.go`,
	} {
		for _, path := range strings.Fields(paths) {
			if got := fired(t, p, callOn(t, path)); got != want {
				t.Errorf("on %s, the rules that fire are %q, not %q", path, got, want)
			}
		}
	}
}

func TestACallHasOneShapeInAnySpelling(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"n":100}`, `{"n":1.00e2}`, true}, {`{"n":0}`, `{"n":-0.0}`, true}, {`{"n":0.1}`, `{"n":0.10000000000000000001}`, true},
		{`{"n":9007199254740993}`, `{"n":9.007199254740993e15}`, true}, {`{"path":"a"}`, `{"path":"/b"}`, true},
		{`{"x":"a","y":"b"}`, `{"y":"./b","x":"a"}`, true},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false}, {`{"n":1}`, `{"n":"1"}`, false}, {`{"text":"a"}`, `{"text":"./a"}`, false},
	} {
		a, b := callWith(t, c.a), callWith(t, c.b)
		sameKeys := slices.EqualFunc(a.Paths, b.Paths, func(a, b Text) bool { return a.Key == b.Key })
		if (a.Shape == b.Shape && sameKeys) != c.same || a.Exact == b.Exact {
			t.Errorf("%s and %s: %+v and %+v", c.a, c.b, a, b)
		}
	}
}
