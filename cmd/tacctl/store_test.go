package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/target"
)

// writingCommands change a store or vouch for it. Any file will do as the envelope.
var writingCommands = []string{
	"submit root.pub", "close e", "resolve e 0 a done", "checkpoint", "export --out out", "backup --out out", "prune --to out", "release",
	"serve --listen 127.0.0.1:0",
}

// newRolledBackStore makes a store whose database is back at record 1. Its archive and the checkpoint "kept" are at record 5,
// and "copy" is a whole copy of the store at record 1.
func newRolledBackStore(t *testing.T) {
	s := newStore(t, "a")
	require.NoError(t, os.CopyFS("copy", os.DirFS("store")))
	s.play(s.Compliant("e", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	write(t, "store/store.db", read(t, "copy/store.db"))
}

func TestStoreIsRefusedIfItIsBehindACheckpoint(t *testing.T) {
	newRolledBackStore(t)
	prints(t, "status --store copy", "audience consumer-1, episodes: 0")
	write(t, "copy/archive.jsonl", read(t, "copy/archive.jsonl")+`{"seq`) // Publishing would mend this.
	before := copiesOf(t, "copy")
	for _, command := range slices.Concat(writingCommands, []string{"status", "status --json", "status e", "check"}) {
		refuses(t, 1, command+" --store copy --checkpoint kept", "rolled back")
	}
	require.True(t, slices.Equal(before, copiesOf(t, "copy")))
	require.NoFileExists(t, "out")
}

func TestStoreIsNotWrittenIfItIsBehindItsArchive(t *testing.T) {
	newRolledBackStore(t)
	for _, command := range writingCommands {
		refuses(t, 1, command+" --store store", "rolled back", "tacctl check --repair")
	}
	prints(t, "status --store store", "audience consumer-1, episodes: 0")
	write(t, "first", output(t, "checkpoint --store copy"))
	for _, command := range writingCommands {
		refuses(t, 1, command+" --store store --checkpoint first", "rolled back")
	}
	require.NoFileExists(t, "out")
}

func TestStoreOfAGatewayIsNotUsedIfItIsBehindItsArchive(t *testing.T) {
	dir := newGateway(t)
	before := read(t, dir+"/store.db")
	output(t, "deny "+waitingCall)
	write(t, dir+"/store.db", before)
	for _, command := range []string{"approve " + waitingCall, "approver revoke operator", "trust", "trust reset", "policy apply", "log", "log --pending"} {
		refuses(t, 1, command, "rolled back")
	}
}

func TestStoreTakesOnlyACheckpointOfItsOwn(t *testing.T) {
	s := newStore(t, "a")
	kept := output(t, "checkpoint --store store")
	write(t, "kept", "\r\n"+kept)
	prints(t, "status --store store --checkpoint kept", "audience consumer-1, episodes: 0")

	message, err := wire.Parse([]byte(strings.TrimSuffix(kept, "\n")))
	require.NoError(t, err)
	write(t, "forged", target.Sign(s.Root, message.Body.(*wire.Checkpoint)))
	write(t, "grants", target.Sign(s.Root, s.Grants(1)))
	write(t, "empty", "")
	refuses(t, 1, "status --store store --checkpoint forged")
	refuses(t, 2, "status --store store --checkpoint grants", "grants is no checkpoint: it holds a grants")
	refuses(t, 2, "status --store store --checkpoint empty", "empty is no checkpoint: malformed")
	refuses(t, 2, "status --store store --checkpoint absent", "open absent")
	require.NoError(t, os.Remove("store/consumer.pub"))
	refuses(t, 2, "status --store store --checkpoint kept", "consumer.pub")
}

func TestStoreThatIsAbsentIsNotMade(t *testing.T) {
	enter(t)
	write(t, "root.pub", "")
	for _, command := range slices.Concat(writingCommands, []string{"status", "check", "log", "trust", "approver", "approve 0-0", "policy show"}) {
		refuses(t, 2, command+" --store absent", "there is no store in absent")
	}
	require.NoDirExists(t, "absent")
}

func TestStoreThatIsCorruptAcknowledgesNothing(t *testing.T) {
	s := newStore(t, "a")
	whole := read(t, "store/store.db")
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("e", 1, 0))))
	for _, damaged := range []string{
		strings.Repeat("\x00", 100) + whole[100:], whole[:2048] + strings.Repeat("\xff", len(whole)-2048), whole[:4096],
		strings.Replace(whole, `"max_autonomy":3`, `"max_autonomy":2`, 1),
	} {
		write(t, "store/store.db", damaged)
		refuses(t, 1, "submit --store store plan", "tacctl check --repair")
	}
	write(t, "store/store.db", whole)
	prints(t, "submit --store store plan", `{"outcome":"installed"}`)
}

