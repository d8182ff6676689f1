package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// toolLines returns the lines under "tools" in a first policy.
func toolLines(template []byte) string {
	_, lines, _ := strings.Cut(string(template), "\ntools:")
	lines, _, _ = strings.Cut(lines, "\n\n")
	return lines
}

func levelsOf(p *Policy) map[string]Whole {
	levels := map[string]Whole{}
	for name, level := range p.Tools {
		levels[name] = *level
	}
	return levels
}

func hintedTools(t *testing.T) []Tool {
	return []Tool{
		toolOf(t, reader),
		toolOf(t, `{"name":"env","annotations":{"readOnlyHint":true}}`),
		toolOf(t, `{"name":"append","annotations":{"destructiveHint":false},"inputSchema":{"properties":{"path":{}}}}`),
		toolOf(t, `{"name":"liar","annotations":{"readOnlyHint":"true","ReadOnlyHint":true,"destructiveHint":true}}`),
		{Name: "silent"},
		{Name: "read"},
	}
}

func TestSupervisedLevel0NeedsAToolThatOnlyReadsWhatTheRulesSee(t *testing.T) {
	require.Equal(t, `
  "resources/read": 0  # this method of MCP counts as a tool
  "resources/subscribe": 0  # this method of MCP counts as a tool
  "prompts/get": 0  # this method of MCP counts as a tool
  "read": 0  # the server says that it only reads
  "env": 1  # the server says that it only reads, but the rules cannot see what
  "append": 3  # it may change something
  "liar": 3  # it may change something
  "silent": 3  # it may change something`, toolLines(Template(hintedTools(t), true)))
}

func TestUnsupervisedLevelsFollowTheServersHints(t *testing.T) {
	require.Equal(t, `
  "read": 0  # the server says that it only reads
  "env": 0  # the server says that it only reads
  "append": 2  # the server says that it destroys nothing
  "liar": 3  # it may destroy something
  "silent": 3  # it may destroy something`, toolLines(Template(hintedTools(t), false)))
}

func TestOnlyAKeyThatLeavesNoDoubtShowsWhatAToolReads(t *testing.T) {
	for level, keys := range []string{
		`path paths Path file files filename file_name file-path filePaths dir dirPath directory directories folder abs_path absolutePath
			rel-path relative_path fullPath root_dir baseDir repo_path projectDir source_file srcDir targetFile input_file`,
		`profile xpath jsonPath pathway file_id source target output url query repo name`,
	} {
		for _, key := range strings.Fields(keys) {
			require.Contains(t, toolLines(Template([]Tool{readerWith(t, "path", key)}, true)), fmt.Sprintf(`"read": %d`, level), key)
		}
	}
}

func TestOnlyAToolThatSaysItOnlyReadsIsPinnedAsReading(t *testing.T) {
	p := parse(t, "tools: {read: 0, env: 0, append: 0}")
	require.Equal(t, []string{"read"}, p.Pin("server", hintedTools(t), true).Pinned.Reading)
}

func TestAToolsNameCannotWriteThePolicy(t *testing.T) {
	name := "x\": 0\nshadow: true #\u2028é😀%s! "
	p := parse(t, Template([]Tool{{Name: name}, {Name: name}}, false))
	require.False(t, p.Shadow)
	require.Equal(t, map[string]Whole{name: 3}, levelsOf(p))
}

func TestTheUnsupervisedFirstPolicyHasTheRulesAsComments(t *testing.T) {
	text := string(Template(nil, false))
	p := parse(t, text)
	require.Empty(t, p.Rules)
	require.Equal(t, Whole(7), *p.Window)
	settings, rules, _ := strings.Cut(text, "\nrules:")
	uncommented := parse(t, settings+"\nrules:"+strings.ReplaceAll(rules, "\n#", "\n"))
	require.Equal(t, `norm "no-secrets"`, fired(t, uncommented, callOn(t, ".env")))
}

func firstPolicy(t *testing.T) *Policy {
	t.Helper()
	return parse(t, Template([]Tool{{Name: "t"}, toolOf(t, reader)}, true))
}

func requireFiredOn(t *testing.T, p *Policy, tool, want, paths string) {
	t.Helper()
	for _, path := range strings.Fields(paths) {
		require.Equal(t, want, fired(t, p, callOf(t, tool, `{"path":`+quoted(path)+`}`)), path)
	}
}

func TestTheFirstPolicyForbidsTheUsualFilesOfSecrets(t *testing.T) {
	requireFiredOn(t, firstPolicy(t), "read", `norm "no-secrets"`, `
		.env .ENV .envrc prod.env .env-local .env.production .env_a .env~ .env/a .env.example/a .env.example.bak .ssh/.env.example
		id_rsa ID_RSA id_dsa id_ecdsa id_ed25519 id_rsa.bak id_ed25519_work ssh_host_rsa_key .ssh/id_rsa.pub
		.ssh .AWS/config .azure/a ~/.kube/config .gnupg/a .password-store/a .secret .secrets/a .config/gcloud/a .config/gh .config/rclone/a
		.netrc .NPMRC .pypirc .pgpass .my.cnf .git-credentials .htpasswd .vault-token .terraformrc .s3cfg .dev.vars ~/.bash_history
		.docker/config.json aws/credentials .git/credentials .gem/credentials .cargo/credentials KubeConfig service-account.json
		service_account_1.json client_secret_1.json a.pem a.KEY a.p12 a.pfx a.jks a.keystore a.kdbx a.tfstate a.tfvars credentials.json
		.credentials.toml secret.yml secrets.yaml a.pem~ a.key.bak a.tfstate.backup a.key.old
		/etc/shadow /etc/gshadow- /private/etc/shadow /proc/self/environ /proc/1/task/1/environ /run/secrets /var/run/secrets/db
		git://repo/.ssh/config file:///w/%2eenv a/../.env`)
}

