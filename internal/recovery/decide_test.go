package recovery_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/recovery"
)

// An example writes each source as its name and its records. The name's first letter gives the role: "a" for an archive,
// "d" for a database, "s" for a server, and any other for a copy that is not current. A record is its kind's letter, its
// number, a letter that names it, and the letter of its parent: "W2cb". The parent of a genesis record is "^", and "-"
// stands for what cannot be made out. A "!" follows an unsound record, and a "?" one that was refused.
const (
	kindLetters = "EMWIUR"
	abc         = "E0a^ M1ba I2cb"
)

func id(letter byte) recovery.ID {
	return recovery.ID(strings.IndexByte("-^abcdefghijklmnopqrstuvwxyz", letter))
}

func parse(text string) (sources []recovery.Source, floors []recovery.Floor) {
	for part := range strings.SplitSeq(text, ";") {
		words := strings.Fields(part)
		if name, isFloor := strings.CutPrefix(words[0], "_"); isFloor {
			floors = append(floors, recovery.Floor{Name: name, Sequence: int64(words[1][0] - '0'), ID: id(words[1][1]), Soft: name == "soft"})
			continue
		}
		role := strings.IndexByte("ads", words[0][0])
		s := recovery.Source{Name: words[0], Role: recovery.Role(max(role, 0)), Current: role >= 0}
		for _, w := range words[1:] {
			s.Records = append(s.Records, recovery.Record{
				Kind: recovery.Kind(strings.IndexByte(kindLetters, w[0])), Sequence: int64(w[1]) - '0', ID: id(w[2]), Parent: id(w[3]),
				Unsound: strings.Contains(w, "!"), Refused: strings.Contains(w, "?"),
			})
		}
		sources = append(sources, s)
	}
	return sources, floors
}

func show(sources []recovery.Source, plan recovery.Plan, err error) string {
	if refusal, ok := errors.AsType[*recovery.Refusal](err); ok {
		return fmt.Sprint([]string{"", "foreign", "no genesis", "bad server", "missing", "stale", "needs repair"}[refusal.Cause], ": ", err)
	}
	var words []string
	name := func(p recovery.Place) string { return fmt.Sprint(sources[p.Source].Name, "[", p.Index, "]") }
	for _, span := range plan.Log {
		words = append(words, fmt.Sprint(name(span.Place), "×", span.Count))
	}
	for _, p := range plan.Redo {
		words = append(words, "redo:"+name(p))
	}
	for _, l := range plan.Lost {
		words = append(words, "lost:"+name(l.Place)+kindLetters[l.Kind:l.Kind+1])
	}
	for _, source := range plan.Astray {
		words = append(words, "astray:"+sources[source].Name)
	}
	if plan.Withhold {
		words = append(words, "withhold")
	}
	return strings.TrimSpace(strings.Join(append(words, plan.Blind), " "))
}

