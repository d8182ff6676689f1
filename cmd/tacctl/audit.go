package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, auditCommand) }

func auditCommand() *cobra.Command {
	var rootFile, consumerFile, checkpointFile string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "audit --root ROOT.pub [--consumer CONSUMER.pub] [--checkpoint FILE] ARCHIVE",
		Short: "Authenticate an archive again, and rebuild every decision",
		Long: `Authenticate an archive again under the grants then in force, and rebuild every decision.

Order and completeness are checked only as far as a seal or checkpoint under --consumer reaches. Only a checkpoint
that was kept elsewhere, given with --checkpoint, shows that the archive is not an older, shorter one.
A store's own archive is read with the sealed segments beside it.`,
		Example: "  tacctl audit --root root.pub --consumer consumer.pub --checkpoint today.checkpoint evidence.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pins, err := readPins(rootFile, consumerFile, checkpointFile)
			if err != nil {
				return err
			}
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			report, err := archive.Audit(cmd.Context(), file, pins)
			if errors.Is(err, archive.ErrEmpty) {
				return exit.Fail(err)
			} else if err != nil && report.Fault == nil {
				return err
			}
			if err == nil && pins.Consumer != nil && report.Covered == 0 {
				return exit.Fail(errors.New("--consumer covers no record, since the archive has no seal and no closing checkpoint. " +
					"If it is an export, its tail was cut; for a store's own archive, give --checkpoint too"))
			}
			return errors.Join(exit.Fail(err), show(cmd, asJSON, report, describeAudit(report)))
		},
	}
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's public key, `ROOT.pub`")
	cmd.Flags().StringVar(&consumerFile, "consumer", "", "the consumer's public key, `CONSUMER.pub`")
	cmd.Flags().StringVar(&checkpointFile, "checkpoint", "", "a checkpoint that was kept elsewhere, in `FILE`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	requireFlags(cmd, "root")
	return cmd
}

func readPins(rootFile, consumerFile, checkpointFile string) (pins archive.Pins, err error) {
	if pins.Root, err = wire.ReadPublicKey(rootFile); err != nil {
		return pins, err
	}
	if consumerFile != "" {
		if pins.Consumer, err = wire.ReadPublicKey(consumerFile); err != nil {
			return pins, err
		}
	}
	pins.Checkpoint, err = readCheckpoint(checkpointFile)
	return pins, err
}

func describeAudit(r archive.Report) (text lines) {
	if r.Fault != nil {
		text.addf("audit FAILED: %v", r.Fault)
		return text
	}
	text.addf("audit passed: %d records of %s", r.Records, r.Audience)
	text.addf("signatures: %d, episodes: %d, decisions: %d, dispatches: %d", r.Signatures, r.Episodes, r.Transitions, r.Dispatches)
	if r.Unenforced > 0 {
		text.addf("unenforced dispatches, under a shadow plan: %d", r.Unenforced)
	}
	if r.Indeterminate > 0 {
		text.addf("indeterminate dispatches: %d", r.Indeterminate)
	}
	if r.Unchecked > 0 {
		text.addf("records %d to %d are unchecked for order and completeness: no checkpoint under a pinned consumer key covers them", r.Covered+1, r.Records)
	} else {
		text.addf("a checkpoint covers every record")
	}
	return text
}
