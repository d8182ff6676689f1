package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

const (
	auditRoot   = "audit --root root.pub "
	auditPinned = auditRoot + "--consumer store/consumer.pub "
)

// newEvidence makes a store of five records, and exports it as "whole".
func newEvidence(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0))
	prints(t, "export --store store --out whole")
}

func reportOf(t *testing.T, text string) (report archive.Report) {
	require.NoError(t, json.Unmarshal([]byte(text), &report), text)
	require.Equal(t, 1, strings.Count(text, "\n"))
	return report
}

// auditFails requires status 1 and the same fault, with and without --json.
func auditFails(t *testing.T, command string, sequence int64, problem string) {
	t.Helper()
	got := invoke(t, command+" --json")
	got.failed(t, 1)
	fault := reportOf(t, got.stdout).Fault
	require.NotNil(t, fault, got.stdout)
	require.Equal(t, archive.Fault{Sequence: sequence, Problem: problem, Detail: fault.Detail}, *fault)
	require.Equal(t, outcome{1, "audit FAILED: " + fault.Error() + "\n", "tacctl: " + fault.Error() + "\n"}, invoke(t, command))
}

func TestAuditSaysHowMuchItHasChecked(t *testing.T) {
	newEvidence(t)
	const passed, counts = "audit passed: 5 records of consumer-1", "signatures: 4, episodes: 1, decisions: 1, dispatches: 0"
	prints(t, auditRoot+"whole", passed, counts,
		"records 1 to 5 are unchecked for order and completeness: no checkpoint under a pinned consumer key covers them")
	prints(t, auditPinned+"whole", passed, counts, "a checkpoint covers every record")
	report := reportOf(t, output(t, auditPinned+"--json whole"))
	require.Equal(t, archive.Report{
		Audience: "consumer-1", Records: 5, Head: report.Head, Covered: 5, Sealed: 5, Signatures: 4, Episodes: 1, Transitions: 1,
	}, report)
	noticesLostOutput(t, auditRoot+"whole")
	noticesLostOutput(t, auditRoot+"--json whole")
}

func TestAuditPrintsEachCountInItsPlace(t *testing.T) {
	report := archive.Report{Audience: "x", Records: 20, Covered: 19, Unchecked: 1, Signatures: 9, Episodes: 2, Transitions: 7, Dispatches: 5, Unenforced: 1}
	require.Equal(t, lines{
		"audit passed: 20 records of x", "signatures: 9, episodes: 2, decisions: 7, dispatches: 5", "unenforced dispatches, under a shadow plan: 1",
		"records 20 to 20 are unchecked for order and completeness: no checkpoint under a pinned consumer key covers them",
	}, describeAudit(report))
	report.Covered, report.Unchecked, report.Unenforced, report.Indeterminate = 20, 0, 0, 1
	require.Equal(t, lines{"indeterminate dispatches: 1", "a checkpoint covers every record"}, describeAudit(report)[2:])
	report.Covered, report.Unchecked, report.Unenforced, report.Indeterminate = 11, 9, 4, 3
	require.Equal(t, lines{
		"unenforced dispatches, under a shadow plan: 4", "indeterminate dispatches: 3",
		"records 12 to 20 are unchecked for order and completeness: no checkpoint under a pinned consumer key covers them",
	}, describeAudit(report)[2:])
}

func TestAuditFailsOnABrokenArchive(t *testing.T) {
	newEvidence(t)
	records := strings.SplitAfter(read(t, "whole"), "\n")
	write(t, "altered", strings.Replace(read(t, "whole"), `"compliant":true`, `"compliant":false`, 1))
	write(t, "gap", strings.Join(records[:2], "")+strings.Join(records[3:], ""))
	for _, audit := range []string{auditRoot, auditPinned} {
		auditFails(t, audit+"altered", 4, "altered")
		auditFails(t, audit+"gap", 2, "missing or reordered")
	}
}

func TestAuditFailsUnderOtherKeys(t *testing.T) {
	newEvidence(t)
	auditFails(t, "audit --root store/consumer.pub whole", 0, "forged")
	auditFails(t, auditRoot+"--consumer root.pub whole", 6, "forged")
}

func TestAuditTakesACheckpointThatWasKeptElsewhere(t *testing.T) {
	s := newStore(t, "a")
	prints(t, "export --store store --out early")
	write(t, "first", output(t, "checkpoint --store store"))
	s.play(s.Compliant("e", 1, 0))
	write(t, "last", output(t, "checkpoint --store store"))
	require.Contains(t, output(t, auditPinned+"--checkpoint first store/archive.jsonl"), "\nrecords 2 to 5 are unchecked")
	require.Contains(t, output(t, auditPinned+"--checkpoint last store/archive.jsonl"), "\na checkpoint covers every record\n")
	auditFails(t, auditPinned+"--checkpoint last early", 2, "missing or reordered")
	refuses(t, 2, auditRoot+"--checkpoint last early", "only under the consumer's public key")
}

func TestAuditFailsIfItHasCheckedNothing(t *testing.T) {
	newStore(t, "a")
	write(t, "empty", "")
	for _, format := range []string{"", "--json "} {
		refuses(t, 1, auditRoot+format+"empty", "nothing was checked")
		refuses(t, 1, auditPinned+format+"store/archive.jsonl", "--consumer covers no record")
	}
}

