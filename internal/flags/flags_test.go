package flags

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func check(t *testing.T, args string) error {
	cmd := new(cobra.Command)
	cmd.Flags().String("text", "", "")
	cmd.Flags().StringArray("repeated", nil, "")
	cmd.Flags().StringSlice("list", nil, "")
	cmd.Flags().Bool("switch", false, "")
	require.NoError(t, cmd.ParseFlags(strings.Fields(args)))
	return RefuseEmpty(cmd, nil)
}

func TestFlagsThatAreAbsentOrHaveValuesPass(t *testing.T) {
	for _, args := range []string{"", "--text=a", "--text=[]", "--switch=false", "--repeated=a", "--repeated=a --repeated=b", "--list=a,b"} {
		require.NoError(t, check(t, args), args)
	}
}

func TestAnEmptyValueIsRefusedByItsFlagsName(t *testing.T) {
	for args, name := range map[string]string{
		"--text=": "text", "--switch --text=": "text", "--list= --text=a": "list", "--list=a,": "list",
		"--repeated=": "repeated", "--repeated=a --repeated=": "repeated", "--repeated= --repeated=a": "repeated",
	} {
		require.EqualError(t, check(t, args), "--"+name+" is given an empty value", args)
	}
}

func TestOnlyTheEmptyValueIsRefusedWhereverItsFlagIsDeclared(t *testing.T) {
	for _, value := range []string{"", " ", "0", "false", "-", ",", "a,,b", `""`, "[]"} {
		for _, name := range []string{"inherited", "preset", "repeated"} {
			root := &cobra.Command{Use: "root", PersistentPreRunE: RefuseEmpty, SilenceErrors: true, SilenceUsage: true}
			below := &cobra.Command{Use: "below", Run: func(*cobra.Command, []string) {}}
			root.AddCommand(below)
			root.PersistentFlags().String("inherited", "", "")
			below.Flags().String("preset", "default", "")
			below.Flags().StringArray("repeated", nil, "")
			root.SetArgs([]string{"below", "--repeated=a", "--" + name, value, "--repeated=b"})
			require.Equal(t, value == "", root.Execute() != nil, "--%s %q", name, value)
		}
	}
}