func TestStoreErrorsAreFailedChecksThatSayWhatToDo(t *testing.T) {
	for cause, advice := range map[error]string{
		consumer.ErrWithheld: "`tacctl release`", consumer.ErrRolledBack: "`tacctl check --repair`",
		consumer.ErrDamaged: "`tacctl check --repair`", consumer.ErrPruned: "`tacctl check --repair`",
	} {
		err := explain(fmt.Errorf("wrapped: %w", cause))
		require.Equal(t, exit.Failed, exit.Status(err))
		require.ErrorIs(t, err, cause)
		require.ErrorContains(t, err, advice)
	}
	for _, cause := range []error{consumer.ErrBusy, storage.ErrUnavailable, consumer.ErrNoStore, context.Canceled, syscall.EIO} {
		require.Equal(t, cause, explain(cause))
	}
}

// submitPlan calls meanwhile once the plan is committed, and before the command ends.
func submitPlan(ctx context.Context, t *testing.T, meanwhile func() error) outcome {
	s := newStore(t, "a")
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("e", 1, 0))))
	return invokeWith(ctx, "submit --store store plan", nil, &stream{before: func(string) error { return meanwhile() }})
}

func TestStoreIsPublishedEvenIfTheCommandIsInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	require.Equal(t, outcome{stdout: joined(`{"outcome":"installed"}`)}, submitPlan(ctx, t, func() error { interrupt(); return nil }))
	require.Contains(t, read(t, "store/archive.jsonl"), `{"plan":`)
}

func TestStoreThatCannotBePublishedFailsTheCommand(t *testing.T) {
	submitPlan(t.Context(), t, func() error { return os.Remove("store/archive.jsonl") }).failed(t, 1, "the store is ahead of its archive")
}

func TestStoreThatNeverHadAnArchiveGetsOneWithANote(t *testing.T) {
	enter(t)
	for dir, command := range map[string]string{"store": "release --store store", userStore("one"): "trust", "gateway": "approver revoke a --store gateway"} {
		store, err := consumer.Create(dir, target.NamedKey(wire.Ed25519, "root").Public(), "")
		require.NoError(t, errors.Join(err, store.Close()))
		require.Regexp(t, `^tacctl: there was no archive, so one was begun: \S+/archive.jsonl\n`, invoke(t, command).stderr)
		require.FileExists(t, dir+"/archive.jsonl")
	}
}

func TestExportOverwritesNothing(t *testing.T) {
	newStore(t, "a")
	prints(t, "export --store store --out out")
	for _, content := range []string{read(t, "out"), "mine", ""} {
		write(t, "out", content)
		refuses(t, 2, "export --store store --out out", "exists")
		require.Equal(t, content, read(t, "out"))
	}
}

func TestCheckpointIsOneLineUnderTheConsumersKey(t *testing.T) {
	newStore(t, "a")
	line, terminated := strings.CutSuffix(output(t, "checkpoint --store store"), "\n")
	message, parseErr := wire.Parse([]byte(line))
	key, keyErr := wire.ReadPublicKey("store/consumer.pub")
	require.NoError(t, errors.Join(parseErr, keyErr))
	require.True(t, terminated && message.Verify(key))
	require.EqualValues(t, 1, message.Body.(*wire.Checkpoint).Sequence)
	noticesLostOutput(t, "checkpoint --store store")
	require.NoError(t, os.Remove("store/consumer.key"))
	refuses(t, 2, "checkpoint --store store", "consumer.key")
}

func TestStoreIsPublishedEvenIfTheCommandFails(t *testing.T) {
	submitPlan(t.Context(), t, func() error { return errFull }).failed(t, 2, errFull.Error())
	require.Contains(t, read(t, "store/archive.jsonl"), `{"plan":`)
}

func TestStoreThatHasGoneAnotherWayIsRefusedHoweverLongItIs(t *testing.T) {
	s := newStore(t, "a")
	require.NoError(t, os.CopyFS("fork", os.DirFS("store")))
	write(t, "first", output(t, "checkpoint --store store"))
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))))
	output(t, "submit --store fork plan")
	write(t, "kept", output(t, "checkpoint --store fork"))
	s.play(s.Compliant("e", 1, 0))
	output(t, "status --store store --checkpoint first")
	refuses(t, 1, "status --store store --checkpoint kept")
	output(t, "prune --store store --to cold")
	refuses(t, 1, "status --store store --checkpoint kept")
	require.NoError(t, os.RemoveAll("cold"))
	refuses(t, 1, "status --store store --checkpoint kept")
}

