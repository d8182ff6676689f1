package bridge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

const checkout = "../.."

func wantProblem(t *testing.T, problems []string, part string) {
	t.Helper()
	if !slices.ContainsFunc(problems, func(problem string) bool { return strings.Contains(problem, part) }) {
		t.Errorf("want a problem with %q, got %q", part, problems)
	}
}

func logOf(t *testing.T, store *consumer.Store) (*wire.PublicKey, []wire.Record) {
	t.Helper()
	var records []wire.Record
	require.NoError(t, store.Records(t.Context(), 0, func(record wire.Record) error {
		records = append(records, record)
		return nil
	}))
	return store.Root(), records
}

func newStore(t *testing.T, roles ...string) (*target.World, *consumer.Store) {
	t.Helper()
	world := target.NewWorld(wire.Ed25519, roles...)
	store, err := world.Create(t.Context(), filepath.Join(t.TempDir(), "store"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return world, store
}

// busyLog has all that the theory speaks of, and episodes of other shapes in between. Its names are
// chosen to confuse a translation that pastes them together.
func busyLog(t *testing.T) (*wire.PublicKey, []wire.Record) {
	t.Helper()
	ctx, roles := t.Context(), []string{"r2", "a, $b"}
	world, store := newStore(t, roles...)
	submit := func(key *wire.PrivateKey, body wire.Signable, payload []byte) {
		t.Helper()
		require.NoError(t, target.Submit(ctx, store, target.Sign(key, body), payload))
	}
	positions := world.Compliant("e/1", 3, 0)
	positions[3].Observation.PropertyVeto = true
	submit(world.Root, world.Plan(positions), nil)
	require.NoError(t, world.Deliver(ctx, store, positions[2], positions[3], positions[0]))

	// The agent's key is rotated between its request and the receipt, and later comes back.
	submit(world.Agents[roles[1]], world.Request(positions[1]), positions[1].Payload)
	rotated := world.Grants(2)
	rotated.Agents[1].KeyID, rotated.Agents[1].PublicKey = "next", target.NewKey(wire.Ed25519).Public().Hex()
	submit(world.Root, rotated, nil)
	submit(world.Observer, world.Receipt(positions[1]), positions[1].Payload)
	submit(world.Root, world.Grants(3), nil)

	receiptsAlone := world.Compliant("alone", 1, 0)
	plan := world.Plan(receiptsAlone)
	plan.Admission = false
	submit(world.Root, plan, nil)
	submit(world.Observer, world.Receipt(receiptsAlone[0]), receiptsAlone[0].Payload)
	submit(world.Root, world.Series("s", 1), nil)
	live := world.Compliant(wire.EpisodeName("s", 0), 1, 0)[0]
	submit(world.Ingress, world.Binding("s", 0, live), nil)
	require.NoError(t, world.Deliver(ctx, store, live))
	world.Roles = []string{roles[1], roles[0]}
	require.NoError(t, world.Run(ctx, store, world.Compliant("swapped", 1, 3)))

	require.NoError(t, store.CloseEpisode(ctx, "e/1"))
	dispatcher := dispatch.New(store)
	for i, ending := range []error{nil, dispatch.ErrIndeterminate, errors.New("failed")} {
		command := dispatch.Command{Slot: positions[i].Slot, Operation: "add", Resource: positions[i].Role, Payload: positions[i].Payload}
		_, err := dispatcher.Dispatch(ctx, command, dispatch.Func("sink", func(context.Context, dispatch.Effect) error { return ending }))
		if !errors.Is(err, ending) {
			t.Fatal(err)
		}
	}
	require.NoError(t, dispatcher.Close())
	return logOf(t, store)
}

// editedCheckout is a copy of the model in which every old text of the composed theory is replaced.
func editedCheckout(t *testing.T, old, replacement string) string {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(root, "model/tamarin"), os.DirFS(filepath.Join(checkout, "model/tamarin"))))
	file := filepath.Join(root, "model/tamarin/composed.spthy")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	if !strings.Contains(string(text), old) {
		t.Fatalf("the theory has no %q", old)
	}
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600))
	return root
}

func check(t *testing.T, root string, key *wire.PublicKey, records []wire.Record) Conformance {
	t.Helper()
	checker, err := NewChecker(root)
	require.NoError(t, err)
	checker.Add(key, records)
	return checker.Result()
}

func TestARealLogIsARunAndNoCorruptionIs(t *testing.T) {
	key, records := busyLog(t)
	result := check(t, checkout, key, records)
	if result.Runs != 1 || result.Steps == 0 || len(result.Problems) > 0 {
		t.Fatalf("%+v", result)
	}
	reasons := map[string]string{
		"a request admitted twice":               "the premise RequestSlot(",
		"a receipt accepted twice":               "the premise ReceiptSlot(",
		"a visit applied twice":                  "the premise Frontier(",
		"a slot dispatched twice":                "the restriction retry",
		"a forged request":                       "the restriction equality",
		"a forged receipt":                       "the restriction equality",
		"a request with other bytes":             "the restriction equality",
		"a request after closure":                "the restriction open",
		"a receipt after closure":                "the restriction open",
		"a receipt after its key was revoked":    "(Accept_Receipt): the premise !MayAssess(",
		"a dispatch after its keys were revoked": "(Dispatch): the premise !MayAssess(",
		"a visit applied out of order":           "the premise Frontier(",
		"a dispatch before any decision":         "(Dispatch): the premise",
		"an execute decision on a bad report":    "the restriction gate",
		"an effect without an intent":            "the premise Job(",
	}
	for _, control := range result.Controls {
		if want := reasons[control.Name]; want == "" || !strings.Contains(control.Reason, want) {
			t.Errorf("%s: want %q, got %q", control.Name, want, control.Reason)
		}
	}

	wantProblem(t, check(t, checkout, target.NewKey(wire.Ed25519).Public(), records).Problems, "the restriction equality is false")
	wantProblem(t, check(t, checkout, key, records[1:]).Problems, "genesis")
}

func TestTheTheoryItselfIsTheJudge(t *testing.T) {
	key, records := busyLog(t)
	for want, edit := range map[string][2]string{
		"the checker passed a corrupted log: a slot dispatched twice": {", Claim(slot, $sink)", ", Claim(<slot, $sink>, 'transactional')"},
		"the lemma never_closed is false":                             {"\nend", "\nlemma never_closed: \"All a e #i. Closed(a, e) @ i ==> F\"\nend"},
		"the restriction no_effect is false":                          {"\nend", "\nrestriction no_effect: \"All s a p #i. Effect(s, a, p) @ i ==> F\"\nend"},
		"does not fit the rule Close_Episode: $why has no value":      {"--[ Closed($aud, $ep)", "--[ Why($why), Closed($aud, $ep)"},
		"has no rule Close_Episode":                                   {"rule Close_Episode", "rule Seal"},
	} {
		wantProblem(t, check(t, editedCheckout(t, edit[0], edit[1]), key, records).Problems, want)
	}
	if _, err := NewChecker(editedCheckout(t, "signing, hashing", "signing, hashing, xor")); err == nil || !strings.Contains(err.Error(), "the builtin xor is outside") {
		t.Errorf("got %v", err)
	}
}

func TestCheckingNothingFails(t *testing.T) {
	world, store := newStore(t, "a", "b", "c")
	require.NoError(t, world.Run(t.Context(), store, world.Compliant("e", 1, 0)))
	key, records := logOf(t, store)
	result := check(t, checkout, key, records)
	wantProblem(t, result.Problems, "no run was checked: none of 1 logs")
	wantProblem(t, result.Problems, "fitted no log")
}
