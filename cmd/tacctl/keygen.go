package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/wire"
)

func init() { commands = append(commands, keygenCommand) }

func keygenCommand() *cobra.Command {
	var algorithm, name string
	cmd := &cobra.Command{
		Use:     "keygen [--algorithm A] --out NAME",
		Short:   "Make a key pair, NAME.key and NAME.pub",
		Example: "  tacctl keygen --out root\n  tacctl keygen --algorithm Ed25519 --out agent",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			key, err := wire.GenerateKey(wire.Algorithm(algorithm))
			if err != nil {
				return err
			}
			return key.WriteFiles(name)
		},
	}
	cmd.Flags().StringVar(&algorithm, "algorithm", string(wire.MLDSA44), fmt.Sprintf("`A`, one of %v", wire.Algorithms()))
	cmd.Flags().StringVar(&name, "out", "", "the files' `NAME`; neither may exist")
	requireFlags(cmd, "out")
	return cmd
}
