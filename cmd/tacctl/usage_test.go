package main

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write testdata/help.golden anew")

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, below := range cmd.Commands() {
		all = append(all, allCommands(below)...)
	}
	return all
}

// The help is the reference for every flag and its default.
func TestHelpIsAsRecorded(t *testing.T) {
	var help strings.Builder
	for _, cmd := range allCommands(newRoot()) {
		command := "help" + strings.TrimPrefix(cmd.CommandPath(), "tacctl")
		help.WriteString("$ tacctl " + command + "\n" + output(t, command) + "\n")
	}
	if *update {
		require.NoError(t, os.WriteFile("testdata/help.golden", []byte(help.String()), 0o600))
	}
	require.Equal(t, read(t, "testdata/help.golden"), help.String(), "if the change is meant, run: go test ./cmd/tacctl -run TestHelp -update")
}

func TestHelpHasExamplesThatAreWellFormed(t *testing.T) {
	for _, cmd := range allCommands(newRoot())[1:] {
		require.NotEmpty(t, cmd.Short, cmd.CommandPath())
		require.Contains(t, cmd.Example, cmd.CommandPath())
		for example := range strings.Lines(cmd.Example) {
			command, _, _ := strings.Cut(example, " > ")
			found, args, err := newRoot().Find(strings.Fields(command)[1:])
			require.NoError(t, err, example)
			require.NoError(t, found.ParseFlags(args), example)
			require.NoError(t, found.ValidateArgs(found.Flags().Args()), example)
			require.NoError(t, found.ValidateRequiredFlags(), example)
		}
	}
}

func misused(t *testing.T, messages map[string]string) {
	t.Helper()
	enter(t)
	for command, message := range messages {
		require.Equal(t, outcome{status: 2, stderr: "tacctl: " + message + "\n"}, invoke(t, command), command)
	}
}

func TestUsageNamesWhatIsUnknownOrEmpty(t *testing.T) {
	misused(t, map[string]string{
		"frobnicate":                                 `unknown command "frobnicate" for "tacctl"`,
		"status --store s --jsno":                    "unknown flag: --jsno",
		"policy":                                     "say what to do: check, test, apply or show",
		"audit --root r --checkpoint '' a":           "--checkpoint is given an empty value",
		"audit --root r --consumer '' a":             "--consumer is given an empty value",
		"trust reset --store ''":                     "--store is given an empty value",
		"restore --store s --archive a --archive ''": "--archive is given an empty value",
	})
}

func TestUsageNamesTheFlagsThatAreRequired(t *testing.T) {
	messages := map[string]string{}
	for command, missing := range map[string]string{
		"audit a": `"root"`, "backup": `"out", "store"`, "check": `"store"`, "checkpoint": `"store"`, "close e": `"store"`,
		"export": `"out", "store"`, "init": `"root", "store"`, "keygen": `"out"`, "migrate": `"database", "store"`,
		"observe": `"key", "policy"`, "prune": `"store", "to"`, "release": `"store"`, "resolve e 0 a done": `"store"`, "restore": `"store"`,
		"serve": `"store"`, "sign plan p": `"key"`, "status": `"store"`, "submit m": `"store"`,
	} {
		messages[command] = "required flag(s) " + missing + " not set"
	}
	misused(t, messages)
}

func TestUsageNamesTheFlagsThatGoTogether(t *testing.T) {
	const tls, observer = "if any flags in the group [tls-cert tls-key] are set they must all be set; missing ",
		"if any flags in the group [observer observer-key] are set they must all be set; missing "
	misused(t, map[string]string{
		"serve --store s --tls-key k":             tls + "[tls-cert]",
		"observe --key k --policy p --tls-cert c": tls + "[tls-key]",
		"mcp --observer u":                        observer + "[observer-key]",
		"mcp --observer-key k":                    observer + "[observer]",
	})
}

func TestUsageCountsTheArguments(t *testing.T) {
	messages := map[string]string{
		"approver add a": "accepts 2 arg(s), received 1", "sign plan": "accepts 2 arg(s), received 1", "resolve e 0 a": "accepts 4 arg(s), received 3",
		"status a b": "accepts at most 1 arg(s), received 2", "trust reset a b": "accepts at most 1 arg(s), received 2",
	}
	for _, command := range []string{"approve", "approver revoke", "audit", "close", "deny", "submit"} {
		messages[command+" a b"] = "accepts 1 arg(s), received 2"
	}
	for _, command := range []string{
		"approver", "backup", "check", "checkpoint", "export", "init", "keygen", "log", "migrate", "observe", "policy", "policy show",
		"prune", "release", "restore", "serve", "trust",
	} {
		messages[command+" extra"] = `unknown command "extra" for "tacctl ` + command + `"`
	}
	for _, command := range []string{"check draft.yaml", "test draft.yaml -- server", "apply draft.yaml other"} {
		messages["policy "+command] = `"draft.yaml" is not understood: a policy goes after --policy, and a server's command after --`
	}
	misused(t, messages)
}

func TestUsageRefusesAnEmptyValueForEveryFlagOfEveryCommand(t *testing.T) {
	messages := map[string]string{}
	for _, cmd := range allCommands(newRoot())[1:] {
		var args []string
		for len(args) < 4 && cmd.ValidateArgs(args) != nil {
			args = append(args, "absent")
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if strings.HasPrefix(f.Value.Type(), "string") {
				command := strings.TrimPrefix(cmd.CommandPath(), "tacctl ") + " --" + f.Name + "= " + strings.Join(args, " ")
				messages[command] = "--" + f.Name + " is given an empty value"
			}
		})
	}
	require.Greater(t, len(messages), 50)
	misused(t, messages)
}

func TestUsageRefusesAnUnknownFlagOfEveryCommand(t *testing.T) {
	messages := map[string]string{}
	for _, cmd := range allCommands(newRoot()) {
		for _, unknown := range []string{"--check", "--Store", "--dry_run", "--force"} {
			messages[strings.TrimPrefix(cmd.CommandPath(), "tacctl")+" "+unknown] = "unknown flag: " + unknown
		}
	}
	misused(t, messages)
}

func TestUsageTakesACommandOnlyByItsWholeName(t *testing.T) {
	enter(t)
	for _, name := range []string{"rel", "audti", "Release", "stat"} {
		refuses(t, 2, name, `unknown command "`+name+`"`)
	}
}