func TestAuditTellsUnreadableInputFromAFailedCheck(t *testing.T) {
	newStore(t, "a")
	write(t, "packed", "\x1f\x8b")
	require.NoError(t, os.Mkdir("folder", 0o700))
	for _, format := range []string{"", " --json"} {
		refuses(t, 2, auditRoot+"absent"+format, "open absent")
		refuses(t, 2, auditRoot+"packed"+format, "gzip")
		refuses(t, 2, auditRoot+"folder"+format, "is a directory")
		refuses(t, 2, "audit --root absent.pub store/archive.jsonl"+format, "absent.pub")
		refuses(t, 2, auditRoot+"--consumer absent.pub store/archive.jsonl"+format, "absent.pub")
		refuses(t, 2, auditPinned+"--checkpoint absent store/archive.jsonl"+format, "open absent")
	}
}

func TestAuditFailsIfItsCheckpointCoversNoRecord(t *testing.T) {
	enter(t)
	writeRoot(t)
	output(t, "init --store store --root root.pub --audience consumer-1")
	write(t, "none", output(t, "checkpoint --store store"))
	refuses(t, 1, auditPinned+"--checkpoint none store/archive.jsonl", "nothing was checked")
	refuses(t, 1, auditRoot+"store/archive.jsonl", "nothing was checked")
	s := plainStore{target.NamedWorld(wire.Ed25519, "a"), t}
	s.with(func(ctx context.Context, l *target.Local) error {
		return target.Submit(ctx, l, target.Sign(s.Root, s.Grants(1)), nil)
	})
	write(t, "one", output(t, "checkpoint --store store"))
	for _, format := range []string{"", "--json "} {
		refuses(t, 1, auditPinned+format+"--checkpoint none store/archive.jsonl", "covers no record")
	}
	require.EqualValues(t, 1, reportOf(t, output(t, auditPinned+"--json --checkpoint one store/archive.jsonl")).Covered)
}

func TestExportKeepsTheWholeName(t *testing.T) {
	newEvidence(t)
	for _, name := range []string{"whole.2027", "whole.2027.jsonl", ".Whole"} {
		prints(t, "export --store store --out "+name)
		require.EqualValues(t, 5, reportOf(t, output(t, auditPinned+"--json "+name)).Covered, name)
	}
}

func TestAuditTrustsNoKeyThatLiesBesideTheArchive(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0), 0)
	prints(t, "export --store store --out store/export")
	write(t, "kept", output(t, "checkpoint --store store"))
	write(t, "consumer.pub", read(t, "store/consumer.pub"))
	for _, name := range []string{"store/archive.jsonl", "store/export"} {
		prints(t, auditRoot+name, "audit passed: 6 records of consumer-1", "signatures: 4, episodes: 1, decisions: 1, dispatches: 1",
			"indeterminate dispatches: 1", "records 1 to 6 are unchecked for order and completeness: no checkpoint under a pinned consumer key covers them")
		refuses(t, 2, auditRoot+"--checkpoint kept "+name, "only under the consumer's public key")
	}
}

func TestAuditHoldsEveryKindOfArchiveToTheCheckpoint(t *testing.T) {
	newFork(t)
	write(t, "kept", output(t, "checkpoint --store fork"))
	prints(t, "export --store store --out export")
	output(t, "prune --store store --to cold")
	for _, name := range []string{"export", "store/archive.jsonl"} {
		output(t, auditPinned+name)
		got := invoke(t, auditPinned+"--checkpoint kept "+name)
		got.failed(t, 1)
		require.Regexp(t, "^audit FAILED: .*\n$", got.stdout)
	}
}

func TestAuditFailsOnAnExportThatIsCutOrAddedTo(t *testing.T) {
	newEvidence(t)
	whole := read(t, "whole")
	for _, text := range []string{strings.Join(strings.SplitAfter(whole, "\n")[:5], ""), whole[:len(whole)-10], whole + "{}\n", whole + whole} {
		write(t, "changed", text)
		got := invoke(t, auditPinned+"changed")
		got.failed(t, 1)
		require.NotContains(t, got.stdout, "passed")
	}
}

func TestAuditTakesAPipeOrAClosingCheckpointAloneButNoCutLine(t *testing.T) {
	newEvidence(t)
	write(t, "unsealed", strings.Join(slices.Delete(strings.SplitAfter(read(t, "whole"), "\n"), 6, 7), ""))
	for _, name := range []string{"unsealed", piped(t, read(t, "whole"))} {
		require.EqualValues(t, 5, reportOf(t, output(t, auditPinned+"--json "+name)).Covered, name)
	}
	own := read(t, "store/archive.jsonl")
	write(t, "cut", own[:len(own)-20])
	auditFails(t, auditRoot+"cut", 5, "cut off")
	invokeWith(t.Context(), auditRoot+"cut", nil, &stream{before: func(string) error { return syscall.EPIPE }}).failed(t, 1, "cut off", "broken pipe")
}

func TestAuditFindsTheSegmentsOfALargeArchiveAndNeedsEach(t *testing.T) {
	s := newStore(t, "a")
	for _, name := range []string{"e", "f"} {
		s.play(s.Compliant(name, 1, 0))
		output(t, "prune --store store --to cold")
	}
	large := s.Compliant("g", 1, 0)
	large[0].Payload = make([]byte, 4<<20)
	s.play(large)
	require.Regexp(t, "(?s)^audit passed: 13 records.*records 1 to 13 are unchecked", output(t, auditRoot+"store/archive.jsonl"))
	second := namesIn(t, "cold")[1]
	require.NoError(t, errors.Join(os.Remove("cold/"+second), os.Symlink(second, "cold/"+second)))
	for _, audit := range []string{auditRoot, auditPinned, auditRoot + "--json "} {
		refuses(t, 2, audit+"store/archive.jsonl", second)
	}
}
