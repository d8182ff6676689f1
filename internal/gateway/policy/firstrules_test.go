package policy

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// listing is a group of names that a rule of the first policy lists, with the forms in which it does and does not match
// them. In a form, * stands for the name.
type listing struct{ names, matched, passed string }

// requireListed requires that a rule matches each name in just its forms, in either case, and only with its dots.
func requireListed(t *testing.T, rule string, listings []listing) {
	t.Helper()
	p, call := firstPolicy(t), callWith(t, `{}`)
	fires := func(path string) bool {
		_, findings := p.Assess(call, Setting{Paths: []string{path}})
		return strings.Contains(Summarize(findings), rule)
	}
	for _, l := range listings {
		for _, name := range strings.Fields(l.names) {
			for _, form := range strings.Fields(l.matched) {
				path := strings.Replace(form, "*", name, 1)
				require.True(t, fires(path), path)
				require.True(t, fires(strings.ToUpper(path)) || !strings.HasPrefix(path, "/w/"), "%s in upper case", path)
			}
			for _, form := range strings.Fields(l.passed) {
				path := strings.Replace(form, "*", name, 1)
				require.False(t, fires(path), path)
			}
			if dot := strings.LastIndex(name, "."); dot >= 0 && l.matched != "" {
				path := "/w/" + name[:dot] + "x" + name[dot+1:]
				require.False(t, fires(path), path)
			}
		}
	}
}

const (
	asFile, notAsFile     = "/* /w/*", "/w/x* /w/*x /w/*/a"
	asFolder, notAsFolder = "/* /w/* /w/*/a /w/*/a/b.pub /w/a/b/c/d/*/a/b/c/d/e.md", "/w/x* /w/*x /w/*x/a"
)

func TestNoSecretsMatchesEachNameInJustItsForms(t *testing.T) {
	requireListed(t, "no-secrets", []listing{
		{".envrc", asFolder, notAsFolder},
		{".env", asFolder + " /w/a.b* /w/*-a /w/*.a.b /w/*_a/b /w/*~ /w/*.test /w/*.dev /w/*.local /w/*.defaults", "/w/*x /w/a*.b"},
		{"example sample template dist", "/w/.env.*/a /w/.env.*x /w/.env.x* /w/.env.*.local /w/*.env /w/.env.a.* /w/.env~* /w/.env/x.env.*", ""},
		{".env.example .env-sample .env_template .env.dist .ENV.EXAMPLE", "", "/* /w/*"},
		{"id_rsa id_dsa id_ecdsa id_ed25519", asFile + " /w/*_sk /w/*.pub.bak /w/*pub /w/a.pub/*", "/w/x* /w/*/a /w/*.pub /w/*_sk.pub"},
		{"ssh_host_rsa_key ssh_host_ed25519_key ssh_host_a_b_key", asFile, notAsFile + " /w/*.pub"},
		{".ssh .aws .azure .kube .gnupg .password-store .secret .secrets .config/gcloud .config/gh .config/rclone", asFolder, notAsFolder},
		{`.netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .vault-token .terraformrc .s3cfg .dev.vars
			.bash_history .zsh_history .python_history .r_history`, asFile, notAsFile},
		{`.docker/config.json aws/credentials git/credentials gem/credentials cargo/credentials .git/credentials .gem/credentials
			.cargo/credentials kubeconfig service-account.json service_account.json service-account-a.b.json client_secret.json
			client_secret_1.json`, asFile, notAsFile},
		{".pem .key .p12 .pfx .jks .keystore .kdbx .tfstate .tfvars", "/w/* /w/a* /w/a.pub* /w/a*~ /w/a*.bak /w/a*.backup /w/a*.old", "/w/a*x /w/a*/b /w/a*.md /w/a*xbak"},
		{"credentials secret secrets .credentials", "/w/*.json /w/*.toml /w/*.yml /w/*.yaml /w/*.json~ /w/*.toml.bak /w/*.yml.old", "/w/x*.json /w/*xjson /w/*.json/a /w/*.md"},
		{"/etc/shadow /etc/gshadow /private/etc/shadow /private/etc/gshadow", "* *- *.bak", "/w*"},
		{"/proc/1/environ /proc/self/environ /proc/1/task/2/environ", "*", "/w* *x */a"},
		{"/run/secrets /var/run/secrets", "* */a */a/b", "/w* *x"},
	})
}

func TestRunsLaterMatchesEachNameInJustItsForms(t *testing.T) {
	requireListed(t, "runs-later", []listing{
		{".git .github .gitlab-ci.yml .circleci .husky .pre-commit-config.yaml .vscode .idea .cursor .claude .devcontainer", asFolder, notAsFolder},
		{`.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .xprofile .zshrc .zshenv .zprofile .zlogin .zlogout
			.gitconfig .vimrc`, asFile, notAsFile},
		{".config .docker .cargo .gem .local/bin .mcp.json mcp.json LaunchAgents LaunchDaemons crontab crontabs", asFolder, notAsFolder},
		{"/etc /private/etc", "*/a */a/b", "/w*/a *x/a"},
	})
}

func TestTheFirstRulesHoldInAnyFolderAtAnyLevelAndBesideOtherPaths(t *testing.T) {
	p := firstPolicy(t)
	for i, folder := range strings.Fields("/ /tmp /var/tmp /usr/share /w/node_modules/a /w/vendor /w/test /w/testdata /w/docs /w/examples /w/.venv /w/é") {
		level := Whole(i % 4)
		p.Tools["t"] = &level
		want := `norm "no-secrets", risk "runs-later"`
		if level == 0 {
			want = `norm "no-secrets"`
		}
		for _, paths := range among(quoted(filepath.Join(folder, ".git/credentials")), `"/a/.env.example"`, `"/z/id_rsa.pub"`) {
			require.Equal(t, want, fired(t, p, callWith(t, `{"paths":[`+strings.Join(paths, ",")+`]}`)), paths)
		}
	}
	for _, method := range Readers() {
		require.Equal(t, `norm "no-secrets"`, fired(t, p, request(t, method, `{"uri":"file:///w/.env"}`)), method)
	}
}

// A store keeps the rules that it began with, and a later store inherits them beside any that differ. So a change to the
// first rules needs an entry in the changelog.
func TestTheFirstRulesAreThoseInOldStores(t *testing.T) {
	require.Equal(t, "ac89e9ab1c0204c45eccdcf7bb976b41", fmt.Sprintf("%.16x", sha256.Sum256(parse(t, firstRules).Text)))
}
