package archive_test

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// The tests in this file require that a rule holds for a store of any kind, in any state.

// private is a payload that no error or report may show. The record privateAt has it.
const private, privateAt = "a private payload!", 19

func requireDiscreet(t *testing.T, text string) {
	t.Helper()
	for _, form := range []string{private, base64.StdEncoding.EncodeToString([]byte(private)), hex.EncodeToString([]byte(private))} {
		require.NotContains(t, text, form)
	}
}

// mode describes a store in words.
type mode string

func (m mode) is(word string) bool { return strings.Contains(string(m), word) }

// inEveryMode gives test a site of each mode, and a backup from before its history. That history ends with a signed
// policy, and an unfinished episode of a standing plan.
func inEveryMode(t *testing.T, test func(*testing.T, *storetest.Site, mode, archive.Sources)) {
	t.Helper()
	for _, m := range []mode{"plain", "withheld gateway", "linked old gateway", "linked withheld", "linked node", "withheld gateway node"} {
		t.Run(string(m), func(t *testing.T) {
			s := siteOf(t, m)
			early := archive.Sources{Backup: s.Beside("early"), Archive: s.File.Name()}
			require.NoError(t, archive.Backup(t.Context(), s.Store, early.Backup))
			s.AddHistory()
			series, p := s.Series("mcp", 2), s.Compliant("mcp#0", 1, 0)[0]
			p.Payload = []byte(private)
			require.NoError(t, errors.Join(target.Submit(t.Context(), s, target.Sign(s.Root, series), []byte("policy")),
				target.Submit(t.Context(), s, target.Sign(s.Ingress, s.Binding("mcp", 0, p)), nil), s.Deliver(t.Context(), s, p)))
			s.Publish()
			s.Write(s.Path("archive.jsonl.refused"), "a record\n")
			if m.is("withheld") {
				require.NoError(t, folder.AddNote(s.File.Name(), folder.Withheld, "a reason\n"))
			}
			test(t, s, m, early)
		})
	}
}

func siteOf(t *testing.T, m mode) *storetest.Site {
	t.Helper()
	s := map[bool]func(*testing.T) *storetest.Site{false: storetest.OnDisk, true: storetest.OnNode}[m.is("node")](t)
	if m.is("old") {
		old := s.Identity()
		old.Format = 1
		s.Stop()
		require.NoError(t, errors.Join(os.Remove(s.Path("store.db")), os.Remove(s.File.Name()), sqlitelog.Create(s.Path("store.db"), old, nil)))
		s.Restart()
		s.Install(s.Grants(1))
	}
	if m.is("linked") {
		s.MoveArchive("far")
	}
	if m.is("gateway") {
		for _, name := range folder.GatewayFiles() {
			s.Write(s.Path(name), name)
		}
	}
	return s
}

func TestCopiesAreWholeAndHaveNothingElseInEveryMode(t *testing.T) {
	inEveryMode(t, func(t *testing.T, s *storetest.Site, m mode, early archive.Sources) {
		before := digests(t, s, s.Folder)
		maps.DeleteFunc(before, func(path string, _ wire.Digest) bool { return strings.Contains(path, "store.db") })
		early.Archive, early.TrustExport = s.Beside("out/export"), true
		require.NoError(t, errors.Join(os.Mkdir(s.Beside("out"), 0o700), archive.Export(t.Context(), s.Store, early.Archive)))
		require.Equal(t, map[bool]string{false: "export", true: "export export.withheld"}[m.is("withheld")], s.List(s.Beside("out")))
		require.True(t, strings.HasPrefix(s.Read(early.Archive), s.ArchiveText()), "the export is not the whole log")

		from, want := backUp(t, s), strings.Fields("admin.token backup.db "+secrets)
		for word, names := range map[string][]string{
			"gateway": folder.GatewayFiles(), "linked": {"archive.link"}, "withheld": {"archive.jsonl.withheld"}, "node": {"archive.jsonl.withheld"},
		} {
			if m.is(word) {
				want = append(want, names...)
			}
		}
		require.Equal(t, slices.Compact(slices.Sorted(slices.Values(want))), strings.Fields(s.List(from.Backup)))
		require.Subset(t, digests(t, s, s.Folder), before)

		pins := s.Pins()
		pins.Checkpoint = s.NewCheckpoint()
		requireFault(t, storetest.Err(auditText(t, string(forge.Archive(s.AllRecords()[:16])), pins)), 16, misplaced, "a checkpoint vouches")

		from.Archive, from.AcceptLoss = "", true
		for _, copied := range []archive.Sources{early, from} {
			reasons := storetest.Must(dryRun(t, s, copied)).Withheld
			require.Equal(t, []bool{m.is("withheld"), m.is("node")}, []bool{strings.Contains(reasons, "a reason"), strings.Contains(reasons, "other nodes")}, reasons)
		}
	})
}

