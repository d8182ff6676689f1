package guard

import (
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

func TestTheFoldersAmongAServersArgumentsAreWherePathsAreRead(t *testing.T) {
	w := emptyWorld(t)
	program, first, home, assigned, named := w.mkdir("program"), w.mkdir("first"), w.mkdir("home/docs"), w.mkdir("assigned"), w.mkdir("work/a=b")
	w.link("work/link", "first")
	require.Equal(t, policy.Places{
		Working: w.path("work"), Home: w.path("home"),
		Arguments: []string{first, home, assigned, named, w.mkdir("work/-v"), w.path("work/link"), first},
	}, here([]string{program, first, "", "--empty=", "missing", w.write("file", ""), "~/docs", "--root=" + assigned, "a=b", "-v", "link"}))
	require.Empty(t, here(nil).Arguments)
}

func TestACommandIsKnownByWhereItsRelativeArgumentsLead(t *testing.T) {
	t.Chdir("/usr")
	command := []string{"./server", ".", "../srv", "..", "docs/a", ".hidden", "..more", "--root=."}
	require.Equal(t, wire.Sum([]byte(`["/usr/server" "/usr" "/srv" "/" "docs/a" ".hidden" "..more" "--root=."]`)), serverDigest(command))
	require.Equal(t, "./server", command[0])
}

// setEnvironment leaves the test with these variables alone.
func setEnvironment(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Each tool's trust is kept under its place's digest, so another digest would lose it.
func TestThePlacesDigestStaysTheSameBetweenReleases(t *testing.T) {
	setEnvironment(t, "A=1", "B=2")
	s := site{Places: policy.Places{Working: "/nowhere/work", Home: "/nowhere/home", Arguments: []string{"/nowhere/given"}}}
	s.identify("server", []byte("key"))
	s.noteRoots([]string{"file:///nowhere/a", "file:///nowhere/b"}, log.New(io.Discard, "", 0))
	require.Equal(t, calls.Place{
		Digest: "1559c4df7a8b3c2a2b62f3c5ef7e33e4", Folders: []string{"/nowhere/a", "/nowhere/b", "/nowhere/given", "/nowhere/work"},
	}, s.place())
}

func TestTrustStaysInItsEnvironmentWhichIsNotLogged(t *testing.T) {
	t.Setenv("DATABASE", "scratch")
	g := supervised(t, levels)
	g.earns("write", 1)
	t.Setenv("SSH_AUTH_SOCK", "/another/login")
	g.start().permitted("write", "{}")
	t.Setenv("DATABASE", "production")
	require.NotContains(t, string(g.find(g.start().waits("write", "{}")).payload), "production")
}

func TestTrustStaysWithTheClientsRoots(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	g.quietly(relay.NoteRoots{URIs: []string{"file://" + g.path("project")}})
	require.Equal(t, []string{g.path("project/a")}, g.find(g.waits("write", `{"path":"a"}`)).Files)
}

func TestThePlacesDigestIsKeyedWithTheIngressKey(t *testing.T) {
	g := supervised(t, levels)
	place := g.permitted("read", "{}").Facts.Place.Digest
	g.putKey("ingress", "new")
	require.NotEqual(t, place, g.restart().permitted("read", "{}").Facts.Place.Digest)
	private, err := g.key("ingress").PEM()
	require.NoError(t, err)
	s := site{Places: here(nil)}
	s.identify(serverDigest(g.options.Server), private)
	require.Equal(t, s.place().Digest, place, "its key is the private one, which the archive lacks")
}

func TestThePlaceFollowsTheEnvironmentButNotTheLogin(t *testing.T) {
	placeWith := func(variables ...string) string {
		setEnvironment(t, variables...)
		var s site
		s.identify("server", []byte("key"))
		return s.place().Digest
	}
	plain := placeWith("A=1", "B=2")
	require.Equal(t, plain, placeWith("B=2", "A=1"))
	for _, name := range strings.Fields(`_ PWD OLDPWD SHLVL COLUMNS LINES TMPDIR TERM TERMINFO TERMCAP TERM_PROGRAM COLORTERM COLORFGBG LC_TERMINAL
		SSH_AUTH_SOCK SSH_AGENT_PID SSH_CLIENT SSH_CONNECTION SSH_TTY GPG_TTY GPG_AGENT_INFO KRB5CCNAME MOTD_SHOWN XDG_SESSION_TYPE XDG_RUNTIME_DIR
		XDG_SEAT XDG_VTNR XDG_ACTIVATION_TOKEN DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY WINDOWID WINDOWPATH SESSION_MANAGER
		DESKTOP_STARTUP_ID GIO_LAUNCHED_DESKTOP_FILE INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID MEMORY_PRESSURE_WATCH SECURITYSESSIONID
		LaunchInstanceID XPC_FLAGS __CFBundleIdentifier TMUX TMUX_PANE STY WINDOW SWAYSOCK I3SOCK WSL_INTEROP FNM_MULTISHELL_PATH GNOME_TERMINAL_SCREEN
		KONSOLE_VERSION KITTY_PID ITERM_PROFILE ALACRITTY_LOG WEZTERM_PANE GHOSTTY_BIN_DIR ZELLIJ_PANE_ID WT_SESSION VSCODE_PID VTE_VERSION
		EDITOR_SESSION_ID EDITOR_SESSION_KEY EDITOR_SSE_PORT`) {
		require.Equal(t, plain, placeWith("A=1", "B=2", name+"=x"), name)
	}
	for _, variable := range strings.Fields(`A=2 PATH=x HOME=x TERMINAL=x MY_TERM=x term=x SSH_HOST=x XDG_CONFIG_HOME=x AWS_SESSION_TOKEN=x C=TERM=x`) {
		require.NotEqual(t, plain, placeWith("A=1", "B=2", variable), variable)
	}
}

func TestThePlaceFollowsTheLatestRootsAndAllEarlierOnes(t *testing.T) {
	placeAfter := func(lists ...[]string) string {
		var s site
		for _, roots := range lists {
			s.noteRoots(roots, log.New(io.Discard, "", 0))
		}
		return s.place().Digest
	}
	one, two, both := []string{"file:///nowhere/one"}, []string{"file:///nowhere/two"}, []string{"file:///nowhere/one", "file:///nowhere/two"}
	require.Equal(t, placeAfter(one), placeAfter(one, one))
	require.Equal(t, placeAfter(two, one), placeAfter(both, one))
	distinct := map[string]bool{}
	for _, place := range []string{placeAfter(), placeAfter(one), placeAfter(two), placeAfter(both), placeAfter(one, two), placeAfter(two, one)} {
		distinct[place] = true
	}
	require.Len(t, distinct, 6)
}

func TestTrustStaysInItsWorkingFolder(t *testing.T) {
	w := newWorld(t, levels)
	w.options.Server = []string{"server", w.mkdir("served")}
	w.start().earns("write", 1)
	t.Chdir(w.mkdir("other"))
	w.start().waits("write", `{"n":1}`)
	t.Chdir(w.path("work"))
	w.start().permitted("write", `{"n":2}`)
}

func TestTrustDoesNotPassToAnotherVersionOfTheServer(t *testing.T) {
	w := newWorld(t, levels)
	w.options.Server = []string{"server@1"}
	w.start().earns("write", 1)
	w.options.Server = []string{"server@2"}
	g := w.start()
	g.quietly(relay.NoteTools{Tools: g.tools})
	g.apply(levels)
	g.waits("write", "{}")
}

func TestThePlaceTellsEnvironmentsApartThatAreNearlyTheSame(t *testing.T) {
	seen := map[string][]string{}
	for _, variables := range [][]string{
		{}, {"A="}, {"A=x"}, {"a=x"}, {"A=X"}, {"A=x "}, {"A=x=1"}, {"A=x=2"}, {"A=x B=y"}, {"A=x", "B=y"}, {"A=y", "B=x"}, {"A=x\nTERM=1"}, {"A=x\nTERM=2"},
		{"_A=x"}, {"PWD_FILE=x"}, {"DISPLAY_NAME=x"}, {"A_SESSION_ID_FILE=x"}, {"SSH_ASKPASS=x"}, {"GPG_KEY=x"}, {"LD_PRELOAD=x"}, {"LC_ALL=x"}, {"USER=x"},
	} {
		setEnvironment(t, variables...)
		var s site
		s.identify("server", []byte("key"))
		require.NotContains(t, seen, s.place().Digest, "%q", variables)
		seen[s.place().Digest] = variables
	}
}

func TestTheRulesReadAPathUnderEveryRootThatWasEverGiven(t *testing.T) {
	g := unsupervised(t, levels+rule("veto", `paths.exists(p, p == "/nowhere/" + args.root + "/a")`))
	for _, roots := range [][]string{{"file:///nowhere/1", "file:///nowhere/2", "file:///nowhere/3"}, {"file:///nowhere/1", "file:///nowhere/4"}, nil} {
		g.quietly(relay.NoteRoots{URIs: roots})
	}
	for _, root := range []string{"1", "2", "3", "4"} {
		require.Contains(t, g.refuses("read", `{"path":"a","root":"`+root+`"}`), "my-veto", root)
	}
	g.permitted("read", `{"path":"a","root":"5"}`)
}

// oddNames holds names of folders that a careless reader would cut, trim, expand or confuse.
var oddNames = []string{"a", "a.b", ".c", "a b", " a ", "a,b", "a#b", "a=b", "a:b", "a+b", "a%41", "a?b", "[a]*", "$HOME", "-a", `a"'\`, "語"}

func TestEachFolderAmongTheArgumentsCountsUnderItsWholeName(t *testing.T) {
	w := emptyWorld(t)
	for _, prefix := range []string{"", "-r=", "--root="} {
		command, folders := []string{"server", "--"}, []string(nil)
		for _, name := range oddNames {
			folders = append(folders, w.mkdir("given/"+name))
			command = append(command, prefix+w.path("given/"+name))
		}
		require.Equal(t, folders, here(command).Arguments)
	}
}

func TestEachOfManyRootsIsAFolderOfThePlace(t *testing.T) {
	var s site
	var uris, folders []string
	for _, name := range oddNames {
		for _, format := range []string{"/nowhere/%s/x", "/nowhere/%s/x/below", "/nowhere/%s/X", "/nowhere/%s/xx"} {
			folders = append(folders, fmt.Sprintf(format, name))
			uris = append(uris, (&url.URL{Scheme: "file", Path: folders[len(folders)-1]}).String())
		}
	}
	s.noteRoots(uris, log.New(io.Discard, "", 0))
	given := s.place()
	s.noteRoots(nil, log.New(io.Discard, "", 0))
	require.Subset(t, s.place().Folders, folders)
	require.NotEqual(t, given.Digest, s.place().Digest)
}

func TestThePlaceFollowsWhatSteersAServer(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for _, name := range strings.Fields(`AWS_PROFILE AWS_REGION KUBECONFIG DOCKER_HOST GITHUB_TOKEN API_KEY CLIENT_ID CLIENT_SECRET DB_PORT
		PGHOST PGPASSWORD DATABASE_URL HTTPS_PROXY no_proxy NODE_OPTIONS NODE_ENV npm_config_registry PYTHONPATH VIRTUAL_ENV CONDA_PREFIX GIT_DIR
		GIT_SSH_COMMAND GNUPGHOME XDG_DATA_HOME XDG_STATE_HOME LANG TZ SHELL LOGNAME HOSTNAME EDITOR TMP CI MCP_MODE TAC_MODE SESSION TENANT_SESSION`) {
		var places [2]site
		for i := range places {
			setEnvironment(t, fmt.Sprint(name, "=", long, i))
			places[i].identify("server", []byte("key"))
		}
		require.NotEqual(t, places[0].place(), places[1].place(), name)
	}
}
