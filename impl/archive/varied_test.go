package archive_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// The tests in this file share a log that has every kind of message, decision, sink and ending.

// variedNames become equal if they are trimmed, folded or cut. The last two look like parts of an archive's line.
var variedNames = []string{"e", "E", "e ", " e", "e.1", "e,1", "e:0:a", "e%20", `","chain":"`, `{"seal":`}

// addVaried interleaves episodes of three roles and two visits, and adds a series in shadow. It publishes the log, and
// returns every planned or bound position.
func addVaried(t *testing.T, s *storetest.Site) (all []target.Position) {
	t.Helper()
	ctx, approver := t.Context(), target.NamedKey(wire.Ed25519, target.Approver)
	s.World = target.NamedWorld(wire.Ed25519, "a", "b", "c")
	grants := s.Grants(2)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
	}}
	s.Install(grants)
	var episodes [][]target.Position
	for i, name := range variedNames {
		positions := s.Compliant(name, 2, i%2*3) // Every second episode needs approvals.
		positions[2].Observation.Compliant = i%3 != 0
		plan := s.Plan(positions)
		plan.Controller.Earn = []string{"", "approved"}[i%2]
		s.Install(plan)
		episodes = append(episodes, positions)
	}
	for slot := range 3 {
		for _, positions := range episodes {
			require.NoError(t, s.Deliver(ctx, s, positions[slot]))
		}
	}
	integers := storetest.Must(dispatch.OpenIntegers(s.Beside("integers.db"), map[string]int64{"a": 0}))
	defer integers.Close()
	for i, positions := range episodes {
		p := positions[0]
		if i%2 == 1 {
			require.NoError(t, target.Submit(ctx, s, target.Sign(approver, s.Approval(p, wire.Approve)), nil))
			require.NoError(t, target.Submit(ctx, s, target.Sign(approver, s.Approval(positions[1], wire.Deny)), nil))
		}
		switch i % 5 {
		case 0:
			require.NoError(t, storetest.Err(s.Dispatcher.Dispatch(ctx, p.Command(), integers)))
		case 1:
			require.NoError(t, errors.Join(s.Claim(p), s.Dispatcher.Report(ctx, p.Slot, wire.Failed), s.CloseEpisode(ctx, p.Episode)))
		case 2:
			require.NoError(t, errors.Join(s.Claim(p), dispatch.Resolve(ctx, s.Store, p.Slot, wire.Done), s.Deliver(ctx, s, positions[3])))
		case 3:
			require.NoError(t, s.Claim(p))
		case 4:
			require.NoError(t, s.Deliver(ctx, s, positions[3:]...))
		}
	}
	series := s.Series("s", 1)
	series.Shadow = new(true)
	require.NoError(t, target.Submit(ctx, s, target.Sign(s.Root, series), []byte("policy")))
	for number := range int64(2) {
		positions := s.Compliant(fmt.Sprint("s#", number), 1, 3)
		for _, p := range positions {
			require.NoError(t, target.Submit(ctx, s, target.Sign(s.Ingress, s.Binding("s", number, p)), nil))
		}
		require.NoError(t, errors.Join(s.Deliver(ctx, s, positions...), s.Claim(positions[1])))
		episodes = append(episodes, positions)
	}
	s.Publish()
	return slices.Concat(episodes...)
}

func TestAuditCountsWhatAVariedLogHas(t *testing.T) {
	s := storetest.InMemory(t)
	addVaried(t, s)
	text := s.ArchiveText()
	count := func(part string) int64 { return int64(strings.Count(text, part)) }
	require.Equal(t, archive.Report{
		Audience: s.Audience, Records: s.Last(), Head: s.AllRecords()[s.Last()].Chain.Digest(), Unchecked: s.Last(),
		Signatures: count(`"signature":`), Episodes: 12, Transitions: count(`"decision":`), Dispatches: 10, Unenforced: 2, Indeterminate: 4,
	}, storetest.Must(auditText(t, text, s.Pins())))
}

