package main

import (
	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
)

func init() { commands = append(commands, exportCommand, checkpointCommand) }

func exportCommand() *cobra.Command {
	var store storeFlags
	var out string
	cmd := &cobra.Command{
		Use:     "export --store DIR --out ARCHIVE",
		Short:   "Write the whole log and a checkpoint of it to a new file",
		Example: "  tacctl export --store store --out evidence.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.write(cmd.Context(), func(s *consumer.Store) error { return archive.Export(cmd.Context(), s, out) })
		},
	}
	store.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "the file to make, `ARCHIVE`")
	requireFlags(cmd, "out")
	return cmd
}

func checkpointCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:     "checkpoint --store DIR",
		Short:   "Print a signed checkpoint of the log, to keep elsewhere",
		Example: "  tacctl checkpoint --store store > today.checkpoint",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				envelope, err := s.Checkpoint(cmd.Context())
				if err != nil {
					return err
				}
				return say(cmd, "%s", envelope)
			})
		},
	}
	store.add(cmd)
	return cmd
}
