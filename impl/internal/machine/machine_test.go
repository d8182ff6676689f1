package machine_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// bench is a machine whose log is a slice, with the plan of the episode "e": two visits of the roles "a" and "b".
type bench struct {
	*testing.T
	*machine.Machine
	world     *target.World
	positions []target.Position
	log       []storage.Entry
	reads     int
	failure   error // of every read of the history
}

func newBench(t *testing.T, capacity int) *bench {
	b := &bench{T: t, world: target.NewWorld(wire.Ed25519, "a", "b")}
	b.Machine = machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, b.history, capacity)
	b.positions = b.world.Compliant("e", 2, 0)
	b.submit(b.prepare(b.world.Root, b.world.Grants(1), nil), "installed")
	b.submit(b.prepare(b.world.Root, b.world.Plan(b.positions), nil), "installed")
	return b
}

func (b *bench) history(episode string, after int64) ([]storage.Entry, error) {
	b.reads++
	return slices.DeleteFunc(slices.Clone(b.log), func(e storage.Entry) bool { return e.Episode != episode || e.Sequence <= after }), b.failure
}

func (b *bench) prepare(key *wire.PrivateKey, body wire.Signable, payload []byte) *machine.Input {
	envelope := target.Sign(key, body)
	message, err := wire.Parse(envelope)
	if err != nil {
		b.Fatal(err)
	}
	return b.Prepare(message, envelope, payload)
}

func (b *bench) request(p target.Position) *machine.Input {
	return b.prepare(b.world.Agents[p.Role], b.world.Request(p), p.Payload)
}

func (b *bench) receipt(p target.Position) *machine.Input {
	return b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload)
}

// submit requires an outcome or a reason, and returns the kinds of the entries that the message emitted.
func (b *bench) submit(in *machine.Input, want string) (kinds []wire.Kind) {
	b.Helper()
	answer, err := b.Submit(in)
	if err != nil || string(answer.Outcome) != want && string(answer.Reason) != want {
		b.Fatalf("got %s and the error %v, want %s", answer, err, want)
	}
	for _, entry := range b.Drain() {
		b.log, kinds = append(b.log, entry), append(kinds, entry.Kind)
	}
	b.Trim()
	return kinds
}

// deliver submits a position's request and receipt, and returns what the receipt emitted.
func (b *bench) deliver(i int) []wire.Kind {
	b.Helper()
	p := b.positions[i]
	b.submit(b.request(p), "admitted")
	return b.submit(b.receipt(p), "accepted")
}

func (b *bench) view() machine.View {
	b.Helper()
	view, err := b.View("e")
	if err != nil {
		b.Fatal(err)
	}
	return view
}

func TestTheReceiptThatCompletesTheFrontierAppliesEveryWaitingVisit(t *testing.T) {
	b := newBench(t, 100)
	for _, i := range []int{3, 2, 0} {
		if kinds := b.deliver(i); len(kinds) != 1 {
			t.Fatalf("position %d emitted %v", i, kinds)
		}
	}
	if kinds := b.deliver(1); !slices.Equal(kinds, []wire.Kind{wire.KindReceipt, wire.KindApplication, wire.KindApplication}) {
		t.Errorf("the last receipt emitted %v", kinds)
	}
}

func TestAMessageThatIsNotTakenEmitsNothing(t *testing.T) {
	b := newBench(t, 100)
	b.deliver(0)
	head, p := b.Head(), b.positions[1]
	b.submit(b.request(b.positions[0]), "duplicate")
	b.submit(b.prepare(b.world.Agents["a"], b.world.Request(p), p.Payload), "bad_signature")
	b.submit(b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload), "no_request")
	if b.Head() != head {
		t.Errorf("the log grew to %v", b.log[len(b.log)-1].Kind)
	}
}

func TestASignatureIsCheckedAgainIfItsKeyWasReplacedAfterPrepare(t *testing.T) {
	b := newBench(t, 100)
	stale := b.request(b.positions[0])
	b.world.Agents["a"] = target.NewKey(wire.Ed25519)
	early := b.request(b.positions[0])
	b.submit(b.prepare(b.world.Root, b.world.Grants(2), nil), "installed")
	b.submit(stale, "bad_signature")
	b.submit(early, "admitted")
}

func TestAnEpisodeThatIsReadBackIsTheOneThatWasHeld(t *testing.T) {
	held, evicted := newBench(t, 100), newBench(t, 0)
	held.reads, evicted.reads = 0, 0
	for i := range 3 {
		held.deliver(i)
		evicted.deliver(i)
	}
	if got, want := evicted.view(), held.view(); !reflect.DeepEqual(got, want) || want.Frontier != 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if held.reads != 0 || evicted.reads != 7 {
		t.Errorf("the history was read %d and %d times, want 0 and 7", held.reads, evicted.reads)
	}
}

func TestResumeShowsWhatAnotherMachineWrote(t *testing.T) {
	b := newBench(t, 100)
	follower := machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, b.history, 100)
	provisioning := b.log[:1]
	for i := range b.positions {
		b.deliver(i)
		if err := follower.Resume(b.Head(), provisioning); err != nil {
			t.Fatal(err)
		}
		provisioning = nil
		if got, err := follower.View("e"); err != nil || !reflect.DeepEqual(got, b.view()) {
			t.Fatalf("after position %d it has %+v and the error %v", i, got, err)
		}
	}
}

func TestAHistoryThatFailsOrIsDamagedGivesAnErrorAndNoAnswer(t *testing.T) {
	b := newBench(t, 0)
	b.deliver(0)
	b.failure = errors.New("the disk is gone")
	if _, err := b.Submit(b.request(b.positions[1])); !errors.Is(err, b.failure) {
		t.Errorf("with a failing history the error is %v", err)
	}
	b.failure, b.log[2].Index = nil, 4
	if _, err := b.Submit(b.request(b.positions[1])); err == nil || !strings.Contains(err.Error(), "record 3") {
		t.Errorf("with an entry beyond the last slot the error is %v", err)
	}
	if entries := b.Drain(); len(entries) > 0 {
		t.Errorf("it emitted %v", entries)
	}
}

func TestOnlyTheSameTransactionalSinkResumesAnIntent(t *testing.T) {
	for _, transactional := range []bool{false, true} {
		b := newBench(t, 100)
		b.deliver(0)
		b.deliver(1)
		p := b.positions[0]
		first := machine.Order{Slot: p.Slot, Operation: "add", Resource: "a", Digest: wire.Sum(p.Payload), Sink: "one", Transactional: transactional}
		if resumed, err := b.Intend(first); resumed || err != nil {
			t.Fatal(resumed, err)
		}
		for _, next := range []struct {
			sink          string
			transactional bool
		}{{"one", false}, {"two", true}, {"one", true}} {
			again := first
			again.Sink, again.Transactional = next.sink, next.transactional
			resumed, err := b.Intend(again)
			refusal, _ := errors.AsType[*machine.Refusal](err)
			if want := transactional && again == first; resumed != want || !want && (refusal == nil || refusal.Code != machine.Indeterminate) {
				t.Errorf("after %+v, %+v gives %t and %v", first, next, resumed, err)
			}
		}
	}
}