// No checkpoint is given here, so only the signed evidence can expose these edits.
func TestAuditDerivesEveryValueOfAnEvent(t *testing.T) {
	s := storetest.InMemory(t)
	addVaried(t, s)
	all, other := s.AllRecords(), strings.NewReplacer("true", "false", "false", "true", "0", "1", "1", "2", "2", "3", "3", "2")
	for kind, values := range map[wire.Kind]string{
		wire.KindApplication: `true|false|"r":"\d|"s":"\d`, wire.KindCredit: `\d`, wire.KindTakeover: `"r":"\d|"version":\d`, wire.KindIntent: `"enforced":\w+`,
	} {
		at := slices.IndexFunc(all, func(r wire.Record) bool { return wire.KindOf(r.Data) == kind })
		data := string(all[at].Data)
		places := regexp.MustCompile(values).FindAllStringIndex(data, -1)
		require.NotEmpty(t, places, data)
		for _, place := range places {
			edited := wire.Record{Data: []byte(data[:place[0]] + other.Replace(data[place[0]:place[1]]) + data[place[1]:])}
			report, _ := auditText(t, string(forge.Archive(append(all[:at:at], edited))), s.Pins())
			require.NotNil(t, report.Fault, "%s", edited.Data)
			require.EqualValues(t, at, report.Fault.Sequence, "%s", edited.Data)
		}
	}
}

func TestAuditRefusesEachKindOfRecordASecondTime(t *testing.T) {
	s := storetest.InMemory(t)
	addVaried(t, s)
	all, seen := s.AllRecords(), map[wire.Kind]bool{}
	for _, record := range all {
		if kind := wire.KindOf(record.Data); !seen[kind] {
			seen[kind] = true
			requireFault(t, storetest.Err(auditText(t, string(forge.Archive(append(slices.Clip(all), record))), s.Pins())), int64(len(all)), forged, "")
		}
	}
}

func TestAnIntentForASlotThatCannotBeClaimedIsForgedAndALoss(t *testing.T) {
	s := storetest.OnDisk(t)
	from, positions := backUp(t, s), addVaried(t, s)
	from.Repair = true
	all := s.AllRecords()
	// These are a violation, a visit that has not begun, one that lacks receipts, a denial, and a command that awaits its approval.
	for _, p := range []target.Position{positions[2], positions[3], positions[15], positions[7], positions[8]} {
		require.Error(t, s.Claim(p))
		intent := fmt.Appendf(nil, `{"intent":{"enforced":true,"episode":%q,"role":%q,"sink":"sink","transactional":false,"visit":%d}}`, p.Episode, p.Role, p.Visit)
		s.RewriteArchive(string(forge.Archive(append(slices.Clip(all), wire.Record{Data: intent}))))
		err := storetest.Err(dryRun(t, s, from))
		require.ErrorIs(t, err, archive.ErrLoss)
		requireFault(t, err, int64(len(all)), forged, "")
	}
}

func TestEachKindOfWithdrawalThatIsRefusedWithholdsClaims(t *testing.T) {
	s := storetest.OnDisk(t)
	from, positions := backUp(t, s), addVaried(t, s)
	from.Repair = true
	all, violation := s.AllRecords(), positions[0]
	violation.Observation.Compliant = false
	for _, record := range []wire.Record{
		{Data: target.Sign(s.Root, s.Grants(1))},
		{Data: target.Sign(s.Root, s.Series("s", 9))},
		{Data: target.Sign(s.Observer, s.Receipt(violation))},
		{Data: target.Sign(target.NamedKey(wire.Ed25519, target.Approver), s.Approval(positions[6], wire.Deny))},
		{Data: []byte(`{"closure":{"episode":"unknown"}}`)},
	} {
		s.RewriteArchive(string(forge.Archive(append(slices.Clip(all), record))))
		restored := storetest.Must(dryRun(t, s, from))
		require.Contains(t, restored.Withheld, "has given up a record", wire.KindOf(record.Data))
		require.Len(t, restored.Repaired.Refused, 1)
	}
}

func TestEitherCopyAloneGivesAVariedLogBack(t *testing.T) {
	s := storetest.OnDisk(t)
	addVaried(t, s)
	whole, last := s.ArchiveText(), s.Last()
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	repair(t, s, s.Root.Public(), archive.Repaired{Records: last}, "")
	require.NoError(t, os.Remove(s.File.Name()))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
	require.Equal(t, whole, s.ArchiveText())
}

