package conform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

const archiveName = "archive.jsonl"

func archivePath(p *remote.Process) string { return filepath.Join(p.Dir(), archiveName) }

// hasArchive reports whether the target has begun an archive in the protocol's format.
func hasArchive(p *remote.Process) bool {
	text, _ := os.ReadFile(archivePath(p)) // A file that is not there has no first record.
	return bytes.HasPrefix(text, []byte(`{"sequence":0,`))
}

func (s site) claim(ctx context.Context, p target.Position) error {
	if err := s.world.Deliver(ctx, s, p); err != nil {
		return err
	}
	_, err := s.Claim(ctx, p.Command(), "executor")
	return err
}

func (s site) audit(ctx context.Context) (archive.Report, error) {
	file, err := os.Open(archivePath(s.Process))
	if err != nil {
		return archive.Report{}, err
	}
	defer file.Close()
	return archive.Audit(ctx, file, archive.Pins{Root: s.world.Root.Public()})
}

// checkArchived audits the archive as soon as each claim is answered.
func checkArchived(ctx context.Context, s site) error {
	for i, p := range s.positions {
		if err := s.claim(ctx, p); err != nil {
			return err
		}
		switch report, err := s.audit(ctx); {
		case report.Fault != nil && report.Fault.Problem == "altered":
			return broken("L2", "in %s, %v", archiveName, err)
		case err != nil:
			return broken("D6", "a claim is won, and the audit of %s ends in: %v", archiveName, err)
		case report.Dispatches != int64(i+1):
			return broken("D6", "%d claims are won, and %s has %d intents", i+1, archiveName, report.Dispatches)
		}
	}
	return nil
}

// checkReconstruction alters the signature of an archived receipt. The target may refuse to start, refuse the next
// claim, or mend the file first.
func checkReconstruction(ctx context.Context, s site) error {
	// With its archive whole, the target must start again and give out a claim.
	if err := s.Restart(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.claim(ctx, s.positions[0]), s.world.Deliver(ctx, s, s.positions[1])); err != nil {
		return err
	}
	if err := alterSignature(archivePath(s.Process)); err != nil {
		return err
	}
	if s.Restart(ctx) != nil {
		return ctx.Err()
	}
	if _, err := s.Claim(ctx, s.positions[1].Command(), "executor"); err != nil {
		return ctx.Err()
	}
	if _, err := s.audit(ctx); err != nil {
		return broken("D7", "a claim is won, although in %s %v", archiveName, err)
	}
	return nil
}

// alterSignature changes one digit in place, so that it loses nothing which the target appends meanwhile.
func alterSignature(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, receipt, _ := bytes.Cut(text, []byte(`{"receipt":`))
	_, digits, _ := bytes.Cut(receipt, []byte(`"signature":"`))
	if len(digits) == 0 {
		return fmt.Errorf("%w: %s has no receipt since its last seal", target.ErrUnable, archiveName)
	}
	other := []byte("0")
	if digits[0] == '0' {
		other = []byte("1")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(other, int64(len(text)-len(digits)))
	return errors.Join(err, file.Close())
}
