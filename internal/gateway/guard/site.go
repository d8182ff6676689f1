package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
)

// site is where a server runs: what its paths are resolved against, and the place in which its tools earn trust.
type site struct {
	policy.Places
	own ownFiles
	// process stands for the server's command, its working folder and its environment.
	process []byte
	// roots are the client's latest.
	roots []string
}

// here returns what a server that is started now resolves paths against.
func here(server []string) (places policy.Places) {
	working, _ := os.Getwd()          // Without one, a relative path leads nowhere.
	places.Home, _ = os.UserHomeDir() // The same goes for ~.
	places.Working = policy.Resolve(working)
	for _, argument := range server[min(1, len(server)):] {
		if _, value, assigned := strings.Cut(argument, "="); assigned && strings.HasPrefix(argument, "-") {
			argument = value
		}
		if paths := places.Root(argument); argument != "" && isFolder(paths[0]) {
			places.Arguments = append(places.Arguments, paths...)
		}
	}
	return places
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// serverDigest stands for a server's command.
func serverDigest(server []string) wire.Digest {
	working, _ := os.Getwd()
	return wire.Sum(fmt.Appendf(nil, "%q", absolute(server, working)))
}

// absolute replaces each argument that is plainly relative by where it leads.
func absolute(server []string, working string) []string {
	server = slices.Clone(server)
	for i, argument := range server {
		if first, _, _ := strings.Cut(argument, "/"); first == "." || first == ".." {
			server[i] = filepath.Join(working, argument)
		}
	}
	return server
}

// perLogin matches the variables of the environment that differ between logins, terminals and windows.
var perLogin = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|TMPDIR|TERM|TERMINFO|TERMCAP|TERM_\w+|COLORTERM|COLORFGBG|` +
	`LC_TERMINAL\w*|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|GPG_(TTY|AGENT_INFO)|KRB5CCNAME|MOTD_SHOWN|` +
	`XDG_(SESSION_\w+|RUNTIME_DIR|SEAT\w*|VTNR|ACTIVATION_TOKEN)|DBUS_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|WINDOWID|WINDOWPATH|` +
	`SESSION_MANAGER|DESKTOP_STARTUP_ID|GIO_LAUNCHED_\w+|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|MANAGERPID|MEMORY_PRESSURE_\w+|` +
	`SECURITYSESSIONID|LaunchInstanceID|XPC_\w+|__CF\w+|TMUX|TMUX_PANE|STY|WINDOW|SWAYSOCK|I3SOCK|WSL_INTEROP|FNM_MULTISHELL_PATH|` +
	`(GNOME_TERMINAL|KONSOLE|KITTY|ITERM|ALACRITTY|WEZTERM|GHOSTTY|ZELLIJ|WT|VSCODE|VTE)_\w+|\w+_(SESSION_ID|SESSION_KEY|SSE_PORT))=`)

// identify fixes the process' part of the place. An environment holds secrets, so the digest has a key.
func (s *site) identify(server wire.Digest, key []byte) {
	environment := slices.DeleteFunc(os.Environ(), perLogin.MatchString)
	slices.Sort(environment)
	mac := hmac.New(sha256.New, key)
	_, _ = fmt.Fprintf(mac, "%q %q %q", server, s.Working, environment) // Writing to a hash cannot fail.
	s.process = mac.Sum(nil)
}

// place includes every root that the client has ever given, since nothing tells when a server has stopped using one.
func (s *site) place() calls.Place {
	digest := sha256.Sum256(fmt.Appendf(nil, "%x %q %q", s.process, s.roots, s.Folders()))
	return calls.Place{Digest: fmt.Sprintf("%x", digest[:16]), Folders: s.Folders()}
}

func (s *site) noteRoots(uris []string, logger *log.Logger) {
	s.roots = nil
	for _, uri := range uris {
		s.roots = append(s.roots, s.Root(uri)...)
	}
	for _, root := range s.roots {
		if !slices.Contains(s.Roots, root) {
			s.Roots = append(s.Roots, root)
			s.own.warn(logger, root, "which is one of the client's roots")
		}
	}
}

// inquiry is a call that is to be judged, approved or tried, with what is known of it beside its message.
type inquiry struct {
	call policy.Call
	tool policy.Tool
	// unaccepted says why the tool is not on offer, if it is not.
	unaccepted *policy.Finding
	// logged is set for a call from the log, whose paths count as they were then.
	logged calls.Facts
}

// examine finds all that fires on a call.
func (s *site) examine(p *policy.Policy, q inquiry) (paths policy.Resolved, setting policy.Setting, findings []policy.Finding) {
	if q.call.Fault == nil {
		paths = s.Resolve(q.call)
		setting = s.setting(p, q, paths)
	}
	_, findings = p.Assess(q.call, setting)
	return paths, setting, findings
}

// setting makes the checks that hold under any policy, even in shadow.
func (s *site) setting(p *policy.Policy, q inquiry, paths policy.Resolved) policy.Setting {
	setting := policy.Setting{Paths: paths.Paths}
	if then, recorded := q.logged.Paths(); recorded {
		setting.Paths = then
	}
	for _, finding := range []*policy.Finding{s.own.touched(s.Places, q.call), q.unaccepted} {
		if finding != nil {
			setting.Findings = append(setting.Findings, *finding)
		}
	}
	if err := p.Mistyped(q.call, q.tool); err != nil {
		setting.Findings = append(setting.Findings, policy.Finding{Kind: policy.Veto, Rule: "argument types", Detail: err.Error()})
	}
	return setting
}
