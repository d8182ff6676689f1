package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/internal/scratch"
)

// Produce writes E4b's bundle to a new file, and returns its SHA-256. No private key outlives the call.
func (l *Lab) Produce(ctx context.Context, path string) (string, error) {
	worker, err := l.worker(ctx, "")
	if err != nil {
		return "", err
	}
	bundle := trial.Bundle{Format: trial.BundleFormat, Host: l.Environment.host()}
	if err := eachExchange(func(x *exchange) error {
		produced, err := x.produce(ctx, worker, [2]string{})
		for _, p := range produced {
			for i, deliveries := range p.Deliveries {
				x.Parcels[i].Deliveries = append(x.Parcels[i].Deliveries, deliveries...)
			}
		}
		bundle.Panels = append(bundle.Panels, x.Panel)
		return err
	}); err != nil {
		return "", err
	}
	text, err := json.Marshal(bundle)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return fmt.Sprintf("%x", sha256.Sum256(text)), errors.Join(err, file.Close())
}

// Bundle is a file that [Lab.Produce] wrote, and the hash that it gave, which travels apart from it.
type Bundle struct{ File, SHA256 string }

// ErrOtherBundle is wrapped by the error for a bundle that is not the one that was produced.
var ErrOtherBundle = errors.New("it is not the bundle that was produced")

// Check reads the file, and compares its hash.
func (b Bundle) Check() error {
	_, hash, err := trial.ReadBundle(b.File)
	if err == nil && hash != b.SHA256 {
		err = fmt.Errorf("%s has the SHA-256 %s, not %s: %w", b.File, hash, b.SHA256, ErrOtherBundle)
	}
	return err
}

func (l *Lab) e4b(ctx context.Context, r *Result) error {
	handed := l.Bundle
	if handed.File == "" {
		dir, err := scratch.Dir()
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		handed.File = filepath.Join(dir, "bundle.json")
		if handed.SHA256, err = l.Produce(ctx, handed.File); err != nil {
			return err
		}
	}
	bundle, _, bundleErr := trial.ReadBundle(handed.File)
	worker, workerErr := l.worker(ctx, "")
	if err := errors.Join(bundleErr, workerErr); err != nil {
		return err
	}
	states, intact := make([]panelState, len(bundle.Panels)), 0
	for i, panel := range bundle.Panels {
		states[i].Panel = panel
		for consumer := range panel.Parcels {
			consumed, err := trial.ConsumeBundle.Run(ctx, worker, trial.Share{File: handed.File, Panel: i, Consumer: consumer})
			if err != nil {
				return err
			}
			if states[i].consumers[consumer] = consumed; consumed.Hash == handed.SHA256 {
				intact++
			}
		}
	}
	r.measureStates(states)
	measure(r, "consumers that read the very bundle that was handed over", intact)
	hosts := "two"
	if bundle.Host == l.Environment.host() {
		hosts = "one"
	}
	measure(r, "hosts", hosts)
	r.note("Produced on %s, and consumed on %s, by processes that had public keys only. The bundle's SHA-256 was given as %s.", bundle.Host, l.Environment.host(), handed.SHA256)
	return nil
}