// These examples fix the choices that the property recovery-plans leaves open, and what each refusal names.
func TestDecideGivesThesePlansAndRefusals(t *testing.T) {
	const (
		unknownEffect = "missing: an effect may have run that the log would not know of: record %d of %s is damaged in every copy, or the records that lead to it are"
		stale         = "no archive or database at hand goes on from record %d of %s, so later effects would be unknown"
	)
	for _, e := range []struct {
		name, sources string
		consent       recovery.Consent
		want          string
	}{
		{"first-source", "a " + abc + "; d " + abc + " M3dc", recovery.Exact, "a[0]×3 d[3]×1"},
		{"stays-with-a-source", "a E0a^ U1b- I2cb; d " + abc, recovery.Exact, "a[0]×1 d[1]×2"},
		{"lines-out-of-order", "a E0a^ I2cb M1ba M3dc", recovery.Exact, "a[0]×1 a[2]×1 a[1]×1 a[3]×1"},
		{"negative-number", "a " + abc + " M/x-; d " + abc, recovery.Repair, "a[0]×3 redo:a[3] astray:a"},
		{"parent-of-no-source", "a " + abc + " M3ez", recovery.Repair, "a[0]×3 redo:a[3] astray:a"},
		{"fork-unasked", "a " + abc + "; d E0a^ W1xa", recovery.Exact, "needs repair: d has records that do not go on from record 2 of the log"},
		{"fork", "a " + abc + "; d E0a^ W1xa E2yx M3zy M4wz", recovery.Repair, "a[0]×3 redo:d[1] redo:d[3] redo:d[4] astray:d"},
		{"fork-at-the-first-record", "a E0a^ M1ba; d E0a^ W1xa", recovery.Repair, "a[0]×2 redo:d[1] astray:d"},
		{"fork-with-an-illegible-line", "a " + abc + " U3--; d E0a^ W1xa M2yx M3zy; b " + abc + " M3dc", recovery.Repair,
			"a[0]×3 b[3]×1 redo:d[1] redo:d[2] redo:d[3] astray:d"},
		{"illegible-lines-favour-no-branch", "b E0a^ U1-- U2--; a E0a^ M1ba; d E0a^ W1xa M2yx", recovery.AcceptLoss,
			"b[0]×1 a[1]×1 redo:d[1] redo:d[2] lost:b[2]U astray:b astray:d withhold " + strings.TrimPrefix(fmt.Sprintf(unknownEffect, 2, "b"), "missing: ")},
		{"three-branches", "a E0a^ M1ba; a2 E0a^ M1xa M2yx; d E0a^ M1za", recovery.Repair, "a[0]×2 redo:a2[1] redo:d[1] redo:a2[2] astray:a2 astray:d"},
		{"late-forks", "a " + abc + " M3dc; d " + abc + " M3xc; d2 " + abc + " M3yc", recovery.Repair, "a[0]×4 redo:d[3] redo:d2[3] astray:d astray:d2"},
		{"server-first", "a " + abc + "; s E0a^ W1xa; _seal 2c", recovery.Repair, "a[0]×1 s[1]×1 redo:a[1] redo:a[2] astray:a"},
		{"floors-next", "a " + abc + "; d E0a^ W1xa; _first 0a; _seal 1x", recovery.Repair, "a[0]×1 d[1]×1 redo:a[1] redo:a[2] astray:a"},
		{"bad-server", "a " + abc + "; s E0a^ M1ba! I2cb", recovery.AcceptLoss, "bad server: s has a damaged record, which cannot be replaced while the store is in it"},
		{"foreign", "a " + abc + "; d " + abc + "; b E0x^", recovery.AcceptLoss, "foreign: b is of another store than a"},
		{"foreign-to-the-second", "a U0--; d " + abc + "; b E0x^", recovery.AcceptLoss, "foreign: b is of another store than d"},
		{"no-genesis", "a E0a^! M1ba", recovery.AcceptLoss, "no genesis: no copy has a sound first record"},
		{"nothing", "a", recovery.AcceptLoss, "no genesis: no copy has a sound first record"},
		{"below-a-floor", "a " + abc + "; _seal 1b; _checkpoint 3d", recovery.Repair, "missing: the copies give the log up to record 2, and not record 3 as checkpoint has it"},
		{"soft-floor-given-up", "a " + abc + " M3d-?; _soft 3-", recovery.Repair, "a[0]×3 redo:a[3] lost:a[3]M astray:a"},
		{"soft-floor-favours-no-branch", "a E0a^ M1ba; d E0a^ W1xa M2yx; _soft 2-", recovery.Repair, "a[0]×2 redo:d[1] redo:d[2] astray:d"},
		{"soft-floor-favours-no-first-branch", "a E0a^ M1ba M2cb; d E0a^ W1xa; a2 E0a^ M1za; _soft 2-; _seal 1x", recovery.Repair,
			"a[0]×1 d[1]×1 redo:a[1] redo:a2[1] redo:a[2] astray:a astray:a2"},
		{"soft-floor-favours-no-last-branch", "d E0a^ W1xa; a E0a^ M1ba M2cb; a2 E0a^ M1za M2yz; _soft 2-", recovery.Repair,
			"d[0]×2 redo:a[1] redo:a2[1] redo:a[2] redo:a2[2] astray:a astray:a2"},
		{"below-a-soft-floor", "a " + abc + "; d " + abc + "; _soft 3-", recovery.Repair, "stale: " + fmt.Sprintf(stale, 3, "soft")},
		{"backup-alone", "b " + abc + "; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "backup")},
		{"copy-alone", "b " + abc, recovery.AcceptLoss, "b[0]×3 withhold " + fmt.Sprintf(stale, 2, "the log")},
		{"behind-a-later-copy", "a E0a^ M1ba; b " + abc, recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "the log")},
		{"behind-a-damaged-message", "a E0a^ M1ba; b E0a^ M1ba M2cb! M3dc", recovery.Repair, "stale: " + fmt.Sprintf(stale, 3, "the log")},
		{"behind-a-damaged-number", "a E0a^ M1ba; b E0a^ M9b-", recovery.Exact, "needs repair: b has records that do not go on from record 1 of the log"},
		{"archive-behind", "a E0a^ M1ba; b " + abc + "; _seal 1b; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "backup")},
		{"archive-on-a-fork", "a E0a^ M1xa M2yx; b " + abc + "; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "backup")},
		{"archive-on-a-lost-fork", "a E0a^ M1xa M2yx M3zw; b " + abc + "; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "backup")},
		{"archive-of-noise", "a U0-- U1-- U2--; b " + abc + "; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 2, "backup")},
		{"message-refused", "a " + abc + "; d E0a^ M1xa?", recovery.Repair, "a[0]×3 redo:d[1] lost:d[1]M astray:d"},
		{"withdrawal-refused", "a " + abc + " W3dc!?", recovery.Repair, "a[0]×3 redo:a[3] lost:a[3]W astray:a withhold"},
		{"one-copy-refused", "a " + abc + " W3dc!; d " + abc + " W3dc!?", recovery.Repair, "a[0]×3 redo:a[3] redo:d[3] astray:a astray:d"},
		{"intent-refused", "a " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "a")},
		{"unpublished-intent-refused", "a " + abc + "; d " + abc + " I3dc!?", recovery.Repair, "a[0]×3 redo:d[3] lost:d[3]I astray:d withhold"},
		{"effect-without-its-intent", "a " + abc + "; d " + abc + " R3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "d")},
		{"bad-record-that-cannot-be-read", "a " + abc + "; d " + abc + " U3dc!", recovery.Repair, "a[0]×3 lost:d[3]U astray:d withhold"},
		{"damaged-message", "a " + abc + " M3d-; d " + abc + " M3x-?", recovery.Repair, "a[0]×3 redo:a[3] redo:d[3] lost:d[3]M astray:a astray:d"},
		{"damaged-withdrawal", "a " + abc + " W3d-", recovery.Repair, "a[0]×3 redo:a[3] lost:a[3]W astray:a withhold"},
		{"gap", "a " + abc + "; d " + abc + " E4e-", recovery.Repair, "a[0]×3 lost:d[3]U astray:d withhold"},
		{"damaged-twice", "a " + abc + " M3d- M4e-", recovery.Repair, "a[0]×3 redo:a[3] redo:a[4] astray:a"},
		{"damaged-after-a-return", "a " + abc + "; d E0a^ E1x- I2c-", recovery.Repair, "a[0]×3 astray:d"},
		{"intent-and-no-archive", "d " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "d")},
		{"late-genesis", "a U0-- E0a^; d " + abc, recovery.Exact, "a[1]×1 d[1]×2"},
		{"damaged-record-shows-the-branch", "a E0a^ U1b-; d E0a^ W1xa; b E0a^ M1ba", recovery.Repair, "a[0]×1 b[1]×1 redo:d[1] astray:d"},
		{"gap-that-the-log-fills", "a " + abc + "; d E0a^ M3dc!", recovery.Repair, "a[0]×3 redo:d[1] astray:d"},
		{"gap-on-a-fork", "a " + abc + "; b E0a^ M1xa; d E0a^ M2yx", recovery.Repair, "a[0]×3 redo:b[1] redo:d[1] astray:b astray:d"},
		{"gap-at-the-start", "a " + abc + "; d E1x-", recovery.Repair, "a[0]×3 lost:d[0]U astray:d withhold"},
		{"damaged-at-the-start", "a " + abc + "; d E0x-", recovery.Repair, "a[0]×3 astray:d"},
		{"gap-before-an-effect", "a " + abc + "; d " + abc + " R4e-", recovery.Repair, fmt.Sprintf(unknownEffect, 4, "d")},
		{"illegible-on-a-fork", "a " + abc + "; d E0a^ M1xa U2--", recovery.Repair, "a[0]×3 redo:d[1] lost:d[2]U astray:d withhold"},
		{"first-floor-missed", "a " + abc + "; _odd 1x; _seal 1b; _backup 2c", recovery.Repair, "missing: the copies give the log up to record 2, and not record 1 as odd has it"},
		{"middle-floor-missed", "a " + abc + "; _seal 1b; _odd 1x; _backup 2c", recovery.Repair, "missing: the copies give the log up to record 2, and not record 1 as odd has it"},
		{"first-floor-stale", "a " + abc + "; _soft 3-; _seal 1b; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 3, "soft")},
		{"middle-floor-stale", "a " + abc + "; _seal 1b; _soft 3-; _backup 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 3, "soft")},
		{"current-in-the-middle", "b " + abc + "; a " + abc + "; c " + abc + "; _backup 2c", recovery.Exact, "b[0]×3"},
		{"foreign-in-the-middle", "a " + abc + "; b E0x^; d " + abc, recovery.AcceptLoss, "foreign: b is of another store than a"},
		{"most-floors", "a " + abc + "; d E0a^ W1xa M2yx; _one 1x; _two 2y; _three 2c", recovery.Repair, "a[0]×1 d[1]×2 redo:a[1] redo:a[2] astray:a"},
		{"server-in-the-middle", "a " + abc + "; s E0a^ W1xa; a2 " + abc, recovery.Repair, "a[0]×1 s[1]×1 redo:a[1] redo:a2[1] redo:a[2] redo:a2[2] astray:a astray:a2"},
		{"withdrawal-first", "a " + abc + "; d E0a^ W1xa? M2yx? M3zy?", recovery.Repair, "a[0]×3 redo:d[1] redo:d[2] redo:d[3] lost:d[1]W lost:d[2]M lost:d[3]M astray:d withhold"},
		{"withdrawal-between", "a " + abc + "; d E0a^ M1xa? W2yx? M3zy?", recovery.Repair, "a[0]×3 redo:d[1] redo:d[2] redo:d[3] lost:d[1]M lost:d[2]W lost:d[3]M astray:d withhold"},
		{"intent-first", "a " + abc + " I3dc!? M4ed? M5fe?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "a")},
		{"intent-between", "a " + abc + " M3dc!? I4ed? M5fe?", recovery.Repair, fmt.Sprintf(unknownEffect, 4, "a")},
		{"loss-before-consent", "a " + abc + " I3dc!?", recovery.Exact, fmt.Sprintf(unknownEffect, 3, "a")},
		{"consent-unused", "a " + abc + "; d E0a^ W1xa", recovery.AcceptLoss, "a[0]×3 redo:d[1] astray:d"},
		{"how-far-and-not-how-often", "b E0a^ M1ba M2cb M3zy; a E0a^ M1ba M2cb; d E0a^ M1xa M2yx M3zy", recovery.Repair,
			"b[0]×1 d[1]×3 redo:b[1] redo:a[1] redo:b[2] redo:a[2] astray:b astray:a"},
		{"server-before-many-floors", "a " + abc + "; s E0a^ W1xa; _one 1b; _two 2c; _three 2c", recovery.Repair, "a[0]×1 s[1]×1 redo:a[1] redo:a[2] astray:a"},
		{"floors-of-one-number", "a " + abc + "; _seal 2c; _odd 2x; _backup 2c", recovery.Repair, "missing: the copies give the log up to record 2, and not record 2 as odd has it"},
		{"floors-of-one-name", "a " + abc + "; _seal 1b; _seal 3d; _seal 2c", recovery.Repair, "missing: the copies give the log up to record 2, and not record 3 as seal has it"},
		{"lower-floor-on-a-fork", "a " + abc + "; b E0a^ M1xa; _backup 1x; _seal 2c", recovery.Repair, "stale: " + fmt.Sprintf(stale, 1, "backup")},
		{"intent-of-a-backup", "a " + abc + "; b " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "b")},
		{"intent-of-a-database-and-then-an-archive", "d " + abc + " I3dc!?; a " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "a")},
		{"intent-and-an-old-archive", "b " + abc + "; d " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "d")},
		{"intent-and-a-server", "s " + abc + "; d " + abc + " I3dc!?", recovery.Repair, fmt.Sprintf(unknownEffect, 3, "d")},
		{"server-damaged-at-its-end", "a " + abc + "; s E0a^ M1ba I2c-", recovery.AcceptLoss, "bad server: s has a damaged record, which cannot be replaced while the store is in it"},
		{"server-with-a-gap", "a " + abc + "; s E0a^ I2cb", recovery.AcceptLoss, "bad server: s has a damaged record, which cannot be replaced while the store is in it"},
		{"sources-of-one-name", "a " + abc + "; a E0a^ W1xa; a E0a^ M1za", recovery.Repair, "a[0]×3 redo:a[1] redo:a[1] astray:a astray:a"},
		{"bad-event-unasked", "a " + abc + " E3dc!", recovery.Exact, "needs repair: a has records that do not go on from record 2 of the log"},
		{"intent-and-a-cut-archive", "a E0a^ M1ba; d " + abc + "!?; _soft 2-", recovery.Repair, fmt.Sprintf(unknownEffect, 2, "d")},
		{"second-soft-floor", "a " + abc + "; _soft 1-; _soft 3-; _soft 2-", recovery.Repair, "stale: " + fmt.Sprintf(stale, 3, "soft")},
		{"forks-at-two-depths", "a E0a^ M1ba; a2 E0a^ M1xa M2yx; d E0a^ M1xa M2zx", recovery.Repair,
			"a[0]×2 redo:a2[1] redo:d[1] redo:a2[2] redo:d[2] astray:a2 astray:d"},
		{"illegible-after-a-return", "a " + abc + "; d E0a^ E1x- I2cb", recovery.Repair, "a[0]×3 astray:d"},
	} {
		t.Run(e.name, func(t *testing.T) {
			sources, floors := parse(e.sources)
			plan, err := recovery.Decide(sources, floors, e.consent)
			require.Equal(t, e.want, show(sources, plan, err), e.sources)
		})
	}
}

// An unstable sort keeps the order of a short list, so this one is long.
func TestRecordsOfOneNumberAreSubmittedAgainInTheOrderOfTheirSources(t *testing.T) {
	sources, _ := parse("a " + abc + strings.Repeat("; d E0a^ M1xa M2yx M3zy", 20))
	plan, err := recovery.Decide(sources, nil, recovery.Repair)
	require.NoError(t, err)
	require.Len(t, plan.Redo, 60)
	for i, place := range plan.Redo {
		require.Equal(t, recovery.Place{Source: 1 + i%20, Index: 1 + i/20}, place)
	}
}

func TestDecideLeavesItsArgumentsAsTheyAre(t *testing.T) {
	const text = "d " + abc + "; a " + abc + " I3dc!?; _soft 2-; _seal 1b"
	sources, floors := parse(text)
	_, err := recovery.Decide(sources, floors, recovery.AcceptLoss)
	require.NoError(t, err)
	wantSources, wantFloors := parse(text)
	require.Equal(t, wantSources, sources)
	require.Equal(t, wantFloors, floors)
}