// This test repeats the first grants, so that every later record has to be submitted again.
func TestAVariedLogThatIsSubmittedAgainIsIdentical(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("policy.yaml"), "draft")
	from := backUp(t, s)
	addVaried(t, s)
	want := s.AllRecords()
	for i, record := range want {
		if kind := wire.KindOf(record.Data); kind == wire.KindApplication || kind == wire.KindCredit || kind == wire.KindTakeover {
			want[i].Time = want[i-1].Time // An event gets the time of its cause.
		}
	}
	s.RewriteArchive(repeated(t, s, 1))
	from.Repair = true
	restored := restoreInFull(t, s, from)
	require.Empty(t, restored.Withheld)
	require.Empty(t, restored.Repaired.Refused)
	require.Equal(t, want, s.AllRecords())
	require.Equal(t, "policy", s.Read(s.Path("policy.yaml")))
}

func TestAVariedLogIsRolledForwardAsItWas(t *testing.T) {
	s := storetest.OnDisk(t)
	addVaried(t, s)
	node := storetest.OnNode(t)
	node.Stop()
	require.Equal(t, s.Last(), storetest.Must(rollForward(t, node, s.File.Name())).To)
	node.Restart()
	node.RequireSound()
	require.Equal(t, s.AllRecords()[2:], node.AllRecords()[2:])
	require.Equal(t, storetest.Must(s.Episodes(t.Context())), storetest.Must(node.Episodes(t.Context())))
}

// A twin of the store shows which slots could be claimed.
func TestAnAcceptedLossForeclosesExactlyTheSlotsThatCouldBeClaimed(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := addVaried(t, s)
	require.NoError(t, os.CopyFS(s.Beside("twin"), os.DirFS(s.Folder)))
	acceptLoss(t, s)
	twin := open(t, s, "twin")
	for _, p := range positions {
		_, _ = twin.Claim(t.Context(), p.Command(), "unknown (lost in a recovery)") // Most cannot be claimed.
	}
	for _, e := range storetest.Must(s.Episodes(t.Context())) {
		want, got := storetest.Must(twin.Status(t.Context(), e.Episode)), s.StatusOf(e.Episode)
		require.Equal(t, want.Dispatches, got.Dispatches, e.Episode)
		require.Equal(t, want.Frontier < want.Visits, got.Closed, e.Episode)
	}
}

func TestCheckComparesEveryEpisodeWithFewOfThemInMemory(t *testing.T) {
	s := storetest.OnDisk(t)
	addVaried(t, s)
	s.Options.CachedSlots = 2
	s.Restart()
	s.RequireSound()
	for _, name := range append(slices.Clip(variedNames), "s#0", "s#1") {
		s.Damage(fmt.Sprintf("UPDATE episodes SET name = 'other' WHERE name = '%s'", name))
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, fmt.Sprintf("records of %q", name))
		s.Damage(fmt.Sprintf("UPDATE episodes SET name = '%s' WHERE name = 'other'", name))
	}
}

func TestEveryEpisodeOfAVariedLogHasItsStatusAfterAPrune(t *testing.T) {
	s := storetest.OnDisk(t)
	addVaried(t, s)
	episodes := storetest.Must(s.Episodes(t.Context()))
	var want []consumer.Status
	for _, e := range episodes {
		want = append(want, s.StatusOf(e.Episode))
	}
	require.Equal(t, archive.Pruned{Sealed: s.Last(), Segments: 1, Episodes: 4}, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Restart()
	for i, e := range episodes {
		require.Equal(t, want[i], s.StatusOf(e.Episode))
	}
	s.RequireSound()
}

// This test loses the grants on which all later messages rest.
func TestEveryRefusedRecordOfAVariedLogIsListed(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	addVaried(t, s)
	all := s.AllRecords()
	all[2].Data = target.Sign(s.Ingress, s.Grants(2))
	s.RewriteArchive(string(forge.Archive(all)))
	from.AcceptLoss = true
	refused := restoreInFull(t, s, from).Repaired.Refused
	list := s.Read(s.Path("archive.jsonl.refused"))
	require.Equal(t, strings.Join(refused, "\n")+"\n", list)
	for at, record := range all {
		if kind := wire.KindOf(record.Data); kind == wire.KindApproval || kind == wire.KindIntent || kind == wire.KindResult {
			require.Contains(t, list, fmt.Sprintf("record %d, the %s", at, kind))
		}
	}
}
