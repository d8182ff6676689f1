package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/recovery"
)

func init() { commands = append(commands, releaseCommand) }

// recoveryFlags is what restore and check --repair have in common.
type recoveryFlags struct {
	archive.Sources
	archives []string
	root     string
}

func (f *recoveryFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Backup, "backup", "", "the folder that backup wrote, `BACKUP`")
	cmd.Flags().StringArrayVar(&f.archives, "archive", nil, "an archive.jsonl, its store, or a folder that prune wrote, `ARCHIVE`; may be repeated")
	cmd.Flags().StringVar(&f.root, "root", "", "the root's public key, `ROOT.pub`, if no database or backup opens")
	cmd.Flags().BoolVar(&f.AcceptLoss, "accept-loss", false, "go on although effects may be unknown: open slots become indeterminate, and claims wait for release")
	cmd.Flags().BoolVar(&f.DryRun, "dry-run", false, "print the plan, and change nothing")
}

// sources returns what the flags name, with the root's key and the checkpoint's envelope.
func (f *recoveryFlags) sources(checkpoint []byte) (from archive.Sources, err error) {
	if from = f.Sources; len(f.archives) > 0 {
		from.Archive, from.Others = f.archives[0], f.archives[1:]
	}
	if f.root != "" {
		from.Root, err = wire.ReadPublicKey(f.root)
	}
	from.Checkpoint = checkpoint
	return from, err
}

// explainRecovery makes a refusal a failed check, and says what the operator can do about it.
func explainRecovery(err error) error {
	switch {
	case errors.Is(err, archive.ErrNoRoot):
		err = fmt.Errorf("%w\ngive the store's own with --root", err)
	case errors.Is(err, archive.ErrExport):
		return exit.Fail(fmt.Errorf("%w: give the store's archive.jsonl, or restore --trust-export if nothing was dispatched since", err))
	case errors.Is(err, archive.ErrOwnRecord):
		err = fmt.Errorf("%w\nif nobody has rewritten the archive, --repair submits those records again, and names each that is lost", err)
	case errors.Is(err, archive.ErrLoss):
		err = fmt.Errorf("%w\nthe records may be in the store's latest archive, another node's or a folder that prune wrote (--archive), "+
			"in a backup (--backup), or on a disk that is not mounted; if they are lost for good, see --accept-loss", err)
	case errors.Is(err, consumer.ErrWithheld):
		return explain(err)
	}
	if errors.As(err, new(*recovery.Refusal)) {
		return exit.Fail(err)
	}
	return err
}

// printRecovery prints the plan, what has become of the records and files that did not fit, and the result.
func printRecovery(cmd *cobra.Command, from archive.Sources, r archive.Restored, result string) error {
	text := lines{strings.TrimSuffix(r.Plan, "\n")}
	if r.Repaired.Resubmitted+len(r.Repaired.Refused) > 0 {
		text.addf("later records taken again: %d; refused: %d; a checkpoint beyond record %d no longer holds",
			r.Repaired.Resubmitted, len(r.Repaired.Refused), r.Repaired.Records)
	}
	for _, refusal := range r.Repaired.Refused {
		text.addf("refused %s", refusal)
	}
	for _, path := range r.Repaired.Kept {
		text.addf("kept %s", path)
	}
	if r.Unfinished > 0 {
		cmd.PrintErrf("the archive ends in an unfinished line, as after a crash; bytes left out: %d\n", r.Unfinished)
	}
	if from.DryRun {
		result = "nothing has changed; the store would be " + result
	}
	if text = append(text, result); r.Withheld != "" {
		text.addf("claims wait for `tacctl release`: %s", strings.TrimSuffix(r.Withheld, "\n"))
	}
	return text.print(cmd)
}

func releaseCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "release --store DIR",
		Short: "Give out claims again, after a recovery or a failover that may have lost records",
		Long: `Say that nothing is left to find, so that the store gives out claims again.

After a recovery, first send again each violation and revocation that it has named. After --accept-loss, this refuses until
the observers have new keys, so that no lost receipt counts a second time. After a failover on PostgreSQL, first
run restore with every node's archive that still exists.`,
		Example: "  tacctl release --store store",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				withheld := s.Withheld(cmd.Context())
				if withheld == nil {
					return say(cmd, "no claim is withheld")
				}
				if err := s.Release(cmd.Context()); err != nil {
					return err
				}
				return say(cmd, "released; until now, %v", withheld)
			})
		},
	}
	store.add(cmd)
	return cmd
}