func TestDamageToEitherCopyIsNamedWithoutItsPayloadInEveryMode(t *testing.T) {
	inEveryMode(t, func(t *testing.T, s *storetest.Site, m mode, early archive.Sources) {
		named := func() {
			s.Restart()
			err := storetest.Err(archive.Check(t.Context(), s.Store))
			require.ErrorIs(t, err, storage.ErrDamaged)
			requireDiscreet(t, err.Error())
		}
		whole, payload := s.ArchiveText(), withLine(t, s, privateAt, `"payload":"`, `"payload":"AAAA`)
		unkeyed := withLine(t, s, privateAt, `"chain"`, `"cha1n"`)
		for _, text := range []string{
			unkeyed, strings.Join(storetest.Lines(unkeyed)[:privateAt+1], ""), withLine(t, s, privateAt, `"request"`, `"reqvest"`),
			whole + storetest.SealLine(s.Root, s.AllRecords()[s.Last()], s.Snapshot(), nil), payload,
		} {
			s.RewriteArchive(text)
			named()
		}
		early.AcceptLoss = true
		restored := storetest.Must(dryRun(t, s, early))
		require.NotEmpty(t, restored.Repaired.Refused)
		requireDiscreet(t, fmt.Sprint(restored, *restored.Repaired))
		s.RewriteArchive(whole)

		if m.is("node") {
			require.NoError(t, postgres.Execute(t.Context(), s.URL, "DELETE FROM tac_unsettled"))
			named()
			return
		}
		s.Restart()
		s.Seal()
		s.Damage(fmt.Sprint("UPDATE log SET time = 1 WHERE sequence = ", privateAt))
		named()
		require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), storage.ErrDamaged)
		require.NoDirExists(t, s.Beside("cold"))
	})
}

// The second restore here accepts a loss.
func TestARestoreTakesOverAndKeepsTheLastPolicyInEveryMode(t *testing.T) {
	inEveryMode(t, func(t *testing.T, s *storetest.Site, m mode, from archive.Sources) {
		s.Stop()
		before := digests(t, s, s.Parent)
		require.NoError(t, storetest.Err(archive.Mend(t.Context(), archive.Sources{Repair: true, DryRun: true}, s.Folder)))
		require.Equal(t, before, digests(t, s, s.Parent), "after a dry run")
		for _, name := range []string{"first", "second"} {
			restored, err := archive.Restore(t.Context(), from, s.Beside(name))
			require.NoError(t, err)
			require.Equal(t, m.is("linked"), restored.Linked != "")
			if m.is("linked") {
				require.Equal(t, s.Read(s.Beside(name+"/store.name")), s.Read(s.Beside("far.owner")))
			} else {
				require.Contains(t, s.Read(s.Path("archive.jsonl.withheld")), s.Beside(name))
			}
			if m.is("gateway") {
				for _, file := range folder.GatewayFiles() {
					require.Equal(t, strings.Replace(file, "policy.yaml", "policy", 1), s.Read(s.Beside(name+"/"+file)))
				}
			}
			require.Equal(t, from.AcceptLoss, storetest.Must(open(t, s, name).Store.Status(t.Context(), "mcp#0")).Closed)
			s.Stop()
			s.Write(s.Path("store.published"), publishedUpTo(99))
			from.AcceptLoss = true
		}
	})
}