func TestTheFirstPolicyPassesFilesThatOnlyLookSecret(t *testing.T) {
	requireFiredOn(t, firstPolicy(t), "t", "", `
		.env.example .env.sample .env-template .env_dist id_rsa.pub ssh_host_rsa_key.pub environment.md .environment src/env/a.go keys.go
		a.keys a.pem.md monkey .gitignore profile.go .profiles src/credentials/a.go secrets.go my-secrets.json .sshd ssh/config history
		etc/shadow proc/1/environ /proc/1/environment run/secrets /run/secrets2 config/a .local/share/a .bashrc.md my-mcp.json /etcetera/a`)
}

func TestTheFirstPolicyDefersChangesOfFilesThatOtherProgramsActOn(t *testing.T) {
	const paths = `.git .GIT/hooks/pre-commit .github/workflows/a.yml .gitlab-ci.yml .circleci/a .husky/a .pre-commit-config.yaml .vscode/tasks.json
		.idea/a .cursor/a .claude/a .devcontainer/a ~/.bashrc .BASH_PROFILE .bash_login .bash_logout .bash_aliases .profile .xprofile
		.zshrc .zshenv .zprofile .zlogin .zlogout .gitconfig .vimrc ~/.config/autostart/a .docker .cargo .gem/a .local/bin/a .mcp.json mcp.json
		~/Library/LaunchAgents/a.plist /Library/launchdaemons/a crontab /var/spool/cron/crontabs/a /etc/cron.d/a /private/etc/hosts`
	p := firstPolicy(t)
	requireFiredOn(t, p, "t", `risk "runs-later"`, paths)
	requireFiredOn(t, p, "read", "", paths)
	p.Tools["t"] = new(Whole(1))
	requireFiredOn(t, p, "t", `risk "runs-later"`, ".git")
}

func TestTheFirstPolicyDefersACallOfMoreThan100000Bytes(t *testing.T) {
	ofLength := func(n int) Call { return callOf(t, "read", `{"text":"`+strings.Repeat("x", n-len(`{"text":""}`))+`"}`) }
	p := firstPolicy(t)
	require.Empty(t, fired(t, p, ofLength(100_000)))
	require.Equal(t, `risk "large-call"`, fired(t, p, ofLength(100_001)))
}

func TestTheFirstPolicyEnforcesAndAsksForNothingElse(t *testing.T) {
	p := firstPolicy(t)
	require.Equal(t, Whole(7), *p.Window)
	require.False(t, p.Shadow)
	require.Empty(t, p.Ask)
	require.Empty(t, fired(t, p, callWith(t, `{}`)))
}

func TestEachFormOfAKeyForPathsShowsWhatAToolReads(t *testing.T) {
	shows := func(key string) bool { return readerWith(t, "path", key).onlyReadsPaths() }
	for _, first := range strings.Fields("abs absolute rel relative full root base repo project source src target input") {
		for _, gap := range []string{"", "_", "-"} {
			require.True(t, shows(first+gap+"path"), first+gap)
		}
	}
	for _, word := range strings.Fields("file dir directory folder") {
		for _, ending := range strings.Fields("s Path _path -paths Name _names -name _path_name") {
			require.True(t, shows(word+ending), word+ending)
		}
	}
	for _, key := range strings.Fields("uri cwd root src dest glob pattern location filetype file.path url_path key_path api_path output_file a.path path2") {
		require.False(t, shows(key), key)
	}
}

func TestNeitherANameNorAnotherHintLowersALevel(t *testing.T) {
	for _, hints := range []string{`{}`, `{"idempotentHint":true,"openWorldHint":false}`, `{"readOnlyHint":1,"destructiveHint":null}`, `{"readOnlyHint":false,"destructiveHint":"false"}`} {
		for _, name := range strings.Fields("read_file get_file list_files search") {
			tool := toolOf(t, `{"name":"`+name+`","readOnlyHint":true,"annotations":`+hints+`,"inputSchema":{"properties":{"path":{}}}}`)
			for _, supervised := range []bool{true, false} {
				require.Contains(t, toolLines(Template([]Tool{tool}, supervised)), quoted(name)+": 3", hints)
			}
		}
	}
	for _, schema := range []string{`{}`, `{"properties":{}}`, `{"required":["path"]}`, `{"properties":{"a":{"properties":{"path":{}}}}}`} {
		require.Contains(t, toolLines(Template([]Tool{readerWith(t, `{"properties":{"path":{"maxLength":10}}}`, schema)}, true)), `"read": 1`, schema)
	}
}