func TestStoreOnPostgreSQLIsHeldToItsCheckpointAndItsArchive(t *testing.T) {
	newNodeBehind(t)
	write(t, "kept", output(t, "checkpoint --store store"))
	refuses(t, 1, "status --store node --checkpoint kept", "rolled back")
	write(t, "node/archive.jsonl", read(t, "store/archive.jsonl"))
	refuses(t, 1, "checkpoint --store node", "rolled back")
}

func TestStoreIsPublishedByEachCommandThatAddsARecord(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0), 0)
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))))
	for i, command := range []string{"submit plan", "resolve e 0 a failed", "close f"} {
		output(t, command+" --store store")
		require.Equal(t, 8+i, strings.Count(read(t, "store/archive.jsonl"), "\n"), command)
	}
}

func TestStoreWhoseArchiveIsGoneBeginsNoOther(t *testing.T) {
	newStore(t, "a")
	require.NoError(t, os.Remove("store/archive.jsonl"))
	for _, command := range append([]string{"check"}, writingCommands...) {
		refuses(t, 1, command+" --store store", "is missing")
	}
	require.NoFileExists(t, "store/archive.jsonl")
}

func TestStoreCommandsThatAreInterruptedClaimNoSuccess(t *testing.T) {
	newBackup(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, command := range []string{
		"close --store store e", "export --store store --out out", "backup --store store --out later", "prune --store store --to cold",
		"check --store store", "submit --store store root.pub", auditRoot + "store/archive.jsonl", restoreNew + "--archive store",
	} {
		got := invokeWith(ctx, command, nil, new(stream))
		got.failed(t, 2, "canceled")
		require.Empty(t, got.stdout, command)
	}
}

func TestStoreCommandsNoticeEveryWayToLoseTheirOutput(t *testing.T) {
	newBackup(t)
	loses := func(command string, cause error) {
		invokeWith(t.Context(), command, nil, &stream{before: func(string) error { return cause }}).failed(t, 2, cause.Error())
	}
	for _, cause := range []error{syscall.EPIPE, syscall.ENOSPC, io.ErrClosedPipe, os.ErrClosed, io.EOF} {
		for _, command := range []string{"checkpoint", "status", "status --json"} {
			loses(command+" --store store", cause)
		}
	}
	loses(restoreNew+"--archive store", errFull)
	for _, command := range []string{"status e", "release", "release", "prune --to cold", "check --repair --backup backup"} {
		loses(command+" --store store", errFull)
	}
}

func TestEveryCommandRefusesACheckpointThatItCannotRead(t *testing.T) {
	newBackup(t)
	kept := output(t, "checkpoint --store store")
	write(t, "empty", "")
	write(t, "blank", "\n")
	write(t, "two", kept+kept)
	require.NoError(t, os.Symlink("absent", "dangling"))
	prints(t, "export --store store --out export")
	commands := []string{auditPinned + "export", restoreNew + "--archive store", restoreNew + "--accept-loss"}
	for _, command := range slices.Concat(writingCommands, []string{"status", "check", "check --repair", "check --repair --accept-loss"}) {
		commands = append(commands, command+" --store store")
	}
	before := filesUnder(t, ".")
	for _, command := range commands {
		for _, file := range []string{"empty", "blank", "two", "dangling", "absent", "backup"} {
			refuses(t, 2, command+" --checkpoint "+file, file)
		}
	}
	require.Equal(t, before, filesUnder(t, "."))
}

func TestStoreWhoseArchiveCannotBeOpenedIsNotWritten(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0), 0)
	before := statusOf(t, "e")
	require.NoError(t, errors.Join(os.Remove("store/archive.jsonl"), os.Mkdir("store/archive.jsonl", 0o700)))
	for _, command := range writingCommands {
		refuses(t, 2, command+" --store store", "archive.jsonl")
	}
	require.Equal(t, before, statusOf(t, "e"))
}

func TestStoreThatCannotBePublishedHidesNoRefusal(t *testing.T) {
	newStore(t, "a")
	invokeWith(t.Context(), "submit --store store root.pub", nil, &stream{before: func(string) error {
		return errors.Join(os.Remove("store/archive.jsonl"), os.Mkdir("store/archive.jsonl", 0o700))
	}}).failed(t, 1, "rejected", "ahead of its archive")
}

func TestStoreCommandsNoticeOutputThatIsLostLate(t *testing.T) {
	newBackup(t)
	for _, c := range [][2]string{
		{"status --store store", "false"}, {"status --store store e", "nothing found"}, {auditRoot + "store/archive.jsonl", "unchecked"},
		{"check --store store --repair --backup backup", "agree"}, {restoreNew + "--archive store --link", "restored to"},
	} {
		invokeWith(t.Context(), c[0], nil, &stream{before: func(text string) error {
			if strings.Contains(text, c[1]) {
				return errFull
			}
			return nil
		}}).failed(t, 2, errFull.Error())
	}
}
