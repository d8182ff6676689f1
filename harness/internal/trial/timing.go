package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tac/tac/harness/internal/unsigned"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// Unsigned stands for an algorithm in E3.
const Unsigned wire.Algorithm = "unsigned"

const warmUp = 20

// Batch is one fresh process's work. Operations must be a multiple of four, and at most 236.
type Batch struct {
	Algorithm        wire.Algorithm
	Operations, Keys int
}

// Timings holds a batch's samples in microseconds, by stage, and its sizes in bytes.
type Timings struct {
	Micros map[string][]float64
	Bytes  map[string]int
}

// The stage that each kind of batch is about, and the sizes.
const (
	FullPath       = "full path"
	KeyBytes       = "key"
	SignatureBytes = "signature"
	ReceiptBytes   = "receipt"
	RequestBytes   = "request"
	OnDisk         = "store"
)

// time calls do with 0, 1 and so on, and keeps the times of the last n of warmUp + n calls.
func (t Timings) time(stage string, n int, do func(i int) error) error {
	for i := range warmUp + n {
		start := time.Now()
		if err := do(i); err != nil {
			return fmt.Errorf("%s: %w", stage, err)
		}
		if i >= warmUp {
			t.Micros[stage] = append(t.Micros[stage], float64(time.Since(start).Nanoseconds())/1000)
		}
	}
	return nil
}

// Receipts is a batch of E3: the durable receipt path, and its stages alone.
var Receipts = register("receipts", func(ctx context.Context, dir string, b Batch) (Timings, error) {
	t := Timings{map[string][]float64{}, map[string]int{}}
	if b.Algorithm == Unsigned {
		return t, t.unsignedPath(filepath.Join(dir, "store.db"), b)
	}
	w := target.NewWorld(b.Algorithm, target.PaperRoles()...)
	if err := t.stages(w, b); err != nil {
		return t, err
	}
	return t, t.signedPath(ctx, dir, w, b, false)
}).onDisk()

// Pairs is a batch of E5: a request and its receipt, each signed, verified and committed.
var Pairs = register("pairs", func(ctx context.Context, dir string, b Batch) (Timings, error) {
	t := Timings{map[string][]float64{}, map[string]int{}}
	return t, t.signedPath(ctx, dir, target.NewWorld(b.Algorithm, target.PaperRoles()...), b, true)
}).onDisk()

func (t Timings) signedPath(ctx context.Context, dir string, w *target.World, b Batch, admission bool) error {
	store, err := w.Create(ctx, dir)
	if err != nil {
		return err
	}
	positions := w.Compliant(EpisodeName, (warmUp+b.Operations)/len(w.Roles), 3)
	plan := w.Plan(positions)
	plan.Admission = admission
	if err = target.Submit(ctx, store, target.Sign(w.Root, plan), nil); err == nil {
		err = t.time(FullPath, b.Operations, func(i int) error {
			if admission {
				return w.Deliver(ctx, store, positions[i])
			}
			return target.Submit(ctx, store, target.Sign(w.Observer, w.Receipt(positions[i])), positions[i].Payload)
		})
	}
	request, receipt := w.Pair(positions[0])
	message, parseErr := wire.Parse(receipt)
	if err := errors.Join(err, parseErr, store.Close()); err != nil {
		return err
	}
	t.Bytes[KeyBytes], t.Bytes[SignatureBytes] = len(w.Observer.Public().Hex())/2, len(message.Signature)
	t.Bytes[RequestBytes], t.Bytes[ReceiptBytes] = len(request), len(receipt)
	return t.size(filepath.Join(dir, "store.db"))
}

func (t Timings) size(path string) error {
	info, err := os.Stat(path)
	if err == nil {
		t.Bytes[OnDisk] = int(info.Size())
	}
	return err
}

func (t Timings) unsignedPath(path string, b Batch) error {
	store, err := unsigned.Create(path)
	if err != nil {
		return err
	}
	w := &target.World{Audience: "consumer-1", Roles: target.PaperRoles()}
	positions := w.Compliant(EpisodeName, (warmUp+b.Operations)/len(w.Roles), 3)
	e, err := store.Episode(wire.Controller{Rule: "tac"}, w.Roles)
	if err == nil {
		err = t.time(FullPath, b.Operations, func(i int) error {
			return e.Consume([]*wire.Receipt{w.Receipt(positions[i])}, [][]byte{positions[i].Payload})
		})
	}
	t.Bytes[ReceiptBytes] = len(wire.Encode(w.Receipt(positions[0])))
	return errors.Join(err, store.Close(), t.size(path))
}

// Stages lists what Receipts times besides the full path.
func Stages() []string {
	stages := []string{"key generation"}
	for _, p := range payloads() {
		stages = append(stages, "sign, "+p.name, "verify, "+p.name)
	}
	return stages
}

type namedPayload struct {
	name  string
	bytes []byte
}

func payloads() []namedPayload {
	record := wire.Encode(&wire.Application{Episode: EpisodeName, Transitions: []wire.Transition{{Role: access}}})
	named := []namedPayload{{"a record", record}}
	for _, size := range []int{256, 4096, 16384} {
		named = append(named, namedPayload{fmt.Sprint(size, " B"), bytes.Repeat([]byte("x"), size)})
	}
	return named
}

// stages times signing and verifying a receipt, each with the hashing of its payload.
func (t Timings) stages(w *target.World, b Batch) error {
	err := t.time("key generation", b.Keys, func(int) error {
		_, err := wire.GenerateKey(b.Algorithm)
		return err
	})
	for _, payload := range payloads() {
		p := w.Compliant(EpisodeName, 1, 3)[0]
		p.Payload = payload.bytes
		var envelope []byte
		err = errors.Join(err, t.time("sign, "+payload.name, b.Operations, func(int) (err error) {
			envelope, err = wire.Sign(w.Observer, w.Receipt(p))
			return err
		}), t.time("verify, "+payload.name, b.Operations, func(int) error {
			m, err := wire.Parse(envelope)
			if err == nil && (!m.Verify(w.Observer.Public()) || m.Body.(*wire.Receipt).PayloadDigest != wire.Sum(p.Payload)) {
				err = errors.New("the receipt does not verify")
			}
			return err
		}))
	}
	return err
}
