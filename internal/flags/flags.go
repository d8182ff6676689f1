// Package flags holds a rule that both commands apply to their flags.
package flags

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// RefuseEmpty fails on a flag that is given an empty value, also as one of several. That is mostly an unset shell
// variable, and would switch off what the flag asks for.
func RefuseEmpty(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.Contains(values, "") {
			err = fmt.Errorf("--%s is given an empty value", flag.Name)
		}
	})
	return err
}
