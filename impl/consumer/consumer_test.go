package consumer_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/vectors"
	"github.com/tac/tac/target"
)

// newStore uses a folder whose name would break a DSN that was not escaped.
func newStore(t *testing.T, w *target.World) *consumer.Store {
	t.Helper()
	store, err := w.Create(t.Context(), filepath.Join(t.TempDir(), "a b?mode=ro#%41é"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func reopen(t *testing.T, store *consumer.Store) *consumer.Store {
	t.Helper()
	other, err := consumer.Open(store.Dir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, other.Close()) })
	return other
}

func TestExchangeVectors(t *testing.T) {
	exchanges := vectors.Read[[]struct {
		Algorithm, Audience string
		Root                string `json:"root_public_key"`
		Messages            []struct{ Envelope, Payload, Outcome string }
		Transitions         []wire.Transition
	}](t, "exchange.json")
	if len(exchanges) != len(wire.Algorithms()) {
		t.Fatalf("read %d exchanges", len(exchanges))
	}
	for _, exchange := range exchanges {
		root, err := wire.ParsePublicKey([]byte(exchange.Root))
		require.NoError(t, err)
		store, err := consumer.Create(t.TempDir(), root, exchange.Audience)
		require.NoError(t, err)
		for i, m := range exchange.Messages {
			if answer, err := store.Submit(t.Context(), []byte(m.Envelope), []byte(m.Payload)); err != nil || string(answer.Outcome) != m.Outcome {
				t.Errorf("%s, message %d: want %s, got %s, %v", exchange.Algorithm, i, m.Outcome, answer, err)
			}
		}
		status, err := store.Status(t.Context(), exchange.Transitions[0].Episode)
		require.NoError(t, errors.Join(err, store.Close()))
		if !slices.Equal(status.Transitions, exchange.Transitions) {
			t.Errorf("%s: got %+v", exchange.Algorithm, status.Transitions)
		}
	}
}

// submitAll sends each line of the file, an envelope and a payload, from 8 goroutines, and counts outcomes.
func submitAll(t *testing.T, dir string, lines []string) map[wire.Outcome]int {
	store, err := consumer.Open(dir)
	require.NoError(t, err)
	defer store.Close()
	var mu sync.Mutex
	var group sync.WaitGroup
	counts := map[wire.Outcome]int{}
	for range 8 {
		group.Go(func() {
			for _, line := range lines {
				envelope, payload, _ := strings.Cut(line, "\t")
				answer, err := store.Submit(t.Context(), []byte(envelope), []byte(payload))
				if err != nil {
					t.Error(err)
				}
				mu.Lock()
				counts[answer.Outcome]++
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return counts
}

func TestProcessesAndGoroutinesConsumeEachMessageOnce(t *testing.T) {
	if dir := os.Getenv("TAC_TEST_STORE"); dir != "" {
		text, err := os.ReadFile(dir + ".messages")
		require.NoError(t, err)
		counts := submitAll(t, dir, strings.Split(string(text), "\n"))
		fmt.Println(counts[wire.Admitted], counts[wire.Accepted], counts[wire.Duplicate], counts[wire.Rejected])
		return
	}
	w := target.NewWorld(wire.MLDSA44, "a", "b")
	store, positions := newStore(t, w), w.Compliant("e", 20, 3)
	require.NoError(t, target.Submit(t.Context(), store, target.Sign(w.Root, w.Plan(positions)), nil))
	var lines []string
	for _, p := range positions {
		request, receipt := w.Pair(p)
		lines = append(lines, fmt.Sprintf("%s\t%s", request, p.Payload), fmt.Sprintf("%s\tanother payload", receipt), fmt.Sprintf("%s\t%s", receipt, p.Payload))
	}
	require.NoError(t, os.WriteFile(store.Dir()+".messages", []byte(strings.Join(lines, "\n")), 0o600))
	var counts [3][4]int
	var group sync.WaitGroup
	for i := range counts {
		group.Go(func() {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "TAC_TEST_STORE="+store.Dir())
			out, err := child.Output()
			if _, scanErr := fmt.Sscan(string(out), &counts[i][0], &counts[i][1], &counts[i][2], &counts[i][3]); err != nil || scanErr != nil {
				t.Errorf("%v, %v: %s", err, scanErr, out)
			}
		})
	}
	group.Wait()
	for column, want := range []int{40, 40, 23 * 80, 24 * 40} {
		if got := counts[0][column] + counts[1][column] + counts[2][column]; got != want {
			t.Errorf("admitted, accepted, duplicate, rejected by process: %v", counts)
		}
	}
	status, err := store.Status(t.Context(), "e")
	if want := (consumer.Standing{R: "20", S: "0", Ceiling: 3}); err != nil || status.Frontier != 20 || status.Ledger["a"] != want {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestEpisodesThatLeaveMemoryComeBackWhole(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a", "b", "c", "d", "e", "f", "g", "h")
	store, first := newStore(t, w), w.Compliant("first", 2, 0)
	require.NoError(t, target.Submit(t.Context(), store, target.Sign(w.Root, w.Plan(first)), nil))
	require.NoError(t, w.Deliver(t.Context(), store, first[:12]...))
	big := w.Plan(w.Compliant("big", 64, 0))
	for i := range 70 { // more slots than a store keeps in memory
		big.Episode = fmt.Sprint("big-", i)
		require.NoError(t, target.Submit(t.Context(), store, target.Sign(w.Root, big), nil))
	}
	_, again := w.Pair(first[11])
	if answer, err := store.Submit(t.Context(), again, first[11].Payload); err != nil || answer.Outcome != wire.Duplicate {
		t.Fatalf("got %s, %v", answer, err)
	}
	require.NoError(t, w.Deliver(t.Context(), store, first[12:]...))
	summaries, err := store.Episodes(t.Context())
	if want := (consumer.Summary{Episode: "first", Frontier: 2, Requests: 16, Receipts: 16}); err != nil || len(summaries) != 71 || summaries[0] != want {
		t.Errorf("got %+v, %v", summaries, err)
	}
}

func TestASeriesCarriesItsLedgerAndUnappliedViolationsAcrossRestarts(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a", "b")
	store := newStore(t, w)
	require.NoError(t, target.Submit(t.Context(), store, target.Sign(w.Root, w.Series("s", 2)), nil))
	for number := range int64(11) {
		store = reopen(t, store)
		positions := w.Compliant(wire.EpisodeName("s", number), 2, 0)[:3]
		positions[2].Observation.Compliant = false
		for _, p := range positions {
			require.NoError(t, target.Submit(t.Context(), store, target.Sign(w.Ingress, w.Binding("s", number, p)), nil))
		}
		require.NoError(t, w.Deliver(t.Context(), store, positions...))
		early := target.Sign(w.Ingress, w.Binding("s", number+1, positions[0]))
		if answer, err := store.Submit(t.Context(), early, nil); err != nil || answer.Reason != wire.PredecessorOpen {
			t.Fatalf("got %s, %v", answer, err)
		}
		require.NoError(t, store.CloseEpisode(t.Context(), positions[0].Episode))
	}
	require.NoError(t, w.Run(t.Context(), store, w.Compliant("s#50", 1, 0))) // a plain plan is no episode of the series
	if _, episodes, err := store.Series(t.Context(), "s"); err != nil || episodes != 11 {
		t.Errorf("got %d episodes, %v", episodes, err)
	}
	status, err := store.Status(t.Context(), "s#10")
	if want := map[string]consumer.Standing{"a": {"11", "10", 2}, "b": {"11", "0", 3}}; err != nil || !maps.Equal(status.Ledger, want) {
		t.Errorf("got %+v, %v", status.Ledger, err)
	}
}

func TestPayloadLimits(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	store, positions := newStore(t, w), w.Compliant("e", 3, 0)
	positions[0].Payload, positions[1].Payload, positions[2].Payload = nil, make([]byte, wire.MaxPayload), make([]byte, wire.MaxPayload+1)
	if err := w.Run(t.Context(), store, positions); err == nil || !strings.Contains(err.Error(), "too_large") {
		t.Fatalf("got %v", err)
	}
	var kept []int
	require.NoError(t, store.Records(t.Context(), 3, func(r wire.Record) error { kept = append(kept, len(r.Payload)); return nil }))
	if !slices.Equal(kept, []int{0, 0, 0, wire.MaxPayload, 0, 0}) {
		t.Errorf("the records keep payloads of %v bytes", kept)
	}
}
