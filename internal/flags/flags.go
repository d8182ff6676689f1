// Package flags holds a rule that both commands apply to their flags.
package flags

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// RefuseEmpty fails on a flag that is given an empty value. That is mostly an unset shell variable,
// and would switch off what the flag asks for.
func RefuseEmpty(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value := flag.Value.String(); value == "" || value == "[]" {
			err = fmt.Errorf("--%s is given an empty value", flag.Name)
		}
	})
	return err
}
